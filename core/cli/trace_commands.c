/* The commands that read the trace: `message trace` and `message departures`. Main thread. */

#include <stdio.h>

#include "base/limits.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "format/quantity.h"
#include "format/timestamp.h"

/* The fields of an event that have no column, in the order of reading, and the words before each.
 */
static const struct {
	const char *before;
	const char *field;
} details[] = {
	{", from message ", "source_id"},
	{", to ", "to"},
	{", from priority ", "previous_priority"},
	{" to ", "priority"},
	{", attempt ", "attempt"},
	{", user ", "user"},
	{", job ", "job"},
	{", bridge ", "bridge"},
	{", client ", "client_id"},
	{", at ", "address"},
	{", over ", "protocol"},
	{", cause: ", "cause"},
};

static const char *text_of(const json_t *object, const char *name)
{
	const char *text = json_string_value(json_object_get(object, name));

	return text ? text : "";
}

static void set_text(json_t *event, const char *name, struct slice text)
{
	json_object_set_new(event, name, json_stringn(text.length ? text.data : "", text.length));
}

static void set_details(json_t *events)
{
	struct buffer text = {0};

	for (size_t i = 0; i < json_array_size(events); i++, text.length = 0) {
		json_t *event = json_array_get(events, i);

		for (size_t k = 0; k < COUNT_OF(details); k++)
			print_add_field(&text, details[k].before, event, details[k].field);

		struct slice joined = buffer_slice(&text);

		if (slice_take_prefix(&joined, ", "))
			set_text(event, "details", joined);
	}
	buffer_free(&text);
}

static void set_elapsed(json_t *event, const json_t *previous)
{
	struct buffer text = {0};
	int64_t previous_ms;
	int64_t at_ms;

	if (!timestamp_parse(slice_of(text_of(previous, "at")), &previous_ms) ||
	    !timestamp_parse(slice_of(text_of(event, "at")), &at_ms) || at_ms < previous_ms)
		return;
	if (at_ms - previous_ms < SECOND_MS)
		buffer_printf(&text, "%d ms", (int)(at_ms - previous_ms));
	else
		quantity_add_duration(&text, at_ms - previous_ms);
	set_text(event, "elapsed", buffer_slice(&text));
	buffer_free(&text);
}

/*
 * Prints a line with the ids of each message, and gives each of its later events the time since the
 * one before.
 */
static void introduce_messages(json_t *events)
{
	json_t *latest_by_id = json_object();
	struct buffer text = {0};

	for (size_t i = 0; i < json_array_size(events); i++) {
		json_t *event = json_array_get(events, i);
		const json_t *previous = json_object_get(latest_by_id, text_of(event, "id"));

		if (previous) {
			set_elapsed(event, previous);
		} else {
			print_add_field(&text, "Message ", event, "id");
			print_add_field(&text, ", message id ", event, "message_id");
			print_add_field(&text, ", correlation id ", event, "correlation_id");
			buffer_add_byte(&text, '\n');
		}
		json_object_set(latest_by_id, text_of(event, "id"), event);
	}
	if (text.length)
		puts(buffer_string(&text));
	buffer_free(&text);
	json_decref(latest_by_id);
}

/* Says why events may be missing. `may_be_older` is set if the trace's start could be the reason.
 */
static void print_reach(const json_t *page, bool may_be_older)
{
	struct buffer text = {0};

	if (json_is_false(json_object_get(page, "enabled"))) {
		buffer_add_string(&text, "The trace is off; set trace.max_age_ms and "
					 "trace.max_bytes above 0 to turn it on.\n");
	} else if (may_be_older && *text_of(page, "since")) {
		print_add_field(&text, "The trace reaches back to ", page, "since");
		buffer_add_string(&text, ". It has the messages that each destination's attribute "
					 "trace selects: by default, the persistent ones.\n");
	} else if (may_be_older) {
		buffer_add_string(&text, "The trace is empty.\n");
	}
	if (json_is_true(json_object_get(page, "truncated")))
		buffer_add_string(&text, "Too many events match, so some are left out: older "
					 "messages, and those in the middle.\n");
	if (json_is_true(json_object_get(page, "damaged")))
		buffer_add_string(&text,
				  "A part of the trace is damaged, so events may be missing.\n");
	fputs(buffer_string(&text), stdout);
	buffer_free(&text);
}

static void print_timeline(json_t *page)
{
	static const struct table_column columns[] = {
		{"AT", "at", false},
		{"ID", "id", true},
		{"AFTER", "elapsed", true},
		{"EVENT", "event", false},
		{"WHERE", "destination", false},
		{"DETAILS", "details", false},
		{0},
	};
	json_t *events = json_object_get(page, "items");

	introduce_messages(events);
	set_details(events);
	print_table(page, columns, "The trace has no message with that id.");
	print_reach(page, strcmp(text_of(json_array_get(events, 0), "event"), "sent") != 0);
}

static enum exit_status trace_message(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments, .may_take_long = true};

	rest_path(&rest, "trace");
	rest_parameter(&rest, "id", arguments->operands.items[0]);
	rest_list(&rest, SIZE_MAX);
	return rest_finish(&rest, print_timeline);
}

static void print_departures(json_t *page)
{
	static const struct table_column columns[] = {
		{"AT", "at", false},
		{"ID", "id", true},
		{"EVENT", "event", false},
		{"DETAILS", "details", false},
		{0},
	};
	json_t *events = json_object_get(page, "items");

	set_details(events);
	print_table(page, columns, "The trace has no message that left it.");
	print_reach(page, !json_array_size(events));
}

static enum exit_status list_departures(const struct arguments *arguments)
{
	struct rest rest = start_on_source(arguments, "/departures");

	rest_list(&rest, DEFAULT_LIST_ITEMS);
	return rest_finish(&rest, print_departures);
}

const struct command trace_commands[] = {
	{"message", "trace", "ID", OPTIONS(PAGE_OPTIONS), trace_message,
	 "Show what happened to a message id, correlation id or broker's id."},
	{"message", "departures", "NAME", OPTIONS(SOURCE_OPTIONS, PAGE_OPTIONS), list_departures,
	 "List how the last messages left, newest first."},
	{0},
};
