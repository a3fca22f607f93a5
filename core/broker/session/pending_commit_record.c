/*
 * The stored form of a pending commit, and its recovery. Loop thread. The RECORD_COMMIT is written
 * once. What is left to do shows in the send records and the held entries that still exist.
 */
#include "broker/ingress/send_record.h"
#include "broker/runtime/actor.h"
#include "broker/session/branch.h"
#include "broker/session/pending_commit.h"

enum commit_tag {
	TAG_SLOT_BIT = 1,
	TAG_RANGES, /* three varints for each: the queue's id, the first position and the length */
	TAG_HELD,   /* three varints for each: the queue's id, the position and the entry's id */
	TAG_SEND_IDS,  /* varints: each record's id, less the one before */
	TAG_CONSUMERS, /* a list of actors, one for each held entry */
	TAG_COUNT,
};

void pending_commit_save_send(struct pending_commit *commit, struct enqueue *enqueue)
{
	struct buffer tags = {0};

	fields_put_number(&tags, SEND_COMMIT_SLOT_BIT, commit->slot_bit);
	send_record_save(enqueue, &commit->transaction->broker->journal, buffer_slice(&tags));
	id_set_add(&commit->send_record_ids, enqueue->record_id);
	buffer_free(&tags);
}

static void add_ranges(struct buffer *out, const struct pending_commit *commit)
{
	array_each(own, &commit->ranges) {
		const struct reserved_range *range = &(*own)->range;

		fields_add_varint(out, (*own)->queue_id);
		fields_add_varint(out, range->first_position);
		fields_add_varint(out, range->end_position - range->first_position);
	}
}

/* A delivery that the consumer refused is left out, so after a crash it returns like any other. */
static void add_held(struct buffer *out, const struct pending_commit *commit)
{
	array_each(held, &commit->transaction->held) {
		if ((*held)->refused)
			continue;
		fields_add_varint(out, (*held)->entry.queue_id);
		fields_add_varint(out, (*held)->entry.position);
		fields_add_varint(out, (*held)->entry_id);
	}
}

static void add_consumers(struct buffer *out, const struct pending_commit *commit)
{
	struct actor_list_writer consumers = {0};

	array_each(held, &commit->transaction->held)
		if (!(*held)->refused)
			actor_list_add(&consumers, (*held)->actor);
	*out = consumers.bytes;
}

static void add_send_ids(struct buffer *out, const struct pending_commit *commit)
{
	uint64_t previous = 0;

	array_each(id, &commit->send_record_ids) {
		fields_add_varint(out, *id - previous);
		previous = *id;
	}
}

static void put_list(struct buffer *record, enum commit_tag tag,
		     const struct pending_commit *commit,
		     void (*add)(struct buffer *out, const struct pending_commit *commit))
{
	struct buffer list = {0};

	add(&list, commit);
	fields_put_bytes(record, tag, buffer_slice(&list));
	buffer_free(&list);
}

void pending_commit_save(struct pending_commit *commit)
{
	struct buffer record = {0};

	fields_put_number(&record, TAG_SLOT_BIT, commit->slot_bit);
	put_list(&record, TAG_RANGES, commit, add_ranges);
	put_list(&record, TAG_HELD, commit, add_held);
	put_list(&record, TAG_CONSUMERS, commit, add_consumers);
	put_list(&record, TAG_SEND_IDS, commit, add_send_ids);
	journal_put_record(&commit->transaction->broker->journal, RECORD_COMMIT, commit->id,
			   buffer_slice(&record));
	commit->must_be_stored = false;
	commit->is_stored = true;
	array_free(&commit->send_record_ids);
	buffer_free(&record);
}

static bool restore_ranges(struct pending_commit *commit, struct reader reader)
{
	while (reader_has_more(&reader)) {
		struct queue *queue =
			queue_find_local(commit->transaction->broker, reader_varint(&reader));
		uint64_t first_position = reader_varint(&reader);
		uint64_t count = reader_varint(&reader);

		if (queue && !reader.failed)
			pending_commit_reserve(commit, queue, first_position, count);
	}
	return !reader.failed;
}

/* An entry that was acknowledged before the restart is gone, and another may have its position. */
static bool restore_held(struct pending_commit *commit, const struct field *field)
{
	struct reader reader = reader_of(field[TAG_HELD].bytes);
	struct actor_list_reader consumers = {.in = reader_of(field[TAG_CONSUMERS].bytes)};
	struct transaction *transaction = commit->transaction;

	while (reader_has_more(&reader)) {
		struct queue *queue = queue_find_local(transaction->broker, reader_varint(&reader));
		uint64_t position = reader_varint(&reader);
		uint64_t entry_id = reader_varint(&reader);
		struct entry *entry = queue ? entry_index_at(&queue->index, position) : NULL;
		struct blob *consumer = actor_list_next(&consumers);

		if (entry && entry->id == entry_id && entry_is_waiting(entry))
			transaction_add_held(transaction,
					     delivery_restore_held(queue, entry, consumer));
		else if (queue)
			pending_commit_count_acknowledged(commit, queue,
							  (struct load){.messages = 1});
	}
	blob_release(consumers.last);
	return !reader.failed;
}

static bool restore_send_ids(struct pending_commit *commit, struct reader reader)
{
	for (uint64_t id = 0; reader_has_more(&reader);) {
		id += reader_varint(&reader);
		id_set_add(&commit->send_record_ids, id);
	}
	return !reader.failed;
}

bool pending_commit_restore(struct broker *broker, const struct record *record, slot_set slots)
{
	struct field field[TAG_COUNT];
	struct status unused;

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return false;
	if (!(slots & field[TAG_SLOT_BIT].number))
		return true;

	struct pending_commit *commit =
		pending_commit_create(transaction_create(broker, NULL, &unused), record->id);

	commit->slot_bit = field[TAG_SLOT_BIT].number;
	commit->is_sliced = commit->is_stored = true;
	/* The record may be another node's, and ids must go on rising with the ranges. */
	journal_advance_past_id(&broker->journal, record->id);
	return restore_ranges(commit, reader_of(field[TAG_RANGES].bytes)) &&
	       restore_held(commit, field) &&
	       restore_send_ids(commit, reader_of(field[TAG_SEND_IDS].bytes));
}

static struct pending_commit *find_owner(const struct broker *broker, uint64_t record_id,
					 slot_set slots)
{
	list_each(commit, &broker->sessions->pending_commits, struct pending_commit, link)
		if (slots & commit->slot_bit && id_set_has(&commit->send_record_ids, record_id))
			return commit;
	return NULL;
}

bool unapplied_send_restore(struct broker *broker, const struct record *record, slot_set slots)
{
	struct pending_commit *commit = find_owner(broker, record->id, slots);
	struct field field[SEND_TAG_COUNT];
	struct enqueue enqueue;
	struct status unused;

	if (!fields_read(blob_slice(record->bytes), field, SEND_TAG_COUNT))
		return false;
	if (commit)
		return send_record_restore(&enqueue, broker, record->id, field) &&
		       transaction_add(commit->transaction, &enqueue, &unused);
	if (!field[SEND_COMMIT_SLOT_BIT].number)
		return branch_restore_send(broker, record->id, field, slots);
	/* The send's transaction did not reach its commit point. */
	if (slots & field[SEND_COMMIT_SLOT_BIT].number)
		journal_delete_record(&broker->journal, RECORD_UNAPPLIED_SEND, record->id);
	return true;
}

static void resume(struct pending_commit *commit)
{
	array_free(&commit->send_record_ids);
	array_each(own, &commit->ranges) {
		struct queue *queue =
			registry_queue(commit->transaction->broker->registry, (*own)->queue_id);

		if (queue_first_reserved(queue) == (*own)->range.first_position)
			queue_resume_range(queue, &(*own)->range);
	}
}

void pending_commits_resume(struct broker *broker, slot_set slots)
{
	list_each(commit, &broker->sessions->pending_commits, struct pending_commit, link)
		if (slots & commit->slot_bit)
			resume(commit);
}
