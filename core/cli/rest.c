#include "cli/rest.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "base/limits.h"
#include "cli/http_client.h"

static void add_escaped(struct buffer *out, const char *text)
{
	for (; *text; text++)
		if (isalnum((uint8_t)*text) || strchr("-._~", *text))
			buffer_add_byte(out, (uint8_t)*text);
		else
			buffer_printf(out, "%%%02X", (uint8_t)*text);
}

void rest_path(struct rest *rest, const char *literal)
{
	buffer_add_string(&rest->path, literal);
}

void rest_path_value(struct rest *rest, const char *value)
{
	if (!*value && !rest->status)
		rest->status = cli_misuse(rest->arguments, "A name or id is empty.");
	add_escaped(&rest->path, value);
}

struct rest rest_on_member(const struct arguments *arguments, const char *collection)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, collection);
	rest_path(&rest, "/");
	rest_path_value(&rest, arguments->operands.items[0]);
	return rest;
}

void rest_parameter(struct rest *rest, const char *name, const char *value)
{
	buffer_printf(&rest->query, "%c%s=", rest->query.length ? '&' : '?', name);
	add_escaped(&rest->query, value);
}

/* A proxy would fold "." and ".." out of the path. */
static void add_name(struct rest *rest, const char *parameter, const char *name)
{
	bool dots = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;

	rest_path_value(rest, dots ? "_" : name);
	if (dots)
		rest_parameter(rest, parameter, name);
}

void rest_path_place(struct rest *rest, bool topic, const char *subscription)
{
	rest_path(rest, topic || subscription ? "topics/" : "queues/");
	add_name(rest, "name", rest->arguments->operands.items[0]);
	if (subscription) {
		rest_path(rest, "/subscriptions/");
		add_name(rest, "subscription", subscription);
	}
}

json_t *rest_body(struct rest *rest)
{
	if (!rest->body)
		rest->body = json_object();
	return rest->body;
}

json_t *rest_string(struct rest *rest, const char *text)
{
	json_t *string = json_string(text);

	if (!string && !rest->status)
		rest->status = cli_misuse(rest->arguments,
					  "\"%s\" is not UTF-8; use a UTF-8 locale.", text);
	return string;
}

/* A list, as forward_to needs for its selectors, is written in JSON. */
static json_t *attribute_value(struct rest *rest, const char *text)
{
	json_t *list = text[0] == '[' ? json_loads(text, 0, NULL) : NULL;

	return list ? list : rest_string(rest, text);
}

/* The broker reads each value from its text, so the attributes' types are known in one place. */
void rest_attributes(struct rest *rest)
{
	const struct arguments *arguments = rest->arguments;

	for (size_t i = 1; i < arguments->operands.count && !rest->status; i++) {
		struct slice value;
		struct slice name;

		if (slice_cut(slice_of(arguments->operands.items[i]), '=', &name, &value))
			json_object_setn_new(rest_body(rest), name.data, name.length,
					     attribute_value(rest, value.data));
		else
			rest->status = cli_misuse(
				arguments, "\"%s\" has no value; write it as in max_messages=1000.",
				arguments->operands.items[i]);
	}
}

static void set_field(json_t *object, enum option_id option, json_t *value)
{
	char *name = slice_to_string(slice_of(option_name(option)));

	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	json_object_set_new(object, name, value);
	free(name);
}

void rest_option_parameter(struct rest *rest, enum option_id option)
{
	if (arguments_has(rest->arguments, option))
		rest_parameter(rest, option_name(option), arguments_text(rest->arguments, option));
}

void rest_option_text(struct rest *rest, json_t *object, enum option_id option)
{
	if (arguments_has(rest->arguments, option))
		set_field(object, option,
			  rest_string(rest, arguments_text(rest->arguments, option)));
}

static bool read_number(struct rest *rest, enum option_id option, int64_t *number)
{
	const char *text = arguments_text(rest->arguments, option);

	if (!text || rest->status)
		return false;
	if (!slice_to_i64(slice_of(text), number) || *number < 0)
		rest->status = cli_misuse(rest->arguments, "--%s takes a whole number, not \"%s\".",
					  option_name(option), text);
	return !rest->status;
}

void rest_option_number(struct rest *rest, json_t *object, enum option_id option)
{
	int64_t number;

	if (read_number(rest, option, &number))
		set_field(object, option, json_integer(number));
}

void rest_option_flag(struct rest *rest, json_t *object, enum option_id option)
{
	if (arguments_has(rest->arguments, option))
		set_field(object, option, json_true());
}

void rest_confirm(struct rest *rest, const char *question)
{
	char reply[16];

	if (rest->status || arguments_has(rest->arguments, OPTION_YES) || !isatty(STDIN_FILENO))
		return;
	fprintf(stderr, "%s [y/N] ", question);
	if (!fgets(reply, sizeof(reply), stdin) || tolower((uint8_t)reply[0]) != 'y')
		rest->status = cli_complain(EXIT_REFUSED, "Nothing was changed.");
}

static void take_response(struct rest *rest, const struct http_response *response)
{
	json_decref(rest->answer);
	rest->answer = json_loadb(response->body.data, response->body.length, JSON_ALLOW_NUL, NULL);
	rest->raw_answer.length = 0;
	buffer_add(&rest->raw_answer, response->body);
	if (response->status < 300)
		return;
	const char *detail = json_string_value(json_object_get(rest->answer, "detail"));

	rest->status =
		cli_complain(response->status == 503 ? EXIT_UNREACHABLE : EXIT_REFUSED,
			     detail ? detail : "The answer is not Penstock's; check the URL.");
	if (response->status == 401)
		cli_complain(rest->status,
			     "Set PENSTOCK_USER and PENSTOCK_PASSWORD, or PENSTOCK_TOKEN.");
}

static void perform(struct rest *rest, const char *method)
{
	const char *directory = arguments_text(rest->arguments, OPTION_DATA);
	const char *url = arguments_text(rest->arguments, OPTION_URL);
	char *body = rest->body ? json_dumps(rest->body, JSON_COMPACT) : NULL;
	struct http_response response;
	struct buffer target = {0};
	struct status status;

	if (!url && !directory)
		url = getenv("PENSTOCK_URL");
	buffer_add(&target, buffer_slice(&rest->path));
	buffer_add(&target, buffer_slice(&rest->query));

	struct http_request request = {url && *url ? url : NULL, directory, method,
				       buffer_string(&target), slice_of(body)};

	if (http_client_request(&request, &response, &status))
		take_response(rest, &response);
	else
		rest->status =
			cli_complain(status.code == STATUS_INVALID ? EXIT_USAGE : EXIT_UNREACHABLE,
				     status.detail);
	buffer_free(&response.raw);
	buffer_free(&target);
	free(body);
}

json_t *rest_call(struct rest *rest, const char *method)
{
	if (!rest->status)
		perform(rest, method);
	rest->path.length = rest->query.length = 0;
	json_decref(rest->body);
	rest->body = NULL;
	return rest->status ? NULL : rest->answer;
}

json_t *rest_list(struct rest *rest, size_t default_limit)
{
	size_t query_length = rest->query.length;
	json_t *items = json_array();
	const char *cursor = NULL;
	int64_t given;
	size_t limit = read_number(rest, OPTION_LIMIT, &given) ? (size_t)given : default_limit;

	while (!rest->status) {
		char count[sizeof("1000")];

		rest->query.length = query_length;
		snprintf(count, sizeof(count), "%u",
			 (unsigned)MIN(limit - json_array_size(items), LIMIT_PAGE_ITEMS));
		rest_parameter(rest, "limit", count);
		if (cursor)
			rest_parameter(rest, "cursor", cursor);
		perform(rest, "GET");
		json_array_extend(items, json_object_get(rest->answer, "items"));
		cursor = json_string_value(json_object_get(rest->answer, "next"));
		if (!cursor || json_array_size(items) >= limit)
			break;
	}
	if (!rest->status)
		json_object_set(rest->answer, "items", items);
	json_decref(items);
	return rest->status ? NULL : rest->answer;
}

enum exit_status rest_finish(struct rest *rest, void (*print)(json_t *answer))
{
	if (rest->answer && arguments_has(rest->arguments, OPTION_JSON)) {
		/* Escaping all but ASCII keeps a body's C1 controls from steering a terminal. */
		json_dumpf(rest->answer, stdout,
			   JSON_INDENT(2) | (isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0));
		putchar('\n');
	} else if (rest->answer && print && !rest->status) {
		print(rest->answer);
	}
	json_decref(rest->answer);
	json_decref(rest->body);
	buffer_free(&rest->path);
	buffer_free(&rest->query);
	buffer_free(&rest->raw_answer);
	return rest->status;
}

enum exit_status rest_print_collection(const struct arguments *arguments, const char *collection,
				       void (*print)(json_t *page))
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, collection);
	rest_list(&rest, SIZE_MAX);
	return rest_finish(&rest, print);
}
