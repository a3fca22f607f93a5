#include "broker/queue/dead_letter.h"

#include "base/text.h"
#include "broker/queue/catalog.h"
#include "broker/queue/departures/retention.h"
#include "broker/queue/departures/tracing.h"
#include "message/mqtt/names.h"

#define NAME_VARIABLE "${name}"

struct address dead_letter_address(struct slice template, struct slice name, struct buffer *storage)
{
	while (template.length) {
		if (slice_take_prefix(&template, NAME_VARIABLE)) {
			buffer_add(storage, name);
		} else {
			buffer_add(storage, slice_prefix(template, 1));
			template = slice_skip(template, 1);
		}
	}
	return address_parse(buffer_slice(storage), DESTINATION_QUEUE);
}

/*
 * The name of the origin's dead-letter queue, which is built in `storage`. With ${name}, an origin
 * that is temporary, a pattern or too long gets no queue of its own, but the default.
 */
static struct slice target_name(const struct destination *origin, struct buffer *storage)
{
	struct slice template = slice_of(origin->attributes.dead_letter_queue);
	struct address address = dead_letter_address(template, origin->name, storage);
	struct status unused;

	if (slice_contains(template, SLICE(NAME_VARIABLE)) &&
	    (origin->owner_session_id || address.type != DESTINATION_QUEUE ||
	     is_broker_queue(address.type, address.name) ||
	     !address_check_single(address, "", &unused)))
		return SLICE(DEFAULT_DEAD_LETTER_QUEUE);
	return registry_resolve(origin->broker->registry, address).name;
}

bool dead_letter_queue_is_itself(const struct destination *origin)
{
	struct buffer storage = {0};
	bool is_itself = origin->type == DESTINATION_QUEUE &&
			 slice_equal(origin->name, target_name(origin, &storage));

	buffer_free(&storage);
	return is_itself;
}

struct destination *dead_letter_queue_of(const struct destination *origin)
{
	struct buffer storage = {0};

	if (!*origin->attributes.dead_letter_queue)
		return NULL;

	struct destination *found =
		destination_obtain_permanent_queue(origin->broker, target_name(origin, &storage));

	buffer_free(&storage);
	if (!found->takes_dead_letters) {
		found->takes_dead_letters = true;
		catalog_save_destination(found);
	}
	return found;
}

/*
 * Takes the blob, and returns an equal one that is shared with the previous dead letter if
 * possible. Without this, a mass expiry would triple the memory that its entries take.
 */
static struct blob *shared_if_possible(struct broker *broker, struct blob *provenance)
{
	if (slice_equal(blob_slice(provenance), blob_slice(broker->queues->last_dead_provenance))) {
		blob_release(provenance);
	} else {
		blob_release(broker->queues->last_dead_provenance);
		broker->queues->last_dead_provenance = provenance;
	}
	return blob_retain(broker->queues->last_dead_provenance);
}

static bool is_mqtt_subscription(struct queue_ref ref)
{
	return is_session_topic(ref.type, ref.name) ||
	       slice_take_prefix(&ref.subscription, SHARE_PREFIX);
}

struct blob *dead_letter_provenance(const struct blob *before, const struct destination *origin,
				    struct queue_ref ref, enum message_kind kind, const char *cause)
{
	struct provenance provenance;

	provenance_decode(before, &provenance);
	if (is_mqtt_subscription(ref))
		provenance_keep_topic(&provenance);
	provenance.origin_via = provenance.via;
	provenance.via = (struct slice){0};
	provenance.kind = kind;
	provenance.origin = (struct hop){
		.from = ref, .at_ms = broker_now_ms(origin->broker), .kind = HOP_DEAD_LETTERED};
	provenance.origin_destination_id = origin->id;
	provenance.cause = text_prefix(slice_of(cause), LIMIT_REASON_BYTES);
	provenance_add_hop(&provenance, provenance.origin);
	return shared_if_possible(origin->broker, provenance_encode(&provenance));
}

static void stamp_dead_letter(const struct queue *origin, struct entry *entry,
			      enum message_kind kind, const char *cause)
{
	struct blob *before = entry->provenance;

	entry->provenance = dead_letter_provenance(before, origin->destination,
						   queue_ref_of(origin), kind, cause);
	blob_release(before);
	entry->expires_ms = entry->due_ms = 0;
	entry_clear_flag(entry, ENTRY_RETRY_DUE);
}

static bool is_kept(const struct attributes *attributes, const struct entry *entry,
		    enum message_kind kind)
{
	if (kind == MESSAGE_KIND_EXPIRED)
		return attributes->dead_letter_expired && (entry_is_kept_as_persistent(entry) ||
							   attributes->dead_letter_non_persistent);
	return kind != MESSAGE_KIND_EVICTED || attributes->dead_letter_evicted;
}

static void trace_departure(const struct queue *queue, const struct entry *entry,
			    enum message_kind kind, const char *cause,
			    const struct destination *target)
{
	if (kind != MESSAGE_KIND_UNDELIVERABLE)
		tracing_note(
			queue, entry,
			(struct event){kind == MESSAGE_KIND_EXPIRED ? TRACE_EXPIRED : TRACE_EVICTED,
				       .is_followed = target});
	if (target)
		tracing_note(queue, entry,
			     (struct event){TRACE_DEAD_LETTERED, .cause = cause,
					    .to = destination_own_queue(target)});
	else if (kind == MESSAGE_KIND_UNDELIVERABLE)
		tracing_note(queue, entry, (struct event){TRACE_DELETED, .cause = cause});
}

void dead_letter_send(struct queue *queue, struct entry *entry, enum message_kind kind,
		      const char *cause)
{
	static const enum departure departures[MESSAGE_KIND_COUNT] = {
		[MESSAGE_KIND_UNDELIVERABLE] = DEPARTURE_UNDELIVERABLE,
		[MESSAGE_KIND_EXPIRED] = DEPARTURE_EXPIRED,
		[MESSAGE_KIND_EVICTED] = DEPARTURE_EVICTED,
	};
	static const enum discard_reason reasons[MESSAGE_KIND_COUNT] = {
		[MESSAGE_KIND_UNDELIVERABLE] = DISCARD_UNDELIVERABLE,
		[MESSAGE_KIND_EXPIRED] = DISCARD_EXPIRED,
		[MESSAGE_KIND_EVICTED] = DISCARD_EVICTED,
	};
	struct destination *origin = queue->destination;
	enum departure departure = departures[kind];
	struct destination *target =
		!origin->holds_retained && is_kept(&origin->attributes, entry, kind)
			? dead_letter_queue_of(origin)
			: NULL;

	queue->broker->queues->observer->undelivered(queue, entry, kind, target != NULL);
	trace_departure(queue, entry, kind, cause, target);
	if (!target) {
		origin->totals.discarded++;
		discards_add(queue->broker, reasons[kind], queue_ref_of(queue), 1);
		retention_remove(queue, entry, departure, NULL);
		return;
	}
	if (kind != MESSAGE_KIND_UNDELIVERABLE)
		retention_keep_copy(queue, entry, departure);
	origin->totals.dead_lettered++;
	target->totals.received++;
	queue_extract(queue, entry, departure);
	stamp_dead_letter(queue, entry, kind, cause);
	queue_append(destination_own_queue(target), entry);
}

void dead_letter_expire(struct queue *queue, struct entry *entry)
{
	dead_letter_send(queue, entry, MESSAGE_KIND_EXPIRED,
			 "It expired before a consumer took it.");
}

void dead_letter_evict(struct queue *queue, struct entry *entry)
{
	dead_letter_send(queue, entry, MESSAGE_KIND_EVICTED,
			 "It was removed to make room for a newer message.");
}

struct queue *dead_letter_origin(const struct broker *broker, const struct entry *entry)
{
	struct provenance provenance;

	provenance_decode(entry->provenance, &provenance);

	struct queue *origin =
		provenance.kind == MESSAGE_KIND_NORMAL
			? NULL
			: registry_find_queue(broker->registry, provenance.origin.from);

	return origin && origin->durable ? origin : NULL;
}
