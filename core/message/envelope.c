#include "message/envelope.h"

#include <inttypes.h>
#include <stdio.h>

#include "message/message_id.h"
#include "message/mqtt/qos.h"
#include "message/schedule.h"

static const struct value absent = {.type = VALUE_NULL};

void envelope_init(struct envelope *envelope, const struct entry *entry, struct message *message,
		   struct address destination)
{
	envelope->entry = entry;
	envelope->message = message;
	envelope->destination = destination;
	provenance_decode(entry->provenance, &envelope->provenance);
	if (envelope->provenance.via.length)
		envelope->destination = (struct address){.type = envelope->provenance.is_retained
									 ? DESTINATION_TOPIC
									 : destination.type,
							 .name = envelope->provenance.via};
}

int64_t envelope_delivery_number(const struct envelope *envelope)
{
	return (int64_t)envelope->entry->failures + 1;
}

struct slice envelope_message_id(const struct envelope *envelope, const char *broker_identity,
				 struct buffer *scratch)
{
	const struct headers *headers = &envelope->message->headers;

	if (headers->message_id.length)
		return headers->message_id;
	if (headers->assigned_id.length)
		return headers->assigned_id;
	message_id_add_assigned(scratch, broker_identity, envelope->entry->message_id);
	return buffer_slice(scratch);
}

struct address envelope_original_destination(const struct envelope *envelope)
{
	const struct provenance *provenance = &envelope->provenance;
	const struct headers *headers = &envelope->message->headers;

	if (provenance->kind != MESSAGE_KIND_NORMAL)
		return (struct address){.type = provenance->origin.from.type,
					.name = provenance->origin_via.length
							? provenance->origin_via
							: provenance->origin.from.name};
	if (provenance->sent_to.name.length)
		return provenance->sent_to;
	struct address scheduled_for = {0};

	if (headers->is_restamped)
		scheduled_for = schedule_destination(headers->properties);
	return scheduled_for.name.length ? scheduled_for : headers->sent_to;
}

static struct value string_if_any(struct slice text)
{
	return text.length ? value_string(text) : absent;
}

static struct value previous_destination(const struct envelope *envelope)
{
	return envelope->provenance.hop_count ? value_string(envelope->provenance.hops[0].from.name)
					      : absent;
}

static struct value dead_letter_kind(const struct envelope *envelope)
{
	enum message_kind kind = envelope->provenance.kind;

	return kind == MESSAGE_KIND_NORMAL ? absent
					   : value_string(slice_of(message_kind_names[kind]));
}

static struct value dead_letter_cause(const struct envelope *envelope)
{
	return string_if_any(envelope->provenance.cause);
}

static struct value original_expiration(const struct envelope *envelope)
{
	int64_t expires_ms = envelope->message->headers.expires_ms;

	return envelope->provenance.kind != MESSAGE_KIND_NORMAL && expires_ms
		       ? value_long(expires_ms)
		       : absent;
}

static struct value was_replayed(const struct envelope *envelope)
{
	return provenance_was_replayed(&envelope->provenance) ? value_boolean(true) : absent;
}

static struct value was_retained(const struct envelope *envelope)
{
	return envelope->provenance.is_retained ? value_boolean(true) : absent;
}

static bool has_added_properties(const struct envelope *envelope)
{
	return envelope->provenance.hop_count || envelope->provenance.is_retained;
}

/* A consumer that sends a retained copy on must not have it retained again. */
static bool is_hidden(const struct envelope *envelope, struct slice name)
{
	return envelope->provenance.is_retained && slice_is(name, RETAIN_PROPERTY);
}

/* What the broker adds to a message that was moved, dead-lettered, replayed or retained. */
static const struct {
	const char *name;
	struct value (*value)(const struct envelope *envelope);
} added[] = {
	{"PenstockOriginalDestination", previous_destination},
	/* The misspelling is deliberate: applications from WebOTX JMS read this name. */
	{"WOJMSOriginalDestinaion", previous_destination},
	{"PenstockDeadLetterKind", dead_letter_kind},
	{"PenstockDeadLetterCause", dead_letter_cause},
	{"dlqDeliveryFailureCause", dead_letter_cause},
	{"originalExpiration", original_expiration},
	{"PenstockReplayed", was_replayed},
	{RETAINED_PROPERTY, was_retained},
};

static struct value added_value(const struct envelope *envelope, struct slice name)
{
	for (size_t i = 0; has_added_properties(envelope) && i < COUNT_OF(added); i++)
		if (slice_is(name, added[i].name))
			return added[i].value(envelope);
	return absent;
}

static struct value header_value(const struct envelope *envelope, struct slice name)
{
	const struct headers *headers = &envelope->message->headers;

	if (!slice_take_prefix(&name, "JMS"))
		return absent;
	if (slice_is(name, "Priority"))
		return value_long(envelope->entry->priority);
	if (slice_is(name, "DeliveryMode"))
		return value_string(
			slice_of(headers->persistent ? "PERSISTENT" : "NON_PERSISTENT"));
	if (slice_is(name, "MessageID"))
		return string_if_any(headers->message_id);
	if (slice_is(name, "CorrelationID"))
		return string_if_any(headers->correlation_id);
	if (slice_is(name, "Type"))
		return string_if_any(headers->type);
	if (slice_is(name, "Timestamp"))
		return value_long(headers->timestamp_ms);
	if (slice_is(name, "Expiration"))
		return value_long(envelope->entry->expires_ms);
	if (slice_is(name, "Redelivered"))
		return value_boolean(entry_is_redelivered(envelope->entry));
	if (slice_is(name, "XDeliveryCount"))
		return value_long(envelope_delivery_number(envelope));
	return absent;
}

struct value envelope_value(const struct envelope *envelope, struct slice name)
{
	struct value value = header_value(envelope, name);

	if (value.type == VALUE_NULL)
		value = added_value(envelope, name);
	if (value.type == VALUE_NULL && !is_hidden(envelope, name))
		value = properties_find(envelope->message->headers.properties, name);
	return value;
}

/* Whether the message has waited out a delay in its own queue. */
static bool was_delayed(const struct envelope *envelope)
{
	const struct headers *headers = &envelope->message->headers;

	return headers->deliver_at_ms && !headers->is_schedule;
}

struct envelope_properties envelope_properties(const struct envelope *envelope)
{
	return (struct envelope_properties){
		.envelope = envelope,
		.next_added = has_added_properties(envelope) ? 0 : COUNT_OF(added),
		.stored = reader_of(envelope->message->headers.properties),
		.owes_job_id = was_delayed(envelope) && envelope->message->headers.is_restamped,
	};
}

bool envelope_next_property(struct envelope_properties *properties, struct property *property)
{
	while (properties->next_added < COUNT_OF(added)) {
		size_t index = properties->next_added++;

		property->name = slice_of(added[index].name);
		property->value = added[index].value(properties->envelope);
		if (property->value.type != VALUE_NULL)
			return true;
	}
	if (properties->owes_job_id) {
		properties->owes_job_id = false;
		snprintf(properties->job_id, sizeof(properties->job_id), "%" PRIu64,
			 properties->envelope->entry->id);
		*property = (struct property){.name = SLICE(SCHEDULE_JOB_ID),
					      .value = value_string(slice_of(properties->job_id))};
		return true;
	}
	properties->is_producers = true;
	/* A consumer that resends a message copies the broker's properties; skip stale copies. */
	while (properties_next(&properties->stored, property))
		if (added_value(properties->envelope, property->name).type == VALUE_NULL &&
		    !is_hidden(properties->envelope, property->name) &&
		    !(was_delayed(properties->envelope) && schedule_owns_property(property->name)))
			return true;
	return false;
}
