/* The `node` commands, which manage the nodes of a cluster. Main thread. */
#include "cli/commands.h"
#include "cli/print.h"

static void print_nodes(json_t *page)
{
	static const struct table_column columns[] = {
		{"NAME", "name", false},
		{"STATE", "state", false},
		{"SLOTS", "slots", true},
		{"QUEUES", "queues", true},
		{"DEPTH", "depth", true},
		{"CONNECTIONS", "connections", true},
		{"VERSION", "version", false},
		{"MESSAGING", "messaging", false},
		{0},
	};

	print_table(page, columns, "There is no node.");
}

static enum exit_status list(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "nodes", print_nodes);
}

static enum exit_status show(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "nodes");

	rest_call(&rest, "GET");
	return rest_finish(&rest, print_fields);
}

static enum exit_status change(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "nodes");

	rest.may_take_long = true;
	rest_path(&rest, "/");
	rest_path(&rest, arguments->command->verb);
	rest_call(&rest, "POST");
	return rest_finish(&rest, print_fields);
}

static enum exit_status forget(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "nodes");

	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

const struct command node_commands[] = {
	{"node", "list", "", OPTIONS(PAGE_OPTIONS), list, "List the nodes of the cluster."},
	{"node", "show", "NAME", OPTIONS(CLIENT_OPTIONS), show, "Show a node."},
	{"node", "drain", "NAME", OPTIONS(CHANGE_OPTIONS), change,
	 "Move a node's destinations and clients to the other nodes."},
	{"node", "resume", "NAME", OPTIONS(CHANGE_OPTIONS), change,
	 "Let a drained node serve again."},
	{"node", "forget", "NAME", OPTIONS(CHANGE_OPTIONS), forget,
	 "Forget a node that is permanently down."},
	{0},
};
