/*
 * Checks each commit that the store accepts: only a slot's owner changes its entries, each entry is
 * in exactly one place, it leaves only by an acknowledgement or a purge, and a producer's order is
 * kept.
 */
#include "base/fields.h"
#include "broker/ports/outbox_record.h"
#include "broker/queue/queue.h"
#include "broker/queue/registry.h"
#include "sim/cluster/history.h"
#include "sim/cluster/situations.h"
#include "sim/fail.h"

struct commit_check {
	struct history *history;
	slot_set owned;
	ARRAY_OF(struct copy_history *) touched;

	/* Of the outbox record that is being read. */
	uint64_t outbox_id;
	enum sim_place outbox_target;
};

void history_learn_queues(struct history *history, const struct broker *broker,
			  const struct batch *batch)
{
	array_each(change, &batch->changes) {
		if (change->kind != CHANGE_PUT_ENTRY ||
		    store_model_place_of_queue(&history->store, change->row.queue_id) != NOWHERE)
			continue;

		const struct queue *queue = registry_queue(broker->registry, change->row.queue_id);

		expect(queue, "message %u is stored in a queue that is gone",
		       change->row.entry.body_bytes);
		store_model_learn_queue(&history->store, queue->id,
					place_find(queue_ref_of(queue)));
	}
}

static void check_owner(const struct commit_check *check, const struct copy_history *copy,
			enum sim_place place)
{
	struct queue_ref ref = place_named(place);

	expect(place == NOWHERE || check->owned & slot_bit(slot_of(ref.type, ref.name)),
	       "message %u in %s is changed by a node that does not own the slot", copy->number,
	       place_label(place));
}

static bool is_named(const struct history *history, const struct copy_history *copy)
{
	return copy->origin >= QUEUE_COUNT ||
	       place_is_in(copy->origin, history->model.sends[copy->number].destinations);
}

static bool may_be_forwarded(const struct history *history, const struct copy_history *copy)
{
	return copy->origin < QUEUE_COUNT &&
	       place_is_in(TOPIC_X, history->model.sends[copy->number].destinations) &&
	       history->model.destinations[TOPIC_X].forwards[copy->origin];
}

/*
 * A client sends on after a refusal, and does not see one that comes after it has reconnected. A
 * send to a list is confirmed without waiting for an owner whose link is lost.
 */
static bool may_be_overtaken(const struct history *history, unsigned number)
{
	const struct message_history *message = &history->messages[number];
	bool is_list = place_set_is_list(history->model.sends[number].destinations);

	return message->is_refused || (message->attempts > 1 && (history->has_limits || is_list)) ||
	       (is_list && message->links_lost != history->links_lost);
}

/*
 * Whether the first copy must be enqueued before the second. A forwarded copy takes longer than one
 * that is sent directly, a wildcard subscription keeps an order only within each topic, and a send
 * to a list may pass those that wait for room, to avoid a deadlock.
 */
static bool must_precede(const struct history *history, const struct copy_history *first,
			 const struct copy_history *second)
{
	const struct send_model *sends = history->model.sends;
	place_set destinations =
		sends[first->number].destinations | sends[second->number].destinations;
	bool are_direct = !may_be_forwarded(history, first) && !may_be_forwarded(history, second);
	bool are_forwarded = !is_named(history, first) && !is_named(history, second);
	bool mixes_topics = first->origin == TAKES_WILDCARD && place_is_in(TOPIC_X, destinations) &&
			    place_is_in(TOPIC_Y, destinations);
	bool may_pass =
		history->has_limits && place_set_is_list(sends[second->number].destinations);

	return first->origin == second->origin && !may_pass && (are_direct || are_forwarded) &&
	       !mixes_topics && sends_are_ordered(&history->model, first->number, second->number) &&
	       !may_be_overtaken(history, first->number);
}

/*
 * Call for a persistent message's first row. A pending commit stores its rows late, but further
 * ahead.
 */
static void check_order(const struct history *history, const struct copy_history *copy)
{
	for (unsigned later = copy->number + 1; later <= MAX_MESSAGES; later++)
		array_each(other, &history->messages[later].copies)
			expect(!(*other)->first_position ||
				       (*other)->first_position > copy->first_position ||
				       !must_precede(history, copy, *other),
			       "message %u overtook %u in %s", later, copy->number,
			       place_label(copy->origin));
}

static struct copy_history *touch(struct commit_check *check, const struct entry *entry,
				  const struct provenance *provenance, enum sim_place place)
{
	struct copy_history *copy = history_identify(check->history, entry, provenance, place);

	expect(!copy->is_removed && !copy->is_consumed,
	       "message %u is stored again after it was acknowledged", copy->number);
	coverage_count(SITUATION_NON_PERSISTENT_STORED,
		       !copy->was_stored && !check->history->model.sends[copy->number].persistent);
	copy->was_stored = true;
	array_push(&check->touched, copy);
	return copy;
}

static void put_entry(struct commit_check *check, const struct entry_row *row)
{
	struct history *history = check->history;
	enum sim_place place = store_model_place_of_queue(&history->store, row->queue_id);
	struct provenance provenance;

	provenance_decode(row->entry.provenance, &provenance);

	struct copy_history *copy = touch(check, &row->entry, &provenance, place);

	if (place != copy->stored_in)
		sim_trace("  message %u is in %s", copy->number, place_label(place));
	check_owner(check, copy, copy->stored_in);
	check_owner(check, copy, place);
	copy->stored_in = place;
	if (!copy->first_position && !provenance.hop_count &&
	    history->model.sends[copy->number].persistent) {
		copy->first_position = row->entry.position;
		check_order(history, copy);
	}
}

static void delete_entry(struct commit_check *check, uint64_t entry_id)
{
	struct copy_history *copy = id_map_get(&check->history->copies_by_entry_id, entry_id);

	if (!copy || copy->stored_in == NOWHERE)
		return;
	sim_trace("  message %u leaves %s", copy->number, place_label(copy->stored_in));
	check_owner(check, copy, copy->stored_in);
	copy->stored_in = NOWHERE;
	array_push(&check->touched, copy);
}

static void put_outbox_entry(void *context, struct entry *entry, struct slice encoded_provenance)
{
	struct commit_check *check = context;
	struct blob *bytes = blob_create(encoded_provenance);
	struct provenance provenance;

	provenance_decode(bytes, &provenance);

	struct copy_history *copy = touch(check, entry, &provenance, check->outbox_target);

	sim_trace("  message %u is in the outbox for %s", copy->number,
		  place_label(check->outbox_target));
	expect(!copy->outbox_id, "message %u is in two outbox records", copy->number);
	copy->outbox_id = check->outbox_id;
	coverage_count(!provenance.hop_count                          ? SITUATION_OUTBOX_FORWARD
		       : provenance.hops[0].kind == HOP_REPLAYED      ? SITUATION_OUTBOX_REPLAY
		       : provenance.hops[0].kind == HOP_DEAD_LETTERED ? SITUATION_OUTBOX_DEAD_LETTER
								      : SITUATION_OUTBOX_MOVE,
		       true);
	blob_release(bytes);
}

static void put_outbox_record(struct commit_check *check, const struct record *record)
{
	struct field field[OUTBOX_TAG_COUNT];

	fields_read(blob_slice(record->bytes), field, OUTBOX_TAG_COUNT);
	check->outbox_id = record->id;
	check->outbox_target =
		place_find((struct queue_ref){.name = field[OUTBOX_NAME].bytes,
					      .subscription = field[OUTBOX_SUBSCRIPTION].bytes});
	/* What a topic's owner gets is for subscriptions that are not durable, and there are none.
	 */
	if (!place_is_topic(check->outbox_target))
		outbox_record_each_entry(blob_slice(record->bytes), put_outbox_entry, check);
}

static void delete_outbox_record(struct commit_check *check, uint64_t id)
{
	for (unsigned number = 1; number <= MAX_MESSAGES; number++) {
		array_each(copy, &check->history->messages[number].copies) {
			if ((*copy)->outbox_id != id)
				continue;
			(*copy)->outbox_id = 0;
			array_push(&check->touched, *copy);
		}
	}
}

static void check_whereabouts(struct history *history, struct copy_history *copy)
{
	expect(copy->stored_in == NOWHERE || !copy->outbox_id,
	       "message %u is both in %s and in the outbox", copy->number,
	       place_label(copy->stored_in));
	if (copy->stored_in != NOWHERE || copy->outbox_id)
		return;

	const struct send_model *send = &history->model.sends[copy->number];
	bool may_have_expired = !send->persistent && send->expires_ms;

	/* A non-persistent message comes back from the trash without a row. */
	if (store_model_entry(&history->store, copy->entry_id)->is_trashed) {
		copy->was_stored = send->persistent;
		return;
	}
	expect(may_have_expired ||
		       (copy->last_delivery && copy->acknowledged_delivery == copy->last_delivery),
	       "message %u is removed from the store without an acknowledgement", copy->number);
	if (copy->acknowledged_in && !may_have_expired)
		history_tx_committed(history, copy->acknowledged_in);
	copy->is_removed = true;
}

static void note_job_author(struct history *history, uint64_t job_id, uint64_t epoch)
{
	const struct store_model *store = &history->store;

	while (history->job_epochs.count < store->jobs.count)
		array_push(&history->job_epochs, 0);
	array_each(job, &store->jobs) {
		uint64_t *last_epoch = &history->job_epochs.items[job - store->jobs.items];

		if (job->id != job_id)
			continue;
		coverage_count(SITUATION_ARCHIVE_JOB_TAKEN_OVER,
			       job->action >= JOB_RESTORE && *last_epoch && *last_epoch != epoch);
		*last_epoch = epoch;
	}
}

/* Only the owner of an archive's slot changes it. */
static void check_record(const struct commit_check *check, const struct record *record,
			 uint64_t epoch)
{
	bool is_archive = record->kind == RECORD_ARCHIVE;

	if (record->kind == RECORD_JOB)
		note_job_author(check->history, record->id, epoch);
	else if (is_archive ||
		 (record->kind == RECORD_PAGE && record->stream >= STREAM_FIRST_ARCHIVE))
		expect(check->owned &
			       slot_bit(archive_slot(is_archive ? record->id : record->stream)),
		       "an archive is changed by a node that does not own the slot");
}

void history_commit(struct history *history, const struct batch *batch,
		    const struct lease_row *author, int64_t now_ms)
{
	struct commit_check check = {.history = history, .owned = author->slots};

	history->store.has_lost_node = history->nodes_lost;
	store_model_commit(&history->store, batch, now_ms);
	array_each(change, &batch->changes) {
		bool is_outbox =
			change->kind >= CHANGE_PUT_RECORD && change->record.kind == RECORD_OUTBOX;

		coverage_count(SITUATION_PENDING_COMMIT,
			       change->kind == CHANGE_PUT_RECORD &&
				       change->record.kind == RECORD_COMMIT);
		if (change->kind == CHANGE_PUT_ENTRY)
			put_entry(&check, &change->row);
		else if (change->kind == CHANGE_DELETE_ENTRY)
			delete_entry(&check, change->entry_id);
		else if (is_outbox && change->kind == CHANGE_PUT_RECORD)
			put_outbox_record(&check, &change->record);
		else if (is_outbox)
			delete_outbox_record(&check, change->record.id);
		else if (change->kind >= CHANGE_PUT_RECORD)
			check_record(&check, &change->record, author->epoch);
	}
	array_each(copy, &check.touched)
		check_whereabouts(history, *copy);
	array_free(&check.touched);
}
