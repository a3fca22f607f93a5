#include "admin/convert/policy_list.h"

#include "base/limits.h"
#include "broker/queue/policy.h"

/* Returns a copy without the attributes that, in a policy for both types, reach only one. */
static json_t *shared_attributes(json_t *attributes, enum destination_type type)
{
	static const char *const of_topics[] = {"forward_to",
						"virtual_prefix",
						"history_messages",
						"history_bytes",
						"history_ms",
						"non_durable_max_messages",
						"non_durable_limit_behavior"};
	json_t *shared = json_copy(attributes);

	if (type == DESTINATION_QUEUE)
		json_object_del(shared, "selector_aware");
	for (size_t i = 0; type == DESTINATION_TOPIC && i < COUNT_OF(of_topics); i++)
		json_object_del(shared, of_topics[i]);
	return shared;
}

static bool fit_one_policy(json_t *for_queues, json_t *for_topics)
{
	json_t *first = shared_attributes(for_queues, DESTINATION_QUEUE);
	json_t *second = shared_attributes(for_topics, DESTINATION_TOPIC);
	bool fit = json_equal(first, second);

	json_decref(first);
	json_decref(second);
	return fit;
}

static void settle(struct conversion *conversion, struct xml_element *broker, struct slice pattern);

/* A policy that already has the narrower pattern is the more specific, so its attributes win. */
// NOLINTNEXTLINE(misc-no-recursion): a pattern's length bounds it
static void narrow(struct conversion *conversion, struct xml_element *broker, struct slice pattern,
		   json_t *attributes)
{
	json_object_update_missing(
		conversion_member(conversion->policies[DESTINATION_TOPIC], pattern), attributes);
	settle(conversion, broker, pattern);
}

/* Moves the policy for topics elsewhere, if the one for queues needs its pattern. */
// NOLINTNEXTLINE(misc-no-recursion): a pattern's length bounds it
static void settle(struct conversion *conversion, struct xml_element *broker, struct slice pattern)
{
	json_t *const *policies = conversion->policies;
	json_t *queues =
		json_object_getn(policies[DESTINATION_QUEUE], pattern.data, pattern.length);
	json_t *topics =
		json_object_getn(policies[DESTINATION_TOPIC], pattern.data, pattern.length);
	struct buffer longer = {0};

	if (!json_object_size(queues) || !json_object_size(topics) ||
	    fit_one_policy(queues, topics))
		return;
	json_incref(topics);
	json_object_deln(policies[DESTINATION_TOPIC], pattern.data, pattern.length);
	if (slice_fits(pattern, SLICE("*>")) && pattern.length + 2 <= LIMIT_NAME_BYTES) {
		buffer_printf(&longer, "%.*s*.>", (int)pattern.length - 1, pattern.data);
		narrow(conversion, broker, buffer_slice(&longer), topics);
		if (pattern.length > 2)
			narrow(conversion, broker, slice_prefix(pattern, pattern.length - 2),
			       topics);
	} else if (!name_is_pattern(pattern) &&
		   address_check_single(
			   (struct address){.type = DESTINATION_TOPIC, .name = pattern}, "",
			   &(struct status){0})) {
		json_object_update_missing(
			conversion_member(conversion->destinations[DESTINATION_TOPIC], pattern),
			topics);
	} else {
		conversion_note(
			conversion, NOTE_OMITTED, AT(broker, NULL),
			"Queues and topics need different policies on \"%.*s\", and a pattern "
			"has only one. That for queues is kept; set the attributes on the "
			"topics themselves.",
			SLICE_ARGS(pattern));
	}
	buffer_free(&longer);
	json_decref(topics);
}

static void add_policy(json_t *list, const char *pattern, enum policy_scope scope,
		       json_t *attributes)
{
	if (json_object_size(attributes))
		json_array_append_new(list, json_pack("{s:s, s:s, s:O}", "pattern", pattern, "type",
						      policy_scope_names[scope], "attributes",
						      attributes));
}

json_t *policy_list_make(struct conversion *conversion, struct xml_element *broker)
{
	json_t *for_topics = conversion->policies[DESTINATION_TOPIC];
	json_t *list = json_array();
	const char *pattern;
	json_t *attributes;

	json_object_foreach(conversion->policies[DESTINATION_QUEUE], pattern, attributes) {
		settle(conversion, broker, slice_of(pattern));
	}
	json_object_foreach(conversion->policies[DESTINATION_QUEUE], pattern, attributes) {
		json_t *shared = json_object_get(for_topics, pattern);
		bool is_for_both = json_object_size(attributes) && json_object_size(shared);

		if (is_for_both) {
			json_object_update(attributes, shared);
			json_object_del(for_topics, pattern);
		}
		add_policy(list, pattern, is_for_both ? POLICY_FOR_BOTH : POLICY_FOR_QUEUES,
			   attributes);
	}
	json_object_foreach(for_topics, pattern, attributes) {
		add_policy(list, pattern, POLICY_FOR_TOPICS, attributes);
	}
	return list;
}
