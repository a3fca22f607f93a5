#include "broker/posting.h"
#include "broker/eviction.h"
#include "broker/resources.h"

#include <inttypes.h>

bool posting_init(struct posting *posting, struct broker *broker, struct address address,
		  struct message *message, struct status *status)
{
	*posting = (struct posting){.message = message_retain(message)};
	return route_resolve(broker, address, &posting->destination_ids, status);
}

static struct load load_of_message(const struct message *message)
{
	return (struct load){1, message->body.length};
}

static struct entry model_entry(const struct message *message)
{
	return (struct entry){
		.due_ms = message->headers.deliver_at_ms,
		.expires_ms = message->headers.expires_ms,
		.body_bytes = (uint32_t)message->body.length,
		.priority = message->headers.priority & 0xfU,
	};
}

bool posting_route(const struct posting *posting, struct broker *broker, struct status *status)
{
	struct entry model = model_entry(posting->message);

	route_clear(&broker->route);
	broker->route.sender = posting->sender;
	array_each(id, &posting->destination_ids) {
		struct destination *destination = registry_destination(&broker->registry, *id);

		if (!destination)
			return status_fail(status, STATUS_NOT_FOUND,
					   "A destination was deleted before the send could "
					   "finish; send again.");
		route_add_send(&broker->route, destination, &model, posting->message);
	}
	return true;
}

static bool admit_to_destination(struct destination *destination, const struct message *message,
				 struct admission *admission, struct status *status)
{
	const struct attributes *attributes = &destination->attributes;

	if (attributes->max_message_bytes != NO_LIMIT &&
	    message->body.length > (uint64_t)attributes->max_message_bytes)
		return status_fail(
			status, STATUS_TOO_LARGE,
			"%s takes bodies of up to %" PRId64
			" bytes, and this has %zu; send less, or raise max_message_bytes.",
			destination_label(destination).text, attributes->max_message_bytes,
			message->body.length);
	if (destination->foreign && destination->owner_session_id)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "%s is temporary, and on another node; send to it alone, while "
				   "that node is up.",
				   destination_label(destination).text);
	if (!list_empty(&destination->parked_sends))
		admission->waited_for = destination;
	if (!(pause_of_destination(destination) & PAUSE_PRODUCERS))
		return true;
	if (admission->may_wait && attributes->paused_send == PAUSED_SEND_WAIT) {
		admission->blocker = destination;
		return false;
	}
	return status_fail(status, STATUS_PAUSED, "%s is paused%s; resume it, or send later.",
			   destination_label(destination).text,
			   destination->broker->pause.scope ? " with the whole broker" : "");
}

/* Has the send wait for the queue's destination, if both allow that. */
static bool hold_back(struct admission *admission, const struct queue *queue)
{
	if (!admission->may_wait ||
	    queue->destination->attributes.limit_behavior == LIMIT_REJECT_NEWEST)
		return false;
	admission->blocker = queue->destination;
	return true;
}

/* What the targets before this one put in the same queue. A list can reach one several times. */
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
	struct excess excess = queue_excess(queue, eviction_lasting_load(queue), load);

	if (!excess.attribute)
		return true;
	struct load own = admission->own_load ? admission->own_load(admission->context, queue)
					      : (struct load){0};
	struct load copies = earlier_copies(route, target, load);
	const char *whole = own.messages      ? "transaction"
			    : copies.messages ? "send to a list"
					      : "message";

	load_add(&own, copies);

	struct excess hopeless = queue_excess(queue, own, load);

	if (hopeless.attribute)
		return status_fail(
			status, STATUS_FULL,
			"%s has %s = %" PRIu64
			", and this %s alone would pass it; send less at once, or raise the limit.",
			queue_label(queue).text, hopeless.attribute, hopeless.limit, whole);
	if (hold_back(admission, queue))
		return false;
	return status_fail(status, STATUS_FULL,
			   "%s is full at %s = %" PRIu64 "; consume from it, or raise the limit.",
			   queue_label(queue).text, excess.attribute, excess.limit);
}

static bool admit_to_broker(const struct queue *queue, const struct message *message,
			    struct admission *admission, struct status *status)
{
	if (resources_admit(queue, message, status))
		return true;
	if (hold_back(admission, queue))
		admission->polls = true;
	return false;
}

bool posting_admit(struct posting *posting, struct broker *broker, struct admission *admission,
		   struct status *status)
{
	const struct route *route = &broker->route;
	struct load load = load_of_message(posting->message);
	size_t fitted = 0;

	if (load.bytes > broker->options.message_bytes)
		return status_fail(
			status, STATUS_TOO_LARGE,
			"The body has %" PRIu64
			" bytes, and the limit is %zu; send less, or raise limits.message_bytes.",
			load.bytes, broker->options.message_bytes);
	if (!posting_route(posting, broker, status))
		return false;
	array_each(destination, &route->destinations)
		if (!admit_to_destination(*destination, posting->message, admission, status))
			return false;

	array_each(target, &route->targets)
		if (!admit_to_broker(target->queue, posting->message, admission, status))
			return false;

	/* A list of topics can reach one wildcard subscription twice, so count as we go. */
	for (; fitted < route->targets.count &&
	       admit_to_queue(route, fitted, load, admission, status);
	     fitted++)
		load_add(&route->targets.items[fitted].queue->reserved, load);
	for (size_t i = 0; i < fitted; i++)
		load_subtract(&route->targets.items[i].queue->reserved, load);
	return fitted == route->targets.count;
}

void posting_reserve(struct posting *posting, struct broker *broker)
{
	posting->reserved = true;
	array_each(id, &posting->destination_ids)
		registry_destination(&broker->registry, *id)->uncommitted_sends++;
	array_each(target, &broker->route.targets) {
		queue_reserve(target->queue, load_of_message(posting->message));
		target->queue->uncommitted++;
		array_push(&posting->reserved_queue_ids, target->queue->id);
	}
}

static void unreserve(const struct posting *posting, struct broker *broker)
{
	array_each(id, &posting->destination_ids) {
		struct destination *destination = registry_destination(&broker->registry, *id);

		if (destination)
			destination->uncommitted_sends--;
	}
	array_each(id, &posting->reserved_queue_ids) {
		struct queue *queue = registry_queue(&broker->registry, *id);

		if (!queue)
			continue;
		queue_unreserve(queue, load_of_message(posting->message));
		queue->uncommitted--;
	}
}

void posting_free(struct posting *posting, struct broker *broker)
{
	if (posting->reserved)
		unreserve(posting, broker);
	array_free(&posting->destination_ids);
	array_free(&posting->reserved_queue_ids);
	message_release(posting->message);
	blob_release(posting->producer);
}

static bool is_durable_in(const struct queue *queue, const struct message *message)
{
	return message->headers.persistent && queue->durable;
}

static uint64_t enqueue(const struct posting *posting, struct broker *broker)
{
	const struct route *route = &broker->route;
	struct message *message = posting->message;
	struct entry model = model_entry(message);
	struct past past = posting->past ? *posting->past : (struct past){0};
	uint32_t durable = 0;

	model.message_id = journal_take_id(&broker->journal);
	model.group = message_group(message);
	model.flags = (route->targets.count > 1 ? ENTRY_SHARED : 0) | (past.seen ? ENTRY_SEEN : 0);
	model.failures = past.failures;
	if (past.timeless)
		model.expires_ms = model.due_ms = 0;
	array_each(destination, &route->destinations) {
		(*destination)->totals.received++;
		destination_touch(*destination);
	}
	if (!route->targets.count) {
		if (posting->destination_ids.count)
			discards_add_send(broker, DISCARD_UNROUTED, &posting->destination_ids);
		return model.message_id;
	}

	/*
	 * The references are counted before any entry exists. A queue that the send reaches twice
	 * may evict the first entry to make room for the second, and that drops a reference.
	 */
	array_each(target, &route->targets)
		durable += is_durable_in(target->queue, message);
	cache_admit(&broker->cache, model.message_id, message, durable,
		    (uint32_t)route->targets.count - durable);
	array_each(target, &route->targets) {
		model.provenance = target->via ? target->via : past.provenance;

		struct entry *entry = entry_copy(&model);

		entry->id = target == route->targets.items ? model.message_id
							   : journal_take_id(&broker->journal);
		if (is_durable_in(target->queue, message))
			entry->flags |= ENTRY_DURABLE;
		eviction_make_room(target->queue, load_of(entry), posting->eviction_watch);
		queue_append(target->queue, entry);
	}
	return model.message_id;
}

static struct sequence sequence_of(const struct posting *posting)
{
	return (struct sequence){blob_slice(posting->producer), posting->number};
}

bool posting_is_repeat(const struct posting *posting, const struct broker *broker)
{
	return posting->producer && sequences_have(broker, sequence_of(posting), NULL);
}

uint64_t posting_apply(const struct posting *posting, struct broker *broker)
{
	uint64_t step = broker->journal.change_count;
	const struct destination *first =
		broker->route.destinations.count ? broker->route.destinations.items[0] : NULL;
	uint64_t id = enqueue(posting, broker);

	/* If nothing of the message is stored, a resend after a restart cannot double it. */
	if (posting->producer)
		sequences_add(broker, sequence_of(posting), first, (struct slice){0},
			      broker->journal.change_count != step);
	return id;
}

void posting_drop_deleted(struct posting *posting, struct broker *broker)
{
	for (size_t i = posting->destination_ids.count; i-- > 0;) {
		if (registry_destination(&broker->registry, posting->destination_ids.items[i]))
			continue;
		array_remove(&posting->destination_ids, i);
		discards_add(broker, DISCARD_DELETED, (struct queue_ref){0}, 1);
	}
}
