/*
 * Converts <destinations>, and the virtual topics and composite destinations of
 * <virtualDestinationInterceptor>. Any thread.
 */

#include "admin/convert/parts.h"
#include "base/limits.h"
#include "broker/queue/routing/virtual_topic.h"
#include "message/selector/selector.h"

#define BUILT_IN_TOPICS "VirtualTopic.>"
#define BUILT_IN_PREFIX "Consumer.*."

static bool take_destination(struct xml_element *element, enum destination_type *type)
{
	*type = xml_is(element, "topic") ? DESTINATION_TOPIC : DESTINATION_QUEUE;
	return xml_take_if(element, destination_type_names[*type]);
}

/* Takes the next valid destination off a list with commas, and reports the invalid ones. */
static bool next_destination(struct conversion *conversion, struct xml_place place,
			     enum destination_type type, struct slice *list,
			     struct address *address)
{
	struct status refusal;

	for (struct slice name, options; slice_next_part(list, ',', &name);) {
		if (slice_cut(name, '?', &name, &options))
			conversion_note(
				conversion, NOTE_CHANGED, place,
				"The options after the question mark are left out; have the "
				"clients give them.");
		*address = address_parse(slice_trim(name), type);
		address->name = conversion_name(address->type, address->name);
		if (address_check_single(*address, "The destination's name", &refusal))
			return true;
		conversion_omit(conversion, place, &refusal);
	}
	return false;
}

static void declare(struct conversion *conversion, struct xml_element *element,
		    enum destination_type type)
{
	struct xml_place place = AT(element, "physicalName");
	struct slice list = conversion_required(conversion, place);

	for (struct address address; next_destination(conversion, place, type, &list, &address);)
		conversion_member(conversion->destinations[address.type], address.name);
}

/* The `forward_to` of a composite destination, while it is being read. */
struct composite {
	struct address source; /* a name or a pattern */
	json_t *targets;
	bool takes_all; /* some target has no selector */
};

static bool check_target(const struct composite *composite, struct address target,
			 struct slice selector_text, struct status *status)
{
	struct selector *selector = NULL;

	if (name_is_pattern(target.name) || (target.type == composite->source.type &&
					     name_matches(composite->source.name, target.name)))
		return status_fail(
			status, STATUS_INVALID,
			"A message cannot be forwarded to a wildcard, or back to where it "
			"came from; name other destinations in forward_to.");
	if (json_array_size(composite->targets) == LIMIT_FORWARDS)
		return status_fail(
			status, STATUS_TOO_LARGE,
			"Only the first %d names of a list are converted; split the entry.",
			LIMIT_FORWARDS);

	bool parses = selector_parse(selector_text, &selector, status);

	selector_free(selector);
	return parses;
}

static void add_targets(struct conversion *conversion, struct composite *composite,
			struct xml_place place, enum destination_type type, struct slice selector)
{
	struct slice list = conversion_required(conversion, place);
	struct status refusal;

	for (struct address target; next_destination(conversion, place, type, &list, &target);) {
		if (!check_target(composite, target, selector, &refusal)) {
			conversion_omit(conversion, place, &refusal);
			return;
		}
		json_array_append_new(composite->targets,
				      json_pack("{s:s%, s:s*}", destination_type_names[target.type],
						target.name.data, target.name.length, "selector",
						selector.data));
		composite->takes_all |= !selector.length;
	}
}

static void read_target(struct conversion *conversion, struct composite *composite,
			struct xml_element *element)
{
	enum destination_type type;

	if (take_destination(element, &type)) {
		add_targets(conversion, composite, AT(element, "physicalName"), type,
			    (struct slice){0});
	} else if (xml_take_if(element, "filteredDestination")) {
		struct slice selector = conversion_required(conversion, AT(element, "selector"));

		type = xml_find_attribute(element, "topic") ? DESTINATION_TOPIC : DESTINATION_QUEUE;
		if (selector.data)
			add_targets(conversion, composite,
				    AT(element, destination_type_names[type]), type, selector);
		else
			xml_take_whole(element);
	}
}

static void note_clash(struct conversion *conversion, enum note_kind kind,
		       struct xml_element *element, struct slice other, const char *attribute)
{
	conversion_note(conversion, kind, AT(element, NULL),
			"\"%.*s\" also sets %s for some of these destinations, and only one value "
			"applies to each; combine the two by hand.",
			SLICE_ARGS(other), attribute);
}

/* Reports the first of `others` that also sets the attribute for some of `name`. */
static void note_overlap(struct conversion *conversion, struct xml_element *element, json_t *others,
			 struct slice name, const char *attribute)
{
	const char *other;
	json_t *attributes;

	json_object_foreach(others, other, attributes) {
		if (json_object_get(attributes, attribute) &&
		    name_overlaps(name, slice_of(other))) {
			note_clash(conversion, NOTE_CHANGED, element, slice_of(other), attribute);
			return;
		}
	}
}

/* The object that takes the attributes of a name or a pattern, or NULL if that is reported. */
static json_t *attributes_for(struct conversion *conversion, struct xml_element *element,
			      struct address address, const char *attribute)
{
	json_t *policies = conversion->policies[address.type];
	json_t *destinations = conversion->destinations[address.type];
	bool is_pattern = name_is_pattern(address.name);
	struct status refusal;

	if (is_pattern ? !name_check_pattern(address.name, &refusal)
		       : !address_check_single(address, "The destination's name", &refusal)) {
		conversion_omit(conversion, AT(element, "name"), &refusal);
		return NULL;
	}
	if (json_object_size(policies) >= LIMIT_POLICIES && is_pattern) {
		conversion_note(conversion, NOTE_OMITTED, AT(element, NULL),
				"There are more than %d entries; combine them with wildcards.",
				LIMIT_POLICIES);
		return NULL;
	}
	json_t *attributes = conversion_member(is_pattern ? policies : destinations, address.name);

	if (json_object_get(attributes, attribute)) {
		note_clash(conversion, NOTE_OMITTED, element, address.name, attribute);
		return NULL;
	}
	/* ActiveMQ applies every virtual destination that matches. */
	note_overlap(conversion, element, policies, address.name, attribute);
	if (is_pattern)
		note_overlap(conversion, element, destinations, address.name, attribute);
	return attributes;
}

static void read_composite(struct conversion *conversion, struct xml_element *element,
			   enum destination_type type)
{
	struct composite composite = {
		.source = {.type = type,
			   .name = conversion_name(
				   type, conversion_required(conversion, AT(element, "name")))}};
	json_t *attributes =
		composite.source.name.data
			? attributes_for(conversion, element, composite.source, "forward_to")
			: NULL;

	if (!attributes) {
		xml_take_whole(element);
		return;
	}
	bool forward_only = conversion_flag(conversion, AT(element, "forwardOnly"), true);
	bool keeps_unmatched =
		conversion_flag(conversion, AT(element, "sendWhenNotMatched"), false);

	composite.targets = json_array();
	xml_each(target, xml_take_child(element, "forwardTo"))
		read_target(conversion, &composite, target);
	if (forward_only && !keeps_unmatched && !composite.takes_all)
		conversion_note(
			conversion, NOTE_CHANGED, AT(element, NULL),
			"A message that is forwarded nowhere stays in this destination, where "
			"ActiveMQ drops it; consume those, or limit them with max_messages.");
	json_object_set_new(attributes, "forward_to", composite.targets);
	json_object_set_new(attributes, "forward_only",
			    json_boolean(forward_only || keeps_unmatched));
}

static bool add_prefix(struct conversion *conversion, struct xml_element *element,
		       struct slice topics, struct slice prefix)
{
	struct status refusal;

	if (slice_is(prefix, BUILT_IN_PREFIX) && name_covers(SLICE(BUILT_IN_TOPICS), topics))
		return true;
	if (!virtual_topic_check_prefix(prefix, &refusal)) {
		conversion_omit(conversion, AT(element, "prefix"), &refusal);
		return false;
	}
	json_t *attributes = attributes_for(
		conversion, element, (struct address){.type = DESTINATION_TOPIC, .name = topics},
		"virtual_prefix");

	if (attributes)
		json_object_set_new(attributes, "virtual_prefix",
				    json_stringn(prefix.data, prefix.length));
	return attributes;
}

/* Past the limit, one pattern stands for the rest, which bounds the work for each grant. */
static void add_virtual_queues(struct conversion *conversion, struct slice pattern)
{
	bool has_room = json_object_size(conversion->virtual_queues) < LIMIT_POLICIES;

	conversion_member(conversion->virtual_queues, has_room ? pattern : SLICE(">"));
}

/* Returns whether it includes the built-in virtual topics. */
static bool read_virtual_topic(struct conversion *conversion, struct xml_element *element)
{
	struct slice topics = conversion_text_or(conversion, AT(element, "name"), ">");
	struct slice prefix =
		conversion_text_or(conversion, AT(element, "prefix"), BUILT_IN_PREFIX);
	struct slice postfix = conversion_text_or(conversion, AT(element, "postfix"), "");
	struct buffer queues = {0};
	struct status refusal;

	if (postfix.length)
		conversion_note(
			conversion, NOTE_OMITTED, AT(element, "postfix"),
			"A virtual topic's queues are known by a prefix alone; rename them, "
			"or list them in the topic's forward_to.");
	if (!topics.data || !prefix.data || !postfix.data || postfix.length ||
	    !add_prefix(conversion, element, topics, prefix)) {
		xml_take_whole(element);
		return false;
	}
	buffer_printf(&queues, "%.*s%.*s", SLICE_ARGS(prefix), SLICE_ARGS(topics));

	bool is_aware = conversion_flag(conversion, AT(element, "selectorAware"), false);
	bool is_valid = name_check_pattern(buffer_slice(&queues), &refusal);

	if (is_valid)
		add_virtual_queues(conversion, buffer_slice(&queues));
	if (is_aware && is_valid)
		json_object_set_new(conversion_member(conversion->policies[DESTINATION_QUEUE],
						      buffer_slice(&queues)),
				    "selector_aware", json_true());
	else if (is_aware)
		conversion_omit(conversion, AT(element, "selectorAware"), &refusal);
	buffer_free(&queues);
	return slice_is(prefix, BUILT_IN_PREFIX) && name_covers(topics, SLICE(BUILT_IN_TOPICS));
}

/* Returns whether it includes the built-in virtual topics. */
static bool read_interceptor(struct conversion *conversion, struct xml_element *interceptor)
{
	bool has_built_in = false;

	xml_each(element, xml_take_child(interceptor, "virtualDestinations")) {
		if (xml_take_if(element, "virtualTopic"))
			has_built_in |= read_virtual_topic(conversion, element);
		else if (xml_take_if(element, "compositeQueue"))
			read_composite(conversion, element, DESTINATION_QUEUE);
		else if (xml_take_if(element, "compositeTopic"))
			read_composite(conversion, element, DESTINATION_TOPIC);
	}
	return has_built_in;
}

/* Any <destinationInterceptors> replaces ActiveMQ's default, which useVirtualTopics governs. */
static void read_interceptors(struct conversion *conversion, struct xml_element *broker)
{
	struct xml_element *interceptors = xml_take_child(broker, "destinationInterceptors");
	struct xml_place flag = AT(broker, "useVirtualTopics");
	bool has_built_in = conversion_flag(conversion, flag, true) && !interceptors;

	xml_each(interceptor, interceptors)
		if (xml_take_if(interceptor, "virtualDestinationInterceptor"))
			has_built_in |= read_interceptor(conversion, interceptor);
	add_virtual_queues(conversion, SLICE(BUILT_IN_PREFIX BUILT_IN_TOPICS));
	if (!has_built_in)
		conversion_note(conversion, NOTE_OMITTED,
				interceptors ? AT(interceptors, NULL) : flag,
				"This turns off the default virtual topics, but in Penstock the "
				"queues Consumer.*.VirtualTopic.> always get their topics' "
				"messages; rename any such queue that must not.");
}

void convert_destinations(struct conversion *conversion, struct xml_element *broker)
{
	enum destination_type type;

	read_interceptors(conversion, broker);
	xml_each(element, xml_take_child(broker, "destinations"))
		if (take_destination(element, &type))
			declare(conversion, element, type);
}
