#include "http/api/events.h"

#include <event2/event.h>

#include "http/api/audit.h"
#include "http/api/broker.h"
#include "http/api/jobs.h"
#include "http/api/resources.h"
#include "http/cluster/forward_in.h"
#include "http/cluster/forward_out.h"
#include "http/json/destination_json.h"
#include "http/json/output.h"
#include "http/server/authentication.h"

enum {
	BACKLOG_BYTES = 4 * MIB,
	SNAPSHOT_OVERLAP_MS = 250, /* covers what happens while the nodes respond */
};

struct event_feed {
	struct id_map listeners; /* by number */
	struct list due;
	uint64_t last_number;
};

/* One stream. Its events are made for its own user, whose grants decide what is in them. */
struct event_listener {
	struct link due;
	struct exchange *exchange;
	uint64_t number;
	struct event *on_second;
	bool is_asking; /* a request for the nodes' snapshots is outstanding */

	/* How far the stream has been sent. */
	int64_t sent_ms; /* on the steady clock */
	int64_t sent_wall_ms;
	uint64_t sent_audit_count;
};

static void add_event(struct buffer *out, const char *name, json_t *data)
{
	buffer_printf(out, "event: %s\ndata: ", name);
	output_add_line(out, data);
	buffer_add_byte(out, '\n');
}

struct snapshot_items {
	const struct admin *admin;
	json_t *items;
	bool has_more;
};

static bool gather_destination(void *context, const struct queue_view *view)
{
	struct snapshot_items *gathered = context;

	gathered->has_more = json_array_size(gathered->items) == LIMIT_EVENT_DESTINATIONS;
	if (!gathered->has_more)
		json_array_append_new(gathered->items,
				      destination_stats_json(gathered->admin, view));
	return !gathered->has_more;
}

/* A node's snapshot: its broker status, and the destinations that were used since `since_ms`. */
static json_t *snapshot_json(const struct admin_op *op, int64_t since_ms)
{
	struct snapshot_items gathered = {.admin = op->admin, .items = json_array()};

	admin_list_used(op, since_ms, gather_destination, &gathered);
	return json_pack("{s:o, s:o, s:b}", "broker", broker_json(op), "items", gathered.items,
			 "more", gathered.has_more);
}

static void show_snapshot(struct exchange *exchange)
{
	int64_t within_ms = input_integer(&exchange->fields, "within_ms", 0, INT64_MAX, 0);

	reply_json(exchange, MHD_HTTP_OK,
		   snapshot_json(&exchange->op, admin_steady_ms(exchange->op.admin) - within_ms));
}

/* A job is reported as ended a little after its `ended_ms`, so its end may be sent twice. */
static bool add_job(void *context, const struct job_report *report)
{
	const struct event_listener *listener = context;

	if (report->state == JOB_RUNNING || report->ended_ms >= listener->sent_wall_ms - 1000)
		add_event(&listener->exchange->response.stream.pending, "job", job_json(report));
	return true;
}

static void add_audit_entry(void *out, const struct audit_entry *entry)
{
	add_event(out, "audit", audit_entry_json(entry));
}

static void mark_sent(struct event_listener *listener)
{
	const struct admin *admin = listener->exchange->op.admin;

	listener->sent_ms = admin_steady_ms(admin);
	listener->sent_wall_ms = admin_now_ms(admin);
	listener->sent_audit_count = audit_count_seen(admin);
}

/* Sends the snapshot, and the jobs and audit entries since the last one. Takes the snapshot. */
static void send_events(struct event_listener *listener, json_t *snapshot)
{
	struct exchange *exchange = listener->exchange;
	struct buffer *out = &exchange->response.stream.pending;

	add_event(out, "broker", json_incref(json_object_get(snapshot, "broker")));
	json_object_del(snapshot, "broker");
	if (json_array_size(json_object_get(snapshot, "items")))
		add_event(out, "destinations", json_incref(snapshot));
	admin_list_jobs(&exchange->op, UINT64_MAX, add_job, listener);
	if (principal_may(exchange->op.principal, RIGHT_MANAGE, (struct queue_ref){0}))
		audit_list_since(exchange->op.admin, listener->sent_audit_count, add_audit_entry,
				 out);
	mark_sent(listener);
	exchange_resume(exchange);
	json_decref(snapshot);
}

/* The listener for which `exchange` collects snapshots, or NULL if its stream has ended. */
static struct event_listener *listener_of(const struct exchange *exchange)
{
	return id_map_get(&exchange->server->feed->listeners, exchange->target.id);
}

static void merge_snapshots(struct exchange *exchange, json_t *partials)
{
	struct event_listener *listener = listener_of(exchange);
	json_t *items = merge_lists(partials, "items");
	json_t *brokers = json_array();
	bool has_more = json_array_size(items) > LIMIT_EVENT_DESTINATIONS;

	for (size_t i = 0; i < json_array_size(partials); i++) {
		json_array_append(brokers, json_object_get(json_array_get(partials, i), "broker"));
		has_more |= json_is_true(json_object_get(json_array_get(partials, i), "more"));
	}
	while (json_array_size(items) > LIMIT_EVENT_DESTINATIONS)
		json_array_remove(items, json_array_size(items) - 1);
	if (listener)
		send_events(listener, json_pack("{s:o, s:O, s:b}", "broker",
						broker_merged_json(exchange, brokers), "items",
						items, "more", has_more));
	json_decref(items);
	json_decref(brokers);
	reply_no_content(exchange);
}

static void on_snapshots(struct forward_in *incoming)
{
	struct event_listener *listener = listener_of(&incoming->exchange);

	if (listener)
		listener->is_asking = false;
}

/* The path is part of the protocol between nodes. */
static const struct http_route snapshot_route = {"POST",
						 "pulse",
						 show_snapshot,
						 SOMEWHERE(OBSERVE),
						 .fields = "within_ms",
						 .merge = merge_snapshots,
						 .may_be_incomplete = true};

static void ask_nodes(struct event_listener *listener)
{
	const struct exchange *exchange = listener->exchange;
	struct forward_in *incoming = forward_in_create(forwarder_of(exchange), &snapshot_route,
							exchange->op.principal, SLICE(""));

	listener->is_asking = true;
	incoming->done = on_snapshots;
	incoming->exchange.target.id = listener->number;
	buffer_printf(&incoming->exchange.body, "{\"within_ms\": %" PRId64 "}",
		      admin_steady_ms(exchange->op.admin) - listener->sent_ms +
			      SNAPSHOT_OVERLAP_MS);
	forward_out_begin(&incoming->exchange);
}

static void run_listener(struct event_listener *listener)
{
	struct exchange *exchange = listener->exchange;
	struct status unused;

	if (exchange->response.stream.ended || listener->is_asking)
		return;
	if (!exchange_authorize(exchange, &unused) ||
	    exchange->response.stream.pending.length > BACKLOG_BYTES)
		reply_stream_end(exchange, true);
	else if (exchange->server->cluster)
		ask_nodes(listener);
	else
		send_events(listener, snapshot_json(&exchange->op, listener->sent_ms));
}

void event_feed_run(struct event_feed *feed)
{
	struct event_listener *listener = list_take(&feed->due, struct event_listener, due);

	if (listener)
		run_listener(listener);
}

bool event_feed_has_work(const struct event_feed *feed)
{
	return !list_empty(&feed->due);
}

static void make_due(struct event_listener *listener)
{
	list_append_once(&listener->exchange->server->feed->due, &listener->due);
}

static void on_second(evutil_socket_t fd, short what, void *listener)
{
	(void)fd;
	(void)what;
	make_due(listener);
}

struct event_feed *event_feed_create(void)
{
	struct event_feed *feed = NEW(struct event_feed);

	list_init(&feed->due);
	return feed;
}

void event_feed_free(struct event_feed *feed)
{
	assert(!feed->listeners.count);
	id_map_free(&feed->listeners);
	free(feed);
}

static void drop_listener(void *state)
{
	struct event_listener *listener = state;

	id_map_remove(&listener->exchange->server->feed->listeners, listener->number);
	link_remove(&listener->due);
	event_free(listener->on_second);
}

static void wait_for_events(struct exchange *exchange)
{
	(void)exchange;
}

static void stream_events(struct exchange *exchange)
{
	struct event_feed *feed = exchange->server->feed;

	if (feed->listeners.count == LIMIT_EVENT_STREAMS)
		status_set(&exchange->fault, STATUS_TOO_MANY_REQUESTS,
			   "%d streams of events are open, which is the limit; close one.",
			   LIMIT_EVENT_STREAMS);
	if (!exchange_input_is_valid(exchange))
		return;
	struct event_listener *listener =
		exchange_new_state(exchange, sizeof(*listener), drop_listener);

	listener->exchange = exchange;
	listener->number = ++feed->last_number;
	listener->on_second = memory_require(
		event_new(exchange->server->events, -1, EV_PERSIST, on_second, listener));
	event_add(listener->on_second, &(struct timeval){.tv_sec = 1});
	id_map_put(&feed->listeners, listener->number, listener);
	mark_sent(listener);
	reply_stream(exchange, "text/event-stream", wait_for_events);
	/* nginx would otherwise hold the events back until its buffer is full. */
	reply_header(exchange, "X-Accel-Buffering", "no");
	if (exchange->server->cluster)
		make_due(listener);
	else
		add_event(&exchange->response.stream.pending, "broker", broker_json(&exchange->op));
}

static const struct http_route routes[] = {
	{"GET", "events", stream_events, SOMEWHERE(OBSERVE),
	 .summary = "Follow the broker as server-sent events: `broker`, `destinations`, `job` and "
		    "`audit`.",
	 .content_type = "text/event-stream"},
};

const struct http_resource events_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.internal_route = &snapshot_route,
};
