#include "broker/ingress/send_batch.h"

#include "base/fields.h"
#include "broker/ingress/duplicate_detection.h"
#include "broker/ingress/reservation.h"

static bool check_memory(const struct broker *broker, const struct reservation *reservation,
			 struct status *status)
{
	size_t limit_bytes = broker->options.memory_bytes;

	return !limit_bytes || reservation->copies * UNSLICED_COPY_BYTES <= limit_bytes / 2 ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "The messages, counted for each queue and subscription that they reach, "
			   "would pass half of "
			   "limits.memory_bytes; send fewer at once, or raise the limit.");
}

static bool enqueue_all(struct broker *broker, const struct send_batch *batch,
			struct status *status)
{
	struct enqueue *enqueues = memory_zeroed(batch->count, sizeof(*enqueues));
	struct reservation reservation = {0};
	bool admitted = true;

	for (size_t i = 0; i < batch->count && admitted; i++) {
		admitted = enqueue_init(&enqueues[i], broker, batch->address, batch->is_literal,
					batch->messages[i], status);
		enqueues[i].origin.actor = blob_retain(batch->actor);
		enqueues[i].imported = batch->import_states ? &batch->import_states[i] : NULL;
		admitted = admitted &&
			   enqueue_admit(&enqueues[i], broker, &(struct admission){0}, status);
		if (admitted)
			reservation_add(&reservation, broker, &enqueues[i]);
		admitted = admitted && check_memory(broker, &reservation, status);
	}
	reservation_release(&reservation, broker);
	for (size_t i = 0; i < batch->count; i++) {
		enqueues[i].eviction_observer = batch->eviction_observer;
		if (admitted && enqueue_route(&enqueues[i], broker, status))
			batch->ids[i] = enqueue_apply(&enqueues[i], broker);
		enqueue_free(&enqueues[i]);
	}
	free(enqueues);
	return admitted;
}

/* Ids are stored as deltas, which mostly take one byte each. */
static void remember_ids(struct broker *broker, const struct send_batch *batch, bool store)
{
	struct buffer deltas = {0};

	for (size_t i = 0; i < batch->count; i++)
		fields_add_varint(&deltas, batch->ids[i] - (i ? batch->ids[i - 1] : 0));
	dedup_add(broker, batch->send_id, registry_find_address(broker->registry, batch->address),
		  buffer_slice(&deltas), store);
	buffer_free(&deltas);
}

static bool recall_ids(const struct send_batch *batch, struct slice answer, struct status *status)
{
	struct reader deltas = reader_of(answer);

	for (size_t i = 0; i < batch->count; i++)
		batch->ids[i] = (i ? batch->ids[i - 1] : 0) + reader_varint(&deltas);
	return (!deltas.failed && !reader_has_more(&deltas)) ||
	       status_fail(status, STATUS_INVALID,
			   "That Idempotency-Key belongs to a send of another number of messages; "
			   "use a new key.");
}

bool send_batch_apply(struct broker *broker, const struct send_batch *batch, struct status *status)
{
	bool keyed = batch->send_id.producer.length;
	uint64_t changes_before = broker->journal.change_count;
	struct slice answer;

	if (keyed && dedup_has_seen(broker, batch->send_id, &answer)) {
		struct queue_ref ref = {.type = batch->address.type, .name = batch->address.name};

		if (!recall_ids(batch, answer, status))
			return false;
		discards_add(broker, DISCARD_DUPLICATE, ref, batch->count);
		return true;
	}
	if (!enqueue_all(broker, batch, status))
		return false;
	if (keyed)
		remember_ids(broker, batch, broker->journal.change_count != changes_before);
	return true;
}
