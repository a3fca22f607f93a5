/* The `policy` and `factory` commands, which both manage named sets of attributes. Main thread. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/print.h"

static bool is_policy(const struct arguments *arguments)
{
	return strcmp(arguments->command->noun, "policy") == 0;
}

static const char *collection_of(const struct arguments *arguments)
{
	return is_policy(arguments) ? "policies" : "factories";
}

static void print_policies(json_t *page)
{
	static const struct table_column columns[] = {
		{"PATTERN", "pattern", false},
		{"TYPE", "type", false},
		{"ATTRIBUTES", "attributes", false},
		{0},
	};

	print_table(page, columns, "There are none.");
}

static void print_factories(json_t *page)
{
	static const struct table_column columns[] = {
		{"NAME", "name", false},
		{"ADDRESSES", "addresses", false},
		{"CLIENT ID", "client_id", false},
		{"XA", "xa", false},
		{"RECONNECT", "reconnect", false},
		{"PREFETCH", "prefetch", true},
		{0},
	};

	print_table(page, columns, "There are none.");
}

static enum exit_status list(const struct arguments *arguments)
{
	return rest_print_collection(arguments, collection_of(arguments),
				     is_policy(arguments) ? print_policies : print_factories);
}

static enum exit_status show(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, collection_of(arguments));

	rest_call(&rest, "GET");
	return rest_finish(&rest, print_fields);
}

static enum exit_status configure(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, collection_of(arguments));

	rest_attributes(&rest, 1);
	rest_call(&rest, strcmp(arguments->command->verb, "create") == 0 ? "PUT" : "PATCH");
	return rest_finish(&rest, print_fields);
}

static enum exit_status delete_named(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, collection_of(arguments));

	rest_confirm(&rest, "Delete it?");
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

static enum exit_status print_jndi(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, collection_of(arguments));

	rest.media_type = "text/plain";
	rest_path(&rest, "/jndi.properties");
	rest_call(&rest, "GET");
	if (!rest.status)
		fputs(buffer_string(&rest.raw_answer), stdout);
	return rest_finish(&rest, NULL);
}

const struct command named_commands[] = {
	{"policy", "list", "", OPTIONS(PAGE_OPTIONS), list,
	 "List the policies, most specific first."},
	{"policy", "show", "PATTERN", OPTIONS(SHOW_OPTIONS), show,
	 "Show the attributes that a policy sets."},
	{"policy", "create", "PATTERN [ATTRIBUTE=VALUE]...", OPTIONS(CREATE_OPTIONS), configure,
	 "Create a policy, or replace its attributes."},
	{"policy", "set", "PATTERN ATTRIBUTE=VALUE...", OPTIONS(SET_OPTIONS), configure,
	 "Change some attributes of a policy."},
	{"policy", "delete", "PATTERN", OPTIONS(REMOVE_OPTIONS), delete_named, "Delete a policy."},
	{"factory", "list", "", OPTIONS(PAGE_OPTIONS), list, "List the JMS connection factories."},
	{"factory", "show", "NAME", OPTIONS(SHOW_OPTIONS), show,
	 "Show a factory's attributes and its URL."},
	{"factory", "create", "NAME [ATTRIBUTE=VALUE]...", OPTIONS(CREATE_OPTIONS), configure,
	 "Create a factory, or replace its attributes."},
	{"factory", "set", "NAME ATTRIBUTE=VALUE...", OPTIONS(SET_OPTIONS), configure,
	 "Change some attributes of a factory."},
	{"factory", "delete", "NAME", OPTIONS(REMOVE_OPTIONS), delete_named, "Delete a factory."},
	{"factory", "jndi", "NAME", OPTIONS(OPTION_URL, OPTION_DATA), print_jndi,
	 "Print a factory's jndi.properties."},
	{0},
};
