#include "http/api/events.h"

#include "http/api/handlers.h"
#include "http/cluster/forwarder.h"
#include "http/cluster/merge.h"
#include "http/json/destination_json.h"
#include "http/json/output.h"
#include "http/server/route.h"

enum {
	BACKLOG_BYTES = 4 * MIB,
	SNAPSHOT_OVERLAP_MS = 250, /* for what happens while the nodes answer */
};

struct event_feed {
	struct event_base *events;
	struct id_map listeners; /* by number */
	struct list due;
	uint64_t last_number;
};

/* One stream. Its events are made for its own user, whose grants decide what is in them. */
struct listener {
	struct link due;
	struct exchange *exchange;
	uint64_t number;
	struct event *on_second;
	bool asking; /* the other nodes */

	/* What it has been told. */
	int64_t told_ms; /* steady */
	int64_t told_wall_ms;
	uint64_t told_deeds;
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
	struct snapshot_items *gathering = context;

	gathering->has_more = json_array_size(gathering->items) == LIMIT_EVENT_DESTINATIONS;
	if (!gathering->has_more)
		json_array_append_new(gathering->items,
				      destination_stats_json(gathering->admin, view));
	return !gathering->has_more;
}

/* What changes all the time: the broker, and the destinations that were used since then. */
static json_t *snapshot_json(const struct admin_op *call, int64_t since_ms)
{
	struct snapshot_items gathering = {call->admin, .items = json_array()};

	admin_list_used(call, since_ms, gather_destination, &gathering);
	return json_pack("{s:o, s:o, s:b}", "broker", broker_json(call), "items", gathering.items,
			 "more", gathering.has_more);
}

void show_snapshot(struct exchange *exchange)
{
	int64_t within_ms = input_integer(&exchange->fields, "within_ms", 0, INT64_MAX, 0);

	reply_json(
		exchange, MHD_HTTP_OK,
		snapshot_json(&exchange->call, admin_steady_ms(exchange->call.admin) - within_ms));
}

/* A job's end is known a little after its time is taken, so one may be told twice. */
static bool add_job(void *context, const struct job_report *report)
{
	const struct listener *listener = context;

	if (report->state == JOB_RUNNING || report->ended_ms >= listener->told_wall_ms - 1000)
		add_event(&listener->exchange->stream.pending, "job", job_json(report));
	return true;
}

static void add_deed(void *out, const struct audit_entry *deed)
{
	add_event(out, "audit", audit_entry_json(deed));
}

static void note_told(struct listener *listener)
{
	const struct admin *admin = listener->exchange->call.admin;

	listener->told_ms = admin_steady_ms(admin);
	listener->told_wall_ms = admin_now_ms(admin);
	listener->told_deeds = audit_count_seen(admin);
}

/* Takes the pulse. */
static void tell(struct listener *listener, json_t *snapshot)
{
	struct exchange *exchange = listener->exchange;
	struct buffer *out = &exchange->stream.pending;

	add_event(out, "broker", json_incref(json_object_get(snapshot, "broker")));
	json_object_del(snapshot, "broker");
	if (json_array_size(json_object_get(snapshot, "items")))
		add_event(out, "destinations", json_incref(snapshot));
	admin_list_jobs(&exchange->call, UINT64_MAX, add_job, listener);
	if (principal_may(exchange->call.principal, RIGHT_MANAGE, (struct queue_ref){0}))
		audit_list_since(exchange->call.admin, listener->told_deeds, add_deed, out);
	note_told(listener);
	exchange_resume(exchange);
	json_decref(snapshot);
}

/* The listener for which an errand asks the nodes, or NULL if that has gone meanwhile. */
static struct listener *listener_of(const struct exchange *asker)
{
	return id_map_get(&asker->server->feed->listeners, asker->id);
}

void merge_snapshots(struct exchange *exchange, json_t *partials)
{
	struct listener *listener = listener_of(exchange);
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
		tell(listener,
		     json_pack("{s:o, s:O, s:b}", "broker", brokers_json(exchange, brokers),
			       "items", items, "more", has_more));
	json_decref(items);
	json_decref(brokers);
	reply_no_content(exchange);
}

static void on_snapshots(struct forward_in *incoming)
{
	struct listener *listener = listener_of(incoming->exchange);

	if (listener)
		listener->asking = false;
}

static void ask_nodes(struct listener *listener)
{
	const struct exchange *exchange = listener->exchange;
	struct forward_in *incoming = forward_in_create(
		exchange->server->forwarder, &snapshot_route, exchange->call.principal, SLICE(""));

	listener->asking = true;
	incoming->done = on_snapshots;
	incoming->exchange->id = listener->number;
	buffer_printf(&incoming->exchange->body, "{\"within_ms\": %" PRId64 "}",
		      admin_steady_ms(exchange->call.admin) - listener->told_ms +
			      SNAPSHOT_OVERLAP_MS);
	forward_out_begin(incoming->exchange);
}

static void serve(struct listener *listener)
{
	struct exchange *exchange = listener->exchange;
	struct status unused;

	if (exchange->stream.ended || listener->asking)
		return;
	if (!exchange_authorize(exchange, &unused) ||
	    exchange->stream.pending.length > BACKLOG_BYTES)
		reply_stream_end(exchange, true);
	else if (exchange->server->forwarder)
		ask_nodes(listener);
	else
		tell(listener, snapshot_json(&exchange->call, listener->told_ms));
}

void event_feed_run(struct event_feed *feed)
{
	struct listener *listener = list_take(&feed->due, struct listener, due);

	if (listener)
		serve(listener);
}

bool event_feed_has_work(const struct event_feed *feed)
{
	return !list_empty(&feed->due);
}

static void make_due(struct listener *listener)
{
	list_append_once(&listener->exchange->server->feed->due, &listener->due);
}

static void on_second(evutil_socket_t fd, short what, void *listener)
{
	(void)fd;
	(void)what;
	make_due(listener);
}

struct event_feed *event_feed_create(struct event_base *events)
{
	struct event_feed *feed = NEW(struct event_feed);

	feed->events = events;
	list_init(&feed->due);
	return feed;
}

void event_feed_free(struct event_feed *feed)
{
	assert(!feed->listeners.count);
	id_map_free(&feed->listeners);
	free(feed);
}

static void drop_listener(void *work)
{
	struct listener *listener = work;

	id_map_remove(&listener->exchange->server->feed->listeners, listener->number);
	link_remove(&listener->due);
	event_free(listener->on_second);
}

static void wait_for_news(struct exchange *exchange)
{
	(void)exchange;
}

void stream_events(struct exchange *exchange)
{
	struct event_feed *feed = exchange->server->feed;

	if (feed->listeners.count == LIMIT_EVENT_STREAMS)
		status_set(&exchange->fault, STATUS_TOO_MANY_REQUESTS,
			   "%d streams of events are open, which is the limit; close one.",
			   LIMIT_EVENT_STREAMS);
	if (!exchange_input_is_valid(exchange))
		return;
	struct listener *listener = exchange_new_state(exchange, sizeof(*listener), drop_listener);

	listener->exchange = exchange;
	listener->number = ++feed->last_number;
	listener->on_second =
		memory_require(event_new(feed->events, -1, EV_PERSIST, on_second, listener));
	event_add(listener->on_second, &(struct timeval){.tv_sec = 1});
	id_map_put(&feed->listeners, listener->number, listener);
	note_told(listener);
	reply_stream(exchange, "text/event-stream", wait_for_news);
	/* nginx would otherwise hold the events back until its buffer is full. */
	reply_header(exchange, "X-Accel-Buffering", "no");
	if (exchange->server->forwarder)
		make_due(listener);
	else
		add_event(&exchange->stream.pending, "broker", broker_json(&exchange->call));
}
