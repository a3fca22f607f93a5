#include "http/api/metrics.h"

#include "admin/backups/backups.h"
#include "admin/bridges/bridges.h"
#include "admin/mqtt/session_views.h"
#include "admin/server/server.h"
#include "base/version.h"
#include "broker/queue/discards.h"
#include "http/api/resources.h"
#include "os/process.h"

enum {
	PIECE_BYTES = 64 * KIB
};

struct broker_metrics {
	double started, paused, connections, queues, topics, jobs, prepared;
	double memory, memory_resident, memory_limit, disk, disk_free, disk_full, certificate_end;
	double bridges, failing_bridges, store_up, store_outages, longest_turn;
	double discards[DISCARD_REASON_COUNT], resends_forgotten;
	double history[HISTORY_PART_COUNT], history_dropped[HISTORY_PART_COUNT];
	double mqtt_connected, mqtt_away, mqtt_stuck, mqtt_messages, mqtt_bytes;
	double backup_success, backup_next, backup_bytes, backup_failed, backup_overdue;
};

struct destination_metrics {
	size_t labels_from; /* in the scrape's labels */
	size_t labels_length;
	bool is_subscription;
	const char *cause; /* NULL unless it needs attention */

	double counts[ENTRY_STATE_COUNT];
	double bytes, dead_letters, oldest_age, consumers, paused, attention, in, out;
	double producers, limit, received, acknowledged, expired, evicted, dead_lettered, discarded;
};

#define BROKER(name, field) \
	"penstock_" name, METRIC_OF_BROKER, offsetof(struct broker_metrics, field)
#define DESTINATION(name, field)                             \
	"penstock_destination_" name, METRIC_OF_DESTINATION, \
		offsetof(struct destination_metrics, field)
#define QUEUE_OR_TOPIC(name, field)                             \
	"penstock_destination_" name, METRIC_OF_QUEUE_OR_TOPIC, \
		offsetof(struct destination_metrics, field)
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
	{BROKER("mqtt_sessions", mqtt_connected),
	 "MQTT sessions, which have no series of their own.", "state=\"connected\""},
	{BROKER("mqtt_sessions", mqtt_away), .label = "state=\"away\""},
	{BROKER("mqtt_backlog_messages", mqtt_messages),
	 .help = "Messages in the backlogs of all MQTT sessions."},
	{BROKER("mqtt_backlog_size_bytes", mqtt_bytes),
	 .help = "Size of the message bodies in those backlogs."},
	{BROKER("mqtt_stuck_backlogs", mqtt_stuck),
	 .help = "Backlogs of MQTT sessions that hold messages and need attention."},
	{BROKER("running_jobs", jobs), .help = "Jobs that are running."},
	{BROKER("prepared_transactions", prepared), .help = "XA branches that await a decision."},
	{BROKER("bridges", bridges), .help = "Bridges that are not paused."},
	{BROKER("failing_bridges", failing_bridges),
	 .help = "Bridges that are retrying or waiting."},
	DISCARD_REASONS(DISCARDS) /* a row for each */
	{BROKER("resends_forgotten_total", resends_forgotten),
	 .help = "Keys and producers that duplicate detection forgot early, for lack of "
		 "memory.resend_bytes."},
	{BROKER("memory_used_bytes", memory),
	 .help = "Memory counted against limits.memory_bytes."},
	{BROKER("memory_resident_bytes", memory_resident),
	 .help = "Resident memory of the process."},
	{BROKER("memory_limit_bytes", memory_limit), .help = "The memory limit in force."},
	{BROKER("disk_used_bytes", disk), .help = "Size of the stored data."},
	{BROKER("disk_free_bytes", disk_free), .help = "Free space on the store's disk."},
	{BROKER("disk_full", disk_full), .help = "1 while a limit on disk holds back producers."},
	{BROKER("history_bytes", history[HISTORY_TRACE]),
	 "Size of the trace, the trash and the retained messages.", "part=\"trace\""},
	{BROKER("history_bytes", history[HISTORY_TRASH]), .label = "part=\"trash\""},
	{BROKER("history_bytes", history[HISTORY_RETENTION]), .label = "part=\"retention\""},
	{BROKER("history_dropped_bytes_total", history_dropped[HISTORY_TRACE]),
	 "What each of those deleted early, because of its size or for disk space.",
	 "part=\"trace\""},
	{BROKER("history_dropped_bytes_total", history_dropped[HISTORY_TRASH]),
	 .label = "part=\"trash\""},
	{BROKER("history_dropped_bytes_total", history_dropped[HISTORY_RETENTION]),
	 .label = "part=\"retention\""},
	{BROKER("backup_last_success_timestamp_seconds", backup_success),
	 .help = "With backup.directory, when the latest good backup began, or 0."},
	{BROKER("backup_next_timestamp_seconds", backup_next),
	 .help = "With backup.schedule, when the next backup is due."},
	{BROKER("backup_size_bytes", backup_bytes), .help = "Size of the newest kept backup."},
	{BROKER("backup_failed", backup_failed),
	 .help = "1 while the last backup has failed, or backup.directory cannot be used."},
	{BROKER("backup_overdue", backup_overdue),
	 .help = "1 while a scheduled backup is long overdue."},
	{BROKER("store_up", store_up), .help = "0 while the store is unreachable or slow, else 1."},
	{BROKER("store_outages_total", store_outages),
	 .help = "Times that the store has become unreachable or slow."},
	{BROKER("longest_turn_seconds", longest_turn),
	 .help = "The longest turn of the event loop in the last one to two minutes."},
	{BROKER("certificate_expiry_timestamp_seconds", certificate_end),
	 .help = "With TLS, when the broker's certificate or its chain expires."},

	{DESTINATION("messages", counts[ENTRY_READY]), "Messages, by state.", "state=\"ready\""},
	{DESTINATION("messages", counts[ENTRY_SCHEDULED]), .label = "state=\"scheduled\""},
	{DESTINATION("messages", counts[ENTRY_IN_FLIGHT]), .label = "state=\"in_flight\""},
	{DESTINATION("messages", counts[ENTRY_RETRYING]), .label = "state=\"retrying\""},
	{DESTINATION("messages", counts[ENTRY_HELD]), .label = "state=\"held\""},
	{DESTINATION("size_bytes", bytes),
	 .help = "Size of the message bodies in the destination."},
	{DESTINATION("dead_letters", dead_letters), .help = "Dead letters in the destination."},
	{DESTINATION("oldest_age_seconds", oldest_age), .help = "Age of the oldest message, or 0."},
	{DESTINATION("consumers", consumers), .help = "Consumers."},
	{DESTINATION("paused", paused), .help = "1 while producers or consumers are paused."},
	{DESTINATION("needs_attention", attention),
	 .help = "1, with the label cause, while the destination is stuck; otherwise absent."},
	{DESTINATION("in_total", in), .help = "Messages that entered the destination."},
	{DESTINATION("out_total", out), .help = "Messages that left the destination, in any way."},

	{QUEUE_OR_TOPIC("producers", producers),
	 .help = "Connections that have sent to the destination."},
	{QUEUE_OR_TOPIC("max_messages", limit),
	 .help = "The destination's max_messages, if it has one."},
	{QUEUE_OR_TOPIC("received_total", received),
	 .help = "Messages sent or moved to the destination."},
	{QUEUE_OR_TOPIC("acknowledged_total", acknowledged),
	 .help = "Messages that were consumed."},
	{QUEUE_OR_TOPIC("expired_total", expired), .help = "Messages that expired."},
	{QUEUE_OR_TOPIC("evicted_total", evicted), .help = "Messages removed to make room."},
	{QUEUE_OR_TOPIC("dead_lettered_total", dead_lettered),
	 .help = "Messages that the destination dead-lettered."},
	{QUEUE_OR_TOPIC("discarded_total", discarded),
	 .help = "Messages that the destination discarded."},
};

const size_t metric_count = COUNT_OF(metric_table);

struct scrape {
	struct broker_metrics broker;
	ARRAY_OF(struct destination_metrics) destinations;
	struct buffer labels;
	size_t next_metric;
	size_t next_destination;
};

static void drop_scrape(void *state)
{
	struct scrape *scrape = state;

	array_free(&scrape->destinations);
	buffer_free(&scrape->labels);
}

/* A name has no line break, so only quotes and backslashes need escaping. */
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

static void take_totals(struct destination_metrics *values, const struct queue_view *view)
{
	values->producers = (double)view->producers;
	values->limit = (double)view->attributes->max_messages;
	values->received = (double)view->totals->received;
	values->acknowledged = (double)view->totals->acknowledged;
	values->expired = (double)view->totals->expired;
	values->evicted = (double)view->totals->evicted;
	values->dead_lettered = (double)view->totals->dead_lettered;
	values->discarded = (double)view->totals->discarded;
}

/*
 * Temporary destinations and non-durable subscriptions are left out, since each would be a
 * short-lived series.
 */
static void take_destination(void *context, const struct queue_view *view)
{
	const struct finding *finding = &view->diagnosis.main;
	struct scrape *scrape = context;
	struct destination_metrics values = {
		.labels_from = scrape->labels.length,
		.is_subscription = view->ref.subscription.length,
		.cause = finding->needs_attention ? cause_names[finding->cause] : NULL,
		.bytes = (double)view->load.bytes,
		.dead_letters = (double)view->dead_letters,
		.oldest_age = (double)MAX(view->oldest_age_ms, 0) / 1000,
		.consumers = (double)view->consumers,
		.paused = view->state != PAUSE_NONE,
		.attention = finding->needs_attention ? 1 : -1,
		.in = (double)view->meter->total.in,
		.out = (double)view->meter->total.out,
	};

	if (values.is_subscription ? !view->durable : view->temporary)
		return;
	for (enum entry_state state = 0; state < ENTRY_STATE_COUNT; state++)
		values.counts[state] = (double)view->counts[state];
	add_label(&scrape->labels, "type=\"",
		  slice_of(values.is_subscription ? "subscription"
						  : destination_type_names[view->ref.type]));
	add_label(&scrape->labels, ",name=\"", view->ref.name);
	if (values.is_subscription)
		add_label(&scrape->labels, ",subscription=\"", view->ref.subscription);
	else
		take_totals(&values, view);
	values.labels_length = scrape->labels.length - values.labels_from;
	array_push(&scrape->destinations, values);
}

static void take_backups(struct broker_metrics *values, struct backups_view view)
{
	const struct backup_state *state = view.state;

	values->backup_success = view.is_on ? (double)state->succeeded_ms / 1000 : -1;
	values->backup_next = view.next_ms ? (double)view.next_ms / 1000 : -1;
	values->backup_bytes = state->kept.count ? (double)state->kept.items[0].bytes : -1;
	values->backup_failed = view.has_failed || view.directory_fault;
	values->backup_overdue = view.is_overdue;
}

static void take_mqtt(struct broker_metrics *values, struct mqtt_totals totals)
{
	values->mqtt_connected = (double)totals.connected;
	values->mqtt_away = (double)totals.away;
	values->mqtt_stuck = (double)totals.stuck;
	values->mqtt_messages = (double)totals.load.messages;
	values->mqtt_bytes = (double)totals.load.bytes;
}

static struct broker_metrics take_broker_values(const struct admin_op *op)
{
	const struct certificates *certificates = op->admin->certificates;
	const struct store_health *health = &op->admin->broker->journal.store->health;
	struct broker_view view = admin_view_broker(op);

	struct broker_metrics values = {
		.started = (double)view.started_ms / 1000,
		.paused = view.pause->scope != PAUSE_NONE,
		.connections = (double)view.connections,
		.queues = (double)view.queues,
		.topics = (double)view.topics,
		.jobs = (double)view.running_jobs,
		.prepared = (double)view.prepared_transactions,
		.memory = (double)view.memory_bytes,
		.memory_resident = (double)process_resident_bytes(),
		.memory_limit = (double)view.memory_limit_bytes,
		.disk = (double)view.space.used_bytes,
		.disk_free =
			view.space.free_bytes == UINT64_MAX ? -1 : (double)view.space.free_bytes,
		.disk_full = view.disk_full,
		.store_up = health->state == STORE_UP,
		.store_outages = (double)health->outages,
		.longest_turn = (double)turn_times_longest_us(&op->admin->turn_times) / 1e6,
		.resends_forgotten = (double)view.resends_forgotten,
		.certificate_end = certificates
					   ? (double)certificate_end_ms(
						     certificates_first_to_expire(certificates)) /
						     1000
					   : -1,
	};

	for (enum discard_reason reason = 0; reason < DISCARD_REASON_COUNT; reason++)
		values.discards[reason] = view.discards ? (double)view.discards[reason] : -1;
	for (enum history_part part = 0; part < HISTORY_PART_COUNT; part++) {
		values.history[part] = (double)view.history[part].bytes;
		values.history_dropped[part] = (double)view.history[part].dropped_bytes;
	}
	take_mqtt(&values, admin_total_mqtt_sessions(op->admin));
	take_backups(&values, backups_view(op->admin->backups));
	return values;
}

/* A negative value has no sample. */
static void add_sample(struct buffer *out, const struct metric *metric, const void *values,
		       struct slice labels, const char *cause)
{
	double value = *(const double *)((const char *)values + metric->offset);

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

/* Returns false once the metric has no more samples. */
static bool add_next_sample(struct buffer *out, struct scrape *scrape, const struct metric *metric)
{
	if (metric->scope == METRIC_OF_BROKER)
		add_sample(out, metric, &scrape->broker, SLICE(""), NULL);
	if (metric->scope == METRIC_OF_BROKER ||
	    scrape->next_destination == scrape->destinations.count)
		return false;
	const struct destination_metrics *ref =
		&scrape->destinations.items[scrape->next_destination++];
	bool names_cause = metric->offset == offsetof(struct destination_metrics, attention);

	if (metric->scope == METRIC_OF_DESTINATION || !ref->is_subscription)
		add_sample(
			out, metric, ref,
			(struct slice){scrape->labels.data + ref->labels_from, ref->labels_length},
			names_cause ? ref->cause : NULL);
	return true;
}

static void write_piece(struct exchange *exchange)
{
	struct buffer *out = &exchange->response.stream.pending;
	struct scrape *scrape = exchange->handler.state;

	while (out->length < PIECE_BYTES && scrape->next_metric < metric_count) {
		const struct metric *metric = &metric_table[scrape->next_metric];

		if (metric->help && !scrape->next_destination)
			buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name,
				      metric->help, metric->name,
				      strstr(metric->name, "_total") ? "counter" : "gauge");
		if (!add_next_sample(out, scrape, metric)) {
			scrape->next_metric++;
			scrape->next_destination = 0;
		}
	}
	if (scrape->next_metric == metric_count)
		reply_stream_end(exchange, true);
}

static void show_metrics(struct exchange *exchange)
{
	struct scrape *scrape = exchange_new_state(exchange, sizeof(*scrape), drop_scrape);

	scrape->broker = take_broker_values(&exchange->op);
	array_each(bridge, &exchange->op.admin->bridges) {
		enum bridge_state state = bridge_state(*bridge);

		scrape->broker.bridges += state != BRIDGE_PAUSED;
		scrape->broker.failing_bridges +=
			state == BRIDGE_RETRYING || state == BRIDGE_WAITING;
	}
	admin_list_queue_views(&exchange->op, take_destination, scrape);
	reply_stream(exchange, "text/plain; version=0.0.4; charset=utf-8", write_piece);
}

static const struct http_route routes[] = {
	{"GET", "/metrics", show_metrics, ALL(OBSERVE),
	 .summary = "Get the metrics in Prometheus's text format.", .content_type = "text/plain"},
};

const struct http_resource metrics_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
};
