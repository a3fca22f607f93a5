#include "events.h"

#include "handlers.h"
#include "output.h"
#include "place_json.h"

enum {
	BACKLOG_BYTES = 4 * MIB,
	DEEDS_AT_ONCE = 1000,
};

struct event_feed {
	struct admin_call call;
	struct event *on_second;
	bool due;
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

static void add_destinations(struct buffer *out, struct event_feed *feed)
{
	struct gathering gathering = {feed, .items = json_array()};

	admin_list_used(&feed->call, feed->told_ms, gather_destination, &gathering);
	if (json_array_size(gathering.items))
		add_event(out, "destinations",
			  json_pack("{s:O, s:b}", "items", gathering.items, "more",
				    gathering.has_more));
	json_decref(gathering.items);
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

/* The news stands in order of the right that it takes, so each listener gets a first part of it. */
struct news {
	struct buffer text;
	size_t for_anyone;
	size_t for_observers;
};

static void tell(struct exchange *exchange, const struct news *news)
{
	const struct principal *principal = exchange->call.principal;
	size_t length =
		principal_may(principal, RIGHT_MANAGE, (struct place){0})    ? news->text.length
		: principal_may(principal, RIGHT_OBSERVE, (struct place){0}) ? news->for_observers
									     : news->for_anyone;
	struct status unused;

	if (exchange->stream.ended)
		return;
	if (!gate_allows(exchange, &unused) || exchange->stream.pending.length > BACKLOG_BYTES) {
		reply_stream_end(exchange, true);
		return;
	}
	buffer_add(&exchange->stream.pending, slice_prefix(buffer_slice(&news->text), length));
	exchange_resume(exchange);
}

void event_feed_run(struct event_feed *feed)
{
	struct news news = {0};

	if (!feed->due)
		return;
	feed->due = false;
	add_event(&news.text, "broker", broker_json(&feed->call));
	news.for_anyone = news.text.length;
	add_destinations(&news.text, feed);
	admin_list_jobs(&feed->call, UINT64_MAX, add_job,
			&(struct gathering){feed, .out = &news.text});
	news.for_observers = news.text.length;
	add_deeds(&news.text, feed);
	note_told(feed);
	list_each(listener, &feed->listeners, struct listener, link)
		tell(listener->exchange, &news);
	buffer_free(&news.text);
}

static void on_second(evutil_socket_t fd, short what, void *feed)
{
	(void)fd;
	(void)what;
	((struct event_feed *)feed)->due = true;
}

struct event_feed *event_feed_create(struct event_base *events, struct admin *admin)
{
	struct event_feed *feed = NEW(struct event_feed);

	feed->call.admin = admin;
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
	add_event(&exchange->stream.pending, "broker", broker_json(&feed->call));
}
