/* Routes for the broker itself. */

#include "admin/server/warnings.h"
#include "base/version.h"
#include "broker/queue/discards.h"
#include "format/timestamp.h"
#include "http/api/handlers.h"
#include "http/cluster/forwarder.h"
#include "http/cluster/merge.h"
#include "http/json/destination_json.h"
#include "http/json/output.h"
#include "http/server/route.h"

void show_health(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, json_pack("{s:s}", "status", "alive"));
}

/* Anyone may ask, so the refusal does not say where the store is. */
static bool is_ready(const struct admin *admin, struct status *refusal)
{
	if (!admin_is_serving(admin))
		return status_fail(refusal, STATUS_UNAVAILABLE,
				   "The broker is not serving; try again later.");
	if (admin->broker->journal.store->health.state != STORE_UP)
		return status_fail(refusal, STATUS_UNAVAILABLE,
				   "The broker's store is away or slow; see its log or console.");
	return !admin->cluster || cluster_accepts_clients(admin->cluster, refusal);
}

void show_readiness(struct exchange *exchange)
{
	struct status refusal;

	if (is_ready(exchange->call.admin, &refusal))
		reply_json(exchange, MHD_HTTP_OK, json_pack("{s:s}", "status", "serving"));
	else
		reply_refusal(exchange, &refusal);
}

static void add_warning(void *warnings, const struct admin_warning *warning)
{
	json_array_append_new(warnings, json_pack("{s:s, s:o, s:o, s:o}", "code", warning->code,
						  "detail", output_text(slice_of(warning->detail)),
						  "subject", output_text(warning->subject), "at",
						  output_time(warning->at_ms)));
}

/* Of the warnings, only those about the store concern a user who has just some destinations. */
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

json_t *broker_json(const struct admin_op *call)
{
	const struct admin *admin = call->admin;
	struct broker_view view = admin_view_broker(call);
	json_t *broker = json_object();
	json_t *listen = json_object();
	json_t *warnings = json_array();
	struct chart recent;

	admin_chart_broker(call, view.load.messages, SPAN_MINUTES, &recent);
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
	for (enum listener_kind port = 0; port < LISTENER_KIND_COUNT; port++)
		output_set(listen, listener_kind_names[port], json_string(admin->addresses[port]));
	output_set(broker, "listen", listen);
	admin_list_warnings(admin, admin_observes_all(call) ? add_warning : add_store_warning,
			    warnings);
	output_set(broker, "warnings", warnings);
	return broker;
}

void show_broker(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, broker_json(&exchange->call));
}

/* Two nodes may have other words for one matter, such as "down" and "unreachable". */
static bool is_same_warning(const json_t *a, const json_t *b)
{
	static const char *const keys[] = {"code", "subject", "at"};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!json_equal(json_object_get(a, keys[i]), json_object_get(b, keys[i])))
			return false;
	return true;
}

static void add_new_warnings(json_t *warnings, const json_t *more)
{
	for (size_t i = 0; i < json_array_size(more); i++) {
		bool is_known = false;

		for (size_t j = 0; j < json_array_size(warnings); j++)
			is_known |= is_same_warning(json_array_get(warnings, j),
						    json_array_get(more, i));
		if (!is_known)
			json_array_append(warnings, json_array_get(more, i));
	}
}

const json_t *broker_among(const json_t *partials, const char *name)
{
	for (size_t i = 0; i < json_array_size(partials); i++)
		if (slice_is(input_slice(json_object_get(json_array_get(partials, i), "name")),
			     name))
			return json_array_get(partials, i);
	return NULL;
}

/* What is no sum is this node's own. */
json_t *brokers_json(const struct exchange *exchange, const json_t *partials)
{
	static const struct admin_warning partial = {
		"figures_partial",
		.detail = "Some destinations are changing owner or out of reach, so the totals may "
			  "leave them out; see the nodes, and ask again."};
	const json_t *own = broker_among(partials, exchange->call.admin->node_name);
	json_t *sum = own ? json_deep_copy(own) : broker_json(&exchange->call);

	if (exchange->is_incomplete)
		add_warning(json_object_get(sum, "warnings"), &partial);
	for (size_t i = 0; i < json_array_size(partials); i++) {
		const json_t *partial_result = json_array_get(partials, i);

		if (partial_result == own)
			continue;
		merge_add(sum, partial_result,
			  "queues topics connections depth bytes dead_letters resends_forgotten");
		for (const char *const *reason = discard_reason_names; *reason; reason++)
			merge_add(json_object_get(sum, "discards"),
				  json_object_get(partial_result, "discards"), *reason);
		merge_add(json_object_get(sum, "rates"), json_object_get(partial_result, "rates"),
			  "in out");
		merge_add(json_object_get(sum, "memory"), json_object_get(partial_result, "memory"),
			  "used_bytes limit_bytes");
		add_new_warnings(json_object_get(sum, "warnings"),
				 json_object_get(partial_result, "warnings"));
	}
	return sum;
}

void merge_brokers(struct exchange *exchange, json_t *partials)
{
	reply_json(exchange, MHD_HTTP_OK, brokers_json(exchange, partials));
}

void show_changed_broker(struct exchange *exchange)
{
	if (exchange->server->forwarder)
		forward_out_redirect(exchange, route_find(SLICE("GET"), SLICE("broker")),
				     SLICE(""));
	else
		show_broker(exchange);
}

void stop_broker(struct exchange *exchange)
{
	admin_stop_broker(exchange_call(exchange, reply_no_content));
}

struct download {
	struct store_backup backup;
	struct exchange *exchange;
};

static void drop_download(void *download)
{
	request_abandon(&((struct download *)download)->backup.request);
}

static void on_backup(struct request *request, const struct status *refusal)
{
	struct download *download = CONTAINER_OF(request, struct download, backup.request);
	struct exchange *exchange = download->exchange;
	struct buffer name = {0};

	if (refusal) {
		reply_refusal(exchange, refusal);
		return;
	}
	buffer_printf(&name, "attachment; filename=\"penstock-%.10s.backup\"",
		      timestamp_format(admin_now_ms(exchange->call.admin)).text);
	reply_file(exchange, "application/vnd.sqlite3", download->backup.fd,
		   download->backup.bytes);
	reply_header(exchange, "Content-Disposition", buffer_string(&name));
	buffer_free(&name);
}

void download_backup(struct exchange *exchange)
{
	struct download *download = exchange_new_state(exchange, sizeof(*download), drop_download);

	*download = (struct download){.backup.request.done = on_backup, .exchange = exchange};
	admin_back_up(&exchange->call, &download->backup);
}
