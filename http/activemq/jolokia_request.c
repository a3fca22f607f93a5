#include "http/activemq/jolokia_request.h"

#include <limits.h>

#include "base/text.h"
#include "http/json/output.h"

static const char *const type_names[] = {"read", "search", "list", "version"};

/* Takes the next part off a path, and returns it as a new string. `!` escapes any character. */
static json_t *take_part(struct slice *path)
{
	struct buffer part = {0};
	size_t at = 0;

	for (; at < path->length && path->data[at] != '/'; at++) {
		at += path->data[at] == '!' && at + 1 < path->length;
		buffer_add_byte(&part, (uint8_t)path->data[at]);
	}
	*path = slice_skip(*path, at + 1);

	json_t *text = output_text(buffer_slice(&part));

	buffer_free(&part);
	return text;
}

/* Takes the string. */
static json_t *split_at_commas(json_t *text)
{
	struct slice rest = input_slice(text);

	if (!slice_has(rest, ','))
		return text;

	json_t *names = json_array();

	for (struct slice name; slice_next_part(&rest, ',', &name);)
		json_array_append_new(names, output_text(name));
	json_decref(text);
	return names;
}

json_t *jolokia_source_of_path(struct slice path)
{
	json_t *source = json_object();

	while (slice_take_prefix(&path, "/"))
		continue;
	output_set(source, "type", path.length ? take_part(&path) : json_string("version"));

	struct slice type = input_slice(json_object_get(source, "type"));

	if (path.length && !slice_is_any_case(type, "list"))
		output_set(source, "mbean", take_part(&path));
	if (!slice_is_any_case(type, "read") && !slice_is_any_case(type, "list"))
		return source;
	if (path.length && slice_is_any_case(type, "read"))
		output_set(source, "attribute", split_at_commas(take_part(&path)));
	if (path.length)
		output_set(source, "path", output_text(path));
	return source;
}

static bool read_type(struct jolokia_request *request, const struct input *fields)
{
	struct slice type = input_string(fields, "type");
	struct slice shown = text_excerpt(type);

	for (request->type = 0; request->type < COUNT_OF(type_names); request->type++)
		if (slice_is_any_case(type, type_names[request->type]))
			return true;
	if (slice_is_any_case(type, "write") || slice_is_any_case(type, "exec") ||
	    slice_is_any_case(type, "notification"))
		return status_fail(&request->refusal, STATUS_FORBIDDEN,
				   "Penstock does not support Jolokia's %.*s, since its MBeans can "
				   "only be read; use the REST API under /api/v1.",
				   SLICE_ARGS(shown));
	return status_fail(&request->refusal, STATUS_INVALID,
			   "There is no request of the type \"%.*s\"; use read, search, list or "
			   "version.",
			   SLICE_ARGS(shown));
}

/* Jolokia takes an option as a JSON value or as its text. */
static void read_options(struct jolokia_request *request, struct input options)
{
	options.textual = true;
	request->ignores_errors = input_bool(&options, "ignoreErrors", request->ignores_errors);
	request->naming.is_canonical =
		input_bool(&options, "canonicalNaming", request->naming.is_canonical);
	request->max_depth =
		(int)input_integer(&options, "maxDepth", 0, INT_MAX, request->max_depth);
}

static void read_attributes(struct jolokia_request *request, const struct input *fields)
{
	json_t *given = input_value(fields, "attribute");
	bool is_list = json_is_array(given);
	size_t count = is_list ? json_array_size(given) : given != NULL;

	if (!count) {
		request->attributes = attribute_set_of_all();
		return;
	}
	request->attribute = given;
	for (size_t i = 0; i < count; i++) {
		json_t *name = is_list ? json_array_get(given, i) : given;

		if (!json_is_string(name))
			input_fail(fields, "attribute must be a name, or a list of names.");
		attribute_set_add(&request->attributes, input_slice(name));
	}
}

/* No value nests as deeply as JSON may, so a part beyond that depth could select nothing. */
static void read_path(struct jolokia_request *request, const struct input *fields)
{
	struct slice path = input_string(fields, "path");

	slice_take_prefix(&path, "/");
	while (path.length && json_array_size(request->path) < LIMIT_JSON_NESTING)
		json_array_append_new(request->path, take_part(&path));
}

/* A list's path is a domain and then the keys of a bean. Either may be left out. */
static struct slice listed_name(struct jolokia_request *request)
{
	json_t *domain = json_array_get(request->path, 0);
	json_t *keys = json_array_get(request->path, 1);

	buffer_add(&request->listed_name, domain ? input_slice(domain) : SLICE("*"));
	buffer_add_byte(&request->listed_name, ':');
	buffer_add(&request->listed_name, keys ? input_slice(keys) : SLICE("*"));
	return buffer_slice(&request->listed_name);
}

/*
 * The broker answers to whatever name the request calls it. An answer repeats that name for every
 * bean, so an overlong one is replaced.
 */
static void choose_naming(struct jolokia_request *request, const struct registry *registry)
{
	struct slice broker = object_name_value(&request->name, "brokerName");
	struct address queue = {.name = object_name_value(&request->name, "destinationName")};

	if (!broker.length || broker.length > LIMIT_NAME_BYTES || object_name_has_wildcard(broker))
		broker = SLICE(BROKER_NAME);
	request->naming.broker_name = broker;
	request->naming.uses_dlq_alias =
		!slice_equal(registry_resolve(registry, queue).name, queue.name) &&
		!slice_is(object_name_value(&request->name, "destinationType"), "Topic");
}

void jolokia_request_init(struct jolokia_request *request, json_t *source, json_t *query,
			  const struct registry *registry)
{
	*request = (struct jolokia_request){
		.source = source, .naming.is_canonical = true, .path = json_array()};

	struct input fields = input_of(source, "", &request->refusal);
	struct input config = input_object(&fields, "config", "config.");

	if (!read_type(request, &fields))
		return;
	if (input_value(&fields, "target"))
		input_fail(&fields, "Penstock is not a Jolokia proxy; leave out the target.");
	input_allow(&fields, "type mbean attribute path config target");
	input_allow(&config, JOLOKIA_OPTIONS);
	read_options(request, input_of(query, "", &request->refusal));
	read_options(request, config);
	read_attributes(request, &fields);
	read_path(request, &fields);
	if (request->type == JOLOKIA_VERSION)
		return;

	struct slice name = request->type == JOLOKIA_LIST ? listed_name(request)
							  : input_string(&fields, "mbean");

	if (request->refusal.code == STATUS_OK &&
	    object_name_parse(name, &request->name, &request->refusal))
		choose_naming(request, registry);
}

void jolokia_request_free(struct jolokia_request *request)
{
	object_name_free(&request->name);
	buffer_free(&request->listed_name);
	json_decref(request->path);
	request->path = NULL;
}

/* It leaves out a `target` and a `value`, either of which may hold a password. */
json_t *jolokia_request_echo(const struct jolokia_request *request)
{
	static const char *const repeated[] = {"type", "mbean", "attribute", "path", "operation"};
	json_t *echo = json_object();
	struct buffer name = {0};

	for (size_t i = 0; i < COUNT_OF(repeated); i++)
		if (json_object_get(request->source, repeated[i]))
			json_object_set(echo, repeated[i],
					json_object_get(request->source, repeated[i]));
	if (request->naming.broker_name.length && request->type != JOLOKIA_LIST &&
	    (request->naming.is_canonical || request->name.is_pattern)) {
		object_name_add_canonical(&name, &request->name);
		output_set(echo, "mbean", output_text(buffer_slice(&name)));
	}
	buffer_free(&name);
	return echo;
}
