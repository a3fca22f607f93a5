/* The commands for MQTT's sessions, and for the retained messages of topics. Main thread. */
#include "cli/commands.h"
#include "cli/print.h"

static const char *first_operand(const struct arguments *arguments)
{
	return arguments->operands.count ? arguments->operands.items[0] : NULL;
}

static void print_sessions(json_t *page)
{
	static const struct table_column columns[] = {
		{"CLIENT ID", "client_id", false},
		{"STATE", "state", false},
		{"SINCE", "since", false},
		{"EXPIRES", "expires_at", false},
		{"FILTERS", "filter_count", true},
		{"WILL", "will.mqtt_topic", false},
		{"DEPTH", "backlog.depth", true},
		{"DIAGNOSIS", "cause", false},
		{0},
	};
	json_t *items = json_object_get(page, "items");

	for (size_t i = 0; i < json_array_size(items); i++) {
		json_t *item = json_array_get(items, i);
		json_t *diagnosis = json_object_get(json_object_get(item, "backlog"), "diagnosis");
		bool is_connected = json_is_true(json_object_get(item, "connected"));

		json_object_set_new(item, "state",
				    json_string(is_connected ? "connected" : "away"));
		json_object_set(item, "since",
				json_object_get(item, is_connected ? "connected_at" : "left_at"));
		json_object_set(item, "cause", json_object_get(diagnosis, "cause"));
	}
	print_table(page, columns, "No MQTT session matches.");
}

static enum exit_status list_sessions(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "mqtt/sessions");
	if (arguments_has(arguments, OPTION_SEARCH))
		rest_parameter(&rest, "q", arguments_text(arguments, OPTION_SEARCH));
	rest_list(&rest, DEFAULT_LIST_ITEMS);
	return rest_finish(&rest, print_sessions);
}

/* Makes the session that the operand names the answer, or else sets the error. */
static void fetch_session(struct rest *rest)
{
	const char *client_id = first_operand(rest->arguments);

	rest_path(rest, "mqtt/sessions");
	rest_parameter(rest, "client_id", client_id);
	if (!rest_call(rest, "GET"))
		return;

	json_t *page = rest->answer;

	rest->answer =
		*client_id ? json_incref(json_array_get(json_object_get(page, "items"), 0)) : NULL;
	json_decref(page);
	if (!rest->answer)
		rest->status = cli_complain(EXIT_REFUSED, "No MQTT session has that client id; see "
							  "\"penstock mqtt-session list\".");
}

static void print_session(json_t *session)
{
	static const struct table_column columns[] = {
		{"FILTER", "filter", false},
		{"PATTERN", "pattern", false},
		{"QOS", "qos", true},
		{"NO LOCAL", "no_local", false},
		{"RETAIN AS PUBLISHED", "retain_as_published", false},
		{"ID", "subscription_id", true},
		{0},
	};
	json_t *filters = json_pack("{s:O}", "items", json_object_get(session, "filters"));
	json_t *backlog = json_incref(json_object_get(session, "backlog"));
	struct buffer diagnosis = {0};

	json_object_del(session, "filters");
	json_object_set(session, "backlog", json_object_get(backlog, "place"));
	json_object_set(session, "depth", json_object_get(backlog, "depth"));
	print_fields(session);
	if (json_is_object(backlog))
		add_diagnosis(&diagnosis, json_object_get(backlog, "diagnosis"));
	printf("\n%s%s", buffer_string(&diagnosis), diagnosis.length ? "\n" : "");
	print_table(filters, columns, "It has no filter.");
	buffer_free(&diagnosis);
	json_decref(backlog);
	json_decref(filters);
}

static enum exit_status show_session(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	fetch_session(&rest);
	return rest_finish(&rest, print_session);
}

static void delete_backlog(struct rest *rest, const json_t *backlog)
{
	const json_t *place = json_object_get(backlog, "place");
	struct buffer question = {0};

	buffer_add_string(&question,
			  arguments_has(rest->arguments, OPTION_PERMANENT) ? "" : TRASH_NOTE);
	buffer_add_string(&question, "End the session, and delete its filters and its ");
	print_add_count(&question, json_object_get(backlog, "depth"), "message");
	buffer_add_byte(&question, '?');
	rest_confirm(rest, buffer_string(&question));
	buffer_free(&question);

	rest->may_take_long = true;
	rest_path(rest, "topics/");
	rest_path_name(rest, "name", json_string_value(json_object_get(place, "name")));
	rest_path(rest, "/subscriptions/");
	rest_path_name(rest, "subscription", first_operand(rest->arguments));
	rest_option_parameters(rest, OPTIONS(OPTION_FORCE, OPTION_PERMANENT));
	rest_call(rest, "DELETE");
}

static enum exit_status delete_session(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	fetch_session(&rest);

	const json_t *backlog = json_object_get(rest.answer, "backlog");

	if (json_is_object(backlog))
		delete_backlog(&rest, backlog);
	else if (!rest.status)
		rest.status = cli_complain(EXIT_REFUSED,
					   "The session has no backlog; to end it, close its "
					   "connection with \"penstock connection close\".");
	return rest_finish(&rest, NULL);
}

static void print_retained(json_t *page)
{
	static const struct table_column columns[] = {
		{"MQTT TOPIC", "mqtt_topic", false},
		{"TOPIC", "topic", false},
		{"QOS", "qos", true},
		{"ARRIVED", "arrived_at", false},
		{"EXPIRES", "expires_at", false},
		{"BYTES", "body_bytes", true},
		{"BODY", "body", false},
		{0},
	};

	print_table(page, columns, "No topic that matches has a retained message.");
}

static enum exit_status list_retained(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments, .may_take_long = true};

	rest_path(&rest, "mqtt/retained");
	if (first_operand(arguments))
		rest_parameter(&rest, "topics", first_operand(arguments));
	browse_messages(&rest);
	return rest_finish(&rest, print_retained);
}

static enum exit_status purge_retained(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments, .may_take_long = true};
	json_t *filter = json_object();

	rest_path(&rest, "mqtt/retained/purge");
	json_object_set_new(filter, "topics", rest_string(&rest, first_operand(arguments)));
	rest_option_text(&rest, filter, OPTION_SPELLING);
	rest_option_text(&rest, filter, OPTION_SELECTOR);
	json_object_set_new(rest_body(&rest), "filter", filter);
	return run_job(&rest);
}

const struct command mqtt_commands[] = {
	{"mqtt-session", "list", "", OPTIONS(PAGE_OPTIONS, OPTION_SEARCH), list_sessions,
	 "List MQTT sessions, by client id."},
	{"mqtt-session", "show", "CLIENT_ID", OPTIONS(CLIENT_OPTIONS), show_session,
	 "Show a session's filters, will and backlog."},
	{"mqtt-session", "delete", "CLIENT_ID",
	 OPTIONS(DESTRUCTIVE_OPTIONS, OPTION_FORCE, OPTION_PERMANENT), delete_session,
	 "End a session, and keep its messages in the trash."},
	{"mqtt-retained", "list", "[TOPICS]", OPTIONS(PAGE_OPTIONS, OPTION_SPELLING), list_retained,
	 "List the retained messages of topics, such as plant/#."},
	{"mqtt-retained", "purge", "TOPICS",
	 OPTIONS(JOB_CONTROL_OPTIONS, OPTION_SPELLING, OPTION_SELECTOR, OPTION_PERMANENT),
	 purge_retained, "Delete those retained messages, and keep them in the trash."},
	{0},
};
