#include "broker/attributes/attributes.h"

#include <inttypes.h>

#include "format/timestamp.h"
#include "message/name.h"

/* The largest integer that every JSON reader keeps exact. */
#define HUGE_COUNT ((INT64_C(1) << 53) - 1)

static const char *const limit_behaviors[] = {"flow_control", "reject_newest", "remove_oldest",
					      "remove_low_priority", NULL};
static const char *const non_durable_limit_behaviors[] = {
	"flow_control", "reject_newest", "remove_oldest", "remove_low_priority", "same", NULL};
static const char *const paused_sends[] = {"wait", "reject", NULL};
static const char *const traced[] = {"persistent", "all", "off", NULL};

#define FIELD(field) .name = #field, .offset = offsetof(struct attributes, field)

static const struct attribute table[] = {
	{FIELD(max_messages), ATTRIBUTE_INTEGER, .nullable = true, .lowest = 1,
	 .highest = HUGE_COUNT, .default_text = "null",
	 .help = "Most messages in the queue, or in each subscription of the topic."},
	{FIELD(max_bytes), ATTRIBUTE_BYTES, .nullable = true, .lowest = 1, .highest = HUGE_COUNT,
	 .default_text = "null",
	 .help = "Most bytes of message bodies in the queue, or in each subscription of the "
		 "topic."},
	{FIELD(max_message_bytes), ATTRIBUTE_BYTES, .nullable = true, .lowest = 1,
	 .highest = 512 * MIB, .default_text = "64 MiB",
	 .help = "Largest message body that the destination accepts. `limits.message_bytes` "
		 "applies as well."},
	{FIELD(max_producers), ATTRIBUTE_INTEGER, .nullable = true, .highest = INT32_MAX,
	 .default_text = "null",
	 .help = "Most open connections that have sent to the destination."},
	{FIELD(max_consumers), ATTRIBUTE_INTEGER, .nullable = true, .highest = INT32_MAX,
	 .default_text = "null", .help = "Most consumers that the destination admits."},
	{FIELD(max_active_consumers), ATTRIBUTE_INTEGER, .nullable = true, .lowest = 1,
	 .highest = INT32_MAX, .default_text = "null",
	 .help = "Most consumers that get messages. Later consumers stand by, and take over in "
		 "turn."},
	{FIELD(limit_behavior), ATTRIBUTE_CHOICE, .choices = limit_behaviors,
	 .default_text = "flow_control",
	 .help = "What happens at `max_messages` or `max_bytes`: the producer waits or gets an "
		 "error, or a waiting message is removed."},
	{FIELD(paused_send), ATTRIBUTE_CHOICE, .choices = paused_sends, .default_text = "wait",
	 .help = "Whether a send waits or gets an error while producers are paused."},
	{FIELD(no_acknowledge), ATTRIBUTE_BOOLEAN, .default_text = "false",
	 .help = "Acknowledge each message as it is delivered, whatever mode the consumer "
		 "asked for."},
	{FIELD(ordered), ATTRIBUTE_BOOLEAN, .default_text = "false",
	 .help = "For a queue: admit only one consumer, and deliver no message ahead of one "
		 "that has failed."},
	{FIELD(local_only), ATTRIBUTE_BOOLEAN, .default_text = "false",
	 .help = "In a cluster, deliver only to consumers on the node that owns the "
		 "destination."},
	{FIELD(forward_to), ATTRIBUTE_FORWARDS, .nullable = true, .default_text = "null",
	 .help = "The queues, and the topics written as `topic://NAME`, that get a copy of each "
		 "message, each with an optional selector."},
	{FIELD(forward_only), ATTRIBUTE_BOOLEAN, .default_text = "false",
	 .help = "Whether a message that `forward_to` has sent on is left out of this "
		 "destination."},
	{FIELD(virtual_prefix), ATTRIBUTE_NAME, .nullable = true, .default_text = "null",
	 .help = "For a topic: every queue whose name is this prefix, such as `Group.*.`, and then "
		 "the topic's name gets a copy of each message."},
	{FIELD(selector_aware), ATTRIBUTE_BOOLEAN, .default_text = "false",
	 .help = "For a queue: take from a topic only the copies that its consumers' selectors "
		 "match."},
	{FIELD(last_value_key), ATTRIBUTE_NAME, .nullable = true, .default_text = "null",
	 .help = "The name of a property. A new message replaces a waiting one that has the same "
		 "value in it."},
	{FIELD(history_messages), ATTRIBUTE_INTEGER, .highest = 10000, .default_text = "0",
	 .help = "For a topic: how many of its latest messages it keeps in memory for retroactive "
		 "consumers."},
	{FIELD(history_bytes), ATTRIBUTE_BYTES, .lowest = 1, .highest = GIB,
	 .default_text = "1 MiB",
	 .help = "For a topic: most bytes of messages that it keeps for retroactive consumers."},
	{FIELD(history_ms), ATTRIBUTE_INTEGER, .nullable = true, .lowest = 1, .highest = YEAR_MS,
	 .default_text = "null",
	 .help = "For a topic: how long it keeps a message for retroactive consumers."},
	{FIELD(trace), ATTRIBUTE_CHOICE, .choices = traced, .default_text = "persistent",
	 .help = "Which messages the trace follows here."},
	{FIELD(retain_ms), ATTRIBUTE_INTEGER, .nullable = true, .null_is_off = true, .lowest = 1,
	 .highest = YEAR_MS, .default_text = "null",
	 .help = "How long a consumed, expired or evicted message is kept, so that it can be "
		 "browsed and replayed. With null, none is."},
	{FIELD(ack_timeout_ms), ATTRIBUTE_INTEGER, .nullable = true, .lowest = 1,
	 .highest = YEAR_MS, .default_text = "null",
	 .help = "Longest time that a consumer may hold a message, in its prefetch too, before "
		 "the consumer is closed."},
	{FIELD(max_redeliveries), ATTRIBUTE_INTEGER, .nullable = true, .highest = UINT16_MAX - 1,
	 .default_text = "6",
	 .help = "Most redeliveries of a message after its first delivery fails."},
	{FIELD(redelivery_delay_ms), ATTRIBUTE_INTEGER, .highest = YEAR_MS, .default_text = "0",
	 .help = "Delay before the first redelivery."},
	{FIELD(redelivery_multiplier), ATTRIBUTE_REAL, .lowest = 1, .highest = 1000,
	 .default_text = "1",
	 .help = "Factor by which the delay grows with each further redelivery."},
	{FIELD(redelivery_max_delay_ms), ATTRIBUTE_INTEGER, .highest = YEAR_MS,
	 .default_text = "3600000", .help = "Longest delay before a redelivery."},
	{FIELD(dead_letter_queue), ATTRIBUTE_NAME, .nullable = true,
	 .default_text = DEFAULT_DEAD_LETTER_QUEUE,
	 .help = "The queue that gets a message once its redeliveries are used up. `${name}` "
		 "stands for the destination's own name. With null, the message is discarded."},
	{FIELD(dead_letter_expired), ATTRIBUTE_BOOLEAN, .default_text = "true",
	 .help = "Whether expired messages go to the dead-letter queue too."},
	{FIELD(dead_letter_non_persistent), ATTRIBUTE_BOOLEAN, .default_text = "false",
	 .help = "Whether `dead_letter_expired` also covers non-persistent messages, and those in "
		 "a temporary queue or a non-durable subscription."},
	{FIELD(dead_letter_evicted), ATTRIBUTE_BOOLEAN, .default_text = "false",
	 .help = "Whether messages that a limit removes go to the dead-letter queue too."},
	{FIELD(non_durable_max_messages), ATTRIBUTE_INTEGER, .nullable = true, .lowest = 1,
	 .highest = HUGE_COUNT, .default_text = "100000",
	 .help = "For a topic: most messages that wait in each non-durable subscription. The "
		 "default applies only without `max_messages` and `max_bytes`."},
	{FIELD(non_durable_max_bytes), ATTRIBUTE_BYTES, .nullable = true, .lowest = 1,
	 .highest = HUGE_COUNT, .default_text = "64 MiB",
	 .help = "For a topic: most bytes of message bodies that wait in each non-durable "
		 "subscription. The default applies only without `max_messages` and `max_bytes`."},
	{FIELD(non_durable_limit_behavior), ATTRIBUTE_CHOICE,
	 .choices = non_durable_limit_behaviors, .default_text = "same",
	 .help = "For a topic: what happens when a non-durable subscription is at a limit. With "
		 "`same`, `limit_behavior` decides."},
	{FIELD(non_durable_stall_ms), ATTRIBUTE_INTEGER, .nullable = true, .lowest = 1,
	 .highest = YEAR_MS, .default_text = "60000",
	 .help = "For a topic: how long a non-durable subscriber that holds up producers may take "
		 "and acknowledge nothing, before it is closed."},
};

static bool check(const void *values, struct status *status)
{
	const struct attributes *attributes = values;

	if (attributes->redelivery_delay_ms > attributes->redelivery_max_delay_ms)
		return status_fail(status, STATUS_INVALID,
				   "redelivery_delay_ms (%" PRId64
				   ") is above redelivery_max_delay_ms (%" PRId64
				   "); lower the one or raise the other.",
				   attributes->redelivery_delay_ms,
				   attributes->redelivery_max_delay_ms);
	return true;
}

const struct schema destination_schema = {.table = table, .count = COUNT_OF(table), .check = check};

static bool is_set(const struct attributes *attributes, size_t offset)
{
	const struct attribute *attribute = table;

	while (attribute->offset != offset)
		attribute++;
	return schema_is_own(&destination_schema, attribute, attributes);
}

void attributes_yield_default_limits(struct attributes *attributes)
{
	if (attributes->max_messages == NO_LIMIT && attributes->max_bytes == NO_LIMIT)
		return;
	if (!is_set(attributes, offsetof(struct attributes, non_durable_max_messages)))
		attributes->non_durable_max_messages = NO_LIMIT;
	if (!is_set(attributes, offsetof(struct attributes, non_durable_max_bytes)))
		attributes->non_durable_max_bytes = NO_LIMIT;
}

bool attributes_limit_redeliveries(const struct attributes *attributes)
{
	return is_set(attributes, offsetof(struct attributes, max_redeliveries));
}
