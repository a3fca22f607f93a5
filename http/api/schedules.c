/* Schedules: the messages that recur, or that are delayed on their way to a topic. Loop thread. */
#include "admin/schedules/schedules.h"
#include "http/api/resources.h"
#include "http/json/output.h"

struct schedule_request {
	struct schedule_scan scan;
	struct id_page page; /* its cursor is a position */
};

static void drop_request(void *state)
{
	struct schedule_request *request = state;

	schedule_scan_stop(&request->scan);
	json_decref(request->page.items);
}

static json_t *schedule_json(const struct schedule_view *view)
{
	const struct schedule *schedule = &view->schedule;
	bool is_endless = schedule->repeats == SCHEDULE_ENDLESS ||
			  (schedule->cron.length && !schedule->repeats);
	json_t *json = json_object();

	output_set(json, "id", output_id(view->id));
	output_set(json, "destination",
		   output_ref((struct queue_ref){.type = view->destination.type,
						 .name = view->destination.name}));
	output_set(json, "sender", output_text_or_null(view->sender));
	output_set(json, "state", json_string(entry_state_names[view->state]));
	output_set(json, "next_at", output_time(view->next_ms));
	output_set(json, "cron", output_text_or_null(schedule->cron));
	output_set(json, "period_ms",
		   schedule->period_ms ? json_integer(schedule->period_ms) : json_null());
	output_set(json, "repeats", is_endless ? json_null() : json_integer(schedule->repeats));
	return json;
}

static bool add_schedule(struct admin_op *op, const struct schedule_view *view)
{
	struct schedule_request *request = CONTAINER_OF(op, struct exchange, op)->handler.state;

	return id_page_has_room(&request->page, view->position) &&
	       id_page_add(&request->page, schedule_json(view));
}

static void reply_page(struct exchange *exchange)
{
	struct schedule_request *request = exchange->handler.state;

	if (!exchange_may_proceed(exchange))
		return;
	reply_json(exchange, MHD_HTTP_OK, id_page_json(&request->page));
	request->page.items = NULL;
}

static void list_schedules(struct exchange *exchange)
{
	struct schedule_request *request =
		exchange_new_state(exchange, sizeof(*request), drop_request);
	uint64_t first_position = input_id_cursor(&exchange->query, 0);

	request->page.limit = input_page_limit(&exchange->query);
	if (exchange_input_is_valid(exchange))
		admin_list_schedules(exchange_admin_op(exchange, reply_page), &request->scan,
				     first_position, add_schedule);
}

static void cancel_schedule(struct exchange *exchange)
{
	struct schedule_request *request =
		exchange_new_state(exchange, sizeof(*request), drop_request);

	admin_cancel_schedule(exchange_admin_op(exchange, reply_no_content), &request->scan,
			      exchange->target.id);
}

static const struct shape shapes[] = {
	{"Schedule",
	 .fields =
		 "id:id destination:DestinationRef sender:string? state:MessageState next_at:time "
		 "cron:string? period_ms:integer? repeats:integer?"},
};

static const struct http_route routes[] = {
	{"GET", "schedules", list_schedules, SOMEWHERE(OBSERVE),
	 .summary =
		 "List the schedules, oldest first. `repeats` counts the firings after the next, "
		 "or after each tick of `cron`; null is without end.",
	 .parameters = PAGED, .item = "Schedule", .owner = &main_slot_owner},
	{"DELETE", "schedules/{id}", cancel_schedule, SOMEWHERE(MANAGE),
	 .summary = "Cancel a schedule. The messages that it has sent stay.", .audited = true,
	 .owner = &main_slot_owner},
};

const struct http_resource schedules_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
