/* The `destination`, `queue`, `topic` and `subscription` commands. Main thread. */

#include <stdio.h>

#include "cli/commands.h"
#include "cli/print.h"

static bool is_noun(const struct arguments *arguments, const char *noun)
{
	return strcmp(arguments->command->noun, noun) == 0;
}

static struct rest start(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path_destination(&rest, is_noun(arguments, "topic"),
			      is_noun(arguments, "subscription") ? arguments->operands.items[1]
								 : NULL);
	return rest;
}

static void print_destinations(json_t *page)
{
	static const struct table_column columns[] = {
		{"NAME", "name", false},
		{"STATE", "state", false},
		{"TYPE", "type", false},
		{"DEPTH", "depth", true},
		{"IN FLIGHT", "counts.in_flight", true},
		{"CONSUMERS", "consumers", true},
		{"PRODUCERS", "producers", true},
		{"OLDEST", "oldest_age_ms", true},
		{"WHY", "diagnosis.cause", false},
		{0},
	};

	print_table(page, columns, "There are none.");
}

static void print_subscriptions(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", false},
		{"STATE", "state", false},
		{"DURABLE", "durable", false},
		{"DEPTH", "depth", true},
		{"CONSUMERS", "consumers", true},
		{"WHY", "diagnosis.cause", false},
		{"SELECTOR", "selector", false},
		{0},
	};

	print_table(page, columns, "The topic has no subscription.");
}

static enum exit_status list(const struct arguments *arguments)
{
	bool subscriptions = is_noun(arguments, "subscription");
	struct rest rest = {.arguments = arguments};

	if (subscriptions) {
		rest_path_destination(&rest, true, NULL);
		rest_path(&rest, "/subscriptions");
	} else {
		rest_path(&rest, "destinations");
		if (!is_noun(arguments, "destination"))
			rest_parameter(&rest, "type", arguments->command->noun);
	}
	rest_option_parameters(&rest, OPTIONS(OPTION_SEARCH, OPTION_SORT));
	rest_list(&rest, SIZE_MAX);
	return rest_finish(&rest, subscriptions ? print_subscriptions : print_destinations);
}

static void print_diagnosis(json_t *destination)
{
	struct buffer text = {0};

	add_diagnosis(&text, json_object_get(destination, "diagnosis"));
	fputs(buffer_string(&text), stdout);
	buffer_free(&text);
}

static void print_destination(json_t *destination)
{
	print_diagnosis(destination);
	putchar('\n');
	json_object_del(destination, "diagnosis");
	json_object_del(destination, "trend");
	print_fields(destination);
}

static enum exit_status show(const struct arguments *arguments)
{
	struct rest rest = start(arguments);

	rest_call(&rest, "GET");
	return rest_finish(&rest, strcmp(arguments->command->verb, "why") == 0 ? print_diagnosis
									       : print_destination);
}

static void print_state(json_t *answer)
{
	json_t *name = json_object_get(answer, json_object_get(answer, "id") ? "id" : "name");
	struct buffer line = {0};

	print_add_value(&line, name);
	buffer_add_string(&line, ": ");
	print_add_value(&line, json_object_get(answer, "state"));
	puts(buffer_string(&line));
	buffer_free(&line);
}

static enum exit_status configure(const struct arguments *arguments)
{
	bool creating = strcmp(arguments->command->verb, "create") == 0;
	struct rest rest = start(arguments);

	rest_attributes(&rest, 1);
	rest_call(&rest, creating ? "PUT" : "PATCH");
	return rest_finish(&rest, print_state);
}

static enum exit_status subscribe(const struct arguments *arguments)
{
	struct rest rest = start(arguments);

	rest_option_text(&rest, rest_body(&rest), OPTION_SELECTOR);
	rest_call(&rest, "PUT");
	return rest_finish(&rest, print_state);
}

#define EXPECTING_OPTIONS OPTION_EXPECT_MESSAGES, OPTION_EXPECT_SUBSCRIPTIONS

static void add_question(struct buffer *question, json_t *contents, bool is_permanent)
{
	const json_t *messages = json_object_get(contents, "messages");
	json_int_t subscriptions = json_integer_value(json_object_get(contents, "subscriptions"));
	json_t *ids = json_object_get(contents, "subscription_ids");
	json_int_t unnamed = subscriptions - (json_int_t)json_array_size(ids);

	if (is_permanent)
		buffer_add_string(question,
				  "Its waiting and retained messages are deleted for good.\n");
	else if (json_integer_value(messages))
		buffer_add_string(question, TRASH_NOTE);
	buffer_add_string(question, "Delete it with ");
	print_add_count(question, messages, "message");
	if (subscriptions)
		buffer_printf(question, " and %" JSON_INTEGER_FORMAT " durable subscription%s",
			      subscriptions, subscriptions == 1 ? "" : "s");
	for (size_t i = 0; i < json_array_size(ids); i++) {
		buffer_add_string(question, i ? ", " : ": ");
		print_add_value(question, json_array_get(ids, i));
	}
	if (unnamed)
		buffer_printf(question, " and %" JSON_INTEGER_FORMAT " more", unnamed);
	buffer_add_byte(question, '?');
}

static void expect(struct rest *rest, const char *parameter, json_t *count)
{
	struct buffer digits = {0};

	buffer_add_decimal(&digits, (uint64_t)json_integer_value(count));
	rest_parameter(rest, parameter, buffer_string(&digits));
	buffer_free(&digits);
}

/*
 * Asks for confirmation with the counts of a dry run, and has the broker refuse the deletion if
 * there is more by then.
 */
static void confirm_deletion(struct rest *rest)
{
	struct rest preview = start(rest->arguments);
	struct buffer question = {0};

	rest_option_parameters(&preview, OPTIONS(OPTION_FORCE, EXPECTING_OPTIONS));
	rest_parameter(&preview, "dry_run", "true");

	json_t *contents = rest_call(&preview, "DELETE");

	add_question(&question, contents, arguments_has(rest->arguments, OPTION_PERMANENT));
	expect(rest, "expect_messages", json_object_get(contents, "messages"));
	if (is_noun(rest->arguments, "topic"))
		expect(rest, "expect_subscriptions", json_object_get(contents, "subscriptions"));
	rest->status = rest_drop(&preview);
	rest_confirm(rest, buffer_string(&question));
	buffer_free(&question);
}

static bool is_deletion_of(json_t *item, const struct arguments *arguments)
{
	const json_t *from = json_object_get(item, "from");
	struct slice subscription =
		slice_of(json_string_value(json_object_get(from, "subscription")));

	if (!slice_is(slice_of(json_string_value(json_object_get(item, "kind"))), "deletion"))
		return false;
	if (is_noun(arguments, "subscription"))
		return slice_is(subscription, arguments->operands.items[1]);
	return is_noun(arguments, "topic") == (subscription.length > 0);
}

/* A topic leaves an item in the trash for each subscription that held messages. */
static void print_undo_advice(const struct arguments *arguments, const json_t *earlier_items)
{
	json_t *items = fetch_trash_items(arguments, arguments->operands.items[0]);
	struct buffer text = {0};

	for (size_t i = 0; i < json_array_size(items); i++) {
		json_t *item = json_array_get(items, i);
		json_t *id = json_object_get(item, "id");

		if (!is_deletion_of(item, arguments) ||
		    find_trash_item(earlier_items, json_string_value(id)))
			continue;
		print_add_field(&text, "To bring back ", item, "from");
		buffer_add_string(&text, ": ");
		add_follow_up(&text, arguments, "trash restore", id);
		buffer_add_byte(&text, '\n');
	}
	fputs(buffer_string(&text), stdout);
	buffer_free(&text);
	json_decref(items);
}

/* The response does not name what went to the trash, so that is listed before and after. */
static void send_deletion(struct rest *rest)
{
	const struct arguments *arguments = rest->arguments;
	bool advises = !rest->status && !arguments_has(arguments, OPTION_PERMANENT) &&
		       !arguments_has(arguments, OPTION_JSON);
	json_t *earlier_items =
		advises ? fetch_trash_items(arguments, arguments->operands.items[0]) : NULL;

	rest_call(rest, "DELETE");
	if (earlier_items && !rest->status)
		print_undo_advice(arguments, earlier_items);
	json_decref(earlier_items);
}

/* If more has arrived since the user confirmed, the user is asked again with the new counts. */
static enum exit_status delete_destination(const struct arguments *arguments)
{
	for (;;) {
		struct rest rest = start(arguments);
		bool asks = rest_would_ask(&rest);

		rest.may_take_long = true;
		rest_option_parameters(&rest, OPTIONS(OPTION_FORCE, OPTION_PERMANENT));
		if (asks)
			confirm_deletion(&rest);
		else
			rest_option_parameters(&rest, OPTIONS(EXPECTING_OPTIONS));
		send_deletion(&rest);
		if (!asks || !rest_found_change(&rest))
			return rest_finish(&rest, NULL);
		rest_drop(&rest);
	}
}

enum exit_status finish_pause(struct rest *rest)
{
	rest_path(rest, "/");
	rest_path(rest, rest->arguments->command->verb);
	rest_option_text(rest, rest_body(rest), OPTION_SCOPE);

	rest_call(rest, "POST");
	return rest_finish(rest, print_state);
}

static enum exit_status change_pause(const struct arguments *arguments)
{
	struct rest rest = start(arguments);

	return finish_pause(&rest);
}

#define LIST_OPTIONS PAGE_OPTIONS, OPTION_SEARCH, OPTION_SORT
#define DELETE_OPTIONS REMOVE_OPTIONS, OPTION_FORCE, OPTION_PERMANENT, OPTION_EXPECT_MESSAGES

/* clang-format off */
#define DESTINATION_COMMANDS(noun, delete_options) \
	{noun, "list", "", OPTIONS(LIST_OPTIONS), list, "List the " noun "s."}, \
	{noun, "show", "NAME", OPTIONS(SHOW_OPTIONS), show, \
	 "Show a " noun "'s state, counts and attributes."}, \
	{noun, "why", "NAME", OPTIONS(CLIENT_OPTIONS), show, \
	 "Say why a " noun " is stuck, and what to do."}, \
	{noun, "create", "NAME [ATTRIBUTE=VALUE]...", OPTIONS(CREATE_OPTIONS), configure, \
	 "Create a " noun ", or replace its attributes."}, \
	{noun, "set", "NAME ATTRIBUTE=VALUE...", OPTIONS(SET_OPTIONS), configure, \
	 "Change some attributes of a " noun "."}, \
	{noun, "delete", "NAME", delete_options, delete_destination, \
	 "Delete a " noun ", and keep its messages in the trash."}, \
	{noun, "pause", "NAME", OPTIONS(PAUSE_OPTIONS), change_pause, \
	 "Stop producers, consumers or both."}, \
	{noun, "resume", "NAME", OPTIONS(PAUSE_OPTIONS), change_pause, \
	 "Resume producers, consumers or both."}
/* clang-format on */

const struct command destination_commands[] = {
	{"destination", "list", "", OPTIONS(LIST_OPTIONS), list, "List the queues and the topics."},
	DESTINATION_COMMANDS("queue", OPTIONS(DELETE_OPTIONS)),
	DESTINATION_COMMANDS("topic", OPTIONS(DELETE_OPTIONS, OPTION_EXPECT_SUBSCRIPTIONS)),
	{"subscription", "list", "TOPIC", OPTIONS(LIST_OPTIONS), list,
	 "List a topic's subscriptions."},
	{"subscription", "show", "TOPIC ID", OPTIONS(SHOW_OPTIONS), show, "Show a subscription."},
	{"subscription", "why", "TOPIC ID", OPTIONS(CLIENT_OPTIONS), show,
	 "Say why a subscription is stuck, and what to do."},
	{"subscription", "create", "TOPIC ID", OPTIONS(CREATE_OPTIONS, OPTION_SELECTOR), subscribe,
	 "Create a durable subscription. Its id is CLIENT:NAME, or NAME."},
	{"subscription", "delete", "TOPIC ID", OPTIONS(DELETE_OPTIONS), delete_destination,
	 "Delete a subscription, and keep its messages in the trash."},
	{"subscription", "pause", "TOPIC ID", OPTIONS(PAUSE_OPTIONS), change_pause,
	 "Stop delivery from a subscription."},
	{"subscription", "resume", "TOPIC ID", OPTIONS(PAUSE_OPTIONS), change_pause,
	 "Resume delivery from a subscription."},
	{0},
};
