/* The `transaction` commands, which list and resolve XA branches. Main thread. */
#include "cli/commands.h"
#include "cli/print.h"

static void print_transactions(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", true},
		{"STATE", "state", false},
		{"SENDS", "sends", true},
		{"ACKNOWLEDGEMENTS", "acknowledgements", true},
		{"STARTED", "started_at", false},
		{"CLIENT ID", "client_id", false},
		{0},
	};

	print_table(page, columns, "There is no XA branch.");
}

static enum exit_status list(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "transactions", print_transactions);
}

static enum exit_status show(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "transactions");

	rest_call(&rest, "GET");
	return rest_finish(&rest, print_fields);
}

/* Starts a request on the branch. If the user will be asked to confirm, prints the branch first. */
static struct rest start_decision(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "transactions");

	if (!rest.status && rest_would_ask(&rest))
		rest.status = show(arguments);
	return rest;
}

static enum exit_status force(const struct arguments *arguments)
{
	struct rest rest = start_decision(arguments);

	rest_path(&rest, "/");
	rest_path(&rest, arguments->command->verb);
	rest_confirm(&rest, "Its other resources may be decided the other way. Force it?");
	rest_call(&rest, "POST");
	return rest_finish(&rest, print_fields);
}

static enum exit_status forget(const struct arguments *arguments)
{
	struct rest rest = start_decision(arguments);

	rest_confirm(&rest, "Its manager will not learn that it was forced. Forget it?");
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

const struct command transaction_commands[] = {
	{"transaction", "list", "", OPTIONS(PAGE_OPTIONS), list, "List the XA branches."},
	{"transaction", "show", "ID", OPTIONS(CLIENT_OPTIONS), show,
	 "Show an XA branch, with its xid."},
	{"transaction", "commit", "ID", OPTIONS(DESTRUCTIVE_OPTIONS), force,
	 "Force a prepared XA branch to commit."},
	{"transaction", "rollback", "ID", OPTIONS(DESTRUCTIVE_OPTIONS), force,
	 "Force an XA branch to roll back."},
	{"transaction", "forget", "ID", OPTIONS(DESTRUCTIVE_OPTIONS), forget,
	 "Forget a forced XA branch, if its manager never will."},
	{0},
};
