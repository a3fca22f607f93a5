#include "http/api/metrics.h"

#include "admin/bridges/bridges.h"
#include "admin/server/server.h"
#include "base/version.h"
#include "broker/queue/discards.h"
#include "http/api/resources.h"

enum {
	PIECE_BYTES = 64 * KIB
};

struct broker_figures {
	double started, paused, connections, queues, topics, jobs, prepared;
	double memory, memory_limit, disk, disk_free, disk_full, certificate_end;
	double bridges, failing_bridges, store_up, store_outages;
	double discards[DISCARD_REASON_COUNT], resends_forgotten;
};

struct place_figures {
	size_t labels_from; /* in the scrape's labels */
	size_t labels_length;
	bool is_subscription;
	const char *trouble; /* the cause, if it needs attention */

	double counts[ENTRY_STATE_COUNT];
	double bytes, dead_letters, oldest_age, consumers, paused, attention, in, out;
	double producers, limit, received, acknowledged, expired, evicted, dead_lettered, discarded;
};

#define BROKER(name, field) \
	"penstock_" name, METRIC_OF_BROKER, offsetof(struct broker_figures, field)
#define PLACE(name, field) \
	"penstock_destination_" name, METRIC_OF_DESTINATION, offsetof(struct place_figures, field)
#define DESTINATION(name, field)                                \
	"penstock_destination_" name, METRIC_OF_QUEUE_OR_TOPIC, \
		offsetof(struct place_figures, field)
#define DISCARDS_HELP "Messages that were accepted and that no consumer will get, by reason."
#define DISCARDS(constant, name, level, cause)                             \
	{BROKER("discarded_messages_total", discards[DISCARD_##constant]), \
	 DISCARD_##constant ? NULL : DISCARDS_HELP, "reason=\"" name "\""},

const struct metric metric_table[] = {
	{BROKER("start_time_seconds", started), "When the broker started.",
	 "version=\"" PENSTOCK_VERSION "\""},
	{BROKER("paused", paused), .help = "1 while the whole broker is paused."},
	{BROKER("connections", connections), .help = "Messaging connections and leases."},
	{BROKER("destinations", queues), "Queues and topics.", "type=\"queue\""},
	{BROKER("destinations", topics), .label = "type=\"topic\""},
	{BROKER("running_jobs", jobs), .help = "Jobs that are running."},
	{BROKER("prepared_transactions", prepared), .help = "XA branches that await a decision."},
	{BROKER("bridges", bridges), .help = "Bridges that are not paused."},
	{BROKER("failing_bridges", failing_bridges), .help = "Those that are retrying or waiting."},
	DISCARD_REASONS(DISCARDS) /* a row for each */
	{BROKER("resends_forgotten_total", resends_forgotten),
	 .help = "Keys and producers forgotten early, for lack of memory.resend_bytes."},
	{BROKER("memory_used_bytes", memory), .help = "Memory counted against its limit."},
	{BROKER("memory_limit_bytes", memory_limit), .help = "That limit."},
	{BROKER("disk_used_bytes", disk), .help = "Size of the stored data."},
	{BROKER("disk_free_bytes", disk_free), .help = "Free space on its disk."},
	{BROKER("disk_full", disk_full), .help = "1 while a limit on disk holds back producers."},
	{BROKER("store_up", store_up), .help = "0 while the store is away or slow, else 1."},
	{BROKER("store_outages_total", store_outages), .help = "Times that it has become so."},
	{BROKER("certificate_expiry_timestamp_seconds", certificate_end),
	 .help = "With TLS, when its certificate or that one's chain expires."},

	{PLACE("messages", counts[ENTRY_READY]), "Messages, by state.", "state=\"ready\""},
	{PLACE("messages", counts[ENTRY_SCHEDULED]), .label = "state=\"scheduled\""},
	{PLACE("messages", counts[ENTRY_IN_FLIGHT]), .label = "state=\"in_flight\""},
	{PLACE("messages", counts[ENTRY_RETRYING]), .label = "state=\"retrying\""},
	{PLACE("messages", counts[ENTRY_HELD]), .label = "state=\"held\""},
	{PLACE("size_bytes", bytes), .help = "Size of their bodies."},
	{PLACE("dead_letters", dead_letters), .help = "Those that are dead letters."},
	{PLACE("oldest_age_seconds", oldest_age), .help = "Age of the oldest message, or 0."},
	{PLACE("consumers", consumers), .help = "Consumers."},
	{PLACE("paused", paused), .help = "1 while producers or consumers are paused."},
	{PLACE("needs_attention", attention),
	 .help = "1, with the label cause, only while it is stuck."},
	{PLACE("in_total", in), .help = "Messages that entered it."},
	{PLACE("out_total", out), .help = "Messages that left it, in any way."},

	{DESTINATION("producers", producers), .help = "Connections that have sent to it."},
	{DESTINATION("max_messages", limit), .help = "Its max_messages, if it has one."},
	{DESTINATION("received_total", received), .help = "Messages sent or moved to it."},
	{DESTINATION("acknowledged_total", acknowledged), .help = "Messages that were consumed."},
	{DESTINATION("expired_total", expired), .help = "Messages that expired."},
	{DESTINATION("evicted_total", evicted), .help = "Messages removed to make room."},
	{DESTINATION("dead_lettered_total", dead_lettered),
	 .help = "Messages that it dead-lettered."},
	{DESTINATION("discarded_total", discarded), .help = "Messages that it discarded."},
};

const size_t metric_count = COUNT_OF(metric_table);

struct scrape {
	struct broker_figures broker;
	ARRAY_OF(struct place_figures) places;
	struct buffer labels;
	size_t next_metric;
	size_t next_place;
};

static void drop_scrape(void *state)
{
	struct scrape *scrape = state;

	array_free(&scrape->places);
	buffer_free(&scrape->labels);
}

/* A name has no line break, so only these two need escaping. */
static void add_label(struct buffer *out, const char *start, struct slice value)
{
	buffer_add_string(out, start);
	for (size_t i = 0; i < value.length; i++) {
		if (value.data[i] == '"' || value.data[i] == '\\')
			buffer_add_byte(out, '\\');
		buffer_add_byte(out, (uint8_t)value.data[i]);
	}
	buffer_add_byte(out, '"');
}

static void take_totals(struct place_figures *figures, const struct queue_view *view)
{
	figures->producers = (double)view->producers;
	figures->limit = (double)view->attributes->max_messages;
	figures->received = (double)view->totals->received;
	figures->acknowledged = (double)view->totals->acknowledged;
	figures->expired = (double)view->totals->expired;
	figures->evicted = (double)view->totals->evicted;
	figures->dead_lettered = (double)view->totals->dead_lettered;
	figures->discarded = (double)view->totals->discarded;
}

/* What goes with a connection is left out: each would be a series that never returns. */
static void take_place(void *context, const struct queue_view *view)
{
	const struct finding *finding = &view->diagnosis.main;
	struct scrape *scrape = context;
	struct place_figures figures = {
		.labels_from = scrape->labels.length,
		.is_subscription = view->ref.subscription.length,
		.trouble = finding->needs_attention ? cause_names[finding->cause] : NULL,
		.bytes = (double)view->load.bytes,
		.dead_letters = (double)view->dead_letters,
		.oldest_age = (double)MAX(view->oldest_age_ms, 0) / 1000,
		.consumers = (double)view->consumers,
		.paused = view->state != PAUSE_NONE,
		.attention = finding->needs_attention ? 1 : -1,
		.in = (double)view->meter->total.in,
		.out = (double)view->meter->total.out,
	};

	if (figures.is_subscription ? !view->durable : view->temporary)
		return;
	for (enum entry_state state = 0; state < ENTRY_STATE_COUNT; state++)
		figures.counts[state] = (double)view->counts[state];
	add_label(&scrape->labels, "type=\"",
		  slice_of(figures.is_subscription ? "subscription"
						   : destination_type_names[view->ref.type]));
	add_label(&scrape->labels, ",name=\"", view->ref.name);
	if (figures.is_subscription)
		add_label(&scrape->labels, ",subscription=\"", view->ref.subscription);
	else
		take_totals(&figures, view);
	figures.labels_length = scrape->labels.length - figures.labels_from;
	array_push(&scrape->places, figures);
}

static struct broker_figures take_broker(const struct admin_op *op)
{
	const struct certificates *certificates = op->admin->certificates;
	const struct store_health *health = &op->admin->broker->journal.store->health;
	struct broker_view view = admin_view_broker(op);

	struct broker_figures figures = {
		.started = (double)view.started_ms / 1000,
		.paused = view.pause->scope != PAUSE_NONE,
		.connections = (double)view.connections,
		.queues = (double)view.queues,
		.topics = (double)view.topics,
		.jobs = (double)view.running_jobs,
		.prepared = (double)view.prepared_transactions,
		.memory = (double)view.memory_bytes,
		.memory_limit = (double)view.memory_limit_bytes,
		.disk = (double)view.space.used_bytes,
		.disk_free =
			view.space.free_bytes == UINT64_MAX ? -1 : (double)view.space.free_bytes,
		.disk_full = view.disk_full,
		.store_up = health->state == STORE_UP,
		.store_outages = (double)health->outages,
		.resends_forgotten = (double)view.resends_forgotten,
		.certificate_end = certificates
					   ? (double)certificate_end_ms(
						     certificates_first_to_expire(certificates)) /
						     1000
					   : -1,
	};

	for (enum discard_reason reason = 0; reason < DISCARD_REASON_COUNT; reason++)
		figures.discards[reason] = view.discards ? (double)view.discards[reason] : -1;
	return figures;
}

/* A negative value has no sample. */
static void add_sample(struct buffer *out, const struct metric *metric, const void *figures,
		       struct slice labels, const char *cause)
{
	double value = *(const double *)((const char *)figures + metric->offset);

	if (value < 0)
		return;
	buffer_add_string(out, metric->name);
	buffer_add_string(out, labels.length || metric->label ? "{" : "");
	buffer_add(out, labels);
	buffer_add_string(out, labels.length && metric->label ? "," : "");
	buffer_add_string(out, metric->label);
	if (cause)
		add_label(out, ",cause=\"", slice_of(cause));
	buffer_add_string(out, labels.length || metric->label ? "} " : " ");
	if (value == (double)(uint64_t)value)
		buffer_add_decimal(out, (uint64_t)value);
	else
		buffer_printf(out, "%.3f", value);
	buffer_add_byte(out, '\n');
}

/* False once the metric has no more. */
static bool add_next_sample(struct buffer *out, struct scrape *scrape, const struct metric *metric)
{
	if (metric->scope == METRIC_OF_BROKER)
		add_sample(out, metric, &scrape->broker, SLICE(""), NULL);
	if (metric->scope == METRIC_OF_BROKER || scrape->next_place == scrape->places.count)
		return false;
	const struct place_figures *ref = &scrape->places.items[scrape->next_place++];
	bool names_cause = metric->offset == offsetof(struct place_figures, attention);

	if (metric->scope == METRIC_OF_DESTINATION || !ref->is_subscription)
		add_sample(
			out, metric, ref,
			(struct slice){scrape->labels.data + ref->labels_from, ref->labels_length},
			names_cause ? ref->trouble : NULL);
	return true;
}

static void write_piece(struct exchange *exchange)
{
	struct buffer *out = &exchange->response.stream.pending;
	struct scrape *scrape = exchange->handler.state;

	while (out->length < PIECE_BYTES && scrape->next_metric < metric_count) {
		const struct metric *metric = &metric_table[scrape->next_metric];

		if (metric->help && !scrape->next_place)
			buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name,
				      metric->help, metric->name,
				      strstr(metric->name, "_total") ? "counter" : "gauge");
		if (!add_next_sample(out, scrape, metric)) {
			scrape->next_metric++;
			scrape->next_place = 0;
		}
	}
	if (scrape->next_metric == metric_count)
		reply_stream_end(exchange, true);
}

static void show_metrics(struct exchange *exchange)
{
	struct scrape *scrape = exchange_new_state(exchange, sizeof(*scrape), drop_scrape);

	scrape->broker = take_broker(&exchange->op);
	array_each(bridge, &exchange->op.admin->bridges) {
		enum bridge_state state = bridge_state(*bridge);

		scrape->broker.bridges += state != BRIDGE_PAUSED;
		scrape->broker.failing_bridges +=
			state == BRIDGE_RETRYING || state == BRIDGE_WAITING;
	}
	admin_list_queue_views(&exchange->op, take_place, scrape);
	reply_stream(exchange, "text/plain; version=0.0.4; charset=utf-8", write_piece);
}

static const struct http_route routes[] = {
	{"GET", "/metrics", show_metrics, ALL(OBSERVE),
	 .summary = "Figures for Prometheus.", .content_type = "text/plain"},
};

const struct http_resource metrics_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
};
