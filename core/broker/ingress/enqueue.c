#include "broker/ingress/enqueue.h"
#include "broker/ingress/backlog.h"
#include "broker/ingress/duplicate_detection.h"
#include "broker/ingress/eviction.h"
#include "broker/ingress/queue_limits.h"
#include "broker/ingress/schedules.h"
#include "broker/queue/dead_letter.h"
#include "broker/queue/departures/tracing.h"
#include "broker/queue/resources.h"

#include <inttypes.h>
#include <limits.h>

bool enqueue_init(struct enqueue *enqueue, struct broker *broker, struct address address,
		  bool is_literal, struct message *message, struct status *status)
{
	*enqueue = (struct enqueue){.message = message_retain(message)};
	if (!route_resolve(broker, address, is_literal, &enqueue->destination_ids, status) ||
	    !schedules_adopt(broker, address, &enqueue->message, status))
		return false;
	if (message->headers.message_id.length && !enqueue->message->headers.message_id.length)
		enqueue->origin.given_id = blob_create(message->headers.message_id);
	return true;
}

struct load enqueue_load(const struct enqueue *enqueue)
{
	return (struct load){.messages = 1,
			     .bytes = enqueue->spilled_id ? enqueue->spilled_body_bytes
							  : enqueue->message->body.length};
}

void enqueue_spill(struct enqueue *enqueue, struct broker *broker)
{
	struct message *whole = enqueue->message;

	enqueue->spilled_id = journal_take_id(&broker->journal);
	enqueue->spilled_body_bytes = (uint32_t)whole->body.length;
	enqueue->message = message_restore(whole->head, NULL);
	cache_spill(&broker->cache, enqueue->spilled_id, whole);
	message_release(whole);
}

static struct entry prototype_entry(const struct enqueue *enqueue)
{
	const struct message *message = enqueue->message;

	return (struct entry){
		.due_ms = message->headers.deliver_at_ms,
		.expires_ms = message->headers.expires_ms,
		.body_bytes = (uint32_t)enqueue_load(enqueue).bytes,
		.priority = message->headers.priority & 0xfU,
	};
}

struct destination *enqueue_require_destination(const struct broker *broker, uint64_t id,
						struct status *status)
{
	struct destination *destination = registry_destination(broker->registry, id);

	if (!destination)
		status_set(status, STATUS_NOT_FOUND,
			   "A destination was deleted before the send could finish; send again.");
	return destination;
}

bool enqueue_route(const struct enqueue *enqueue, struct broker *broker, struct status *status)
{
	struct entry prototype = prototype_entry(enqueue);

	route_clear(broker->route);
	broker->route->sender = enqueue->sender;
	broker->route->may_retain = true;
	array_each(id, &enqueue->destination_ids) {
		struct destination *destination = enqueue_require_destination(broker, *id, status);

		if (!destination)
			return false;
		if (enqueue->message->headers.is_schedule)
			continue;
		if (enqueue->imported && destination->type == DESTINATION_QUEUE)
			route_add_queue(broker->route, destination);
		else
			route_add_send(broker->route, destination, &prototype, enqueue->message);
	}
	if (enqueue->message->headers.is_schedule && enqueue->destination_ids.count)
		route_add_queue(broker->route, schedules_queue(broker));
	return true;
}

void admission_wait_at(struct admission *admission, struct destination *blocker,
		       const struct status *cause)
{
	struct log_throttle *log = &blocker->broker->queues->blocked_log;
	uint64_t subject = blocker->id << CHAR_BIT | cause->code;

	admission->blocker = blocker;
	if (!id_set_has(&log->subjects, subject))
		log_throttled(blocker->broker, log, subject,
			      cause->code == STATUS_PAUSED ? LOG_INFO : LOG_WARNING,
			      "Producers wait at %s \"%.*s\": %s",
			      destination_type_names[blocker->type], SLICE_ARGS(blocker->name),
			      cause->detail);
}

static bool admit_to_stop(const struct route_stop *stop, size_t body_bytes,
			  struct admission *admission, struct status *status)
{
	struct destination *destination = stop->destination;
	bool is_paused = pause_of_destination(destination) & PAUSE_PRODUCERS;
	const struct attributes *attributes = &destination->attributes;

	if (attributes->max_message_bytes != NO_LIMIT &&
	    body_bytes > (uint64_t)attributes->max_message_bytes)
		return status_fail(
			status, STATUS_TOO_LARGE,
			"%s takes bodies of up to %" PRId64
			" bytes, and this has %zu; send less, or raise max_message_bytes.",
			destination_label(destination).text, attributes->max_message_bytes,
			body_bytes);
	if (destination->remote && destination->owner_session_id)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "%s is temporary, and on another node; send to it alone, while "
				   "that node is up.",
				   destination_label(destination).text);
	if (is_paused && stop->from_topic)
		return true;
	/* A message that replaces a retained one needs no room, so it passes those that do. */
	if (!list_empty(&destination->parked_sends) && !destination->holds_retained)
		admission->waited_for = destination;
	if (!is_paused)
		return true;
	status_set(status, STATUS_PAUSED, "%s is paused%s; resume it, or send later.",
		   destination_label(destination).text,
		   destination->broker->queues->pause.scope ? " with the whole broker" : "");
	if (admission->may_wait && attributes->paused_send == PAUSED_SEND_WAIT)
		admission_wait_at(admission, destination, status);
	return false;
}

/*
 * Makes the queue's destination the blocker. False if the sender cannot wait, or the queue rejects
 * sends when it is full.
 */
static bool block_on(struct admission *admission, const struct queue *queue,
		     const struct status *cause)
{
	if (!admission->may_wait || backlog_limit_behavior(queue) == LIMIT_REJECT_NEWEST)
		return false;
	admission_wait_at(admission, queue->destination, cause);
	return true;
}

/* Parks or refuses a send to a full queue. Returns false. */
static bool block_as_full(struct admission *admission, const struct queue *queue,
			  struct limit_violation excess, struct status *status)
{
	status_set(status, STATUS_FULL,
		   "%s is full at %s = %" PRIu64 "; consume from it, or raise the limit.",
		   queue_label(queue).text, excess.attribute, excess.limit);
	block_on(admission, queue, status);
	return false;
}

static bool admit_to_backlog(const struct queue *queue, struct admission *admission,
			     struct status *status)
{
	const struct destination *topic = queue->destination;
	struct limit_violation excess = backlog_check_limits(queue);

	if (!excess.attribute)
		return true;
	backlog_note_blocking(queue);
	if (topic->backlog_waived && !list_empty(&topic->parked_sends))
		return true;
	return block_as_full(admission, queue, excess, status);
}

/* The load that earlier targets put in the same queue. A list can reach one queue several times. */
static struct load earlier_copies(const struct route *route, size_t target, struct load load)
{
	struct load copies = {0};

	for (size_t i = 0; i < target; i++)
		if (route->targets.items[i].queue == route->targets.items[target].queue)
			load_add(&copies, load);
	return copies;
}

static bool admit_to_queue(const struct route *route, size_t target, struct load load,
			   struct admission *admission, struct status *status)
{
	const struct queue *queue = route->targets.items[target].queue;
	struct limit_violation excess =
		queue_check_limits(queue, eviction_protected_load(queue), load);

	if (route->targets.items[target].replaces)
		return true;
	if (!excess.attribute)
		return admit_to_backlog(queue, admission, status);
	struct load own = admission->own_load ? admission->own_load(admission->context, queue)
					      : (struct load){0};
	struct load copies = earlier_copies(route, target, load);
	const char *whole = own.messages      ? "transaction"
			    : copies.messages ? "send to a list"
					      : "message";

	load_add(&own, copies);

	struct limit_violation excess_alone = queue_check_limits(queue, own, load);

	if (excess_alone.attribute)
		return status_fail(
			status, STATUS_FULL,
			"%s has %s = %" PRIu64
			", and this %s alone would pass it; send less at once, or raise the limit.",
			queue_label(queue).text, excess_alone.attribute, excess_alone.limit, whole);
	backlog_note_blocking(queue);
	return block_as_full(admission, queue, excess, status);
}

static bool admit_to_broker(const struct queue *queue, const struct message *message,
			    struct admission *admission, struct status *status)
{
	if (resources_admit(queue, message, status))
		return true;
	if (queue->counts[ENTRY_READY])
		backlog_note_blocking(queue);
	if (block_on(admission, queue, status))
		admission->polls = true;
	return false;
}

/*
 * A send stops at the first full queue. The later ones are checked for a stall at the same time, so
 * that many dead subscribers hold up producers no longer than one.
 */
static void note_later_blockers(const struct route *route, size_t first_blocker)
{
	for (size_t i = first_blocker + 1; i < route->targets.count; i++)
		if (backlog_check_limits(route->targets.items[i].queue).attribute)
			backlog_note_blocking(route->targets.items[i].queue);
}

bool enqueue_admit(struct enqueue *enqueue, struct broker *broker, struct admission *admission,
		   struct status *status)
{
	const struct route *route = broker->route;
	struct load load = enqueue_load(enqueue);
	size_t fitted = 0;

	if (load.bytes > broker->options.message_bytes)
		return status_fail(
			status, STATUS_TOO_LARGE,
			"The body has %" PRIu64
			" bytes, and the limit is %zu; send less, or raise limits.message_bytes.",
			load.bytes, broker->options.message_bytes);
	if (!enqueue_route(enqueue, broker, status))
		return false;
	array_each(stop, &route->stops)
		if (!admit_to_stop(stop, load.bytes, admission, status))
			return false;

	array_each(target, &route->targets)
		if (!target->replaces &&
		    !admit_to_broker(target->queue, enqueue->message, admission, status))
			return false;

	/*
	 * A list of topics can reach one wildcard subscription twice, so reserve each copy while
	 * the rest are checked.
	 */
	for (; fitted < route->targets.count &&
	       admit_to_queue(route, fitted, load, admission, status);
	     fitted++)
		load_add(&route->targets.items[fitted].queue->reserved, load);
	for (size_t i = 0; i < fitted; i++)
		load_subtract(&route->targets.items[i].queue->reserved, load);
	note_later_blockers(route, fitted);
	return fitted == route->targets.count;
}

void enqueue_free(struct enqueue *enqueue)
{
	array_free(&enqueue->destination_ids);
	message_release(enqueue->message);
	blob_release(enqueue->producer);
	blob_release(enqueue->origin.actor);
	blob_release(enqueue->origin.given_id);
}

static bool is_durable_in(const struct route_target *target, const struct message *message)
{
	return target->queue->destination->holds_retained ||
	       (message->headers.persistent && target->queue->durable && !target->is_transient);
}

/*
 * Whether a new message of that priority has more ahead of it than the cache could hold, however
 * small they are. Consumers that skip messages may want it at once.
 */
static bool is_far_behind(const struct queue *queue, unsigned priority)
{
	uint64_t ahead = entry_index_count_offered(&queue->index, priority, UINT64_MAX);

	return ahead > queue->broker->cache.max_bytes / sizeof(struct message) &&
	       list_empty(&queue->dispatch.skipping);
}

/*
 * Counts all references before any entry is appended. A queue that the send reaches twice may evict
 * the first entry to make room for the second, which drops a reference.
 */
static void count_references(const struct enqueue *enqueue, struct broker *broker,
			     uint64_t message_id)
{
	uint32_t durable = 0;

	array_each(target, &broker->route->targets)
		durable += is_durable_in(target, enqueue->message);

	uint32_t others =
		(uint32_t)(broker->route->targets.count + broker->route->remote_topics.count) -
		durable;

	if (enqueue->spilled_id)
		cache_share(&broker->cache, message_id, durable, others);
	else
		cache_admit(&broker->cache, message_id, enqueue->message, durable, others);
}

static uint8_t persistence_flag(const struct message *message)
{
	return message->headers.persistent ? ENTRY_PERSISTENT : 0;
}

static struct event sent_event(const struct enqueue *enqueue)
{
	return (struct event){TRACE_SENT, .actor = enqueue->origin.actor,
			      .message = enqueue->message,
			      .given_id = blob_slice(enqueue->origin.given_id),
			      .source_id = enqueue->origin.schedule_id};
}

/* `queue` is the dead-letter queue, or NULL if there is none. */
static void trace_refusal(const struct enqueue *enqueue, const struct entry *entry,
			  const struct queue *queue)
{
	const struct import_state *state = enqueue->imported;

	tracing_note_at(state->refused_by, entry, sent_event(enqueue));
	tracing_note_at(state->refused_by, entry,
			(struct event){queue ? TRACE_DEAD_LETTERED : TRACE_DELETED,
				       .cause = state->cause, .to = queue});
}

/* Traces a send that reaches no queue of this node, at the destination that it named. */
static void trace_without_queue(const struct enqueue *enqueue, const struct route *route,
				struct entry prototype)
{
	const struct destination *destination = route->stops.items[0].destination;
	const char *cause =
		destination->history.count
			? "No subscription or queue wanted it, but the topic keeps it for "
			  "retroactive consumers."
			: "No subscription or queue wanted it.";

	prototype.id = prototype.message_id;
	prototype.flags |= persistence_flag(enqueue->message);
	tracing_note_at(destination, &prototype, sent_event(enqueue));
	if (!route->remote_topics.count)
		tracing_note_at(destination, &prototype,
				(struct event){TRACE_DELETED, .cause = cause});
}

static void add_entry(const struct enqueue *enqueue, const struct route_target *target,
		      struct entry *entry)
{
	if (is_durable_in(target, enqueue->message))
		entry->flags |= ENTRY_DURABLE;
	else
		entry->flags |= persistence_flag(enqueue->message);
	if (enqueue->imported && enqueue->imported->refused_by)
		trace_refusal(enqueue, entry, target->queue);
	else
		tracing_note(target->queue, entry, sent_event(enqueue));
	/* Later subscribers get copies of a retained entry. */
	if (target->queue->destination->holds_retained)
		entry->flags |= ENTRY_SHARED;
	backlog_note_arrival(target->queue);
	if (!enqueue->imported)
		last_value_set_key(target->queue, entry, enqueue->message);
	last_value_make_way(target->queue, entry, target->range);
	if (target->range) {
		eviction_fill_range(target->queue, target->range, entry);
		return;
	}
	eviction_make_room(target->queue, load_of(entry), enqueue->eviction_observer);
	queue_append(target->queue, entry);
}

static void count_arrival(const struct enqueue *enqueue, const struct route_stop *stop)
{
	struct destination *destination = stop->destination;

	destination->totals.received++;
	destination->totals.sent++;
	destination->totals.received_bytes += enqueue_load(enqueue).bytes;
	destination_touch(destination);
	if (stop->is_retained)
		retained_clear(destination->broker, destination->name, RETAINED_REPLACED);
	else if (destination->type == DESTINATION_TOPIC && !destination->wildcard &&
		 !destination->remote && !stop->is_left_out)
		history_add(destination, enqueue->message);
}

/* Only a topic's owner knows its non-durable subscriptions, so it gets an entry to copy. */
static void publish_on_owners(const struct enqueue *enqueue, struct broker *broker,
			      struct entry prototype)
{
	prototype.flags |= persistence_flag(enqueue->message);
	array_each(remote, &broker->route->remote_topics) {
		prototype.provenance = remote->sent_to;
		prototype.id = journal_take_id(&broker->journal);
		broker->ownership.ops->publish(remote->topic, entry_copy(&prototype),
					       enqueue->message->head);
	}
}

static uint64_t add_entries(const struct enqueue *enqueue, struct broker *broker)
{
	const struct route *route = broker->route;
	struct entry prototype = prototype_entry(enqueue);
	struct import_state imported =
		enqueue->imported ? *enqueue->imported : (struct import_state){0};
	uint64_t first_id = journal_take_id(&broker->journal);
	bool is_needed_soon = false;

	prototype.message_id = enqueue->spilled_id ? enqueue->spilled_id : first_id;
	prototype.group = message_group(enqueue->message);
	prototype.flags =
		(route->targets.count > 1 || route->remote_topics.count || enqueue->spilled_id
			 ? ENTRY_SHARED
			 : 0) |
		(imported.seen ? ENTRY_SEEN : 0);
	prototype.failures = imported.failures;
	if (imported.timeless)
		prototype.expires_ms = prototype.due_ms = 0;
	array_each(stop, &route->stops)
		count_arrival(enqueue, stop);
	if (!route->targets.count && route->stops.count)
		trace_without_queue(enqueue, route, prototype);
	if (!route->targets.count && !route->remote_topics.count) {
		if (enqueue->destination_ids.count)
			discards_add_send(broker, DISCARD_UNROUTED, &enqueue->destination_ids);
		return first_id;
	}
	count_references(enqueue, broker, prototype.message_id);
	publish_on_owners(enqueue, broker, prototype);
	array_each(target, &route->targets) {
		prototype.id = target == route->targets.items ? first_id
							      : journal_take_id(&broker->journal);
		prototype.provenance = target->via         ? target->via
				       : enqueue->imported ? imported.provenance
							   : target->sent_to;
		is_needed_soon =
			is_needed_soon || !is_far_behind(target->queue, prototype.priority);
		add_entry(enqueue, target, entry_copy(&prototype));
	}
	if (!is_needed_soon)
		cache_evict_when_durable(&broker->cache, prototype.message_id);
	return first_id;
}

static struct send_id send_id_of(const struct enqueue *enqueue)
{
	return (struct send_id){.producer = blob_slice(enqueue->producer),
				.number = enqueue->number};
}

bool enqueue_is_duplicate(const struct enqueue *enqueue, const struct broker *broker)
{
	return enqueue->producer && dedup_has_seen(broker, send_id_of(enqueue), NULL);
}

uint64_t enqueue_apply(const struct enqueue *enqueue, struct broker *broker)
{
	uint64_t changes_before = broker->journal.change_count;
	const struct destination *first =
		broker->route->stops.count ? broker->route->stops.items[0].destination : NULL;
	uint64_t id = add_entries(enqueue, broker);

	/*
	 * Store the send id only with a stored message: otherwise a restart loses the message, and
	 * a resend is no duplicate.
	 */
	if (enqueue->producer)
		dedup_add(broker, send_id_of(enqueue), first, (struct slice){0},
			  enqueue->message->headers.persistent &&
				  broker->journal.change_count != changes_before);
	return id;
}

void enqueue_offer(struct queue *subscription, struct message *message, struct blob *via)
{
	struct broker *broker = subscription->broker;
	struct enqueue enqueue = {.message = message};
	struct entry entry = prototype_entry(&enqueue);
	struct route_target target = {.queue = subscription};
	bool is_durable = is_durable_in(&target, message);
	struct status unused;

	if (!resources_admit(subscription, message, &unused))
		eviction_discard_one(subscription);
	entry.id = entry.message_id = journal_take_id(&broker->journal);
	entry.group = message_group(message);
	entry.provenance = via;
	cache_admit(&broker->cache, entry.message_id, message, is_durable, !is_durable);
	add_entry(&enqueue, &target, entry_copy(&entry));
}

void enqueue_drop_deleted(struct enqueue *enqueue, struct broker *broker)
{
	for (size_t i = enqueue->destination_ids.count; i-- > 0;) {
		if (registry_destination(broker->registry, enqueue->destination_ids.items[i]))
			continue;
		array_remove(&enqueue->destination_ids, i);
		discards_add(broker, DISCARD_DELETED, (struct queue_ref){0}, 1);
	}
}

void enqueue_dead_letter(struct destination *destination, struct message *message,
			 struct blob *actor, const char *cause)
{
	struct destination *target = dead_letter_queue_of(destination);
	struct broker *broker = destination->broker;
	struct queue_ref ref = {.type = destination->type, .name = destination->name};
	struct import_state imported = {
		.timeless = true, .refused_by = destination, .cause = cause};
	struct enqueue enqueue = {.message = message_retain(message),
				  .origin.actor = blob_retain(actor),
				  .imported = &imported};
	struct status unused;

	if (target) {
		imported.provenance = dead_letter_provenance(NULL, destination, ref,
							     MESSAGE_KIND_UNDELIVERABLE, cause);
		destination->totals.dead_lettered++;
		id_set_add(&enqueue.destination_ids, target->id);
		enqueue_route(&enqueue, broker, &unused);
		enqueue_apply(&enqueue, broker);
	} else {
		uint64_t id = journal_take_id(&broker->journal);

		destination->totals.discarded++;
		discards_add(broker, DISCARD_UNDELIVERABLE, ref, 1);
		trace_refusal(&enqueue,
			      &(struct entry){.id = id,
					      .message_id = id,
					      .flags = persistence_flag(message)},
			      NULL);
	}
	enqueue_free(&enqueue);
	blob_release(imported.provenance);
}
