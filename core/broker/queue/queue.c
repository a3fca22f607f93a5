#include "broker/queue/queue.h"

#include <stdio.h>

#include "broker/queue/catalog.h"
#include "broker/queue/departures/deleted_queue.h"
#include "broker/queue/departures/tracing.h"
#include "broker/queue/departures/trash.h"
#include "broker/queue/dispatch.h"
#include "broker/queue/redelivery.h"
#include "broker/queue/subscription.h"

/* A dead letter keeps its origin from being dropped, so that it has somewhere to return to. */
static void count_dead_letter(struct queue *queue, struct entry *entry, bool arriving)
{
	struct provenance provenance;

	if (arriving)
		entry_clear_flag(entry, ENTRY_DEAD_LETTER);
	else if (!(entry->flags & ENTRY_DEAD_LETTER))
		return;
	if (!entry->provenance || !provenance_decode(entry->provenance, &provenance) ||
	    provenance.kind == MESSAGE_KIND_NORMAL)
		return;
	struct destination *origin =
		registry_destination(queue->broker->registry, provenance.origin_destination_id);
	uint64_t change = arriving ? 1 : UINT64_MAX;

	queue->dead_letters += change;
	if (origin)
		origin->usage.dead_letters += change;
	if (arriving)
		entry->flags |= ENTRY_DEAD_LETTER;
}

/* The separately counted part of the load to which the entry belongs, or NULL. */
static struct load *part_of_load(struct queue *queue, const struct entry *entry)
{
	if (!entry_is_waiting(entry))
		return &queue->out;
	return entry->flags & ENTRY_DEAD_LETTER ? &queue->waiting_dead_letters : NULL;
}

static bool is_unpublished(const struct queue *queue, const struct entry *entry)
{
	const struct reserved_range *range =
		list_first(&queue->pending.ranges, struct reserved_range, link);

	return range && entry->position >= range->first_position &&
	       entry->position < range->end_position;
}

static void add_to_pending(struct queue *queue, const struct entry *entry)
{
	load_add(&queue->pending.added, load_of(entry));
	queue->pending.added_counts[entry->state]++;
}

static void add_to_sums(struct queue *queue, const struct entry *entry)
{
	struct load *part = part_of_load(queue, entry);

	load_add(&queue->load, load_of(entry));
	queue->counts[entry->state]++;
	if (part)
		load_add(part, load_of(entry));
	if (is_unpublished(queue, entry))
		add_to_pending(queue, entry);
}

static void take_from_sums(struct queue *queue, const struct entry *entry)
{
	struct load *part = part_of_load(queue, entry);

	load_subtract(&queue->load, load_of(entry));
	queue->counts[entry->state]--;
	if (part)
		load_subtract(part, load_of(entry));
	if (!is_unpublished(queue, entry))
		return;
	load_subtract(&queue->pending.added, load_of(entry));
	queue->pending.added_counts[entry->state]--;
}

static void count_flow(struct queue *queue, struct flow flow)
{
	int64_t now_ms = broker_steady_ms(queue->broker);

	meter_count(&queue->meter, flow, now_ms);
	meter_count(&queue->broker->queues->meter, flow, now_ms);
	if (queue->destination->type == DESTINATION_TOPIC)
		meter_count(&queue->destination->meter, flow, now_ms);
	destination_touch(queue->destination);
}

struct queue *queue_create(struct broker *broker, struct destination *destination, uint64_t id,
			   bool durable)
{
	struct queue *queue = NEW(struct queue);

	memory_budget_add(&broker->memory, MEMORY_OBJECTS, sizeof(*queue) + QUEUE_OVERHEAD_BYTES);
	queue->broker = broker;
	queue->destination = destination;
	queue->id = id;
	queue->durable = durable;
	queue->deadline_task.run = redelivery_run_deadlines;
	entry_index_init(&queue->index, &broker->queues->entry_pool);
	list_init(&queue->pending.ranges);
	list_init(&queue->pending.waiters);
	dispatch_init(queue);
	groups_init(&queue->groups);
	last_values_init(queue);
	if (destination) {
		queue->slot = destination->slot;
		list_append(&destination->queues, &queue->link);
		id_map_put(&broker->registry->queues, id, queue);
	} else {
		list_append(&broker->queues->deleted, &queue->link);
	}
	return queue;
}

static void stop_serving(struct queue *queue)
{
	list_each(range, &queue->pending.ranges, struct reserved_range, link)
		link_remove(&range->link);
	scheduler_wake_all(&queue->broker->scheduler, &queue->pending.waiters);
	dispatch_free(queue);
	groups_free(&queue->groups);
	last_values_free(queue);
	if (queue->destination && queue->destination->holds_retained)
		retained_free_index(queue->broker);
	array_free(&queue->strict_order.positions);
	scheduler_cancel(&queue->broker->scheduler, &queue->deadline_task);
}

/* An operator's deletion has been announced by now; see deleted_queue_announce(). */
static enum discard_reason discard_reason_of(const struct queue *queue)
{
	bool is_mqtt = queue->destination->is_session_topic || queue->subscription.is_mqtt_group;

	if (!queue->durable)
		return DISCARD_ABANDONED;
	return is_mqtt && !queue->deletion.length ? DISCARD_SESSION_ENDED : DISCARD_DELETED;
}

void queue_delete(struct queue *queue)
{
	if (queue->destination->is_session_topic)
		queue->broker->queues->observer->deleting_backlog(queue);
	discards_add(queue->broker, discard_reason_of(queue), queue_ref_of(queue),
		     queue->load.messages);
	catalog_delete_queue(queue);
	deleted_queue_record(queue);
	if (queue->subscription.id)
		subscription_unregister(queue);
	/* For a remote queue, the owner removes the entries from the store. */
	queue->durable &= !queue->destination->remote;
	count_flow(queue, (struct flow){.out = queue->load.messages});
	id_map_remove(&queue->broker->registry->queues, queue->id);
	destination_wake_producers(queue->destination);
	stop_serving(queue);
	queue->destination = NULL;
	deleted_queue_start_removing(queue);
}

void queue_set_selector(struct queue *queue, struct selector *selector)
{
	struct memory_budget *budget = &queue->broker->memory;

	memory_budget_remove(budget, MEMORY_OBJECTS,
			     selector_footprint_bytes(queue->subscription.selector));
	memory_budget_add(budget, MEMORY_OBJECTS, selector_footprint_bytes(selector));
	selector_free(queue->subscription.selector);
	queue->subscription.selector = selector;
}

void queue_free(struct queue *queue)
{
	stop_serving(queue);
	scheduler_cancel(&queue->broker->scheduler, &queue->remove_entries);
	link_remove(&queue->link);
	entry_index_free(&queue->index);
	pause_clear(&queue->pause);
	meter_free(&queue->meter);
	buffer_free(&queue->deletion);
	array_free(&queue->prepared_ids);
	array_free(&queue->unstored);
	free(queue->subscription.id);
	free(queue->subscription.client_id);
	queue_set_selector(queue, NULL);
	memory_budget_remove(&queue->broker->memory, MEMORY_OBJECTS,
			     sizeof(*queue) + QUEUE_OVERHEAD_BYTES);
	free(queue);
}

void queue_unload(struct queue *queue)
{
	struct broker *broker = queue->broker;
	struct load load = queue->load;

	for (struct entry *entry = entry_index_next(&queue->index, INDEX_PRESENT, 0); entry;
	     entry = entry_index_step(&queue->index, INDEX_PRESENT, entry)) {
		bool was_durable = entry->flags & ENTRY_DURABLE;

		broker_note_progress(broker, 1);
		count_dead_letter(queue, entry, false);
		cache_export(&broker->cache, entry);
		if (!was_durable)
			queue_save(queue, entry);
		broker->queues->entry_count--;
	}
	if (queue->destination)
		dispatch_drop_watermarks(queue);
	stop_serving(queue);
	groups_init(&queue->groups);
	entry_index_free(&queue->index);
	array_free(&queue->unstored);
	memset(queue->counts, 0, sizeof(queue->counts));
	queue->strict_order.stored = false;
	queue->load = queue->out = queue->waiting_dead_letters = (struct load){0};
	queue->cluster.owner_load = load;
}

struct queue *queue_find_local(const struct broker *broker, uint64_t id)
{
	struct queue *queue = registry_queue(broker->registry, id);

	return queue && !queue->destination->remote ? queue : NULL;
}

struct label queue_ref_label(struct queue_ref ref)
{
	struct label label;

	if (!ref.subscription.length)
		return label_of_named("Queue", ref.name);
	snprintf(label.text, sizeof(label.text), "Subscription \"%.*s\" of topic \"%.*s\"",
		 SLICE_ARGS(ref.subscription), SLICE_ARGS(ref.name));
	return label;
}

struct label queue_label(const struct queue *queue)
{
	return queue->subscription.id ? queue_ref_label(queue_ref_of(queue))
				      : destination_label(queue->destination);
}

struct queue_ref queue_ref_of(const struct queue *queue)
{
	return (struct queue_ref){.type = queue->destination->type,
				  .name = queue->destination->name,
				  .subscription = slice_of(queue->subscription.id)};
}

void queue_envelope(const struct queue *queue, const struct entry *entry, struct message *message,
		    struct envelope *envelope)
{
	envelope_init(envelope, entry, message, destination_address(queue->destination));
}

static void refresh_deadline(struct queue *queue, const struct entry *entry)
{
	entry_index_update_deadline(&queue->index, entry);

	struct entry_deadline earliest = entry_index_earliest(&queue->index);

	if (earliest.position == entry->position)
		scheduler_wake_at(&queue->broker->scheduler, &queue->deadline_task,
				  earliest.at_ms - queue->broker->clock.wall_offset_ms);
}

void queue_refresh(struct queue *queue, struct entry *entry)
{
	bool withheld = queue->selection.blocks_chosen &&
			entry_index_has_bit(&queue->index, entry, INDEX_CHOSEN);
	bool offered = entry->state == ENTRY_READY && !(entry->flags & ENTRY_DAMAGED) && !withheld;

	refresh_deadline(queue, entry);
	entry_index_set_bit(&queue->index, entry, INDEX_OFFERED + entry->priority, offered);
	entry_index_set_bit(&queue->index, entry, INDEX_DEFERRED + entry->priority,
			    !offered && entry_is_waiting(entry));
	entry_index_set_bit(&queue->index, entry, INDEX_EVICTABLE + entry->priority,
			    entry_is_waiting(entry) && !(entry->flags & ENTRY_DEAD_LETTER));
	if (offered)
		dispatch_offer(queue, entry);
}

void queue_save(struct queue *queue, const struct entry *entry)
{
	if (entry->flags & ENTRY_DURABLE)
		journal_put_entry(&queue->broker->journal, queue->id, entry);
}

void queue_restore(struct queue *queue, struct entry *entry)
{
	entry_index_insert(&queue->index, entry);
	queue->broker->queues->entry_count++;
	count_dead_letter(queue, entry, true);
	if (!queue->destination)
		return;

	if (entry->due_ms <= broker_now_ms(queue->broker))
		entry->state = ENTRY_READY;
	else
		entry->state = entry->flags & ENTRY_RETRY_DUE ? ENTRY_RETRYING : ENTRY_SCHEDULED;
	groups_enter(queue, entry, entry->state);
	last_value_enter(queue, entry);
	if (queue->destination->holds_retained)
		retained_enter(queue, entry);
	add_to_sums(queue, entry);
	entry_index_set_bit(&queue->index, entry, INDEX_PRIORITY + entry->priority, true);
	queue_refresh(queue, entry);
	queue->last_position = MAX(queue->last_position, entry->position);
}

uint64_t queue_first_unstored(struct queue *queue)
{
	while (queue->unstored.count &&
	       queue->unstored.items[0].batch <= queue->broker->journal.durable_batch)
		array_remove(&queue->unstored, 0);
	return queue->unstored.count ? queue->unstored.items[0].position : UINT64_MAX;
}

/* Notes that the entries from that position on may depend on that batch. */
static void withhold_until(struct queue *queue, uint64_t position, uint64_t batch)
{
	while (queue->unstored.count &&
	       queue->unstored.items[queue->unstored.count - 1].position >= position)
		queue->unstored.count--;
	if (queue_first_unstored(queue) == UINT64_MAX ||
	    queue->unstored.items[queue->unstored.count - 1].batch != batch)
		array_push(&queue->unstored,
			   (struct arrival){.batch = batch, .position = position});
}

static void note_arrival(struct queue *queue, uint64_t position)
{
	withhold_until(queue, position, queue->broker->journal.latest_batch);
}

void queue_await_open_batch(struct queue *queue, uint64_t position)
{
	if (!queue->destination->remote)
		withhold_until(queue, position, journal_open_batch(&queue->broker->journal));
}

static void insert(struct queue *queue, struct entry *entry, uint64_t position)
{
	assert(queue->durable || !(entry->flags & ENTRY_DURABLE));
	entry->position = position;
	entry->arrived_ms = broker_now_ms(queue->broker);
	queue_restore(queue, entry);
	count_flow(queue, (struct flow){.in = 1});
	queue_save(queue, entry);
}

void queue_append(struct queue *queue, struct entry *entry)
{
	if (queue->destination->remote) {
		queue->broker->ownership.ops->forward(queue, entry);
		return;
	}
	insert(queue, entry, queue->last_position + 1);
	if (entry->flags & ENTRY_DURABLE)
		note_arrival(queue, entry->position);
}

void queue_put_back(struct queue *queue, struct entry *entry, uint64_t old_queue_id)
{
	if (old_queue_id != queue->id || entry->position > queue->last_position ||
	    entry_index_at(&queue->index, entry->position)) {
		/* At the tail, an old value would pass for the newest. */
		last_value_clear_key(entry);
		queue_append(queue, entry);
		return;
	}
	dispatch_unindex_from(queue, entry->position);
	strict_order_drop_stale(queue);
	insert(queue, entry, entry->position);
	if (entry->flags & ENTRY_DURABLE)
		note_arrival(queue, entry->position);
}

void queue_reserve_range(struct queue *queue, struct reserved_range *range, uint64_t first_position,
			 uint64_t count)
{
	*range = (struct reserved_range){.first_position = first_position,
					 .next_position = first_position,
					 .end_position = first_position + count};
	list_append(&queue->pending.ranges, &range->link);
	queue->last_position = MAX(queue->last_position, range->end_position - 1);
}

void queue_resume_range(struct queue *queue, struct reserved_range *range)
{
	for (struct entry *entry =
		     entry_index_next(&queue->index, INDEX_PRESENT, range->first_position);
	     entry && is_unpublished(queue, entry);
	     entry = entry_index_step(&queue->index, INDEX_PRESENT, entry)) {
		add_to_pending(queue, entry);
		range->next_position = entry->position + 1;
	}
}

void queue_fill_range(struct queue *queue, struct reserved_range *range, struct entry *entry)
{
	assert(range->next_position < range->end_position);
	insert(queue, entry, range->next_position++);
}

void queue_publish_range(struct queue *queue, struct reserved_range *range)
{
	if (range->first_position == queue_first_reserved(queue)) {
		queue->pending.added = (struct load){0};
		memset(queue->pending.added_counts, 0, sizeof(queue->pending.added_counts));
	}
	link_remove(&range->link);
	note_arrival(queue, range->first_position);
	dispatch_wake(queue);
	scheduler_wake_all(&queue->broker->scheduler, &queue->pending.waiters);
}

struct load queue_published_load(const struct queue *queue)
{
	struct load load = queue->load;

	load_subtract(&load, queue->pending.added);
	load_add(&load, queue->pending.acknowledged);
	return load;
}

uint64_t queue_published_count(const struct queue *queue, enum entry_state state)
{
	return queue->counts[state] - queue->pending.added_counts[state] +
	       (state == ENTRY_HELD ? queue->pending.acknowledged.messages : 0);
}

static void count_acknowledged(struct totals *totals, int64_t stay_ms)
{
	uint64_t ms = (uint64_t)MAX(stay_ms, 0);

	totals->stay_ms.sum += ms;
	totals->stay_ms.shortest = totals->acknowledged ? MIN(totals->stay_ms.shortest, ms) : ms;
	totals->stay_ms.longest = MAX(totals->stay_ms.longest, ms);
	totals->acknowledged++;
}

void queue_extract(struct queue *queue, struct entry *entry, enum departure departure)
{
	struct totals *totals = &queue->destination->totals;

	if (departure == DEPARTURE_ACKNOWLEDGED)
		count_acknowledged(totals, broker_now_ms(queue->broker) - entry->arrived_ms);
	totals->departed++;
	totals->expired += departure == DEPARTURE_EXPIRED;
	totals->evicted += departure == DEPARTURE_EVICTED;
	if (departure != DEPARTURE_BY_JOB &&
	    entry_index_has_bit(&queue->index, entry, INDEX_MATCHED)) {
		queue->selection.expired += departure == DEPARTURE_EXPIRED;
		queue->selection.consumed += departure != DEPARTURE_EXPIRED;
	}

	strict_order_remove(queue, entry);
	entry_index_remove(&queue->index, entry);
	queue->broker->queues->entry_count--;
	take_from_sums(queue, entry);
	count_dead_letter(queue, entry, false);
	groups_leave(queue, entry, entry->state);
	last_value_leave(queue, entry);
	if (queue->destination->holds_retained)
		retained_leave(queue, entry);
	dispatch_settled(queue);
	count_flow(queue, (struct flow){.out = 1});
	destination_wake_producers(queue->destination);
}

void queue_remove(struct queue *queue, struct entry *entry, enum departure departure)
{
	queue_extract(queue, entry, departure);
	trash_end_entry(queue->broker, NULL, entry);
}

void queue_discard(struct queue *queue, struct entry *entry, struct blob *actor, const char *cause)
{
	tracing_note(queue, entry, (struct event){TRACE_DELETED, .actor = actor, .cause = cause});
	queue_remove(queue, entry, DEPARTURE_DISCARDED);
}

void queue_extract_deleted(struct queue *queue, struct entry *entry)
{
	count_dead_letter(queue, entry, false);
	entry_index_remove(&queue->index, entry);
	queue->broker->queues->entry_count--;
}

void queue_set_state(struct queue *queue, struct entry *entry, enum entry_state state)
{
	bool was_out = !entry_is_waiting(entry);

	assert(entry_state_may_change(entry->state, state));
	if (entry->state != ENTRY_SCHEDULED)
		strict_order_add(queue, entry);
	groups_enter(queue, entry, state);
	groups_leave(queue, entry, entry->state);
	take_from_sums(queue, entry);
	entry->state = state & 0xf;
	add_to_sums(queue, entry);
	queue_refresh(queue, entry);
	destination_touch(queue->destination);

	if (was_out && entry_is_waiting(entry)) {
		dispatch_settled(queue);
		/* A parked send may be waiting for an entry that it can evict. */
		destination_wake_producers(queue->destination);
	}
}

static void save_promotion(struct queue *queue, const struct entry *entry)
{
	const struct journal *journal = &queue->broker->journal;
	bool widens = queue->dispatch.promoted.batch > journal->durable_batch;

	if (!(entry->flags & ENTRY_DURABLE))
		return;
	queue_save(queue, entry);
	queue->dispatch.promoted.batch = journal->latest_batch;
	queue->dispatch.promoted.first_position =
		widens ? MIN(queue->dispatch.promoted.first_position, entry->position)
		       : entry->position;
	queue->dispatch.promoted.last_position =
		widens ? MAX(queue->dispatch.promoted.last_position, entry->position)
		       : entry->position;
}

void queue_set_priority(struct queue *queue, struct entry *entry, unsigned priority)
{
	entry_index_set_bit(&queue->index, entry, INDEX_PRIORITY + entry->priority, false);
	entry_index_set_bit(&queue->index, entry, INDEX_OFFERED + entry->priority, false);
	entry_index_set_bit(&queue->index, entry, INDEX_DEFERRED + entry->priority, false);
	entry_index_set_bit(&queue->index, entry, INDEX_EVICTABLE + entry->priority, false);
	entry->priority = priority & 0xf;
	entry_index_set_bit(&queue->index, entry, INDEX_PRIORITY + entry->priority, true);
	queue_refresh(queue, entry);
	save_promotion(queue, entry);
}

void queue_make_due(struct queue *queue, struct entry *entry)
{
	entry->due_ms = 0;
	entry_clear_flag(entry, ENTRY_RETRY_DUE);
	queue_set_state(queue, entry, ENTRY_READY);
	save_promotion(queue, entry);
}

void queue_defer(struct queue *queue, struct entry *entry, int64_t due_ms, enum entry_state state)
{
	entry->due_ms = due_ms;
	entry_clear_flag(entry, ENTRY_RETRY_DUE);
	if (state == ENTRY_RETRYING)
		entry->flags |= ENTRY_RETRY_DUE;
	queue_set_state(queue, entry, state);
	queue_save(queue, entry);
}

void queue_replace_message(struct queue *queue, struct entry *entry, struct message *message)
{
	struct broker *broker = queue->broker;
	bool durable = entry->flags & ENTRY_DURABLE;

	assert(entry->state == ENTRY_READY || entry->state == ENTRY_SCHEDULED);
	cache_release(&broker->cache, entry);
	take_from_sums(queue, entry);
	entry->message_id = journal_take_id(&broker->journal);
	entry->body_bytes = (uint32_t)message->body.length;
	entry->group = message_group(message);
	/* Later subscribers get copies of a retained entry. */
	if (!queue->destination->holds_retained)
		entry_clear_flag(entry, ENTRY_SHARED);
	entry_clear_flag(entry, ENTRY_DAMAGED);
	add_to_sums(queue, entry);
	cache_admit(&broker->cache, entry->message_id, message, durable, !durable);
	queue_set_priority(queue, entry, message->headers.priority);
	/* Selectors that skipped the old message may match the new one. */
	dispatch_rewind(queue);
	destination_wake_producers(queue->destination);
}
