/*
 * The stored form of an XA branch. Loop thread. The entries that a branch holds stay in their
 * queues, and its record names them. Each of its sends is a separate record, and becomes a message
 * only at the commit.
 */
#include "base/fields.h"
#include "broker/ingress/send_record.h"
#include "broker/runtime/actor.h"
#include "broker/session/branch.h"

enum branch_tag {
	TAG_STATE = 1,
	TAG_FORMAT,
	TAG_GLOBAL,
	TAG_BRANCH,
	TAG_USER,
	TAG_CLIENT_ID,
	TAG_FORCED_BY,
	TAG_STARTED,
	TAG_PREPARED,
	TAG_HELD, /* varint pairs: the queue id and position of each held entry */
	TAG_EXTENSION,
	TAG_DISTRIBUTED_ID, /* this and TAG_SLOT are set only for a participant */
	TAG_SLOT,
	TAG_SENDS, /* this and the next two are the summary of an ended branch */
	TAG_ACKNOWLEDGEMENTS,
	TAG_DESTINATIONS,
	TAG_CONSUMERS, /* a list of actors, one for each held entry */
	TAG_COUNT,
};

/* Writes three consecutive tags. */
static void put_xid(struct buffer *out, unsigned first_tag, struct xid xid)
{
	fields_put_number(out, first_tag, (uint32_t)xid.format);
	fields_put_bytes(out, first_tag + 1, xid.global);
	fields_put_bytes(out, first_tag + 2, xid.branch);
}

static struct xid read_xid(const struct field *first)
{
	return (struct xid){.format = (int32_t)first[0].number,
			    .global = first[1].bytes,
			    .branch = first[2].bytes};
}

static void add_held(struct buffer *out, struct actor_list_writer *consumers,
		     const struct transaction *transaction)
{
	array_each(held, &transaction->held) {
		struct queue *queue;
		const struct entry *entry = delivery_entry(transaction->broker, *held, &queue);

		if (!entry || !(entry->flags & ENTRY_DURABLE))
			continue;
		fields_add_varint(out, queue->id);
		fields_add_varint(out, entry->position);
		actor_list_add(consumers, (*held)->actor);
	}
}

void branch_save(struct branch *branch)
{
	const struct tx_extension *extension =
		branch->transaction ? branch->transaction->extension : NULL;
	enum branch_state state = branch->state == BRANCH_ACTIVE ? BRANCH_ABORTED : branch->state;
	struct buffer record = {0};
	struct buffer extended = {0};
	struct buffer held = {0};
	struct actor_list_writer consumers = {0};

	if (extension && extension->ops->encode(branch->transaction, &extended))
		state = BRANCH_PREPARED;
	if (branch->transaction && state == BRANCH_PREPARED)
		add_held(&held, &consumers, branch->transaction);
	fields_put_number(&record, TAG_STATE, state);
	fields_put_bytes(&record, TAG_EXTENSION, buffer_slice(&extended));
	fields_put_number(&record, TAG_DISTRIBUTED_ID, branch->distributed_id);
	fields_put_number(&record, TAG_SLOT, branch->distributed_id ? branch->slot : 0);
	put_xid(&record, TAG_FORMAT, branch->xid);
	fields_put_bytes(&record, TAG_USER, slice_of(branch->user));
	fields_put_bytes(&record, TAG_CLIENT_ID, slice_of(branch->client_id));
	fields_put_bytes(&record, TAG_FORCED_BY, slice_of(branch->forced_by));
	fields_put_number(&record, TAG_STARTED, (uint64_t)branch->started_ms);
	fields_put_number(&record, TAG_PREPARED, (uint64_t)branch->prepared_ms);
	fields_put_bytes(&record, TAG_HELD, buffer_slice(&held));
	fields_put_bytes(&record, TAG_CONSUMERS, buffer_slice(&consumers.bytes));
	fields_put_number(&record, TAG_SENDS, branch->ended.sends);
	fields_put_number(&record, TAG_ACKNOWLEDGEMENTS, branch->ended.acknowledgements);
	fields_put_bytes(&record, TAG_DESTINATIONS, buffer_slice(&branch->ended.destinations));
	journal_put_record(&branch->broker->journal, RECORD_BRANCH, branch->id,
			   buffer_slice(&record));
	branch->stored = true;
	buffer_free(&record);
	buffer_free(&extended);
	buffer_free(&held);
	buffer_free(&consumers.bytes);
}

void branch_save_non_durable_held(struct branch *branch)
{
	bool has_stored = false;

	if (!branch->transaction || branch->state != BRANCH_PREPARED)
		return;
	array_each(held, &branch->transaction->held) {
		struct queue *queue;
		struct entry *entry = delivery_entry(branch->broker, *held, &queue);

		if (!entry || !queue->durable || entry->flags & ENTRY_DURABLE)
			continue;
		cache_export(&branch->broker->cache, entry);
		queue_save(queue, entry);
		has_stored = true;
	}
	if (has_stored)
		branch_save(branch);
}

void branch_save_sends(struct branch *branch)
{
	struct buffer tags = {0};

	put_xid(&tags, SEND_FORMAT, branch->xid);
	fields_put_number(&tags, SEND_PARTICIPANT_ID, branch->distributed_id ? branch->id : 0);
	fields_put_number(&tags, SEND_PARTICIPANT_SLOT, branch->distributed_id ? branch->slot : 0);
	array_each(enqueue, &branch->transaction->enqueues) {
		broker_note_progress(branch->broker, 1);
		send_record_save(enqueue, &branch->broker->journal, buffer_slice(&tags));
		id_set_add(&branch->send_record_ids, enqueue->record_id);
	}
	buffer_free(&tags);
}

static bool restore_held(struct transaction *transaction, const struct field *field)
{
	struct reader reader = reader_of(field[TAG_HELD].bytes);
	struct actor_list_reader consumers = {.in = reader_of(field[TAG_CONSUMERS].bytes)};
	bool whole = true;

	while (reader_has_more(&reader)) {
		struct queue *queue =
			registry_queue(transaction->broker->registry, reader_varint(&reader));
		uint64_t position = reader_varint(&reader);
		struct entry *entry = queue ? entry_index_at(&queue->index, position) : NULL;
		struct blob *consumer = actor_list_next(&consumers);

		if (entry && entry_is_waiting(entry))
			transaction_add_held(transaction,
					     delivery_restore_held(queue, entry, consumer));
		else
			whole = false;
	}
	blob_release(consumers.last);
	return whole && !reader.failed;
}

static bool is_in(slot_set slots, const struct field *first_of_xid, bool is_participant,
		  uint64_t participant_slot)
{
	return slots & slot_bit(is_participant ? (unsigned)(participant_slot % SLOT_COUNT)
					       : xid_slot(read_xid(first_of_xid)));
}

bool branch_restore(struct broker *broker, const struct record *record, slot_set slots,
		    bool (*restore_extension)(struct transaction *transaction, struct slice bytes))
{
	struct field field[TAG_COUNT];
	struct status unused;

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT) ||
	    field[TAG_STATE].number == BRANCH_ACTIVE ||
	    field[TAG_STATE].number >= BRANCH_STATE_COUNT)
		return false;

	uint64_t distributed_id = field[TAG_DISTRIBUTED_ID].number;

	/*
	 * A participant that uses only temporary destinations may already be in memory, on a node
	 * that did not serve its slot.
	 */
	if (!is_in(slots, &field[TAG_FORMAT], distributed_id, field[TAG_SLOT].number) ||
	    branch_by_id(broker, record->id))
		return true;
	if (!distributed_id && branch_find(broker, read_xid(&field[TAG_FORMAT])))
		return false;

	struct branch *branch =
		distributed_id ? branch_create_participant(broker, record->id, distributed_id)
			       : branch_create(broker, record->id, read_xid(&field[TAG_FORMAT]));

	if (distributed_id)
		branch->slot = (unsigned)(field[TAG_SLOT].number % SLOT_COUNT);
	branch->stored = true;
	branch->state = (enum branch_state)field[TAG_STATE].number;
	branch->user = slice_to_string(field[TAG_USER].bytes);
	branch->client_id = slice_to_string(field[TAG_CLIENT_ID].bytes);
	branch->started_ms = (int64_t)field[TAG_STARTED].number;
	branch->prepared_ms = (int64_t)field[TAG_PREPARED].number;
	if (branch->state == BRANCH_ABORTED)
		branch_mark_aborted(branch);
	if (branch->state != BRANCH_PREPARED) {
		branch->forced_by = slice_to_string(field[TAG_FORCED_BY].bytes);
		branch->ended.sends = field[TAG_SENDS].number;
		branch->ended.acknowledgements = field[TAG_ACKNOWLEDGEMENTS].number;
		buffer_add(&branch->ended.destinations, field[TAG_DESTINATIONS].bytes);
		return true;
	}
	branch->transaction = transaction_create(broker, NULL, &unused);
	branch->transaction->branch = branch;
	if (field[TAG_EXTENSION].bytes.length)
		return restore_extension(branch->transaction, field[TAG_EXTENSION].bytes);
	return restore_held(branch->transaction, field);
}

bool branch_restore_send(struct broker *broker, uint64_t record_id, const struct field *field,
			 slot_set slots)
{
	uint64_t participant_id = field[SEND_PARTICIPANT_ID].number;
	struct branch *branch = participant_id ? branch_by_id(broker, participant_id)
					       : branch_find(broker, read_xid(&field[SEND_FORMAT]));
	struct enqueue enqueue;
	struct status unused;

	if (!is_in(slots, &field[SEND_FORMAT], participant_id,
		   field[SEND_PARTICIPANT_SLOT].number) ||
	    (branch && id_set_has(&branch->send_record_ids, record_id)))
		return true;
	if (!branch || !branch->transaction ||
	    !send_record_restore(&enqueue, broker, record_id, field))
		return false;
	transaction_add(branch->transaction, &enqueue, &unused);
	id_set_add(&branch->send_record_ids, record_id);
	return true;
}
