#include "routes.h"

#include "base/text.h"
#include "filter_json.h"
#include "handlers.h"
#include "message_json.h"

#define PAGED "limit cursor"
#define JOB_FIELDS "filter dry_run release rate"

const struct http_route route_table[] = {
	{"GET", "/healthz", show_health, "The process is alive.", .open = true},
	{"GET", "/readyz", show_readiness, "The broker is serving.", .open = true},

	{"GET", "destinations", list_destinations,
	 "List queues and topics. `q` is text in the name. `sort` is a field, with `-` in front "
	 "for falling order.",
	 .parameters = "type q sort " PAGED},
	{"GET", "D", show_place, .summary = "Show a destination."},
	{"PUT", "D", put_destination, "Create a destination, or replace its attributes.",
	 .checks_own_fields = true},
	{"PATCH", "D", change_destination, "Change some of its attributes.",
	 .checks_own_fields = true},
	{"DELETE", "D", delete_destination, "Delete it. If it holds messages, this needs `force`.",
	 .parameters = "force"},
	{"POST", "P/pause", pause_place, "Pause it. A pause only adds to what is paused already.",
	 .fields = "scope reason"},
	{"POST", "P/resume", resume_place, "Resume it.", .fields = "scope reason"},
	{"GET", "attributes", list_attributes,
	 .summary = "Describe the attributes of destinations."},

	{"GET", "policies", list_policies, "List the policies, most specific first.",
	 .parameters = PAGED},
	{"GET", "policies/{name}", show_policy, .summary = "Show one. Its name is its pattern."},
	{"PUT", "policies/{name}", put_policy,
	 "Create one, or replace its attributes. `type` may keep it to `queue` or `topic`.",
	 .checks_own_fields = true},
	{"PATCH", "policies/{name}", change_policy, "Change some of its attributes.",
	 .checks_own_fields = true},
	{"DELETE", "policies/{name}", delete_policy, .summary = "Delete it."},

	{"POST", "D/messages", send_messages, "Send a message, or a list of them, all or none.",
	 .fields = MESSAGE_FIELDS, .checks_own_fields = true, .takes_messages = true},
	{"GET", "S/messages", list_messages, "Browse in delivery order. Changes nothing.",
	 .parameters = FILTER_PARAMETERS " max_body_bytes " PAGED},
	{"GET", "S/messages/{id}", show_message, "Show a message.", .parameters = "max_body_bytes"},
	{"GET", "S/messages/{id}/body", show_message_body, .summary = "Get its body as it is."},
	{"POST", "S/receive", receive_messages,
	 "Take messages on a lease, waiting for the first if need be.", "wait",
	 .fields = "limit lease_ms selector"},
	{"POST", "S/settle", settle_messages, "Settle messages of a lease, or extend it.",
	 .fields = "lease ids outcome cause delay_ms lease_ms"},

	{"POST", "S/move", start_move, "Start a job that moves messages.", "wait",
	 .fields = "to auto_pause " JOB_FIELDS},
	{"POST", "S/retry", start_retry,
	 "Start a job that returns dead letters to where they failed.", "wait",
	 .fields = JOB_FIELDS},
	{"POST", "S/reprioritize", start_reprioritize, "Start a job that changes their priority.",
	 "wait", .fields = "priority " JOB_FIELDS},
	{"POST", "S/purge", start_purge, "Start a job that deletes them.", "wait",
	 .fields = JOB_FIELDS},
	{"GET", "jobs", list_jobs, "List jobs, newest first.", .parameters = PAGED},
	{"GET", "jobs/{id}", show_job, "Show a job.", .parameters = "wait"},
	{"POST", "jobs/{id}/cancel", cancel_job, "Stop a job. What it has done stays done.",
	 .parameters = "wait"},

	{"GET", "topics/{name}/subscriptions", list_subscriptions, "List a topic's subscriptions.",
	 .parameters = "q sort " PAGED},
	{"GET", "topics/{name}/subscriptions/{subscription}", show_place,
	 .summary = "Show a subscription."},
	{"PUT", "topics/{name}/subscriptions/{subscription}", put_subscription,
	 "Create a durable subscription, or change its selector.", .fields = "selector"},
	{"DELETE", "topics/{name}/subscriptions/{subscription}", delete_subscription,
	 "Delete it with its messages. If it has a consumer, this needs `force`.",
	 .parameters = "force"},

	{"GET", "connections", list_connections, "List connections and their consumers.",
	 .parameters = PAGED},
	{"DELETE", "connections/{id}", close_connection,
	 .summary = "Close one. Its messages return, with no failure counted."},

	{"GET", "transactions", list_transactions, "List the XA branches.", .parameters = PAGED},
	{"GET", "transactions/{id}", show_transaction, .summary = "Show one."},
	{"POST", "transactions/{id}/commit", commit_transaction,
	 .summary = "Force a prepared one to commit."},
	{"POST", "transactions/{id}/rollback", roll_back_transaction,
	 .summary = "Force one to roll back."},
	{"DELETE", "transactions/{id}", forget_transaction,
	 .summary = "Forget a forced one, if its transaction manager never will."},

	{"GET", "factories", list_factories, "List the JMS connection factories.",
	 .parameters = PAGED},
	{"GET", "factories/{name}", show_factory, .summary = "Show one, with its URL."},
	{"PUT", "factories/{name}", put_factory, "Create one, or replace its attributes.",
	 .checks_own_fields = true},
	{"PATCH", "factories/{name}", change_factory, "Change some of its attributes.",
	 .checks_own_fields = true},
	{"DELETE", "factories/{name}", delete_factory, .summary = "Delete it."},
	{"GET", "factories/{name}/jndi.properties", show_factory_jndi,
	 .summary = "Get a file for JNDI that binds it and every destination."},

	{"GET", "broker", show_broker, .summary = "Show the broker."},
	{"POST", "broker/pause", pause_place, "Pause every destination.", .fields = "scope reason"},
	{"POST", "broker/resume", resume_place, "Lift that pause.", .fields = "scope reason"},
	{"POST", "broker/stop", stop_broker, .summary = "Stop the broker cleanly."},

	{"POST", "session", open_session,
	 .summary = "Trade a login for a token that lasts 12 hours."},
	{"GET", "session", show_session, .summary = "Show who is logged in."},
	{"DELETE", "session", close_session,
	 .summary = "Revoke the token that the request came with."},
};

const size_t route_count = COUNT_OF(route_table);

static const struct http_route console_route = {"GET", "/", serve_console, .open = true};

/* What a path's variable parts hold, still percent-encoded. */
struct captures {
	struct place place;
	struct slice id;
};

static bool take_word(struct slice *path, const char *word)
{
	struct slice rest = *path;
	struct slice part;

	if (!slice_next_part(&rest, '/', &part) || !slice_is(part, word))
		return false;
	*path = rest;
	return true;
}

static bool take_variable(struct slice *path, struct slice *value)
{
	return slice_next_part(path, '/', value) && value->length;
}

static bool take_place(struct slice *path, char kind, struct place *place)
{
	place->type = take_word(path, "topics") ? DESTINATION_TOPIC : DESTINATION_QUEUE;
	if (place->type == DESTINATION_QUEUE)
		return take_word(path, "queues") && take_variable(path, &place->name);
	if (!take_variable(path, &place->name))
		return false;
	if (kind != 'D' && take_word(path, "subscriptions"))
		return take_variable(path, &place->subscription);
	return kind != 'S';
}

static bool take_part(struct slice *path, struct slice wanted, struct captures *captures)
{
	struct slice part;

	if (wanted.length == 1)
		return take_place(path, wanted.data[0], &captures->place);
	if (slice_is(wanted, "{id}"))
		return take_variable(path, &captures->id);
	if (slice_is(wanted, "{subscription}"))
		return take_variable(path, &captures->place.subscription);
	if (slice_is(wanted, "{name}")) {
		captures->place.type = DESTINATION_TOPIC;
		return take_variable(path, &captures->place.name);
	}
	return slice_next_part(path, '/', &part) && slice_equal(part, wanted);
}

static bool matches(const struct http_route *route, struct slice path, struct captures *captures)
{
	struct slice pattern = slice_of(route->path);

	*captures = (struct captures){0};
	if (route->path[0] == '/')
		return slice_equal(path, pattern);
	if (!slice_take_prefix(&path, API_PREFIX))
		return false;
	for (struct slice wanted; slice_next_part(&pattern, '/', &wanted);)
		if (!take_part(&path, wanted, captures))
			return false;
	return !path.data;
}

/* Browsers and proxies fold "." and ".." out of a path, so a parameter can give the name. */
static bool decode_part(struct exchange *exchange, struct slice raw, const char *parameter,
			struct buffer *out, struct slice *decoded, struct status *status)
{
	if (!raw.data)
		return true;
	struct slice given = input_string(&exchange->query, parameter);

	if (given.data && slice_is(raw, "_")) {
		buffer_add(out, given);
		json_object_del(exchange->query.object, parameter);
	} else if (!input_unescape(raw, out, status)) {
		return false;
	}
	*decoded = buffer_slice(out);
	return true;
}

static bool adopt(struct exchange *exchange, const struct http_route *route,
		  const struct captures *captures, struct status *status)
{
	struct slice shown = text_excerpt(captures->id);
	struct place *place = &exchange->place;

	exchange->route = route;
	place->type = captures->place.type;
	if (captures->id.data && !slice_to_u64(captures->id, &exchange->id))
		return status_fail(status, STATUS_NOT_FOUND,
				   "Nothing has the id \"%.*s\"; use an id as the API gave it.",
				   SLICE_ARGS(shown));
	return decode_part(exchange, captures->place.name, "name", &exchange->name, &place->name,
			   status) &&
	       decode_part(exchange, captures->place.subscription, "subscription",
			   &exchange->subscription, &place->subscription, status);
}

bool routes_match(struct exchange *exchange, const char *method, struct status *status)
{
	struct slice path = slice_of(exchange->path);
	struct slice shown = text_prefix(path, STATUS_DETAIL_BYTES / 2);
	struct captures captures;

	if (strcmp(method, "HEAD") == 0)
		method = "GET";
	for (size_t i = 0; i < route_count; i++) {
		if (!matches(&route_table[i], path, &captures))
			continue;
		if (strcmp(method, route_table[i].method) == 0)
			return adopt(exchange, &route_table[i], &captures, status);
		buffer_printf(&exchange->allowed, "%s%s", exchange->allowed.length ? ", " : "",
			      route_table[i].method);
	}
	if (exchange->allowed.length)
		return status_fail(status, STATUS_METHOD_NOT_ALLOWED,
				   "%.*s takes only %s; use that.", SLICE_ARGS(shown),
				   buffer_string(&exchange->allowed));
	if (strcmp(method, "GET") == 0 && !slice_take_prefix(&path, "/api/")) {
		exchange->route = &console_route;
		return true;
	}
	return status_fail(
		status, STATUS_NOT_FOUND,
		"There is no route %.*s; check the path, and write a slash in a name as %%2F.",
		SLICE_ARGS(shown));
}
