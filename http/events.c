#include "events.h"

#include "handlers.h"
#include "merge.h"
#include "network.h"
#include "output.h"
#include "place_json.h"
#include "routes.h"

enum {
	BACKLOG_BYTES = 4 * MIB,
	DEEDS_AT_ONCE = 1000,
	PULSE_OVERLAP_MS = 250, /* for what happens while the nodes answer */
};

struct event_feed {
	struct http_server *server;
	struct admin_call call;
	struct event *on_second;
	bool due;
	bool asking; /* the other nodes */
	struct list listeners;
	size_t listener_count;

	/* What has been told. */
	int64_t told_ms; /* steady */
	int64_t told_wall_ms;
	uint64_t told_deed_id;
};

struct listener {
	struct link link;
	struct exchange *exchange;
};

static void add_event(struct buffer *out, const char *name, json_t *data)
{
	buffer_printf(out, "event: %s\ndata: ", name);
	output_add_line(out, data);
	buffer_add_byte(out, '\n');
}

struct gathering {
	struct event_feed *feed;
	struct buffer *out;
	json_t *items;
	bool has_more;
};

static bool gather_destination(void *context, const struct place_view *view)
{
	struct gathering *gathering = context;

	gathering->has_more = json_array_size(gathering->items) == LIMIT_EVENT_DESTINATIONS;
	if (!gathering->has_more)
		json_array_append_new(gathering->items,
				      place_figures_json(gathering->feed->call.admin, view));
	return !gathering->has_more;
}

/* What changes all the time: the broker, and the destinations that were used since then. */
static json_t *pulse_json(struct event_feed *feed, int64_t since_ms)
{
	struct gathering gathering = {feed, .items = json_array()};

	admin_list_used(&feed->call, since_ms, gather_destination, &gathering);
	return json_pack("{s:o, s:o, s:b}", "broker", broker_json(&feed->call), "items",
			 gathering.items, "more", gathering.has_more);
}

void show_pulse(struct exchange *exchange)
{
	int64_t within_ms = input_integer(&exchange->fields, "within_ms", 0, INT64_MAX, 0);

	reply_json(exchange, MHD_HTTP_OK,
		   pulse_json(exchange->server->feed,
			      admin_steady_ms(exchange->call.admin) - within_ms));
}

/* A job's end is known a little after its time is taken, so one may be told twice. */
static bool add_job(void *context, const struct job_report *report)
{
	struct gathering *gathering = context;

	if (report->state == JOB_RUNNING ||
	    report->ended_ms >= gathering->feed->told_wall_ms - 1000)
		add_event(gathering->out, "job", job_json(report));
	return true;
}

static bool gather_deed(void *context, const struct deed *deed)
{
	struct gathering *gathering = context;

	gathering->feed->told_deed_id = MAX(gathering->feed->told_deed_id, deed->id);
	if (gathering->items)
		json_array_append_new(gathering->items, deed_json(deed));
	return gathering->items && json_array_size(gathering->items) < DEEDS_AT_ONCE;
}

static void add_deeds(struct buffer *out, struct event_feed *feed)
{
	struct gathering gathering = {feed, .items = json_array()};

	audit_list(feed->call.admin, &(struct audit_query){.above_id = feed->told_deed_id},
		   gather_deed, &gathering);
	for (size_t i = json_array_size(gathering.items); i-- > 0;)
		add_event(out, "audit", json_incref(json_array_get(gathering.items, i)));
	json_decref(gathering.items);
}

static void note_told(struct event_feed *feed)
{
	feed->told_ms = admin_steady_ms(feed->call.admin);
	feed->told_wall_ms = admin_now_ms(feed->call.admin);
}

/* A bulletin stands in order of the right that it takes, so each listener gets a first part of it.
 */
struct bulletin {
	struct buffer text;
	size_t for_anyone;
	size_t for_observers;
};

static void tell(struct exchange *exchange, const struct bulletin *bulletin)
{
	const struct principal *principal = exchange->call.principal;
	size_t length = principal_may(principal, RIGHT_MANAGE, (struct place){0})
				? bulletin->text.length
			: principal_may(principal, RIGHT_OBSERVE, (struct place){0})
				? bulletin->for_observers
				: bulletin->for_anyone;
	struct status unused;

	if (exchange->stream.ended)
		return;
	if (!gate_allows(exchange, &unused) || exchange->stream.pending.length > BACKLOG_BYTES) {
		reply_stream_end(exchange, true);
		return;
	}
	buffer_add(&exchange->stream.pending, slice_prefix(buffer_slice(&bulletin->text), length));
	exchange_resume(exchange);
}

/* Takes the pulse. */
static void tell_all(struct event_feed *feed, json_t *pulse)
{
	struct bulletin bulletin = {0};

	add_event(&bulletin.text, "broker", json_incref(json_object_get(pulse, "broker")));
	bulletin.for_anyone = bulletin.text.length;
	json_object_del(pulse, "broker");
	if (json_array_size(json_object_get(pulse, "items")))
		add_event(&bulletin.text, "destinations", json_incref(pulse));
	admin_list_jobs(&feed->call, UINT64_MAX, add_job,
			&(struct gathering){feed, .out = &bulletin.text});
	bulletin.for_observers = bulletin.text.length;
	add_deeds(&bulletin.text, feed);
	note_told(feed);
	list_each(listener, &feed->listeners, struct listener, link)
		tell(listener->exchange, &bulletin);
	buffer_free(&bulletin.text);
	json_decref(pulse);
}

void merge_pulses(struct exchange *exchange, json_t *shares)
{
	struct event_feed *feed = exchange->server->feed;
	json_t *items = merge_lists(shares, "items");
	json_t *brokers = json_array();
	bool has_more = json_array_size(items) > LIMIT_EVENT_DESTINATIONS;

	for (size_t i = 0; i < json_array_size(shares); i++) {
		json_array_append(brokers, json_object_get(json_array_get(shares, i), "broker"));
		has_more |= json_is_true(json_object_get(json_array_get(shares, i), "more"));
	}
	while (json_array_size(items) > LIMIT_EVENT_DESTINATIONS)
		json_array_remove(items, json_array_size(items) - 1);
	tell_all(feed, json_pack("{s:o, s:o, s:b}", "broker", brokers_json(exchange, brokers),
				 "items", items, "more", has_more));
	json_decref(brokers);
	reply_no_content(exchange);
}

static void on_pulses(struct errand *errand)
{
	((struct event_feed *)errand->context)->asking = false;
}

static void ask_nodes(struct event_feed *feed)
{
	struct admin *admin = feed->call.admin;
	struct errand *errand =
		errand_create(feed->server->network, &pulse_route, admin->local, SLICE(""));

	feed->asking = true;
	errand->done = on_pulses;
	errand->context = feed;
	buffer_printf(&errand->exchange->body, "{\"within_ms\": %" PRId64 "}",
		      admin_steady_ms(admin) - feed->told_ms + PULSE_OVERLAP_MS);
	commission_begin(errand->exchange);
}

void event_feed_run(struct event_feed *feed)
{
	if (!feed->due || feed->asking)
		return;
	feed->due = false;
	if (feed->server->network)
		ask_nodes(feed);
	else
		tell_all(feed, pulse_json(feed, feed->told_ms));
}

static void on_second(evutil_socket_t fd, short what, void *feed)
{
	(void)fd;
	(void)what;
	((struct event_feed *)feed)->due = true;
}

struct event_feed *event_feed_create(struct event_base *events, struct http_server *server)
{
	struct event_feed *feed = NEW(struct event_feed);

	feed->server = server;
	feed->call.admin = server->admin;
	feed->on_second = memory_require(event_new(events, -1, EV_PERSIST, on_second, feed));
	list_init(&feed->listeners);
	return feed;
}

void event_feed_free(struct event_feed *feed)
{
	assert(!feed->listener_count);
	event_free(feed->on_second);
	free(feed);
}

static void drop_listener(void *work)
{
	struct listener *listener = work;
	struct event_feed *feed = listener->exchange->server->feed;

	link_remove(&listener->link);
	if (--feed->listener_count == 0)
		event_del(feed->on_second);
}

static void wait_for_news(struct exchange *exchange)
{
	(void)exchange;
}

void stream_events(struct exchange *exchange)
{
	struct event_feed *feed = exchange->server->feed;

	if (feed->listener_count == LIMIT_EVENT_STREAMS)
		status_set(&exchange->fault, STATUS_TOO_MANY_REQUESTS,
			   "%d streams of events are open, which is the limit; close one.",
			   LIMIT_EVENT_STREAMS);
	if (!exchange_input_is_valid(exchange))
		return;
	struct listener *listener = exchange_keep(exchange, sizeof(*listener), drop_listener);

	listener->exchange = exchange;
	list_append(&feed->listeners, &listener->link);
	if (feed->listener_count++ == 0) {
		note_told(feed);
		audit_list(feed->call.admin, &(struct audit_query){0}, gather_deed,
			   &(struct gathering){.feed = feed});
		event_add(feed->on_second, &(struct timeval){.tv_sec = 1});
	}
	reply_stream(exchange, "text/event-stream", wait_for_news);
	/* nginx would otherwise hold the events back until its buffer is full. */
	reply_header(exchange, "X-Accel-Buffering", "no");
	if (exchange->server->network)
		feed->due = true;
	else
		add_event(&exchange->stream.pending, "broker", broker_json(&feed->call));
}
