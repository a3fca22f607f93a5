/* penstock message send, list and show. */

#include <stdio.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/print.h"

enum {
	DEFAULT_LIST_ITEMS = 50,
	FILE_BYTES = LIMIT_JSON_SEND_BYTES / 4 * 3,
};

static void set_body(json_t *message, struct slice body)
{
	struct buffer base64 = {0};

	if (text_is_utf8(body) && !slice_has(body, '\0')) {
		json_object_set_new(message, "body",
				    json_stringn(body.length ? body.data : "", body.length));
		return;
	}
	base64_encode(&base64, body);
	json_object_set_new(message, "body_base64", json_stringn(base64.data, base64.length));
	buffer_free(&base64);
}

static void add_body(struct rest *rest)
{
	const struct arguments *arguments = rest->arguments;
	const char *path = arguments_text(arguments, OPTION_FILE);
	bool given = arguments->operands.count > 1;
	struct buffer content = {0};
	struct status status;

	if (given == (path != NULL))
		rest->status = cli_misuse(arguments, "Give the body, or --file, and not both.");
	else if (given)
		set_body(rest_body(rest), slice_of(arguments->operands.items[1]));
	else if (file_read(path, FILE_BYTES, &content, &status))
		set_body(rest_body(rest), buffer_slice(&content));
	else
		rest->status = cli_complain(EXIT_REFUSED, status.detail);
	buffer_free(&content);
}

static void add_property(struct rest *rest, json_t *properties, const char *assignment)
{
	struct slice value;
	struct slice name;
	bool has_value = slice_cut(slice_of(assignment), '=', &name, &value);
	bool typed = name.length && name.data[name.length - 1] == ':';
	json_t *json = NULL;

	if (has_value)
		json = typed ? json_loads(value.data, JSON_DECODE_ANY, NULL)
			     : json_string(value.data);
	if (json_object_setn_new(properties, name.data, name.length - typed, json) && !rest->status)
		rest->status = cli_misuse(rest->arguments,
					  "\"%s\" is not a property; write region=east for a "
					  "string, or attempt:=2 for a number.",
					  assignment);
}

static void print_ids(json_t *answer)
{
	const char *id = json_string_value(json_array_get(json_object_get(answer, "ids"), 0));

	puts(id ? id : "");
}

static enum exit_status send_message(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};
	json_t *message = rest_body(&rest);
	json_t *properties = json_object();

	add_body(&rest);
	rest_path_place(&rest, arguments_has(arguments, OPTION_TOPIC), NULL);
	rest_path(&rest, "/messages");
	rest_option_number(&rest, message, OPTION_PRIORITY);
	rest_option_number(&rest, message, OPTION_TTL_MS);
	rest_option_number(&rest, message, OPTION_DELAY_MS);
	rest_option_text(&rest, message, OPTION_CORRELATION_ID);
	json_object_set_new(message, "persistent",
			    json_boolean(!arguments_has(arguments, OPTION_TRANSIENT)));
	json_object_set_new(message, "properties", properties);
	array_each(assignment, &arguments->values[OPTION_PROPERTY])
		add_property(&rest, properties, *assignment);
	rest_call(&rest, "POST");
	return rest_finish(&rest, print_ids);
}

static struct rest start_browsing(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path_place(&rest, false, arguments_text(arguments, OPTION_SUBSCRIPTION));
	rest_path(&rest, "/messages");
	return rest;
}

static void print_messages(json_t *page)
{
	static const struct column columns[] = {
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

	print_table(page, columns, "No message matches.");
}

static enum exit_status list_messages(const struct arguments *arguments)
{
	struct rest rest = start_browsing(arguments);

	for (enum option_id option = 0; option < OPTION_COUNT; option++)
		if (FILTER_OPTIONS & WITH(option))
			rest_option_parameter(&rest, option);
	if (!arguments_has(arguments, OPTION_JSON))
		rest_parameter(&rest, "max_body_bytes", "60");
	rest_list(&rest, DEFAULT_LIST_ITEMS);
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
	struct rest rest = start_browsing(arguments);
	bool only_body =
		arguments_has(arguments, OPTION_BODY) && !arguments_has(arguments, OPTION_JSON);

	rest_path(&rest, "/");
	rest_path_value(&rest, arguments->operands.items[1]);
	if (only_body)
		rest_path(&rest, "/body");
	rest_call(&rest, "GET");
	if (only_body && !rest.status)
		write_body(buffer_slice(&rest.raw_answer));
	return rest_finish(&rest, only_body ? NULL : print_fields);
}

const struct command message_commands[] = {
	{"message", "send", "NAME [BODY]",
	 CLIENT_OPTIONS | WITH(OPTION_TOPIC) | WITH(OPTION_FILE) | WITH(OPTION_PRIORITY) |
		 WITH(OPTION_PROPERTY) | WITH(OPTION_CORRELATION_ID) | WITH(OPTION_TTL_MS) |
		 WITH(OPTION_DELAY_MS) | WITH(OPTION_TRANSIENT),
	 send_message, "Send a message, and print its id."},
	{"message", "list", "NAME", SOURCE_OPTIONS | FILTER_OPTIONS | WITH(OPTION_LIMIT),
	 list_messages, "Browse messages in delivery order."},
	{"message", "show", "NAME ID", SOURCE_OPTIONS | WITH(OPTION_BODY), show_message,
	 "Show a message."},
	{0},
};
