/* Routes for the broker itself and its settings. */

#include "base/version.h"
#include "handlers.h"
#include "output.h"
#include "place_json.h"

void show_health(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, json_pack("{s:s}", "status", "alive"));
}

void show_readiness(struct exchange *exchange)
{
	struct status refusal;

	if (admin_is_serving(exchange->call.admin)) {
		reply_json(exchange, MHD_HTTP_OK, json_pack("{s:s}", "status", "serving"));
		return;
	}
	status_set(&refusal, STATUS_UNAVAILABLE, "The broker is not serving; try again later.");
	reply_refusal(exchange, &refusal);
}

json_t *broker_json(const struct admin_call *call)
{
	const struct admin *admin = call->admin;
	struct broker_view view = admin_view_broker(call);
	json_t *broker = json_object();
	struct pace pace;

	admin_pace(admin, view.meter, view.load.messages, &pace);
	output_set(broker, "name", output_text(slice_of(admin->node_name)));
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
	output_set(broker, "rates", rates_json(pace.rates));
	output_set(broker, "memory",
		   json_pack("{s:o, s:o}", "used_bytes", output_count(view.memory_bytes),
			     "limit_bytes", output_count(view.memory_limit_bytes)));
	output_set(broker, "disk",
		   json_pack("{s:o, s:o, s:b}", "used_bytes", output_count(view.space.used_bytes),
			     "free_bytes", output_count(MIN(view.space.free_bytes, INT64_MAX)),
			     "full", view.disk_full));
	output_set(broker, "listen",
		   json_pack("{s:s, s:s}", "messaging", admin->messaging_addresses, "http",
			     admin->http_addresses));
	return broker;
}

void show_broker(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, broker_json(&exchange->call));
}

void stop_broker(struct exchange *exchange)
{
	admin_stop_broker(exchange_call(exchange, reply_no_content));
}

static json_t *setting_json(const struct setting *setting, const struct settings *settings)
{
	struct buffer value = {0};

	setting_add_value(setting, settings, &value);

	json_t *json = json_pack("{s:s, s:o, s:s, s:b, s:o, s:s}", "key", setting->key, "value",
				 output_text(buffer_slice(&value)), "default",
				 setting->default_text, "live", setting->live, "choices",
				 output_words(setting->type == SETTING_BOOLEAN
						      ? (const char *const[]){"true", "false", NULL}
						      : setting->choices),
				 "help", setting->help);

	buffer_free(&value);
	return json;
}

void list_settings(struct exchange *exchange)
{
	json_t *items = json_array();

	for (size_t i = 0; i < setting_count; i++)
		json_array_append_new(
			items, setting_json(&setting_table[i], exchange->call.admin->settings));
	reply_json(exchange, MHD_HTTP_OK, output_page(items, json_null()));
}

void change_settings(struct exchange *exchange)
{
	struct buffer changes = {0};

	input_properties(&exchange->fields, &changes);
	if (exchange_input_is_valid(exchange))
		admin_change_settings(exchange_call(exchange, list_settings),
				      buffer_slice(&changes));
	buffer_free(&changes);
}
