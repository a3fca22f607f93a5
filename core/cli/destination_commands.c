/* penstock queue, topic and subscription. */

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

	rest_path_place(&rest, is_noun(arguments, "topic"),
			is_noun(arguments, "subscription") ? arguments->operands.items[1] : NULL);
	return rest;
}

static void print_destinations(json_t *page)
{
	static const struct column columns[] = {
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
	static const struct column columns[] = {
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
		rest_path_place(&rest, true, NULL);
		rest_path(&rest, "/subscriptions");
	} else {
		rest_path(&rest, "destinations");
		if (!is_noun(arguments, "destination"))
			rest_parameter(&rest, "type", arguments->command->noun);
	}
	rest_option_parameters(&rest, WITH(OPTION_SEARCH) | WITH(OPTION_SORT));
	rest_list(&rest, SIZE_MAX);
	return rest_finish(&rest, subscriptions ? print_subscriptions : print_destinations);
}

static void print_diagnosis(json_t *place)
{
	struct buffer text = {0};

	add_diagnosis(&text, json_object_get(place, "diagnosis"));
	fputs(buffer_string(&text), stdout);
	buffer_free(&text);
}

static void print_place(json_t *place)
{
	print_diagnosis(place);
	putchar('\n');
	json_object_del(place, "diagnosis");
	json_object_del(place, "trend");
	print_fields(place);
}

static enum exit_status show(const struct arguments *arguments)
{
	struct rest rest = start(arguments);

	rest_call(&rest, "GET");
	return rest_finish(&rest, strcmp(arguments->command->verb, "why") == 0 ? print_diagnosis
									       : print_place);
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

static enum exit_status delete_place(const struct arguments *arguments)
{
	struct rest rest = start(arguments);

	if (arguments_has(arguments, OPTION_FORCE))
		rest_parameter(&rest, "force", "true");
	rest_confirm(&rest,
		     arguments_has(arguments, OPTION_FORCE) || is_noun(arguments, "subscription")
			     ? "Delete it with all of its messages?"
			     : "Delete it with its attributes?");
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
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

#define LIST_OPTIONS (PAGE_OPTIONS | WITH(OPTION_SEARCH) | WITH(OPTION_SORT))
#define DELETE_OPTIONS (DESTRUCTIVE_OPTIONS | WITH(OPTION_FORCE))

/* clang-format off */
#define DESTINATION_COMMANDS(noun) \
	{noun, "list", "", LIST_OPTIONS, list, "List the " noun "s."}, \
	{noun, "show", "NAME", CLIENT_OPTIONS, show, "Show its state, counts and attributes."}, \
	{noun, "why", "NAME", CLIENT_OPTIONS, show, "Say why it is not moving, and what to do."}, \
	{noun, "create", "NAME [ATTRIBUTE=VALUE]...", CHANGE_OPTIONS, configure, \
	 "Create it, or replace its attributes."}, \
	{noun, "set", "NAME ATTRIBUTE=VALUE...", CHANGE_OPTIONS, configure, "Change attributes."}, \
	{noun, "delete", "NAME", DELETE_OPTIONS, delete_place, "Delete it."}, \
	{noun, "pause", "NAME", PAUSE_OPTIONS, change_pause, "Stop producers, consumers or both."}, \
	{noun, "resume", "NAME", PAUSE_OPTIONS, change_pause, "Let them go on."}
/* clang-format on */

const struct command destination_commands[] = {
	{"destination", "list", "", LIST_OPTIONS, list, "List the queues and the topics."},
	DESTINATION_COMMANDS("queue"),
	DESTINATION_COMMANDS("topic"),
	{"subscription", "list", "TOPIC", LIST_OPTIONS, list, "List a topic's subscriptions."},
	{"subscription", "show", "TOPIC ID", CLIENT_OPTIONS, show, "Show one."},
	{"subscription", "why", "TOPIC ID", CLIENT_OPTIONS, show,
	 "Say why it is not moving, and what to do."},
	{"subscription", "create", "TOPIC ID", CHANGE_OPTIONS | WITH(OPTION_SELECTOR), subscribe,
	 "Create a durable one. Its id is CLIENT:NAME, or NAME."},
	{"subscription", "delete", "TOPIC ID", DELETE_OPTIONS, delete_place,
	 "Delete it with its messages."},
	{"subscription", "pause", "TOPIC ID", PAUSE_OPTIONS, change_pause,
	 "Stop delivery from it."},
	{"subscription", "resume", "TOPIC ID", PAUSE_OPTIONS, change_pause, "Let delivery go on."},
	{0},
};
