/*
 * Converts <destinationPolicy>: dead-letter strategies, limits on slow subscribers, recovery
 * policies and exclusive consumers. Any thread.
 */

#include <math.h>

#include "admin/convert/destination_map.h"
#include "admin/convert/parts.h"
#include "base/limits.h"

/* ActiveMQ's defaults. */
enum {
	DEFAULT_INACTIVE_MS = 60000,
	DEFAULT_TOPIC_PREFETCH = 32767,
	DEFAULT_RECOVERED_MESSAGES = 100,
	DEFAULT_RECOVERED_BYTES = 64 * KIB,
	DEFAULT_RECOVERED_MS = 60000,
};

enum {
	MAX_HISTORY_MESSAGES = 10000, /* the most that the attribute takes */
};

static void read_individual_queue(struct conversion *conversion, struct xml_element *strategy,
				  enum destination_type type, json_t *attributes)
{
	static const struct {
		const char *prefix;
		const char *default_prefix;
		const char *suffix;
		const char *uses_queue;
	} names[] = {
		[DESTINATION_QUEUE] = {"queuePrefix", "ActiveMQ.DLQ.Queue.", "queueSuffix",
				       "useQueueForQueueMessages"},
		[DESTINATION_TOPIC] = {"topicPrefix", "ActiveMQ.DLQ.Topic.", "topicSuffix",
				       "useQueueForTopicMessages"},
	};
	struct slice prefix = conversion_text_or(conversion, AT(strategy, names[type].prefix),
						 names[type].default_prefix);
	struct slice suffix = conversion_text_or(conversion, AT(strategy, names[type].suffix), "");
	struct buffer name = {0};

	if (!conversion_flag(conversion, AT(strategy, names[type].uses_queue), true))
		conversion_note(conversion, NOTE_CHANGED, AT(strategy, names[type].uses_queue),
				"Dead letters go to a queue of that name, and never to a topic; "
				"consume them from the queue.");
	buffer_printf(&name, "%.*s${name}%.*s", SLICE_ARGS(prefix), SLICE_ARGS(suffix));
	if (prefix.data && suffix.data)
		map_set_attribute(conversion, AT(strategy, NULL), attributes, "dead_letter_queue",
				  value_string(buffer_slice(&name)));
	buffer_free(&name);
}

static void read_shared_queue(struct conversion *conversion, struct xml_element *strategy,
			      json_t *attributes)
{
	struct xml_element *queue =
		xml_take_child(xml_take_child(strategy, "deadLetterQueue"), "queue");
	struct xml_place place =
		queue ? AT(queue, "physicalName") : AT(strategy, "deadLetterQueue");
	struct slice name = conversion_text(conversion, place);

	slice_take_prefix(&name, "queue://");
	if (slice_is(name, ACTIVEMQ_DEAD_LETTER_QUEUE))
		return;
	if (slice_take_prefix(&name, "#"))
		conversion_note(conversion, NOTE_OMITTED, place,
				"References to beans are not followed; write the queue's name in "
				"place, and convert again.");
	else if (name.data)
		map_set_attribute(conversion, place, attributes, "dead_letter_queue",
				  value_string(name));
}

static void read_dead_letters(struct conversion *conversion, struct xml_element *strategy,
			      enum destination_type type, json_t *attributes)
{
	if (xml_take_if(strategy, "individualDeadLetterStrategy"))
		read_individual_queue(conversion, strategy, type, attributes);
	else if (xml_take_if(strategy, "sharedDeadLetterStrategy"))
		read_shared_queue(conversion, strategy, attributes);
	else if (xml_take_if(strategy, "discardingDeadLetterStrategy") ||
		 xml_take_if(strategy, "discarding"))
		json_object_set_new(attributes, "dead_letter_queue", json_null());
	else
		return;
	if (!conversion_flag(conversion, AT(strategy, "processExpired"), true))
		json_object_set_new(attributes, "dead_letter_expired", json_false());
	if (conversion_flag(conversion, AT(strategy, "processNonPersistent"), false))
		json_object_set_new(attributes, "dead_letter_non_persistent", json_true());
}

/* The element within the entry's child `property`, which is taken if it has one. */
static struct xml_element *value_of(struct xml_element *entry, const char *property)
{
	xml_each(child, entry)
		if (child->first_child && xml_take_if(child, property))
			return child->first_child;
	return NULL;
}

static void read_pending_limit(struct conversion *conversion, struct xml_element *entry,
			       json_t *attributes)
{
	struct xml_element *strategy = value_of(entry, "pendingMessageLimitStrategy");
	double limit = -1;

	if (xml_take_if(strategy, "constantPendingMessageLimitStrategy"))
		limit = conversion_real(conversion, AT(strategy, "limit"), -1);
	if (xml_take_if(strategy, "prefetchRatePendingMessageLimitStrategy")) {
		limit = conversion_real(conversion, AT(strategy, "multiplier"), 0.5) *
			DEFAULT_TOPIC_PREFETCH;
		conversion_note(
			conversion, NOTE_CHANGED, AT(strategy, NULL),
			"The limit is fixed, and assumes the default prefetch of %d; adjust "
			"non_durable_max_messages if subscribers use another.",
			DEFAULT_TOPIC_PREFETCH);
	}
	if (limit < 0)
		return;

	struct xml_element *eviction = value_of(entry, "messageEvictionStrategy");
	bool by_priority = xml_take_if(eviction, "oldestMessageWithLowestPriorityEvictionStrategy");

	xml_take_if(eviction, "oldestMessageEvictionStrategy");
	json_object_set_new(attributes, "non_durable_max_messages",
			    json_integer((json_int_t)fmax(1, fmin(limit, INT32_MAX))));
	json_object_set_new(attributes, "non_durable_limit_behavior",
			    json_string(by_priority ? "remove_low_priority" : "remove_oldest"));
}

static void read_history_bound(struct conversion *conversion, struct xml_place place,
			       int64_t fallback, json_t *attributes, const char *name)
{
	map_set_attribute(conversion, place, attributes, name,
			  value_long(conversion_integer(conversion, place, fallback)));
}

static void read_recovery(struct conversion *conversion, struct xml_element *policy,
			  json_t *attributes)
{
	int64_t count = MAX_HISTORY_MESSAGES;

	if (xml_take_if(policy, "retainedMessageSubscriptionRecoveryPolicy"))
		policy = value_of(policy, "wrapped");
	if (xml_take_if(policy, "lastImageSubscriptionRecoveryPolicy"))
		count = 1;
	else if (xml_take_if(policy, "fixedCountSubscriptionRecoveryPolicy"))
		count = conversion_integer(conversion, AT(policy, "maximumSize"),
					   DEFAULT_RECOVERED_MESSAGES);
	else if (xml_take_if(policy, "fixedSizedSubscriptionRecoveryPolicy"))
		read_history_bound(conversion, AT(policy, "maximumSize"), DEFAULT_RECOVERED_BYTES,
				   attributes, "history_bytes");
	else if (xml_take_if(policy, "timedSubscriptionRecoveryPolicy"))
		read_history_bound(conversion, AT(policy, "recoverDuration"), DEFAULT_RECOVERED_MS,
				   attributes, "history_ms");
	else if (xml_take_if(policy, "noSubscriptionRecoveryPolicy") || !policy ||
		 !policy->is_taken)
		return;
	map_set_attribute(conversion, AT(policy, NULL), attributes, "history_messages",
			  value_long(MIN(count, MAX_HISTORY_MESSAGES)));
	conversion_note(
		conversion, NOTE_CHANGED, AT(policy, NULL),
		"A topic's history also ends at %d messages, and at history_bytes, which is 1 "
		"MiB unless it is set; raise that for large messages.",
		MAX_HISTORY_MESSAGES);
}

static void read_idle_time(struct conversion *conversion, struct xml_element *entry)
{
	/* ActiveMQ takes both spellings. */
	int64_t misspelt_ms = conversion_integer(conversion, AT(entry, "inactiveTimoutBeforeGC"),
						 DEFAULT_INACTIVE_MS);
	int64_t idle_ms =
		conversion_integer(conversion, AT(entry, "inactiveTimeoutBeforeGC"), misspelt_ms);

	if (conversion_flag(conversion, AT(entry, "gcInactiveDestinations"), false))
		conversion->idle_ms = MAX(conversion->idle_ms, idle_ms);
	else if (!xml_find_attribute(entry, "gcInactiveDestinations"))
		return;
	conversion_note(
		conversion, NOTE_CHANGED, AT(entry, "gcInactiveDestinations"),
		"The setting destinations.idle_ms drops every idle destination that a client "
		"created, whatever its name; declare those that must stay.");
}

static void read_entry(struct conversion *conversion, struct xml_element *entry,
		       enum destination_type type, json_t *attributes)
{
	read_dead_letters(conversion, value_of(entry, "deadLetterStrategy"), type, attributes);
	read_idle_time(conversion, entry);
	if (type == DESTINATION_TOPIC) {
		read_pending_limit(conversion, entry, attributes);
		read_recovery(conversion, value_of(entry, "subscriptionRecoveryPolicy"),
			      attributes);
	} else if (conversion_flag(conversion, AT(entry, "allConsumersExclusiveByDefault"),
				   false)) {
		json_object_set_new(attributes, "max_active_consumers", json_integer(1));
	}
}

static bool is_for_all(const struct xml_element *entry, enum destination_type type)
{
	const struct xml_attribute *pattern =
		xml_find_attribute(entry, destination_type_names[type]);

	return xml_is(entry->parent, "defaultEntry") ||
	       (pattern && slice_is(slice_trim(slice_of(pattern->value)), ">"));
}

/* Whether some destination has no entry, or one that says nothing of priorities. */
static bool leaves_priorities_off(const struct xml_element *map)
{
	bool covers_queues = false;
	bool covers_topics = false;

	for (const struct xml_element *entry = map; entry; entry = xml_next(entry, map)) {
		if (!xml_is(entry, "policyEntry"))
			continue;
		if (!xml_find_attribute(entry, "prioritizedMessages"))
			return true;
		covers_queues |= is_for_all(entry, DESTINATION_QUEUE);
		covers_topics |= is_for_all(entry, DESTINATION_TOPIC);
	}
	return !covers_queues || !covers_topics;
}

void convert_policy_entries(struct conversion *conversion, struct xml_element *broker)
{
	static const struct map_syntax syntax = {
		.list = "policyEntries", .entry = "policyEntry", .read = read_entry};
	struct xml_element *map =
		xml_take_child(xml_take_child(broker, "destinationPolicy"), "policyMap");

	if (leaves_priorities_off(map))
		conversion_note(conversion, NOTE_OMITTED, AT(broker, NULL),
				"Where prioritizedMessages is not set, ActiveMQ ignores "
				"priorities, whereas Penstock always delivers the higher first; to "
				"keep the order of sending, have the producers use one priority.");
	destination_map_convert(conversion, map, &syntax);
}
