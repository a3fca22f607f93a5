/* The commands that browse and delete the messages that retain_ms has kept. Main thread. */

#include <stdio.h>

#include "cli/commands.h"
#include "cli/print.h"

static void print_retained(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", true},
		{"LEFT", "left_at", false},
		{"HOW", "left_by", false},
		{"CONSUMER", "consumer.user", false},
		{"CLIENT", "consumer.client_id", false},
		{"BYTES", "body_bytes", true},
		{"BODY", "body", false},
		{0},
	};

	print_table(page, columns, "No retained message matches.");
}

/* Says why messages that have left may be missing from the list. */
static void print_gaps(const struct arguments *arguments)
{
	struct rest rest = start_on_source(arguments, "/retention");
	struct buffer text = {0};

	rest.is_optional = true;

	const json_t *retention = rest_call(&rest, "GET");

	if (json_is_null(json_object_get(retention, "retain_ms")))
		buffer_add_string(&text,
				  "What leaves here is not retained; that needs the attribute "
				  "retain_ms, and a retention.max_bytes above 0.\n");
	if (json_integer_value(json_object_get(retention, "dropped"))) {
		print_add_count(&text, json_object_get(retention, "dropped"), "older message");
		print_add_field(&text, " gave way for room, last at ", retention, "gave_way_at");
		buffer_add_string(&text, ".\n");
	}
	fputs(buffer_string(&text), stdout);
	buffer_free(&text);
	rest_drop(&rest);
}

static enum exit_status list_retained(const struct arguments *arguments)
{
	struct rest rest = start_on_source(arguments, "/retained");
	bool is_table = browse_messages(&rest) && !arguments_has(arguments, OPTION_JSON);
	enum exit_status status = rest_finish(&rest, print_retained);

	if (is_table)
		print_gaps(arguments);
	return status;
}

static void confirm_emptying(struct rest *rest)
{
	struct rest preview = start_on_source(rest->arguments, "/retention");
	struct buffer question = {0};

	buffer_add_string(&question, "It retains ");
	print_add_count(&question, json_object_get(rest_call(&preview, "GET"), "messages"),
			"message");
	buffer_add_string(&question, " now. Delete all that it retains, for good?");
	rest->status = rest_drop(&preview);
	rest_confirm(rest, buffer_string(&question));
	buffer_free(&question);
}

static enum exit_status empty_retained(const struct arguments *arguments)
{
	struct rest rest = start_on_source(arguments, "/retained");

	if (rest_would_ask(&rest))
		confirm_emptying(&rest);
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

const struct command retention_commands[] = {
	{"message", "retained", "NAME",
	 OPTIONS(SOURCE_OPTIONS, FILTER_OPTIONS, DEPARTURE_OPTIONS, OPTION_NEWEST, PAGE_OPTIONS),
	 list_retained, "Browse retained messages, in the order in which they left."},
	{"message", "empty-retained", "NAME", OPTIONS(SOURCE_OPTIONS, DESTRUCTIVE_OPTIONS),
	 empty_retained, "Delete all retained messages for good."},
	{0},
};
