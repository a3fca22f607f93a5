#include "admin/convert/authorization_map.h"

#include "admin/convert/destination_map.h"
#include "base/limits.h"
#include "message/rights.h"

#define EVERY_GROUP "*"
#define GROUP_CLASS "org.apache.activemq.jaas.GroupPrincipal"

enum {
	WRITE_RIGHTS = 1 << RIGHT_SEND,
	READ_RIGHTS = 1 << RIGHT_CONSUME | 1 << RIGHT_BROWSE,
};

/*
 * `held` has the bits of the rights on each address, such as `queue://orders.>`. It takes one
 * address past the limit on grants, which shows that there were too many.
 */
static void add_rights(struct conversion *conversion, json_t *held, const char *address,
		       json_int_t rights)
{
	json_t *present = json_object_get(held, address);

	conversion->rights_count++;
	if (present || json_object_size(held) <= LIMIT_GRANTS)
		json_object_set_new(held, address,
				    json_integer(json_integer_value(present) | rights));
}

static void grant_to_groups(struct conversion *conversion, json_t *rights_by_group,
			    const struct mapped_pattern *entry, struct slice groups,
			    json_int_t rights)
{
	struct buffer address = {0};

	buffer_printf(&address, "%s://%.*s", destination_type_names[entry->type],
		      SLICE_ARGS(entry->pattern));
	for (struct slice group;
	     conversion->rights_count <= MAX_RIGHTS && slice_next_part(&groups, ',', &group);)
		if (slice_trim(group).length)
			add_rights(conversion,
				   conversion_member(rights_by_group, slice_trim(group)),
				   buffer_string(&address), rights);
	buffer_free(&address);
}

/*
 * Makes an entry for queues cover Penstock's default dead-letter queue if it covered ActiveMQ's,
 * and otherwise not, as far as patterns can say that.
 */
static void follow_dead_letter_queue(struct conversion *conversion, mapped_patterns *entries,
				     size_t index)
{
	struct mapped_pattern entry = entries->items[index];
	bool had_it = name_matches(entry.pattern, SLICE(ACTIVEMQ_DEAD_LETTER_QUEUE));

	if (had_it == name_matches(entry.pattern, SLICE(DEFAULT_DEAD_LETTER_QUEUE)))
		return;
	if (had_it) {
		entry.pattern = SLICE(DEFAULT_DEAD_LETTER_QUEUE);
		array_push(entries, entry);
		return;
	}
	if (slice_is(entry.pattern, DEFAULT_DEAD_LETTER_QUEUE ".>"))
		entries->items[index].pattern = SLICE(DEFAULT_DEAD_LETTER_QUEUE ".*.>");
	else
		conversion_note(
			conversion, NOTE_CHANGED, AT(entry.element, NULL),
			"This also covers DLQ, which is Penstock's default dead-letter queue; "
			"if these users must not see others' dead letters, set "
			"dead_letter_queue to another queue.");
}

/* With another class, the names are not those of groups. */
static bool names_groups(struct conversion *conversion, struct xml_element *element)
{
	if (slice_is(conversion_text_or(conversion, AT(element, "groupClass"), GROUP_CLASS),
		     GROUP_CLASS))
		return true;
	conversion_note(conversion, NOTE_OMITTED, AT(element, "groupClass"),
			"These rights could not be read, so they give no grant; add the grants to "
			"the users by hand.");
	xml_take_whole(element);
	return false;
}

static bool covers_virtual_queue(const struct conversion *conversion, struct slice pattern)
{
	const char *queues;
	json_t *unused;

	json_object_foreach(conversion->virtual_queues, queues, unused) {
		if (name_overlaps(slice_of(queues), pattern))
			return true;
	}
	return false;
}

static void note_advisories(struct conversion *conversion, struct xml_element *element,
			    struct slice readers)
{
	if (slice_is(slice_trim(readers), EVERY_GROUP))
		conversion_note(conversion, NOTE_UNNEEDED, AT(element, NULL),
				"Advisory topics need no grant. A user gets the advisories of "
				"the destinations that it is granted.");
	else
		conversion_note(conversion, NOTE_OMITTED, AT(element, NULL),
				"Advisory topics are open to every group, and a user gets the "
				"advisories of the destinations that it is granted; narrow those "
				"grants if that is too much.");
}

static void read_entry(struct conversion *conversion, struct xml_element *element, bool is_default,
		       json_t *rights_by_group)
{
	if (!names_groups(conversion, element))
		return;

	mapped_patterns entries = mapped_patterns_of(conversion, element, is_default);
	struct slice readers = conversion_text(conversion, AT(element, "read"));
	struct slice writers = conversion_text(conversion, AT(element, "write"));

	conversion_text(conversion, AT(element, "admin"));
	for (size_t i = entries.count; i-- > 0;)
		if (entries.items[i].type == DESTINATION_QUEUE)
			follow_dead_letter_queue(conversion, &entries, i);
	array_each(entry, &entries) {
		if (entry->type == DESTINATION_TOPIC &&
		    name_covers(SLICE(ADVISORY_PREFIX ">"), entry->pattern)) {
			note_advisories(conversion, element, readers);
			continue;
		}
		if (entry->type == DESTINATION_QUEUE && readers.length &&
		    covers_virtual_queue(conversion, entry->pattern))
			conversion_note(
				conversion, NOTE_CHANGED, AT(element, "read"),
				"Creating a virtual topic's queue also needs consume on the "
				"topic; declare the queues, or add that grant.");
		grant_to_groups(conversion, rights_by_group, entry, readers, READ_RIGHTS);
		grant_to_groups(conversion, rights_by_group, entry, writers, WRITE_RIGHTS);
	}
	array_free(&entries);
}

static void read_map(struct conversion *conversion, struct xml_element *map,
		     json_t *rights_by_group)
{
	struct xml_element *fallback =
		xml_take_child(xml_take_child(map, "defaultEntry"), "authorizationEntry");

	if (!names_groups(conversion, map))
		return;
	conversion_note(
		conversion, NOTE_CHANGED, AT(map, NULL),
		"The right admin has no counterpart: whoever may use a destination may create "
		"it, and only an operator deletes one. To stop clients from creating any, set "
		"destinations.auto_create to false.");
	xml_each(element, xml_take_child(map, "authorizationEntries"))
		if (xml_take_if(element, "authorizationEntry"))
			read_entry(conversion, element, false, rights_by_group);
	if (fallback)
		read_entry(conversion, fallback, true, rights_by_group);
}

/* Counts the plugins in the whole file, since <broker> may refer to one that is outside it. */
static size_t count_authorizers(struct xml_element *broker)
{
	struct xml_element *root = broker;
	size_t count = 0;

	while (root->parent)
		root = root->parent;
	for (struct xml_element *element = root; element; element = xml_next(element, root)) {
		const struct xml_attribute *class = xml_find_attribute(element, "class");

		count += xml_is(element, "authorizationPlugin") ||
			 (class && slice_fits(slice_of(class->value), SLICE("*Authoriz*Plugin")));
	}
	return count;
}

json_t *authorization_map_read(struct conversion *conversion, struct xml_element *broker,
			       struct xml_element *plugins)
{
	size_t count = count_authorizers(broker);

	if (!count)
		return NULL;

	/* A client must satisfy every plugin, so the grants of just one would be too wide. */
	struct xml_element *plugin =
		count == 1 ? xml_take_child(plugins, "authorizationPlugin") : NULL;
	struct xml_element *map = xml_take_child(xml_take_child(plugin, "map"), "authorizationMap");
	json_t *rights_by_group = json_object();

	if (map)
		read_map(conversion, map, rights_by_group);
	else
		conversion_note(
			conversion, NOTE_OMITTED, AT(plugin ? plugin : broker, NULL),
			"These rights could not be read, so they give no grant; add the grants "
			"to the users by hand.");
	return rights_by_group;
}

static void add_group(struct conversion *conversion, json_t *held, json_t *of_group)
{
	const char *address;
	json_t *rights;

	if (conversion->rights_count > MAX_RIGHTS)
		return;
	json_object_foreach(of_group, address, rights) {
		add_rights(conversion, held, address, json_integer_value(rights));
	}
}

static json_t *grant_of(const char *address_text, json_int_t rights)
{
	struct address address = address_parse(slice_of(address_text), DESTINATION_QUEUE);
	json_t *names = json_array();

	for (enum right right = 0; grantable_names[right]; right++)
		if (rights & 1 << right)
			json_array_append_new(names, json_string(grantable_names[right]));
	return json_pack("{s:s%, s:s, s:o}", "pattern", address.name.data, address.name.length,
			 "type", destination_type_names[address.type], "rights", names);
}

json_t *authorization_map_grants(struct conversion *conversion, struct xml_place user,
				 json_t *rights_by_group, json_t *groups)
{
	json_t *held = json_object();
	json_t *grants = json_array();
	const char *key;
	json_t *value;

	json_object_foreach(groups, key, value) {
		add_group(conversion, held, json_object_get(rights_by_group, key));
	}
	if (json_object_size(groups))
		add_group(conversion, held, json_object_get(rights_by_group, EVERY_GROUP));
	json_object_foreach(held, key, value) {
		if (json_array_size(grants) < LIMIT_GRANTS)
			json_array_append_new(grants, grant_of(key, json_integer_value(value)));
	}
	if (json_object_size(held) > LIMIT_GRANTS)
		conversion_note(
			conversion, NOTE_OMITTED, user,
			"A user gets only its first %d grants; combine the entries of the map "
			"with wildcards.",
			LIMIT_GRANTS);
	json_decref(held);
	return grants;
}
