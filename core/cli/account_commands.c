/* The `user`, `group` and `token` commands. Main thread. */
#include "base/limits.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "os/file.h"

#include <unistd.h>

enum {
	/* Generous, so that the broker is the one to refuse a long password and name its limit. */
	MAX_PASSWORD_LINE_BYTES = 64 * KIB
};

static json_t *text_json(struct rest *rest, struct slice text)
{
	char *string = slice_to_string(text);
	json_t *json = rest_string(rest, string);

	free(string);
	return json;
}

/* Parses a --grant: RIGHTS=PATTERN, where the pattern may start with queue:// or topic://. */
static json_t *grant_json(struct rest *rest, const char *text)
{
	json_t *rights = json_array();
	struct slice pattern;
	struct slice words;

	if (!slice_cut(slice_of(text), '=', &words, &pattern) && !rest->status)
		rest->status = cli_misuse(rest->arguments,
					  "\"%s\" is no grant; write send,consume=orders.>, or for "
					  "a viewer =orders.>",
					  text);
	const char *type = slice_take_prefix(&pattern, "queue://")   ? "queue"
			   : slice_take_prefix(&pattern, "topic://") ? "topic"
								     : "both";

	for (struct slice word; words.length && slice_next_part(&words, ',', &word);)
		json_array_append_new(rights, text_json(rest, word));
	return json_pack("{s:o*, s:s, s:o}", "pattern", text_json(rest, pattern), "type", type,
			 "rights", rights);
}

static void add_rights(struct rest *rest)
{
	const struct arguments *arguments = rest->arguments;
	json_t *body = rest_body(rest);

	rest_option_text(rest, body, OPTION_ROLE);
	if (arguments_has(arguments, OPTION_GRANT))
		json_object_set_new(body, "grants", json_array());
	else if (arguments_has(arguments, OPTION_EVERYWHERE))
		json_object_set_new(body, "grants", json_null());
	array_each(grant, &arguments->values[OPTION_GRANT])
		json_array_append_new(json_object_get(body, "grants"), grant_json(rest, *grant));
}

/* A password is never an option or operand, since every user of the machine can read those. */
void add_password(struct rest *rest)
{
	bool asks = isatty(STDIN_FILENO);
	struct buffer password = {0};
	struct status status = {0};

	if (rest->status)
		return;
	if (asks)
		buffer_add(&password, slice_of(getpass("New password: ")));
	else
		file_read_first_line("-", MAX_PASSWORD_LINE_BYTES, &password, &status);

	json_t *json = json_string(buffer_string(&password));

	if (asks && !slice_equal(buffer_slice(&password), slice_of(getpass("Once more: "))))
		rest->status = cli_complain(EXIT_REFUSED, "The two differ; nothing was changed.");
	else if (status.code || !json || !password.length)
		rest->status = cli_complain(EXIT_USAGE, "Give the password, in UTF-8, on the "
							"terminal or as a line of standard input.");
	json_object_set_new(rest_body(rest), "password", json);
	explicit_bzero(password.data, password.capacity);
	buffer_free(&password);
}

static void print_users(json_t *page)
{
	static const struct table_column columns[] = {
		{"NAME", "name", false},
		{"ROLE", "role", false},
		{"TOKENS", "tokens", true},
		{"GRANTS", "grants", false},
		{0},
	};

	print_table(page, columns, "There are none.");
}

static enum exit_status list_users(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "users", print_users);
}

/* Starts a request on the user, group or token that the command names. */
static struct rest rest_on_account(const struct arguments *arguments)
{
	struct slice noun = slice_of(arguments->command->noun);

	return rest_on_member(arguments, slice_is(noun, "user")    ? "users"
					 : slice_is(noun, "group") ? "groups"
								   : "tokens");
}

static enum exit_status show_account(const struct arguments *arguments)
{
	struct rest rest = rest_on_account(arguments);

	rest_call(&rest, "GET");
	return rest_finish(&rest, print_fields);
}

static bool is_creation(const struct arguments *arguments)
{
	return strcmp(arguments->command->verb, "create") == 0;
}

static void add_rights_of_account(struct rest *rest)
{
	if (is_creation(rest->arguments) && !arguments_has(rest->arguments, OPTION_ROLE))
		rest->status = cli_misuse(
			rest->arguments,
			"--role is missing; give admin, operator, viewer, app or backup.");
	add_rights(rest);
}

static enum exit_status configure_user(const struct arguments *arguments)
{
	struct rest rest = rest_on_account(arguments);

	add_rights_of_account(&rest);
	if (arguments_has(arguments, OPTION_NO_PASSWORD))
		json_object_set_new(rest_body(&rest), "password", json_null());
	else if (strcmp(arguments->command->verb, "set") != 0)
		add_password(&rest);
	rest_call(&rest, is_creation(arguments) ? "PUT" : "PATCH");
	return rest_finish(&rest, print_fields);
}

static enum exit_status change_password(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	if (arguments->operands.count)
		return configure_user(arguments);
	rest_path(&rest, "session/password");
	add_password(&rest);
	rest_call(&rest, "POST");
	return rest_finish(&rest, NULL);
}

static void print_groups(json_t *page)
{
	static const struct table_column columns[] = {
		{"NAME", "name", false},
		{"ROLE", "role", false},
		{"GRANTS", "grants", false},
		{0},
	};
	static const struct table_column settings_columns[] = {
		{"NAME", "name", false},
		{"ROLE", "role", false},
		{0},
	};
	json_t *from_settings = json_object_get(page, "from_settings");

	print_table(page, columns, "No group is stored.");
	if (!json_array_size(from_settings))
		return;

	json_t *settings_page = json_pack("{s:O}", "items", from_settings);

	puts("\nThe settings directory.*_groups also give these roles, on every destination:");
	print_table(settings_page, settings_columns, "");
	json_decref(settings_page);
}

static enum exit_status list_groups(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "groups", print_groups);
}

static enum exit_status configure_group(const struct arguments *arguments)
{
	struct rest rest = rest_on_account(arguments);

	add_rights_of_account(&rest);
	rest_call(&rest, is_creation(arguments) ? "PUT" : "PATCH");
	return rest_finish(&rest, print_fields);
}

static enum exit_status delete_account(const struct arguments *arguments)
{
	struct rest rest = rest_on_account(arguments);

	rest_confirm(&rest, "Whoever is using it will be cut off. Delete it?");
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

static void print_tokens(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", true},
		{"NAME", "name", false},
		{"OWNER", "owner", false},
		{"ROLE", "role", false},
		{"RIGHTS", "effective.rights", false},
		{"EXPIRES", "expires_at", false},
		{"GRANTS", "effective.grants", false},
		{0},
	};

	print_table(page, columns, "There are none.");
}

static enum exit_status list_tokens(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "tokens", print_tokens);
}

static void print_secret(json_t *token)
{
	struct buffer secret = {0};

	print_add_value(&secret, json_object_get(token, "token"));
	puts(buffer_string(&secret));
	buffer_free(&secret);
}

static enum exit_status create_token(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "tokens");
	json_object_set_new(rest_body(&rest), "name",
			    rest_string(&rest, arguments->operands.items[0]));
	add_rights(&rest);
	rest_option_text(&rest, rest_body(&rest), OPTION_OWNER);
	rest_option_number(&rest, rest_body(&rest), OPTION_TTL_MS);
	rest_call(&rest, "POST");
	return rest_finish(&rest, print_secret);
}

#define RIGHTS_OPTIONS CHANGE_OPTIONS, OPTION_ROLE, OPTION_GRANT

const struct command account_commands[] = {
	{"user", "list", "", OPTIONS(PAGE_OPTIONS), list_users, "List the users."},
	{"user", "show", "USER", OPTIONS(SHOW_OPTIONS), show_account,
	 "Show a user, with its grants."},
	{"user", "create", "USER",
	 OPTIONS(RIGHTS_OPTIONS, OPTION_NO_PASSWORD, OPTION_IF_MATCH, OPTION_IF_NEW),
	 configure_user, "Create or replace a user. Asks for the password."},
	{"user", "set", "USER",
	 OPTIONS(RIGHTS_OPTIONS, OPTION_EVERYWHERE, OPTION_NO_PASSWORD, OPTION_IF_MATCH),
	 configure_user, "Change a user's role, or replace its grants."},
	{"user", "password", "[USER]", OPTIONS(CHANGE_OPTIONS), change_password,
	 "Set a user's password, or your own."},
	{"user", "delete", "USER", OPTIONS(REMOVE_OPTIONS), delete_account,
	 "Delete a user, and close its connections."},
	{"group", "list", "", OPTIONS(PAGE_OPTIONS), list_groups,
	 "List the groups that have a role."},
	{"group", "show", "GROUP", OPTIONS(SHOW_OPTIONS), show_account,
	 "Show a group, with its grants."},
	{"group", "create", "GROUP", OPTIONS(RIGHTS_OPTIONS, OPTION_IF_MATCH, OPTION_IF_NEW),
	 configure_group, "Give the members of a group a role and grants."},
	{"group", "set", "GROUP", OPTIONS(RIGHTS_OPTIONS, OPTION_EVERYWHERE, OPTION_IF_MATCH),
	 configure_group, "Change a group's role, or replace its grants."},
	{"group", "delete", "GROUP", OPTIONS(REMOVE_OPTIONS), delete_account,
	 "Take a group's rights from its members."},
	{"token", "list", "", OPTIONS(PAGE_OPTIONS), list_tokens, "List the API tokens."},
	{"token", "create", "PURPOSE", OPTIONS(RIGHTS_OPTIONS, OPTION_OWNER, OPTION_TTL_MS),
	 create_token, "Create an API token, and print its secret."},
	{"token", "delete", "ID", OPTIONS(DESTRUCTIVE_OPTIONS), delete_account,
	 "Revoke an API token."},
	{0},
};
