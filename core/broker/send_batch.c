/* A batch of sends from a caller without a session. */
#include "base/fields.h"
#include "broker/send.h"

static bool post_all(struct broker *broker, const struct send_batch *batch, struct status *status)
{
	struct posting *postings = memory_zeroed(batch->count, sizeof(*postings));
	bool admitted = true;

	for (size_t i = 0; i < batch->count && admitted; i++) {
		admitted = posting_init(&postings[i], broker, batch->address, batch->messages[i],
					status) &&
			   posting_admit(&postings[i], broker, &(struct admission){0}, status);
		if (admitted)
			posting_reserve(&postings[i], broker);
	}
	for (size_t i = 0; i < batch->count; i++) {
		postings[i].past = batch->pasts ? &batch->pasts[i] : NULL;
		postings[i].eviction_watch = batch->eviction_watch;
		if (admitted && posting_route(&postings[i], broker, status))
			batch->ids[i] = posting_apply(&postings[i], broker);
		posting_free(&postings[i], broker);
	}
	free(postings);
	return admitted;
}

/* Each id is kept as its step from the last, which mostly takes one byte. */
static void remember_ids(struct broker *broker, const struct send_batch *batch, bool store)
{
	struct buffer steps = {0};

	for (size_t i = 0; i < batch->count; i++)
		fields_add_varint(&steps, batch->ids[i] - (i ? batch->ids[i - 1] : 0));
	sequences_add(broker, batch->sequence,
		      registry_find_address(&broker->registry, batch->address),
		      buffer_slice(&steps), store);
	buffer_free(&steps);
}

static bool recall_ids(const struct send_batch *batch, struct slice answer, struct status *status)
{
	struct reader steps = reader_of(answer);

	for (size_t i = 0; i < batch->count; i++)
		batch->ids[i] = (i ? batch->ids[i - 1] : 0) + reader_varint(&steps);
	return (!steps.failed && !reader_has_more(&steps)) ||
	       status_fail(status, STATUS_INVALID,
			   "That Idempotency-Key belongs to a send of another number of messages; "
			   "use a new key.");
}

bool send_at_once(struct broker *broker, const struct send_batch *batch, struct status *status)
{
	bool keyed = batch->sequence.producer.length;
	uint64_t step = broker->journal.change_count;
	struct slice answer;

	if (keyed && sequences_have(broker, batch->sequence, &answer)) {
		struct queue_ref place = {.type = batch->address.type, .name = batch->address.name};

		if (!recall_ids(batch, answer, status))
			return false;
		discards_add(broker, DISCARD_DUPLICATE, place, batch->count);
		return true;
	}
	if (!post_all(broker, batch, status))
		return false;
	if (keyed)
		remember_ids(broker, batch, broker->journal.change_count != step);
	return true;
}
