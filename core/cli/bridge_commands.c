/* The `bridge` commands. Main thread. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/print.h"

static void print_bridges(json_t *page)
{
	static const struct table_column columns[] = {
		{"NAME", "name", false},
		{"STATE", "state", false},
		{"LOCAL", "local", false},
		{"DIRECTION", "direction", false},
		{"URL", "url", false},
		{"REMOTE", "remote", false},
		{"CARRIED", "totals.carried", true},
		{"DEAD LETTERS", "totals.dead_lettered", true},
		{"WAITING", "waiting", true},
		{"LAG", "lag_ms", true},
		{0},
	};

	print_table(page, columns, "There are none.");
}

static enum exit_status list(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "bridges", print_bridges);
}

static enum exit_status show(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "bridges");

	rest_call(&rest, "GET");
	return rest_finish(&rest, print_fields);
}

/* Other users of the machine can see operands, so `password=-` prompts for the password. */
static struct rest start_with_attributes(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "bridges");

	rest_attributes(&rest, 1);
	if (slice_is(slice_of(json_string_value(json_object_get(rest_body(&rest), "password"))),
		     "-"))
		add_password(&rest);
	return rest;
}

static enum exit_status configure(const struct arguments *arguments)
{
	struct rest rest = start_with_attributes(arguments);

	rest_call(&rest, strcmp(arguments->command->verb, "create") == 0 ? "PUT" : "PATCH");
	return rest_finish(&rest, print_fields);
}

static enum exit_status test(const struct arguments *arguments)
{
	struct rest rest = start_with_attributes(arguments);

	rest.may_take_long = true;
	rest_path(&rest, "/test");

	json_t *answer = rest_call(&rest, "POST");
	bool connected = json_is_true(json_object_get(answer, "connected"));
	enum exit_status status = rest_finish(&rest, print_fields);

	return status || connected ? status : EXIT_REFUSED;
}

static enum exit_status pause_or_resume(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "bridges");

	rest_path(&rest, "/");
	rest_path(&rest, arguments->command->verb);
	rest_call(&rest, "POST");
	return rest_finish(&rest, print_fields);
}

static void print_deletion(json_t *answer)
{
	json_t *subscription = json_object_get(answer, "remote_subscription");

	if (!subscription)
		return;
	puts("This durable subscription stays on the other broker, and grows until you delete it "
	     "there:");
	print_fields(subscription);
}

static bool field_is(json_t *bridge, const char *name, const char *value)
{
	return slice_is(slice_of(json_string_value(json_object_get(bridge, name))), value);
}

/*
 * Asks for confirmation with the number of messages that would be discarded, and has the broker
 * refuse the deletion if there are more by then.
 */
static void confirm_deletion(struct rest *rest)
{
	struct rest preview = rest_on_member(rest->arguments, "bridges");
	json_t *bridge = rest_call(&preview, "GET");
	bool subscribes =
		field_is(bridge, "direction", "push") && field_is(bridge, "local_type", "topic");
	json_int_t messages =
		subscribes ? json_integer_value(json_object_get(bridge, "waiting")) : 0;
	struct buffer digits = {0};
	struct buffer question = {0};

	rest->status = rest_drop(&preview);
	buffer_add_decimal(&digits, (uint64_t)messages);
	rest_parameter(rest, "expect_messages", buffer_string(&digits));
	buffer_printf(&question, "Delete it with %s message%s that it has not carried?",
		      buffer_string(&digits), messages == 1 ? "" : "s");
	rest_confirm(rest, messages ? buffer_string(&question) : "Delete it?");
	buffer_free(&digits);
	buffer_free(&question);
}

static enum exit_status delete_bridge(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "bridges");

	rest_option_parameters(&rest, OPTIONS(OPTION_FORCE));
	if (rest_would_ask(&rest) && !arguments_has(arguments, OPTION_EXPECT_MESSAGES)) {
		confirm_deletion(&rest);
	} else {
		rest_option_parameters(&rest, OPTIONS(OPTION_EXPECT_MESSAGES));
		rest_confirm(&rest, "Delete it?");
	}
	rest.may_take_long = true;
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, print_deletion);
}

const struct command bridge_commands[] = {
	{"bridge", "list", "", OPTIONS(PAGE_OPTIONS), list, "List the bridges to other brokers."},
	{"bridge", "show", "NAME", OPTIONS(SHOW_OPTIONS), show,
	 "Show a bridge's state, lag, last error and attributes."},
	{"bridge", "create", "NAME ATTRIBUTE=VALUE...", OPTIONS(CREATE_OPTIONS), configure,
	 "Create a bridge, or replace its attributes. password=- asks for the password."},
	{"bridge", "set", "NAME ATTRIBUTE=VALUE...", OPTIONS(SET_OPTIONS), configure,
	 "Change some attributes of a bridge."},
	{"bridge", "test", "NAME [ATTRIBUTE=VALUE]...", OPTIONS(CLIENT_OPTIONS), test,
	 "Test a bridge's login with these attributes. It need not exist."},
	{"bridge", "pause", "NAME", OPTIONS(CHANGE_OPTIONS), pause_or_resume,
	 "Let a bridge finish its transfers, and disconnect."},
	{"bridge", "resume", "NAME", OPTIONS(CHANGE_OPTIONS), pause_or_resume,
	 "Resume a bridge, or make it reconnect at once."},
	{"bridge", "delete", "NAME", OPTIONS(REMOVE_OPTIONS, OPTION_FORCE, OPTION_EXPECT_MESSAGES),
	 delete_bridge, "Delete a bridge."},
	{0},
};
