/* The OpenAPI 3.1 document, generated from the resources' routes and shapes. Loop thread. */
#include "base/version.h"
#include "http/api/parameters.h"
#include "http/api/resources.h"
#include "http/json/output.h"
#include "http/server/precondition.h"
#include "http/server/public_path.h"

#include <ctype.h>

#define SUBSCRIPTION_PATH "topics/{name}/subscriptions/{subscription}"

/* Generators of clients handle a list of types better than alternatives, which a `$ref` needs. */
static json_t *or_null(json_t *schema)
{
	json_t *type = json_object_get(schema, "type");

	if (!type || json_object_get(schema, "enum"))
		return json_pack("{s:[o, {s:s}]}", "anyOf", schema, "type", "null");
	output_set(schema, "type", json_pack("[O, s]", type, "null"));
	return schema;
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each sign on the type
static json_t *type_json(struct slice type)
{
	if (type.data[type.length - 1] == '?')
		return or_null(type_json(slice_prefix(type, type.length - 1)));
	if (slice_take_prefix(&type, "[]"))
		return json_pack("{s:s, s:o}", "type", "array", "items", type_json(type));
	if (slice_take_prefix(&type, "{}"))
		return json_pack("{s:s, s:o}", "type", "object", "additionalProperties",
				 type_json(type));
	if (isupper((uint8_t)type.data[0]))
		return json_pack("{s:o}", "$ref",
				 json_sprintf("#/components/schemas/%.*s", SLICE_ARGS(type)));
	if (slice_is(type, "id"))
		return json_pack("{s:s, s:s}", "type", "string", "pattern", "^[0-9]+$");
	if (slice_is(type, "priority"))
		return json_pack("{s:s, s:i, s:i}", "type", "integer", "minimum", 0, "maximum",
				 PRIORITY_COUNT - 1);
	if (slice_is(type, "time"))
		return json_pack("{s:s, s:s}", "type", "string", "format", "date-time");
	return slice_is(type, "any") ? json_object()
				     : json_pack("{s:o}", "type", output_text(type));
}

static json_t *attribute_json(const struct attribute *attribute)
{
	json_t *schema = type_json(shape_attribute_type(attribute));

	if (attribute->choices)
		output_set(schema, "enum", output_words(attribute->choices));
	if (attribute->type <= ATTRIBUTE_BYTES) {
		output_set(schema, "minimum", json_integer(attribute->lowest));
		output_set(schema, "maximum", json_integer(attribute->highest));
	}
	if (attribute->nullable)
		schema = or_null(schema);
	output_set(schema, "description", json_string(attribute->help));
	return schema;
}

static json_t *empty_object_json(void)
{
	return json_pack("{s:s, s:{}, s:[]}", "type", "object", "properties", "required");
}

static void add_property(json_t *object, struct slice name, json_t *schema, bool required)
{
	json_object_setn_new(json_object_get(object, "properties"), name.data, name.length, schema);
	if (required)
		json_array_append_new(json_object_get(object, "required"), output_text(name));
}

static void add_field(void *object, const struct shape_field *field)
{
	add_property(object, field->name,
		     field->attribute ? attribute_json(field->attribute) : type_json(field->type),
		     !field->optional);
}

static json_t *shape_json(const struct shape *shape)
{
	json_t *schema = shape->words ? json_pack("{s:s, s:o}", "type", "string", "enum",
						  output_words(shape->words))
				      : empty_object_json();

	shape_each_field(api_find_shape, shape, add_field, schema);
	return schema;
}

static json_t *shapes_json(void)
{
	json_t *shapes = json_object();
	const struct shape *shape;

	for (size_t i = 0; (shape = api_shape_at(i)); i++)
		output_set(shapes, shape->name, shape_json(shape));
	return shapes;
}

static json_t *content_json(const char *content_type, json_t *schema)
{
	return json_pack("{s:{s:o}}", content_type, "schema", schema);
}

static json_t *text_json(void)
{
	return type_json(SLICE("string"));
}

static json_t *bytes_json(void)
{
	return json_pack("{s:s, s:s}", "type", "string", "format", "binary");
}

static json_t *header_parameter_json(const char *name, bool required, const char *description)
{
	return json_pack("{s:s, s:s, s:b, s:s, s:o}", "name", name, "in", "header", "required",
			 required, "description", description, "schema", text_json());
}

static void add_preconditions(json_t *parameters, const struct http_route *route)
{
	if (!route->etag)
		return;
	json_array_append_new(
		parameters,
		header_parameter_json("If-Match", false,
				      "Go ahead only if the configuration still has this `ETag`."));
	if (route_has_method(route, "GET"))
		json_array_append_new(
			parameters,
			header_parameter_json(
				"If-None-Match", false,
				"Answer 304 if the configuration still has this `ETag`."));
	if (route_has_method(route, "PUT"))
		json_array_append_new(
			parameters,
			header_parameter_json("If-None-Match", false,
					      "With `*`, only create, and refuse if it exists."));
}

static json_t *key_parameter_json(const struct http_route *route)
{
	static const char *const descriptions[] = {
		[KEY_REPLAYS_RESPONSE] = "A request that repeats it gets the first one's answer.",
		[KEY_REFUSES_REPEAT] = "A request that repeats it is refused as `already_done`.",
		[KEY_NAMES_PROGRESS] = "Names an import, which goes on from where it stopped.",
		[KEY_OF_HANDLER] =
			"A request that repeats it gets the first one's ids, or its job.",
	};

	return header_parameter_json("Idempotency-Key", route_has_method(route, "GET"),
				     descriptions[route_key_use(route)]);
}

static json_t *parameters_json(const struct http_route *route, const char *path)
{
	static const char *const variables[] = {"{name}", "{subscription}", "{id}"};
	json_t *parameters = json_array();
	struct buffer names = {0};

	for (size_t i = 0; i < COUNT_OF(variables); i++)
		if (strstr(path, variables[i]))
			json_array_append_new(
				parameters,
				json_pack("{s:s%, s:s, s:b, s:o}", "name", variables[i] + 1,
					  strlen(variables[i]) - 2, "in", "path", "required", true,
					  "schema",
					  i == 2 ? type_json(SLICE("id"))
						 : json_pack("{s:s, s:i}", "type", "string",
							     "minLength", 1)));
	route_add_parameters(&names, route);

	struct slice rest = buffer_slice(&names);

	for (struct slice name; slice_next_part(&rest, ' ', &name);) {
		const struct parameter *parameter = parameter_find(name);

		json_array_append_new(parameters,
				      json_pack("{s:s, s:s, s:b, s:b, s:s, s:o}", "name",
						parameter->name, "in", "query", "required",
						input_is_among(parameter->name, route->required),
						"explode", false, "description", parameter->help,
						"schema", type_json(slice_of(parameter->type))));
	}
	buffer_free(&names);
	if (route_key_use(route) != KEY_UNUSED)
		json_array_append_new(parameters, key_parameter_json(route));
	add_preconditions(parameters, route);
	return parameters;
}

/* In a request's own schema, OpenAPI Generator cannot combine a `$ref` with null. */
static json_t *field_type_json(struct slice type)
{
	const struct shape *nullable = type.data[type.length - 1] == '?'
					       ? api_find_shape(slice_prefix(type, type.length - 1))
					       : NULL;

	return nullable ? or_null(shape_json(nullable)) : type_json(type);
}

static json_t *fields_json(const struct http_route *route)
{
	struct slice rest = slice_of(route->fields);
	json_t *object = empty_object_json();

	for (struct slice name; slice_next_part(&rest, ' ', &name);) {
		const struct parameter *parameter = parameter_find(name);
		json_t *schema = field_type_json(slice_of(parameter->type));

		output_set(schema, "description", json_string(parameter->help));
		add_property(object, name, schema,
			     input_is_among(parameter->name, route->required));
	}
	output_set(object, "additionalProperties", json_false());
	return object;
}

/* NULL if the route takes no body. */
static json_t *request_json(const struct http_route *route)
{
	/* Generators of clients know no JSON Lines, and the broker takes any Content-Type. */
	if (route->upload)
		return json_pack("{s:s, s:b, s:o}", "description",
				 "JSON Lines: on each line, a `NewMessage` or a message as an "
				 "export gives it.",
				 "required", true, "content",
				 content_json(BYTES_MEDIA_TYPE, bytes_json()));
	if (!route->body && !route->fields)
		return NULL;
	json_t *schema = route->body ? type_json(slice_of(route->body)) : fields_json(route);

	if (route->takes_list)
		schema = json_pack("{s:[o, {s:s, s:O}]}", "oneOf", schema, "type", "array", "items",
				   schema);
	return json_pack("{s:b, s:o}", "required",
			 route->required || route->takes_list || route->needs_body, "content",
			 content_json("application/json", schema));
}

static json_t *page_json(const struct http_route *route)
{
	json_t *page = empty_object_json();

	add_property(
		page, SLICE("items"),
		json_pack("{s:s, s:o}", "type", "array", "items", type_json(slice_of(route->item))),
		true);
	add_property(page, SLICE("next"), type_json(SLICE("string?")), true);
	add_property(page, SLICE("total"), type_json(SLICE("integer")), false);
	if (route->page)
		shape_each_field(api_find_shape, api_find_shape(slice_of(route->page)), add_field,
				 page);

	json_t *content = content_json("application/json", page);

	json_object_update_new(content, content_json("text/csv", text_json()));
	return content;
}

static json_t *file_json(const struct http_route *route)
{
	if (!route_sends_bytes(route))
		return content_json(route->content_type, text_json());

	json_t *content = content_json(route->content_type, bytes_json());

	json_object_update_new(content, content_json(BYTES_MEDIA_TYPE, bytes_json()));
	return content;
}

/* NULL if the response has no body. */
static json_t *response_content_json(const struct http_route *route, const char *path)
{
	const char *response = route->response;

	if (route->item)
		return page_json(route);
	if (route->content_type)
		return file_json(route);
	if (response && strcmp(response, "P") == 0)
		response = strstr(path, "{subscription}") ? "Subscription" : "Destination";
	return response ? content_json("application/json", type_json(slice_of(response))) : NULL;
}

static json_t *header_json(const char *description)
{
	return json_pack("{s:s, s:o}", "description", description, "schema", text_json());
}

/* NULL if a success has no header that a client needs. */
static json_t *headers_json(const struct http_route *route)
{
	bool sends_tag = precondition_route_sends_tag(route);

	if (!sends_tag && !route->item)
		return NULL;
	return json_pack(
		"{s:o*, s:o*}", "ETag",
		sends_tag ? header_json("The tag of the configuration, for `If-Match`.") : NULL,
		"Next-Cursor",
		route->item ? header_json("In CSV, the next page's cursor, if there is one.")
			    : NULL);
}

static json_t *refusal_json(void)
{
	return json_pack("{s:s}", "$ref", "#/components/responses/Refusal");
}

static json_t *responses_json(const struct http_route *route, const char *path)
{
	json_t *responses = json_object();
	json_t *content = response_content_json(route, path);
	struct slice rest = slice_of(route->statuses ? route->statuses : content ? "200" : "204");

	for (struct slice status; slice_next_part(&rest, ' ', &status);) {
		unsigned code = (unsigned)strtoul(status.data, NULL, 10);

		json_object_setn_new(responses, status.data, status.length,
				     json_pack("{s:s, s:o*, s:O*}", "description",
					       MHD_get_reason_phrase_for(code), "headers",
					       headers_json(route), "content",
					       code == MHD_HTTP_NO_CONTENT ? NULL : content));
	}
	if (route->etag && route_has_method(route, "GET"))
		output_set(responses, "304",
			   json_pack("{s:s}", "description", "The configuration has not changed."));
	if (route->etag)
		output_set(responses, "412", refusal_json());
	output_set(responses, "4XX", refusal_json());
	output_set(responses, "5XX", refusal_json());
	json_decref(content);
	return responses;
}

/* An operation's id is such as post_queues_name_move. */
static json_t *operation_id_json(const char *method, const char *path)
{
	struct buffer id = {0};

	for (; *method; method++)
		buffer_add_byte(&id, (uint8_t)tolower(*method));
	for (; *path; path++)
		if (*path != '{' && *path != '}')
			buffer_add_byte(&id, isalpha(*path) ? (uint8_t)*path : '_');

	json_t *json = output_text(buffer_slice(&id));

	buffer_free(&id);
	return json;
}

static json_t *rule_json(const struct http_route *route)
{
	struct buffer rule = {0};

	route_add_rule(&rule, route);

	json_t *json = json_sprintf("It needs: %s.", buffer_string(&rule));

	buffer_free(&rule);
	return json;
}

/* Unless `start` is empty, it replaces the letter D, S or P at the start of the route's path. */
static void add_operation(json_t *paths, const struct http_route *route, const char *start)
{
	const char *prefix = route->path[0] == '/' ? "" : API_PREFIX;
	json_t *whole = json_sprintf("%s%s%s", prefix, start, route->path + (*start != '\0'));
	const char *path = json_string_value(whole);
	const char *own = path + (*prefix ? strlen(prefix) - 1 : 0);
	json_t *id = operation_id_json(route->method, own);

	if (!json_object_get(paths, path))
		output_set(paths, path, json_object());
	json_object_setn_new(
		json_object_get(paths, path), json_string_value(id), strlen(route->method),
		json_pack("{s:O, s:[s%], s:s, s:o, s:o, s:o*, s:o, s:o*}", "operationId", id,
			  "tags", own + 1, strcspn(own + 1, "/."), "summary", route->summary,
			  "description", rule_json(route), "parameters",
			  parameters_json(route, path), "requestBody", request_json(route),
			  "responses", responses_json(route, path), "security",
			  route->rule.scope == SCOPE_OPEN ? json_array() : NULL));
	json_decref(id);
	json_decref(whole);
}

static json_t *paths_json(void)
{
	json_t *paths = json_object();
	const struct http_route *route;

	for (size_t i = 0; (route = route_at(&rest_api, i)); i++) {
		char letter = route->path[0];

		if (!isupper(letter)) {
			add_operation(paths, route, "");
			continue;
		}
		add_operation(paths, route, "queues/{name}");
		if (letter != 'S')
			add_operation(paths, route, "topics/{name}");
		if (letter != 'D')
			add_operation(paths, route, SUBSCRIPTION_PATH);
	}
	return paths;
}

static json_t *servers_json(const struct exchange *exchange)
{
	struct buffer root = {0};

	public_path_add_reference(&root, exchange, "");

	json_t *servers = json_pack("[{s:s}]", "url", root.length ? buffer_string(&root) : "/");

	buffer_free(&root);
	return servers;
}

static void show_openapi(struct exchange *exchange)
{
	static const char about[] =
		"Names in a path are percent-encoded. One that a client or a "
		"proxy would change, such as `..` or `a/b`, goes in the parameter "
		"`name` or `subscription`, with `_` in its place.";
	json_t *refusal = json_pack(
		"{s:s, s:o}", "description", "Refused. The detail names the remedy.", "content",
		content_json("application/problem+json", type_json(SLICE("Problem"))));
	json_t *logins = json_pack("{s:{s:s, s:s}, s:{s:s, s:s}}", "basic", "type", "http",
				   "scheme", "basic", "bearer", "type", "http", "scheme", "bearer");

	reply_json(exchange, MHD_HTTP_OK,
		   json_pack("{s:s, s:{s:s, s:s, s:s}, s:o, s:[{s:[]}, {s:[]}], s:o, s:{s:o, "
			     "s:{s:o}, s:o}}",
			     "openapi", "3.1.0", "info", "title", "Penstock", "version",
			     PENSTOCK_VERSION, "description", about, "servers",
			     servers_json(exchange), "security", "basic", "bearer", "paths",
			     paths_json(), "components", "schemas", shapes_json(), "responses",
			     "Refusal", refusal, "securitySchemes", logins));
}

static const struct http_route routes[] = {
	{"GET", "openapi.json", show_openapi, LOGIN,
	 .summary = "Get the OpenAPI document of this API.", .response = "any"},
};

const struct http_resource openapi_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
};
