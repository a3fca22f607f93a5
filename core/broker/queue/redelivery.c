#include "broker/queue/redelivery.h"

#include <math.h>

#include "base/text.h"
#include "broker/ingress/enqueue.h"
#include "broker/queue/catalog.h"

static struct destination *dead_letter_queue_of(const struct destination *origin)
{
	struct slice name = slice_of(origin->attributes.dead_letter_queue);

	if (!name.length)
		return NULL;
	struct destination *found = destination_obtain_lasting_queue(origin->broker, name);

	if (!found->takes_dead_letters) {
		found->takes_dead_letters = true;
		catalog_save_destination(found);
	}
	return found;
}

/* Takes the trail. Without this, a mass expiry would triple the memory that its messages take. */
static struct blob *shared_if_possible(struct broker *broker, struct blob *provenance)
{
	if (slice_equal(blob_slice(provenance), blob_slice(broker->last_dead_provenance))) {
		blob_release(provenance);
	} else {
		blob_release(broker->last_dead_provenance);
		broker->last_dead_provenance = provenance;
	}
	return blob_retain(broker->last_dead_provenance);
}

static struct blob *dead_provenance(const struct blob *before, const struct destination *origin,
				    struct queue_ref place, enum message_kind kind,
				    const char *cause)
{
	struct provenance provenance;

	provenance_decode(before, &provenance);
	provenance.origin_via = provenance.via;
	provenance.via = (struct slice){0};
	provenance.kind = kind;
	provenance.origin =
		(struct hop){place, broker_now_ms(origin->broker), .kind = HOP_DEAD_LETTERED};
	provenance.origin_destination_id = origin->id;
	provenance.cause = text_prefix(slice_of(cause), LIMIT_REASON_BYTES);
	provenance_add_hop(&provenance, provenance.origin);
	return shared_if_possible(origin->broker, provenance_encode(&provenance));
}

static void stamp_dead_letter(const struct queue *origin, struct entry *entry,
			      enum message_kind kind, const char *cause)
{
	struct blob *before = entry->provenance;

	entry->provenance =
		dead_provenance(before, origin->destination, queue_ref_of(origin), kind, cause);
	blob_release(before);
	entry->expires_ms = entry->due_ms = 0;
	entry_clear_flag(entry, ENTRY_RETRY_DUE);
}

static void retire(struct queue *queue, struct entry *entry, enum message_kind kind,
		   const char *cause)
{
	static const enum departure departures[KIND_COUNT] = {
		[KIND_UNDELIVERABLE] = DEPARTURE_UNDELIVERABLE,
		[KIND_EXPIRED] = DEPARTURE_EXPIRED,
		[KIND_EVICTED] = DEPARTURE_EVICTED,
	};
	static const enum discard_reason reasons[KIND_COUNT] = {
		[KIND_UNDELIVERABLE] = DISCARD_UNDELIVERABLE,
		[KIND_EXPIRED] = DISCARD_EXPIRED,
		[KIND_EVICTED] = DISCARD_EVICTED,
	};
	struct destination *origin = queue->destination;
	enum departure departure = departures[kind];
	bool kept = (kind != KIND_EXPIRED || origin->attributes.dead_letter_expired) &&
		    (kind != KIND_EVICTED || origin->attributes.dead_letter_evicted);
	struct destination *target = kept ? dead_letter_queue_of(origin) : NULL;

	if (!target) {
		origin->totals.discarded++;
		discards_add(queue->broker, reasons[kind], queue_ref_of(queue), 1);
		queue_remove(queue, entry, departure);
		return;
	}
	origin->totals.dead_lettered++;
	target->totals.received++;
	queue_extract(queue, entry, departure);
	stamp_dead_letter(queue, entry, kind, cause);
	queue_append(destination_own_queue(target), entry);
}

static bool is_out_of_attempts(const struct queue *queue, const struct entry *entry, bool last)
{
	int64_t limit = queue->destination->attributes.max_redeliveries;
	struct provenance provenance;

	if (!last && (limit == NO_LIMIT || entry->failures <= limit))
		return false;
	provenance_decode(entry->provenance, &provenance);
	return provenance.kind == KIND_NORMAL || !queue->destination->takes_dead_letters;
}

static int64_t backed_off_delay_ms(const struct attributes *attributes, unsigned failures)
{
	if (!attributes->redelivery_delay_ms)
		return 0;
	double delay_ms = (double)attributes->redelivery_delay_ms *
			  pow(attributes->redelivery_multiplier, failures - 1);

	return (int64_t)fmin(delay_ms, (double)attributes->redelivery_max_delay_ms);
}

void redelivery_count_failure(struct queue *queue, struct entry *entry, uint32_t at_least)
{
	entry->failures = (uint16_t)MIN(MAX(entry->failures + 1U, at_least), UINT16_MAX);
	queue_save(queue, entry);
}

void redelivery_retry_or_dead_letter(struct queue *queue, struct entry *entry,
				     struct failure failure)
{
	if (is_out_of_attempts(queue, entry, failure.last)) {
		retire(queue, entry, KIND_UNDELIVERABLE, failure.cause);
		return;
	}
	int64_t delay_ms = failure.delay_ms;

	if (delay_ms == NO_LIMIT)
		delay_ms = backed_off_delay_ms(&queue->destination->attributes, entry->failures);
	if (delay_ms) {
		entry->due_ms = broker_now_ms(queue->broker) + delay_ms;
		entry->flags |= ENTRY_RETRY_DUE;
		queue_save(queue, entry);
	}
	queue_set_state(queue, entry, delay_ms ? ENTRY_RETRYING : ENTRY_READY);
}

void redelivery_return(struct queue *queue, struct entry *entry)
{
	bool flagged = entry->flags & ENTRY_SEEN;

	entry->flags |= ENTRY_SEEN;
	queue_set_state(queue, entry, ENTRY_READY);
	if (!flagged)
		queue_save(queue, entry);
}

void redelivery_expire(struct queue *queue, struct entry *entry)
{
	retire(queue, entry, KIND_EXPIRED, "It expired before a consumer took it.");
}

void redelivery_evict(struct queue *queue, struct entry *entry)
{
	retire(queue, entry, KIND_EVICTED, "It was removed to make room for a newer message.");
}

void redelivery_turn_away(struct destination *destination, struct message *message,
			  const char *cause)
{
	struct destination *target = dead_letter_queue_of(destination);
	struct broker *broker = destination->broker;
	struct queue_ref place = {destination->type, .name = destination->name};
	struct status unused;

	if (!target) {
		destination->totals.discarded++;
		discards_add(broker, DISCARD_UNDELIVERABLE, place, 1);
		return;
	}
	struct import_state imported = {
		dead_provenance(NULL, destination, place, KIND_UNDELIVERABLE, cause),
		.timeless = true};
	struct enqueue enqueue = {.message = message_retain(message), .imported = &imported};

	destination->totals.dead_lettered++;
	id_set_add(&enqueue.destination_ids, target->id);
	enqueue_route(&enqueue, broker, &unused);
	enqueue_apply(&enqueue, broker);
	enqueue_free(&enqueue, broker);
	blob_release(imported.provenance);
}

struct queue *redelivery_origin(const struct broker *broker, const struct entry *entry)
{
	struct provenance provenance;

	provenance_decode(entry->provenance, &provenance);

	struct queue *origin =
		provenance.kind == KIND_NORMAL
			? NULL
			: registry_find_queue(&broker->registry, provenance.origin.from);

	return origin && origin->durable ? origin : NULL;
}

void redelivery_follow_clock(struct queue *queue, int64_t jump_ms)
{
	for (unsigned mark = MARK_DEFERRED;
	     queue->counts[ENTRY_RETRYING] && mark < MARK_DEFERRED + PRIORITY_COUNT; mark++) {
		for (struct entry *entry = entry_index_next(&queue->index, mark, 0); entry;
		     entry = entry_index_next(&queue->index, mark, entry->position + 1)) {
			if (entry->state != ENTRY_RETRYING)
				continue;
			entry->due_ms += jump_ms;
			queue_refresh(queue, entry);
			queue_save(queue, entry);
		}
	}
	if (heap_count(&queue->deadlines))
		scheduler_wake(&queue->broker->scheduler, &queue->meet_deadlines);
}

size_t redelivery_meet_deadlines(struct task *task)
{
	struct queue *queue = CONTAINER_OF(task, struct queue, meet_deadlines);
	struct broker *broker = queue->broker;
	int64_t now_ms = broker_now_ms(broker);
	const struct heap_item *top;
	size_t used = 0;

	if (broker->phase == BROKER_STOPPING || queue->destination->remote)
		return 0;
	if (journal_is_congested(&broker->journal)) {
		journal_wake_at_commit(&broker->journal, task);
		return 0;
	}
	for (; (top = heap_top(&queue->deadlines)) && top->key <= now_ms && used < SLICE_UNITS;
	     used++) {
		struct entry *entry = CONTAINER_OF(top->handle, struct entry, deadline);

		if (entry_has_expired(entry, now_ms))
			redelivery_expire(queue, entry);
		else
			queue_set_state(queue, entry, ENTRY_READY);
	}
	if (top)
		scheduler_wake_at(&broker->scheduler, task, top->key - broker->wall_lead_ms);
	return used;
}
