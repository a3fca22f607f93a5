#include "http/activemq/jolokia_answer.h"

#include <inttypes.h>
#include <limits.h>

#include "base/text.h"
#include "base/version.h"
#include "http/activemq/jolokia_value.h"
#include "http/json/output.h"

#define NO_SUCH_BEAN "javax.management.InstanceNotFoundException"
#define NO_SUCH_ATTRIBUTE "javax.management.AttributeNotFoundException"
#define BAD_ARGUMENT "java.lang.IllegalArgumentException"
#define NOT_ALLOWED "java.lang.SecurityException"

/* The release of Jolokia whose answers these follow. */
#define AGENT_VERSION "1.7.2"
#define PROTOCOL_VERSION "7.2"

enum {
	/* A list has a level of domains, and one of beans, above each bean's description. */
	LIST_LEVELS = 2
};

static int add_text(const char *text, size_t length, void *out)
{
	buffer_add(out, (struct slice){text, length});
	return 0;
}

/* Takes the value. */
static void add_json(struct buffer *out, json_t *value)
{
	json_dump_callback(memory_require(value), add_text, out, JSON_COMPACT | JSON_ENCODE_ANY);
	json_decref(value);
}

static void end_with_success(const struct jolokia_answer *answer, struct buffer *out)
{
	buffer_printf(out, ",\"timestamp\":%" PRId64 ",\"status\":200}", answer->taken_ms / 1000);
}

/* Takes the value. */
static void end_with_value(const struct jolokia_answer *answer, struct buffer *out, json_t *value)
{
	buffer_add_string(out, ",\"value\":");
	add_json(out, value);
	end_with_success(answer, out);
}

static void end_with_error(struct buffer *out, const char *exception, const struct status *error)
{
	struct buffer text = {0};

	buffer_printf(&text, "%s : %s", exception, error->detail);
	buffer_printf(out, ",\"error_type\":\"%s\",\"error\":", exception);
	text_add_json(out, buffer_slice(&text));
	buffer_printf(out, ",\"status\":%u}", status_describe(error->code)->http_status);
	buffer_free(&text);
}

static void end_without_bean(const struct jolokia_answer *answer, struct buffer *out)
{
	struct slice shown = text_prefix(answer->request.name.text, STATUS_DETAIL_BYTES / 2);
	struct status error;

	status_set(&error, STATUS_NOT_FOUND,
		   "No MBean matches %.*s; search for " BEAN_DOMAIN ":* to see their names.",
		   SLICE_ARGS(shown));
	end_with_error(out, NO_SUCH_BEAN, &error);
}

static void end_without_attribute(struct buffer *out, struct slice name)
{
	struct slice shown = text_excerpt(name);
	struct status error;

	status_set(
		&error, STATUS_NOT_FOUND,
		"There is no attribute or path \"%.*s\"; read the whole MBean to see what it has.",
		SLICE_ARGS(shown));
	end_with_error(out, NO_SUCH_ATTRIBUTE, &error);
}

/* Ends the answer with what the request's path, from its part `first`, selects in the value. */
static void end_with_path(const struct jolokia_answer *answer, struct buffer *out, json_t *value,
			  size_t first)
{
	const struct jolokia_request *request = &answer->request;
	json_t *found = jolokia_value_at(value, request->path, first);

	if (!found) {
		end_without_attribute(out, input_slice(json_object_get(request->source, "path")));
		return;
	}
	if (request->type == JOLOKIA_LIST && request->max_depth)
		end_with_value(answer, out, jolokia_value_truncated(found, request->max_depth));
	else
		end_with_value(answer, out, json_incref(found));
	json_decref(found);
}

static void end_with_version(const struct jolokia_answer *answer, struct buffer *out)
{
	end_with_value(answer, out,
		       json_pack("{s:s, s:s, s:{}, s:{s:s, s:s, s:s}}", "agent", AGENT_VERSION,
				 "protocol", PROTOCOL_VERSION, "config", "info", "product",
				 "penstock", "vendor", "Penstock", "version", PENSTOCK_VERSION));
}

/* Returns the first requested name that `values` lacks, or NULL. It may mark them all instead. */
static json_t *check_attributes(const struct jolokia_request *request, json_t *values)
{
	for (size_t i = 0; i < json_array_size(request->attribute); i++) {
		json_t *wanted = json_array_get(request->attribute, i);
		struct slice name = input_slice(wanted);

		if (json_object_getn(values, name.data, name.length))
			continue;
		if (!request->ignores_errors)
			return wanted;
		json_object_setn_new(values, name.data, name.length,
				     json_sprintf("ERROR: No such attribute: %.*s (class %s)",
						  SLICE_ARGS(name), NO_SUCH_ATTRIBUTE));
	}
	return NULL;
}

/* One attribute gives its value, and several give an object. */
static void end_with_attributes(const struct jolokia_answer *answer, struct buffer *out,
				const struct bean *bean)
{
	const struct jolokia_request *request = &answer->request;
	json_t *values = bean_read(answer->beans, bean, &request->attributes, &request->naming);
	struct slice only = input_slice(request->attribute);
	json_t *value = only.data ? json_object_getn(values, only.data, only.length) : values;
	json_t *missing = value ? check_attributes(request, values) : request->attribute;

	if (missing)
		end_without_attribute(out, input_slice(missing));
	else
		end_with_path(answer, out, value, 0);
	json_decref(values);
}

/* Whether the value has a member for each matching bean. */
static bool is_collection(const struct jolokia_request *request)
{
	json_t *first_part = json_array_get(request->path, 0);

	if (request->type == JOLOKIA_LIST)
		return json_array_size(request->path) < LIST_LEVELS;
	return request->type == JOLOKIA_SEARCH ||
	       (request->name.is_pattern &&
		(!first_part || slice_is(input_slice(first_part), "*")));
}

/* The path of a read by pattern starts with the name of a bean. Ends the answer if it is this. */
static bool end_if_in_path(const struct jolokia_answer *answer, struct buffer *out,
			   const struct bean *bean)
{
	const struct jolokia_request *request = &answer->request;
	struct buffer name = {0};

	bean_add_name(&name, bean, &request->naming);

	bool is_named =
		slice_equal(buffer_slice(&name), input_slice(json_array_get(request->path, 0)));

	buffer_free(&name);
	if (!is_named)
		return false;

	json_t *values = bean_read(answer->beans, bean, &request->attributes, &request->naming);

	end_with_path(answer, out, values, 1);
	json_decref(values);
	return true;
}

/* For a request about one bean. Ends the answer, unless the request is about another match. */
static bool end_with_bean(const struct jolokia_answer *answer, struct buffer *out,
			  const struct bean *bean)
{
	if (answer->request.type == JOLOKIA_LIST) {
		json_t *description = bean_describe(bean->kind);

		end_with_path(answer, out, description, LIST_LEVELS);
		json_decref(description);
	} else if (answer->request.name.is_pattern) {
		return end_if_in_path(answer, out, bean);
	} else {
		end_with_attributes(answer, out, bean);
	}
	return true;
}

static bool lists_domains(const struct jolokia_request *request)
{
	return request->type == JOLOKIA_LIST && !json_array_size(request->path);
}

/* The bean's value in a collection, or NULL if it has none of what was asked for. */
static json_t *member_json(const struct jolokia_answer *answer, const struct bean *bean)
{
	const struct jolokia_request *request = &answer->request;
	json_t *whole;
	json_t *part;

	if (request->type == JOLOKIA_LIST) {
		int levels = request->max_depth ? request->max_depth : INT_MAX;

		whole = bean_describe(bean->kind);
		part = jolokia_value_truncated(whole, levels - 1 - lists_domains(request));
	} else {
		whole = bean_read(answer->beans, bean, &request->attributes, &request->naming);
		part = json_object_size(whole) ? jolokia_value_at(whole, request->path, 1) : NULL;
	}
	json_decref(whole);
	return part;
}

static void open_collection(const struct jolokia_request *request, struct buffer *out)
{
	buffer_add_string(out, request->type == JOLOKIA_SEARCH ? ",\"value\":[" : ",\"value\":{");
	if (lists_domains(request))
		buffer_add_string(out, "\"" BEAN_DOMAIN "\":{");
}

static void add_member(struct jolokia_answer *answer, struct buffer *out, const struct bean *bean)
{
	const struct jolokia_request *request = &answer->request;
	json_t *value = request->type == JOLOKIA_SEARCH ? NULL : member_json(answer, bean);
	struct buffer name = {0};

	if (!value && request->type != JOLOKIA_SEARCH)
		return;
	if (answer->written++)
		buffer_add_byte(out, ',');
	else
		open_collection(request, out);
	if (request->type == JOLOKIA_LIST)
		bean_add_keys(&name, bean, &request->naming);
	else
		bean_add_name(&name, bean, &request->naming);
	text_add_json(out, buffer_slice(&name));
	buffer_free(&name);
	if (value) {
		buffer_add_byte(out, ':');
		add_json(out, value);
	}
}

/* A search or a list may find nothing, but a read may not. */
static void end_collection(const struct jolokia_answer *answer, struct buffer *out)
{
	const struct jolokia_request *request = &answer->request;
	struct status error;

	if (request->type == JOLOKIA_READ && !answer->matched) {
		end_without_bean(answer, out);
		return;
	}
	if (request->type == JOLOKIA_READ && !answer->written && !request->ignores_errors) {
		status_set(&error, STATUS_INVALID,
			   "No matching MBean has that attribute or path; read without one to see "
			   "what they have.");
		end_with_error(out, BAD_ARGUMENT, &error);
		return;
	}
	if (!answer->written)
		open_collection(request, out);
	buffer_add_string(out, lists_domains(request) ? "}" : "");
	buffer_add_string(out, request->type == JOLOKIA_SEARCH ? "]" : "}");
	end_with_success(answer, out);
}

/* Returns false if the answer needs no bean, and so is complete. */
static bool begin(struct jolokia_answer *answer, struct buffer *out)
{
	const struct jolokia_request *request = &answer->request;
	enum status_code refused = request->refusal.code;

	answer->has_begun = true;
	buffer_add_string(out, "{\"request\":");
	add_json(out, jolokia_request_echo(request));
	if (refused != STATUS_OK) {
		end_with_error(out, refused == STATUS_FORBIDDEN ? NOT_ALLOWED : BAD_ARGUMENT,
			       &request->refusal);
	} else if (request->type == JOLOKIA_VERSION) {
		end_with_version(answer, out);
	} else if (lists_domains(request) && request->max_depth == 1) {
		end_with_value(answer, out, json_pack("{s:i}", BEAN_DOMAIN, 1));
	} else {
		answer->candidates =
			beans_candidates(answer->beans, &request->name, &request->naming);
		return true;
	}
	return false;
}

bool jolokia_answer_step(struct jolokia_answer *answer, struct buffer *out)
{
	const struct jolokia_request *request = &answer->request;

	if (!answer->has_begun)
		return begin(answer, out);
	if (answer->candidates.next == answer->candidates.end) {
		if (is_collection(request))
			end_collection(answer, out);
		else
			end_without_bean(answer, out);
		return false;
	}

	const struct bean *bean = answer->candidates.next++;

	if (!bean_matches(bean, &request->name, &request->naming))
		return true;
	if (!is_collection(request))
		return !end_with_bean(answer, out, bean);
	answer->matched++;
	add_member(answer, out, bean);
	return true;
}
