/*
 * The `message` commands that involve no job or export file, and `dead-letter list`. Main thread.
 */

#include <stdio.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "format/base64.h"
#include "message/property.h"
#include "os/file.h"

enum {
	/* The largest body that fits in a request as base64. */
	FILE_BYTES = LIMIT_JSON_SEND_BYTES / 4 * 3,
};

/* Puts UTF-8 text in the field `name`, and any other body in body_base64. */
static void set_body(json_t *message, const char *name, struct slice body)
{
	struct buffer base64 = {0};

	if (text_is_utf8(body) && !slice_has(body, '\0')) {
		json_object_set_new(message, name,
				    json_stringn(body.length ? body.data : "", body.length));
		return;
	}
	base64_encode(&base64, body);
	json_object_set_new(message, "body_base64", json_stringn(base64.data, base64.length));
	buffer_free(&base64);
}

/*
 * Adds the body: the operand at `index`, which the broker converts to the message's character set,
 * or the unchanged bytes of --file.
 */
static void add_body(struct rest *rest, size_t index)
{
	const struct arguments *arguments = rest->arguments;
	const char *path = arguments_text(arguments, OPTION_FILE);
	bool given = arguments->operands.count > index;
	struct buffer content = {0};
	struct status status;

	if (given == (path != NULL))
		rest->status = cli_misuse(arguments, "Give the body, or --file, and not both.");
	else if (given)
		set_body(rest_body(rest), "body_text", slice_of(arguments->operands.items[index]));
	else if (file_read(path, FILE_BYTES, &content, &status))
		set_body(rest_body(rest), "body", buffer_slice(&content));
	else
		rest->status = cli_complain(EXIT_REFUSED, status.detail);
	buffer_free(&content);
}

/*
 * Parses a property's value: JSON, or TYPE:VALUE such as long:5, whose type is entered in `types`.
 * NULL if it is malformed.
 */
static json_t *typed_value(struct slice name, struct slice text, json_t *types)
{
	for (enum value_type type = VALUE_BOOLEAN; type <= VALUE_BYTES; type++) {
		struct slice value = text;

		if (!slice_take_prefix(&value, value_type_names[type]) ||
		    !slice_take_prefix(&value, ":"))
			continue;
		json_object_setn_new(types, name.data, name.length,
				     json_string(value_type_names[type]));
		return type == VALUE_BOOLEAN || type == VALUE_INT
			       ? json_loads(value.data, JSON_DECODE_ANY, NULL)
			       : json_string(value.data);
	}
	return json_loads(text.data, JSON_DECODE_ANY, NULL);
}

static void add_property(struct rest *rest, json_t *properties, json_t *types,
			 const char *assignment)
{
	struct slice value;
	struct slice name;
	bool has_value = slice_cut(slice_of(assignment), '=', &name, &value);
	bool typed = name.length && name.data[name.length - 1] == ':';
	json_t *json = NULL;

	name.length -= typed;
	if (has_value)
		json = typed ? typed_value(name, value, types) : json_string(value.data);
	if (json_object_setn_new(properties, name.data, name.length, json) && !rest->status)
		rest->status =
			cli_misuse(rest->arguments,
				   "\"%s\" is not a property; write region=east for a "
				   "string, attempt:=2 for a number, or id:=long:7 for a type.",
				   assignment);
}

static void add_properties(struct rest *rest)
{
	if (!arguments_has(rest->arguments, OPTION_PROPERTY))
		return;
	json_t *properties = json_object();
	json_t *types = json_object();

	array_each(assignment, &rest->arguments->values[OPTION_PROPERTY])
		add_property(rest, properties, types, *assignment);
	json_object_set_new(rest_body(rest), "properties", properties);
	json_object_set_new(rest_body(rest), "property_types", types);
}

static void print_ids(json_t *answer)
{
	const char *id = json_string_value(json_array_get(json_object_get(answer, "ids"), 0));

	puts(id ? id : "");
}

static enum exit_status send_message(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments, .may_take_long = true};
	json_t *message = rest_body(&rest);

	add_body(&rest, 1);
	rest_path_destination(&rest, arguments_has(arguments, OPTION_TOPIC), NULL);
	rest_path(&rest, "/messages");
	rest_option_number(&rest, message, OPTION_PRIORITY);
	rest_option_number(&rest, message, OPTION_TTL_MS);
	rest_option_number(&rest, message, OPTION_DELAY_MS);
	rest_option_text(&rest, message, OPTION_CORRELATION_ID);
	rest_option_text(&rest, message, OPTION_CONTENT_TYPE);
	json_object_set_new(message, "persistent",
			    json_boolean(!arguments_has(arguments, OPTION_TRANSIENT)));
	add_properties(&rest);
	rest_call(&rest, "POST");
	return rest_finish(&rest, print_ids);
}

struct rest start_on_source(const struct arguments *arguments, const char *route)
{
	struct rest rest = {.arguments = arguments, .may_take_long = true};

	rest_path_destination(&rest, false, arguments_text(arguments, OPTION_SUBSCRIPTION));
	rest_path(&rest, route);
	return rest;
}

static struct rest start_on_message(const struct arguments *arguments)
{
	bool is_retained = arguments_has(arguments, OPTION_RETAINED);
	struct rest rest = start_on_source(arguments, is_retained ? "/retained/" : "/messages/");

	/* A retained message is found by a scan. */
	rest.may_take_long = is_retained;
	rest_path_value(&rest, arguments->operands.items[1]);
	return rest;
}

static void print_messages(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", true},
		{"PRIORITY", "priority", true},
		{"STATE", "state", false},
		{"KIND", "kind", false},
		{"DELIVERIES", "delivery_count", true},
		{"ARRIVED", "arrived_at", false},
		{"BYTES", "body_bytes", true},
		{"BODY", "body", false},
		{0},
	};
	static const struct table_column with_topic[] = {
		{"ID", "id", true},
		{"TOPIC", "topic", false},
		{"STATE", "state", false},
		{"DELIVERIES", "delivery_count", true},
		{"ARRIVED", "arrived_at", false},
		{"BYTES", "body_bytes", true},
		{"BODY", "body", false},
		{0},
	};
	const json_t *first = json_array_get(json_object_get(page, "items"), 0);

	print_table(page, json_object_get(first, "topic") ? with_topic : columns,
		    "No message matches.");
}

json_t *browse_messages(struct rest *rest)
{
	bool is_table = !arguments_has(rest->arguments, OPTION_JSON) &&
			!arguments_has(rest->arguments, OPTION_CSV);

	rest_option_parameters(rest, OPTIONS(FILTER_OPTIONS, DEPARTURE_OPTIONS));
	if (arguments_has(rest->arguments, OPTION_NEWEST))
		rest_parameter(rest, "order", "newest");
	if (is_table)
		rest_parameter(rest, "max_body_bytes", "60");

	json_t *page = rest_list(rest, DEFAULT_LIST_ITEMS);
	const json_t *items = json_object_get(page, "items");

	for (size_t i = 0; is_table && i < json_array_size(items); i++) {
		json_t *text = json_object_get(json_array_get(items, i), "body_text");

		if (text)
			json_object_set(json_array_get(items, i), "body", text);
	}
	return page;
}

static enum exit_status list_messages(const struct arguments *arguments)
{
	struct rest rest = start_on_source(arguments, "/messages");

	browse_messages(&rest);
	return rest_finish(&rest, print_messages);
}

static void write_body(struct slice body)
{
	struct buffer shown = {0};

	if (isatty(STDOUT_FILENO)) {
		for (struct slice line; slice_next_part(&body, '\n', &line);) {
			text_add_printable(&shown, line);
			buffer_add_byte(&shown, '\n');
		}
		body = buffer_slice(&shown);
	}
	if (body.length)
		fwrite(body.data, 1, body.length, stdout);
	buffer_free(&shown);
}

static enum exit_status show_message(const struct arguments *arguments)
{
	struct rest rest = start_on_message(arguments);
	bool only_body =
		arguments_has(arguments, OPTION_BODY) && !arguments_has(arguments, OPTION_JSON);

	rest_option_parameters(&rest, OPTIONS(OPTION_ORIGINAL));
	if (only_body) {
		rest.media_type = "application/octet-stream";
		rest_path(&rest, "/body");
	}
	rest_call(&rest, "GET");
	if (only_body && !rest.status)
		write_body(buffer_slice(&rest.raw_answer));
	return rest_finish(&rest, only_body ? NULL : print_fields);
}

static enum exit_status edit_message(const struct arguments *arguments)
{
	struct rest rest = start_on_message(arguments);

	if (arguments->operands.count > 2 || arguments_has(arguments, OPTION_FILE))
		add_body(&rest, 2);
	add_properties(&rest);
	rest_option_number(&rest, rest_body(&rest), OPTION_PRIORITY);
	rest_option_text(&rest, rest_body(&rest), OPTION_CORRELATION_ID);
	rest_option_text(&rest, rest_body(&rest), OPTION_CONTENT_TYPE);
	if (!json_object_size(rest.body) && !rest.status)
		rest.status =
			cli_misuse(arguments, "Nothing would change; give a body or an option.");
	rest_option_flag(&rest, rest_body(&rest), OPTION_RETRY);
	rest_call(&rest, "PATCH");
	return rest_finish(&rest, NULL);
}

static void print_count(json_t *answer)
{
	printf("%" JSON_INTEGER_FORMAT "\n", json_integer_value(json_object_get(answer, "count")));
}

static enum exit_status count_messages(const struct arguments *arguments)
{
	struct rest rest = start_on_source(arguments, "/count");

	rest_option_parameters(&rest, OPTIONS(FILTER_OPTIONS));
	rest_call(&rest, "GET");
	return rest_finish(&rest, print_count);
}

static void print_found(json_t *page)
{
	static const struct table_column columns[] = {
		{"WHERE", "place", false},
		{"ID", "id", true},
		{"STATE", "state", false},
		{"MESSAGE ID", "message_id", false},
		{"CORRELATION ID", "correlation_id", false},
		{"ARRIVED", "arrived_at", false},
		{0},
	};

	print_table(page, columns,
		    "No waiting message has that id. For one that has left, use penstock message "
		    "trace.");
}

static enum exit_status find_messages(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments, .may_take_long = true};

	rest_path(&rest, "search");
	rest_parameter(&rest, "id", arguments->operands.items[0]);
	rest_list(&rest, DEFAULT_LIST_ITEMS);
	return rest_finish(&rest, print_found);
}

static void print_groups(json_t *page)
{
	static const struct table_column columns[] = {
		{"COUNT", "count", true},
		{"IN", "place", false},
		{"ORIGIN", "origin", false},
		{"KIND", "kind", false},
		{"LAST", "last_at", false},
		{"CAUSE", "cause", false},
		{0},
	};

	print_table(page, columns, "There is no dead letter.");
}

static enum exit_status list_dead_letters(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments, .may_take_long = true};

	if (arguments->operands.count)
		rest = start_on_source(arguments, "/");
	rest_path(&rest, "dead-letters");
	rest_list(&rest, 0);
	return rest_finish(&rest, print_groups);
}

#define CONTENT_OPTIONS                                                                       \
	CHANGE_OPTIONS, OPTION_FILE, OPTION_PRIORITY, OPTION_PROPERTY, OPTION_CORRELATION_ID, \
		OPTION_CONTENT_TYPE

const struct command message_commands[] = {
	{"message", "send", "NAME [BODY]",
	 OPTIONS(CONTENT_OPTIONS, OPTION_TOPIC, OPTION_TTL_MS, OPTION_DELAY_MS, OPTION_TRANSIENT),
	 send_message, "Send a message, and print its id."},
	{"message", "list", "NAME", OPTIONS(SOURCE_OPTIONS, FILTER_OPTIONS, PAGE_OPTIONS),
	 list_messages, "Browse messages in delivery order."},
	{"message", "count", "NAME", OPTIONS(CLIENT_OPTIONS, SOURCE_OPTIONS, FILTER_OPTIONS),
	 count_messages, "Count the messages that match."},
	{"message", "show", "NAME ID",
	 OPTIONS(CLIENT_OPTIONS, SOURCE_OPTIONS, OPTION_BODY, OPTION_ORIGINAL, OPTION_RETAINED),
	 show_message, "Show a message."},
	{"message", "find", "ID", OPTIONS(PAGE_OPTIONS), find_messages,
	 "Find waiting messages by message id or correlation id."},
	{"message", "edit", "NAME ID [BODY]",
	 OPTIONS(SOURCE_OPTIONS, CONTENT_OPTIONS, OPTION_RETRY), edit_message,
	 "Replace a message, and keep its original."},
	{"dead-letter", "list", "[NAME]", OPTIONS(CLIENT_OPTIONS, SOURCE_OPTIONS, OPTION_CSV),
	 list_dead_letters, "Group dead letters by origin and cause."},
	{0},
};
