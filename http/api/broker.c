#include "http/api/broker.h"

#include "admin/server/warnings.h"
#include "admin/settings/settings.h"
#include "base/version.h"
#include "broker/queue/discards.h"
#include "format/keywords.h"
#include "http/api/destinations.h"
#include "http/api/resources.h"
#include "http/cluster/forward_out.h"
#include "http/json/destination_json.h"
#include "http/json/output.h"

static void add_warning(void *warnings, const struct admin_warning *warning)
{
	json_array_append_new(warnings, json_pack("{s:s, s:o, s:o, s:o}", "code", warning->code,
						  "detail", output_text(slice_of(warning->detail)),
						  "subject", output_text(warning->subject), "at",
						  output_time(warning->at_ms)));
}

/* A user with rights on only some destinations sees only the warnings about the store. */
static void add_store_warning(void *warnings, const struct admin_warning *warning)
{
	if (slice_fits(slice_of(warning->code), SLICE("store_*")))
		add_warning(warnings, warning);
}

static json_t *discards_json(const uint64_t *counts)
{
	json_t *discards = counts ? json_object() : json_null();

	for (enum discard_reason reason = 0; counts && reason < DISCARD_REASON_COUNT; reason++)
		output_set(discards, discard_reason_names[reason], output_count(counts[reason]));
	return discards;
}

static json_t *history_json(const struct history_usage *parts)
{
	json_t *history = json_object();

	for (enum history_part part = 0; part < HISTORY_PART_COUNT; part++)
		output_set(history, history_part_names[part],
			   json_pack("{s:o, s:o, s:o}", "bytes", output_count(parts[part].bytes),
				     "dropped_bytes", output_count(parts[part].dropped_bytes),
				     "gave_way_at", output_time(parts[part].gave_way_ms)));
	return history;
}

json_t *broker_json(const struct admin_op *op)
{
	const struct admin *admin = op->admin;
	struct broker_view view = admin_view_broker(op);
	json_t *broker = json_object();
	json_t *listen = json_object();
	json_t *warnings = json_array();
	struct chart recent;

	admin_chart_broker(op, view.load.messages, SPAN_MINUTES, &recent);
	output_set(broker, "name", output_text(slice_of(admin->node_name)));
	output_set(broker, "cluster", json_boolean(admin->cluster));
	output_set(broker, "version", json_string(PENSTOCK_VERSION));
	output_set(broker, "state", json_string(pause_state_names[view.pause->scope]));
	output_set(broker, "pause", output_pause(view.pause));
	output_set(broker, "started_at", output_time(view.started_ms));
	output_set(broker, "queues", output_count(view.queues));
	output_set(broker, "topics", output_count(view.topics));
	output_set(broker, "connections", output_count(view.connections));
	output_set(broker, "depth", output_count(view.load.messages));
	output_set(broker, "bytes", output_count(view.load.bytes));
	output_set(broker, "dead_letters", output_count(view.dead_letters));
	output_set(broker, "discards", discards_json(view.discards));
	output_set(broker, "resends_forgotten", output_count(view.resends_forgotten));
	output_set(broker, "rates", rates_json(chart_rates(&recent, admin_now_ms(admin))));
	output_set(broker, "memory",
		   json_pack("{s:o, s:o}", "used_bytes", output_count(view.memory_bytes),
			     "limit_bytes", output_count(view.memory_limit_bytes)));
	output_set(broker, "disk",
		   json_pack("{s:o, s:o, s:b}", "used_bytes", output_count(view.space.used_bytes),
			     "free_bytes",
			     view.space.free_bytes == UINT64_MAX
				     ? json_null()
				     : output_count(view.space.free_bytes),
			     "full", view.disk_full));
	output_set(broker, "trash_max_age_ms", json_integer(view.trash_ms));
	output_set(broker, "history",
		   admin_observes_all(op) ? history_json(view.history) : json_null());
	for (enum listener_kind port = 0; port < LISTENER_KIND_COUNT; port++)
		output_set(listen, listener_kind_names[port], json_string(admin->addresses[port]));
	output_set(broker, "listen", listen);
	admin_list_warnings(admin, admin_observes_all(op) ? add_warning : add_store_warning,
			    warnings);
	output_set(broker, "warnings", warnings);
	return broker;
}

static void show_broker(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, broker_json(&exchange->op));
}

const json_t *broker_find_partial(const json_t *partials, const char *node_name)
{
	for (size_t i = 0; i < json_array_size(partials); i++)
		if (slice_is(input_slice(json_object_get(json_array_get(partials, i), "name")),
			     node_name))
			return json_array_get(partials, i);
	return NULL;
}

json_t *broker_merged_json(const struct exchange *exchange, const json_t *partials)
{
	static const struct admin_warning incomplete = {
		"figures_partial",
		.detail = "Some destinations are changing owner or out of reach, so the totals may "
			  "leave them out; see the nodes, and ask again."};
	const json_t *own = broker_find_partial(partials, exchange->op.admin->node_name);
	json_t *sum = own ? json_deep_copy(own) : broker_json(&exchange->op);

	if (exchange->is_incomplete)
		add_warning(json_object_get(sum, "warnings"), &incomplete);
	for (size_t i = 0; i < json_array_size(partials); i++)
		if (json_array_get(partials, i) != own)
			merge_object(api_find_shape, SLICE("Broker"), sum,
				     json_array_get(partials, i));
	return sum;
}

static void merge_brokers(struct exchange *exchange, json_t *partials)
{
	reply_json(exchange, MHD_HTTP_OK, broker_merged_json(exchange, partials));
}

/* In a cluster, the response needs every node's partial result. */
static void show_changed_broker(struct exchange *exchange)
{
	if (exchange->server->cluster)
		forward_out_redirect(exchange, route_find(&rest_api, SLICE("GET"), SLICE("broker")),
				     SLICE(""));
	else
		show_broker(exchange);
}

static void pause_all(struct exchange *exchange)
{
	destinations_change_pause(exchange, false, show_changed_broker);
}

static void resume_all(struct exchange *exchange)
{
	destinations_change_pause(exchange, true, show_changed_broker);
}

static void show_broker_history(struct exchange *exchange)
{
	enum chart_span span = destinations_read_span(exchange);
	const struct admin_op *op = &exchange->op;
	struct chart chart;

	if (!exchange_input_is_valid(exchange))
		return;
	admin_chart_broker(op, admin_view_broker(op).load.messages, span, &chart);
	reply_json(exchange, MHD_HTTP_OK, chart_json(&chart, admin_now_ms(op->admin)));
}

static int compare_lengths(const json_t *a, const json_t *b, void *context)
{
	(void)context;
	return (int)json_array_size(json_object_get(b, "depth")) -
	       (int)json_array_size(json_object_get(a, "depth"));
}

/* The other histories are added to the longest, whose node has run for the longest time. */
static void merge_histories(struct exchange *exchange, json_t *partials)
{
	json_t *charts = merge_sort(json_incref(partials), compare_lengths, NULL);
	json_t *sum = json_incref(json_array_get(charts, 0));

	for (size_t i = 1; i < json_array_size(charts); i++)
		merge_object(api_find_shape, SLICE("History"), sum, json_array_get(charts, i));
	json_decref(charts);
	reply_json(exchange, MHD_HTTP_OK, sum);
}

static void stop_broker(struct exchange *exchange)
{
	admin_stop_broker(exchange_admin_op(exchange, reply_no_content));
}

static json_t *keys_json(const struct buffer *list)
{
	struct slice rest = buffer_slice(list);
	json_t *keys = json_array();

	for (struct slice key; keywords_next(&rest, &key);)
		json_array_append_new(keys, output_text(key));
	return keys;
}

static void reply_report(struct exchange *exchange)
{
	const struct reload_report *report = exchange->handler.state;

	reply_json(exchange, MHD_HTTP_OK,
		   json_pack("{s:o, s:o, s:o}", "changed", keys_json(&report->changed),
			     "needs_restart", keys_json(&report->needs_restart), "overridden",
			     keys_json(&report->overridden)));
}

static void drop_report(void *report)
{
	reload_report_free(report);
}

static void reload_broker(struct exchange *exchange)
{
	admin_reload(exchange_admin_op(exchange, reply_report),
		     exchange_new_state(exchange, sizeof(struct reload_report), drop_report));
}

#define DISCARD_FIELD(constant, name, level, cause) name ":integer/sum "

static const struct shape shapes[] = {
	{"Memory", .fields = "used_bytes:integer/sum limit_bytes:integer/sum"},
	{"Disk", .fields = "used_bytes:integer free_bytes:integer? full:boolean"},
	{"PartUsage",
	 .fields = "bytes:integer/sum dropped_bytes:integer/sum gave_way_at:time?/max"},
	{"HistoryUsage",
	 .fields = "trace:PartUsage/fields trash:PartUsage/fields retention:PartUsage/fields"},
	{"Listen", .fields = "messaging:string http:string messaging_tls:string https:string"},
	/* `detail` is no key: for one problem, two nodes may say "down" and "unreachable". */
	{"Warning", .fields = "code:string/key detail:string subject:string/key at:time?/key"},
	{"Reload", .fields = "changed:[]string needs_restart:[]string overridden:[]string"},
	{"Discards", .fields = DISCARD_REASONS(DISCARD_FIELD)},
	{"Broker",
	 .fields = "name:string cluster:boolean version:string state:PauseState pause:Pause? "
		   "started_at:time queues:integer/sum topics:integer/sum connections:integer/sum "
		   "depth:integer/sum bytes:integer/sum dead_letters:integer/sum "
		   "discards:Discards?/fields resends_forgotten:integer/sum rates:Rates/fields "
		   "memory:Memory/fields disk:Disk history:HistoryUsage?/fields "
		   "trash_max_age_ms:integer listen:Listen warnings:[]Warning/union"},
};

static const struct http_route routes[] = {
	{"GET", "broker", show_broker, SOMEWHERE(OBSERVE),
	 .summary = "Show the broker's state, totals and warnings.", .response = "Broker",
	 .merge = merge_brokers, .may_be_incomplete = true},
	{"GET", "broker/history", show_broker_history, SOMEWHERE(OBSERVE),
	 .summary = "Get the history of the whole broker's depth and rates.", .parameters = "span",
	 .response = "History", .merge = merge_histories, .may_be_incomplete = true},
	{"POST", "broker/pause", pause_all, ALL(MANAGE),
	 .summary = "Pause the whole broker, and so every destination.", .fields = "scope reason",
	 .response = "Broker", .audited = true, .owner = &main_slot_owner},
	{"POST", "broker/resume", resume_all, ALL(MANAGE),
	 .summary = "Lift the pause of the whole broker.", .fields = "scope reason",
	 .response = "Broker", .audited = true, .owner = &main_slot_owner},
	{"POST", "broker/stop", stop_broker, ADMIN,
	 .summary = "Stop the broker, or this node, cleanly.", .audited = true},
	{"POST", "broker/reload", reload_broker, ADMIN,
	 .summary = "Read the settings and certificates again, all or none, as SIGHUP does.",
	 .response = "Reload", .audited = true},
};

const struct http_resource broker_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
