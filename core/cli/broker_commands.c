/* penstock status, broker and connection. */

#include "cli/commands.h"
#include "cli/print.h"

static enum exit_status status(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "broker");
	rest_call(&rest, "GET");
	return rest_finish(&rest, print_fields);
}

static enum exit_status change_pause(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "broker");
	return finish_pause(&rest);
}

static enum exit_status stop(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "broker/stop");
	rest_call(&rest, "POST");
	return rest_finish(&rest, NULL);
}

static void print_connections(json_t *page)
{
	static const struct column columns[] = {
		{"ID", "id", true},
		{"PROTOCOL", "protocol", false},
		{"PEER", "peer", false},
		{"USER", "user", false},
		{"CLIENT ID", "client_id", false},
		{"SENT", "sent", true},
		{"DELIVERED", "delivered", true},
		{"OPENED", "opened_at", false},
		{0},
	};

	print_table(page, columns, "No client is connected.");
}

static enum exit_status list_connections(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "connections", print_connections);
}

static enum exit_status close_connection(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "connections");

	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

const struct command broker_commands[] = {
	{"connection", "list", "", CLIENT_OPTIONS | WITH(OPTION_LIMIT), list_connections,
	 "List the clients."},
	{"connection", "close", "ID", CLIENT_OPTIONS, close_connection,
	 "Close one. Its messages return."},
	{"status", NULL, "", CLIENT_OPTIONS, status, "Show the broker's state."},
	{"broker", "pause", "", PAUSE_OPTIONS, change_pause, "Pause every destination."},
	{"broker", "resume", "", PAUSE_OPTIONS, change_pause, "Lift that pause."},
	{"broker", "stop", "", CLIENT_OPTIONS, stop, "Stop the broker cleanly."},
	{0},
};
