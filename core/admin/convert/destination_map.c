#include "admin/convert/destination_map.h"

#include "broker/queue/routing/attribute_checks.h"

static void add_patterns(struct conversion *conversion, struct xml_element *element,
			 enum destination_type type, mapped_patterns *entries)
{
	struct xml_place place = AT(element, destination_type_names[type]);
	struct slice list = conversion_text(conversion, place);
	bool is_list = slice_has(list, ',');
	struct status refusal;

	for (struct slice pattern; slice_next_part(&list, ',', &pattern);) {
		struct address address = {.type = type, .name = slice_trim(pattern)};

		/* As in ActiveMQ, only a member of a list can name its own type. */
		if (is_list)
			address = address_parse(address.name, type);
		if (entries->count == LIMIT_LIST_DESTINATIONS) {
			conversion_note(
				conversion, NOTE_OMITTED, place,
				"Only the first %d names of a list are converted; split the "
				"entry.",
				LIMIT_LIST_DESTINATIONS);
			return;
		}
		if (name_check_pattern(address.name, &refusal))
			array_push(entries, (struct mapped_pattern){.element = element,
								    .type = address.type,
								    .pattern = address.name});
		else
			conversion_omit(conversion, place, &refusal);
	}
}

/* In ActiveMQ each of these attributes replaces the others, in no documented order. */
static bool is_ambiguous(const struct xml_element *element)
{
	static const char *const names[] = {"queue", "topic", "tempQueue", "tempTopic"};
	size_t count = 0;

	for (size_t i = 0; i < COUNT_OF(names); i++)
		count += xml_find_attribute(element, names[i]) != NULL;
	return count > 1;
}

mapped_patterns mapped_patterns_of(struct conversion *conversion, struct xml_element *element,
				   bool is_default)
{
	mapped_patterns entries = {0};

	if (!is_default && is_ambiguous(element)) {
		conversion_note(
			conversion, NOTE_OMITTED, AT(element, NULL),
			"ActiveMQ applies an entry to only one of queue, topic, tempQueue and "
			"tempTopic, so this one is left out; give each its own entry.");
		xml_take_whole(element);
		return entries;
	}
	for (enum destination_type type = DESTINATION_QUEUE; type <= DESTINATION_TOPIC; type++) {
		if (is_default) {
			conversion_text(conversion, AT(element, destination_type_names[type]));
			array_push(&entries, (struct mapped_pattern){.element = element,
								     .type = type,
								     .pattern = SLICE(">")});
		} else {
			add_patterns(conversion, element, type, &entries);
		}
	}
	if (!entries.count) {
		element->is_taken = false;
		conversion_note(
			conversion, NOTE_OMITTED, AT(element, NULL),
			"The entry has no usable queue or topic, so all of it is left out. "
			"Temporary destinations follow the policies on > and need no grant.");
		xml_take_whole(element);
	}
	return entries;
}

static json_t *json_of(struct value value)
{
	if (value.type == VALUE_NULL)
		return json_null();
	if (value.type == VALUE_BOOLEAN)
		return json_boolean(value.integer);
	if (value.type == VALUE_STRING)
		return json_stringn(value.text.data, value.text.length);
	return value_is_real(value) ? json_real(value.real) : json_integer(value.integer);
}

void map_set_attribute(struct conversion *conversion, struct xml_place place, json_t *attributes,
		       const char *name, struct value value)
{
	struct buffer property = {0};
	struct attributes trial;
	struct status refusal;

	properties_add(&property, slice_of(name), value);
	schema_init(&destination_schema, &trial);
	if (schema_set(&destination_schema, &trial, buffer_slice(&property), &refusal) &&
	    attribute_checks_run(NULL, &trial, POLICY_FOR_BOTH, &refusal))
		json_object_set_new(attributes, name, json_of(value));
	else
		conversion_omit(conversion, place, &refusal);
	buffer_free(&property);
}

static bool has_entry(const mapped_patterns *map, const struct mapped_pattern *wanted)
{
	array_each(entry, map)
		if (entry->type == wanted->type && slice_equal(entry->pattern, wanted->pattern))
			return true;
	return false;
}

static void add_entries(struct conversion *conversion, struct xml_element *element, bool is_default,
			const struct map_syntax *syntax, mapped_patterns *map)
{
	mapped_patterns entries = mapped_patterns_of(conversion, element, is_default);

	array_each(entry, &entries) {
		entry->pattern = conversion_name(entry->type, entry->pattern);
		entry->attributes = json_object();
		syntax->read(conversion, element, entry->type, entry->attributes);
		if (map->count == LIMIT_POLICIES) {
			conversion_note(
				conversion, NOTE_OMITTED, AT(element, NULL),
				"There are more than %d entries; combine them with wildcards.",
				LIMIT_POLICIES);
		} else if (!has_entry(map, entry)) {
			array_push(map, *entry);
			continue;
		} else if (!is_default) {
			conversion_note(
				conversion, NOTE_OMITTED, AT(element, NULL),
				"An earlier entry is for the same destinations, and only that "
				"one is converted; make one entry of the two.");
		}
		json_decref(entry->attributes);
	}
	array_free(&entries);
}

/* Collects the attributes of the other entries that could show through `entry` in a merge. */
static json_t *inheritable(struct conversion *conversion, const mapped_patterns *map,
			   const struct mapped_pattern *entry)
{
	json_t *attributes = json_object();
	const struct mapped_pattern *rival = NULL;

	array_each(other, map) {
		if (other->type != entry->type || name_covers(entry->pattern, other->pattern) ||
		    !name_overlaps(entry->pattern, other->pattern))
			continue;
		json_object_update(attributes, other->attributes);
		if (other < entry && !name_covers(other->pattern, entry->pattern) &&
		    !json_equal(entry->attributes, other->attributes))
			rival = other;
	}
	if (rival)
		conversion_note(
			conversion, NOTE_CHANGED, AT(entry->element, NULL),
			"Some names match both this entry and \"%.*s\". Penstock prefers the "
			"pattern whose first wildcard comes later, and ActiveMQ may not; add "
			"a policy for those names if it matters.",
			SLICE_ARGS(rival->pattern));
	return attributes;
}

static void add_policy(struct conversion *conversion, const mapped_patterns *map,
		       const struct mapped_pattern *entry)
{
	json_t *policy = conversion_member(conversion->policies[entry->type], entry->pattern);
	json_t *inherited = inheritable(conversion, map, entry);
	struct attributes defaults;

	schema_init(&destination_schema, &defaults);
	for (size_t i = 0; i < destination_schema.count; i++) {
		const struct attribute *row = &destination_schema.table[i];

		if (json_object_get(inherited, row->name))
			json_object_set_new(policy, row->name,
					    json_of(attribute_get(row, &defaults)));
	}
	json_object_update(policy, entry->attributes);
	json_decref(inherited);
}

void destination_map_convert(struct conversion *conversion, struct xml_element *map,
			     const struct map_syntax *syntax)
{
	struct xml_element *list = xml_take_child(map, syntax->list);
	struct xml_element *fallback =
		xml_take_child(xml_take_child(map, "defaultEntry"), syntax->entry);
	mapped_patterns entries = {0};

	xml_each(element, list)
		if (xml_take_if(element, syntax->entry))
			add_entries(conversion, element, false, syntax, &entries);
	if (fallback)
		add_entries(conversion, fallback, true, syntax, &entries);
	array_each(entry, &entries)
		add_policy(conversion, &entries, entry);
	array_each(entry, &entries)
		json_decref(entry->attributes);
	array_free(&entries);
}
