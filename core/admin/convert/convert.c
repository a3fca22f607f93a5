#include "admin/convert/convert.h"

#include "admin/convert/leftovers.h"
#include "admin/convert/parts.h"
#include "admin/convert/policy_list.h"
#include "admin/convert/property_file.h"
#include "base/limits.h"

const char *const note_kind_names[] = {"omitted", "changed", "unneeded", NULL};

static bool check_size(const struct convert_request *request, struct status *status)
{
	size_t bytes = request->xml.length;

	for (size_t i = 0; i < request->property_count; i++)
		bytes += request->properties[i].bytes.length;
	return bytes <= LIMIT_CONVERTED_BYTES ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "The files have more than %d bytes together; convert them in parts.",
			   LIMIT_CONVERTED_BYTES);
}

static struct xml_element *take_broker(struct xml_element *root, struct status *status)
{
	struct xml_element *broker = root;

	while (broker && !xml_is(broker, "broker"))
		broker = xml_next(broker, root);
	for (struct xml_element *outer = broker; outer; outer = outer->parent)
		outer->is_taken = true;
	if (!broker)
		status_set(status, STATUS_INVALID,
			   "The file has no <broker> element; give the activemq.xml of ActiveMQ "
			   "Classic.");
	return broker;
}

static void read_properties(struct conversion *conversion, const struct property_source *source)
{
	json_t **values = &conversion->placeholders.values;

	if (slice_fits(source->name, SLICE("*users.properties")))
		values = &conversion->user_file;
	if (slice_fits(source->name, SLICE("*groups.properties")))
		values = &conversion->group_file;
	if (!*values)
		*values = json_object();
	property_file_read(source->bytes, *values);
}

static void conversion_init(struct conversion *conversion, const struct convert_request *request)
{
	*conversion = (struct conversion){.placeholders.lookup = request->lookup,
					  .policies = {json_object(), json_object()},
					  .destinations = {json_object(), json_object()},
					  .virtual_queues = json_object(),
					  .users = json_array(),
					  .settings = json_object()};
	for (size_t i = 0; i < request->property_count; i++)
		read_properties(conversion, &request->properties[i]);
}

/* Leaves the notes, which the result has taken. */
static void conversion_free(struct conversion *conversion)
{
	for (enum destination_type type = DESTINATION_QUEUE; type <= DESTINATION_TOPIC; type++) {
		json_decref(conversion->policies[type]);
		json_decref(conversion->destinations[type]);
	}
	array_each(text, &conversion->texts)
		free(*text);
	array_free(&conversion->texts);
	json_decref(conversion->placeholders.values);
	json_decref(conversion->user_file);
	json_decref(conversion->group_file);
	json_decref(conversion->virtual_queues);
	json_decref(conversion->users);
	json_decref(conversion->settings);
}

static json_t *destination_list(const struct conversion *conversion)
{
	json_t *list = json_array();
	const char *name;
	json_t *attributes;

	for (enum destination_type type = DESTINATION_QUEUE; type <= DESTINATION_TOPIC; type++) {
		json_object_foreach(conversion->destinations[type], name, attributes) {
			json_array_append_new(list, json_pack("{s:s, s:s, s:O}", "name", name,
							      "type", destination_type_names[type],
							      "attributes", attributes));
		}
	}
	return list;
}

static int compare_notes(const void *a, const void *b)
{
	const struct conversion_note *first = a;
	const struct conversion_note *second = b;
	int by_subject = strcmp(first->subject, second->subject);

	if (first->kind != second->kind)
		return first->kind < second->kind ? -1 : 1;
	if (first->line != second->line)
		return first->line < second->line ? -1 : 1;
	return by_subject ? by_subject : strcmp(first->detail, second->detail);
}

static void free_note(struct conversion_note *note)
{
	free(note->subject);
	free(note->detail);
}

/* An entry that is read for several patterns or types can give the same note for each. */
static void sort_without_repeats(conversion_notes *notes)
{
	size_t kept = 0;

	if (notes->count)
		qsort(notes->items, notes->count, sizeof(*notes->items), compare_notes);
	array_each(note, notes) {
		if (kept && compare_notes(&notes->items[kept - 1], note) == 0)
			free_note(note);
		else
			notes->items[kept++] = *note;
	}
	notes->count = kept;
}

static bool check_counts(const struct conversion *conversion, struct status *status)
{
	if (conversion->rights_count > MAX_RIGHTS)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The authorization map gives its groups and users more than %d "
				   "rights; combine its entries with wildcards.",
				   MAX_RIGHTS);
	return conversion->notes.count <= MAX_NOTES ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "The report would have more than %d notes; convert the file in parts.",
			   MAX_NOTES);
}

static bool convert(const struct convert_request *request, struct xml_element *root,
		    struct xml_element *broker, struct convert_result *result,
		    struct status *status)
{
	struct xml_element *plugins = xml_take_child(broker, "plugins");
	struct conversion conversion;

	conversion_init(&conversion, request);
	convert_policy_entries(&conversion, broker);
	convert_redelivery_plugin(&conversion, plugins);
	convert_destinations(&conversion, broker);
	convert_users(&conversion, broker, plugins);
	convert_settings(&conversion, broker);
	leftovers_report(&conversion, root);

	json_t *policies = policy_list_make(&conversion, broker);
	bool is_complete = check_counts(&conversion, status);

	*result = (struct convert_result){
		.definitions = json_pack("{s:o, s:o, s:O}", "policies", policies, "destinations",
					 destination_list(&conversion), "users", conversion.users),
		.settings = json_incref(conversion.settings),
		.notes = conversion.notes};
	conversion_free(&conversion);
	sort_without_repeats(&result->notes);
	return is_complete;
}

bool convert_activemq(const struct convert_request *request, struct convert_result *result,
		      struct status *status)
{
	struct xml_element *root =
		check_size(request, status) ? xml_parse(request->xml, status) : NULL;
	struct xml_element *broker = root ? take_broker(root, status) : NULL;

	*result = (struct convert_result){0};

	bool converted = broker && convert(request, root, broker, result, status);

	xml_free(root);
	return converted;
}

void convert_result_free(struct convert_result *result)
{
	array_each(note, &result->notes)
		free_note(note);
	array_free(&result->notes);
	json_decref(result->definitions);
	json_decref(result->settings);
}
