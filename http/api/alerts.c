/*
 * Alerts. Loop thread. In a cluster, each node knows the incidents and failures of its own slots.
 */
#include "admin/alerts/alerts.h"

#include "admin/alerts/origin.h"
#include "http/api/resources.h"
#include "http/json/output.h"

enum {
	SHOWN_INCIDENTS = 20
};

/*
 * The fields of a GET's response that are not attributes. A PUT ignores them, so that the response
 * can be put back as it is.
 */
#define SHOWN_FIELDS                                                                             \
	"name receiver channel has_url has_secret has_password silenced_until firing incidents " \
	"last_sent_at last_error last_error_at"

static json_t *incidents_json(const struct admin *admin, const struct incidents *incidents)
{
	struct buffer console_url = {0};
	struct notification_origin origin = alerts_origin(admin, &console_url);
	json_t *items = json_array();

	list_each(incident, &incidents->all, struct incident, link) {
		if (json_array_size(items) == MIN(incidents->firing_count, SHOWN_INCIDENTS))
			break;
		if (incident->phase == INCIDENT_FIRING)
			json_array_append_new(items,
					      notification_describe(incident, origin.console_url));
	}
	buffer_free(&console_url);
	return items;
}

static json_t *alert_json(const struct admin *admin, const struct alert *alert)
{
	const struct alert_attributes *attributes = &alert->attributes;
	json_t *object = json_object();
	struct buffer receiver = {0};
	struct outbound_target target;
	struct status failure;

	outbound_parse_url(attributes->url, &target);
	channel_add_receiver(&receiver, attributes);
	output_set(object, "name", output_text(slice_of(alert->name)));
	output_set(object, "receiver", output_text_or_null(buffer_slice(&receiver)));
	output_set(object, "channel",
		   json_string(alert_format_names[channel_format(attributes, &target)]));
	output_set(object, "has_url", json_boolean(*attributes->url));
	output_set(object, "has_secret", json_boolean(*attributes->secret));
	output_set(object, "has_password", json_boolean(*attributes->password));
	output_set(object, "silenced_until",
		   output_time(alert_is_silenced(alert) ? alert->silenced_until_ms : 0));
	output_set(object, "firing", output_count(alert->incidents.firing_count));
	output_set(object, "incidents", incidents_json(admin, &alert->incidents));
	output_set(object, "last_sent_at", output_time(alert->delivery.last_sent_ms));
	output_set(object, "last_error",
		   alert_check_health(alert, &failure) ? json_null()
						       : output_text(slice_of(failure.detail)));
	output_set(object, "last_error_at", output_time(alert->delivery.last_error_ms));
	buffer_free(&receiver);
	return output_attributes(object, &alert_schema, attributes);
}

static void list_alerts(struct exchange *exchange)
{
	json_t *items = json_array();

	array_each(alert, &exchange->op.admin->alerts)
		json_array_append_new(items, alert_json(exchange->op.admin, *alert));
	reply_paged(exchange, output_page(items, json_null()));
}

static void show_alert(struct exchange *exchange)
{
	const struct admin *admin = exchange->op.admin;
	const struct alert *alert =
		alerts_require(admin, exchange->target.ref.name, &exchange->fault);

	if (alert)
		reply_json(exchange, exchange->handler.created ? MHD_HTTP_CREATED : MHD_HTTP_OK,
			   alert_json(admin, alert));
	else
		reply_refusal(exchange, &exchange->fault);
}

/* Adds up those of the nodes' `views` that are of the named alert. NULL if there is none. */
static json_t *merged_json(const json_t *views, struct slice name)
{
	json_t *sum = NULL;

	for (size_t i = 0; i < json_array_size(views); i++) {
		const json_t *view = json_array_get(views, i);
		json_t *error = json_object_get(view, "last_error");

		if (!slice_equal(input_slice(json_object_get(view, "name")), name))
			continue;
		if (sum)
			merge_object(api_find_shape, SLICE("Alert"), sum, view);
		else
			sum = json_deep_copy(view);
		if (json_is_string(error))
			json_object_set(sum, "last_error", error);
	}
	while (json_array_size(json_object_get(sum, "incidents")) > SHOWN_INCIDENTS)
		json_array_remove(json_object_get(sum, "incidents"), SHOWN_INCIDENTS);
	return sum;
}

static void merge_alerts(struct exchange *exchange, json_t *partials)
{
	json_t *views = merge_lists(partials, "items");
	json_t *items = json_array();

	array_each(alert, &exchange->op.admin->alerts) {
		json_t *sum = merged_json(views, slice_of((*alert)->name));

		if (sum)
			json_array_append_new(items, sum);
	}
	json_decref(views);
	reply_paged(exchange, output_page(items, json_null()));
}

/* The alert may have changed since the nodes answered, and its attributes must match the ETag. */
static void merge_alert(struct exchange *exchange, json_t *partials)
{
	const struct alert *alert = alerts_find(exchange->op.admin, exchange->target.ref.name);
	json_t *sum = alert ? merged_json(partials, exchange->target.ref.name) : NULL;

	if (sum)
		reply_json(exchange, MHD_HTTP_OK,
			   output_attributes(sum, &alert_schema, &alert->attributes));
	else
		show_alert(exchange);
}

static void configure(struct exchange *exchange, bool replace)
{
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, SHOWN_FIELDS, &attributes);
	if (exchange_input_is_valid(exchange))
		admin_put_alert(exchange_admin_op(exchange, show_alert), exchange->target.ref.name,
				buffer_slice(&attributes), replace, &exchange->handler.created);
	buffer_free(&attributes);
}

static void put_alert(struct exchange *exchange)
{
	configure(exchange, true);
}

static void change_alert(struct exchange *exchange)
{
	configure(exchange, false);
}

static void delete_alert(struct exchange *exchange)
{
	admin_delete_alert(exchange_admin_op(exchange, reply_no_content),
			   exchange->target.ref.name);
}

static void silence_alert(struct exchange *exchange)
{
	int64_t duration_ms =
		input_integer(&exchange->fields, "duration_ms", 1, LONGEST_SILENCE_MS, 0);

	if (!duration_ms)
		input_fail(&exchange->fields,
			   "duration_ms is missing; say how long the silence lasts.");
	if (exchange_input_is_valid(exchange))
		admin_silence_alert(exchange_admin_op(exchange, show_alert),
				    exchange->target.ref.name, duration_ms);
}

static void unsilence_alert(struct exchange *exchange)
{
	admin_silence_alert(exchange_admin_op(exchange, show_alert), exchange->target.ref.name, 0);
}

static void drop_test(void *test)
{
	alert_test_abandon(test);
}

static void show_test(struct exchange *exchange)
{
	const struct alert_test *test = exchange->handler.state;

	reply_json(exchange, MHD_HTTP_OK,
		   json_pack("{s:b, s:o}", "delivered", !test->failure.code, "error",
			     output_text_or_null(slice_of(test->failure.detail))));
}

static void test_alert(struct exchange *exchange)
{
	struct alert_test *test = exchange_new_state(exchange, sizeof(*test), drop_test);
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, SHOWN_FIELDS, &attributes);
	if (exchange_input_is_valid(exchange))
		admin_test_alert(exchange_admin_op(exchange, show_test), exchange->target.ref.name,
				 buffer_slice(&attributes), test);
	buffer_free(&attributes);
}

static bool alert_etag(const struct exchange *exchange, struct buffer *configuration)
{
	return alerts_add_configuration(exchange->op.admin, exchange->target.ref.name,
					configuration);
}

static const struct shape shapes[] = {
	{"AlertChannel", .words = alert_format_names + ALERT_FORMAT_JSON},
	{"SubjectKind", .words = subject_kind_names},
	{"AlertAttributes", .attributes = &alert_schema},
	{"AlertChange", .fields = "+AlertAttributes inherit~[]string"},
	{"Incident",
	 .fields = "id:id kind:SubjectKind name:string subscription:string? label:string "
		   "cause:string text:string link:string? started_at:time ended_at:time?"},
	{"Alert", .fields = "name:string receiver:string? channel:AlertChannel has_url:boolean "
			    "has_secret:boolean has_password:boolean silenced_until:time? "
			    "firing:integer/sum incidents:[]Incident/concat last_sent_at:time?/max "
			    "last_error:string? last_error_at:time?/max +AlertAttributes"},
	{"AlertTest", .fields = "delivered:boolean error:string?"},
};

static const struct http_route routes[] = {
	{"GET", "alerts", list_alerts, ALL(OBSERVE), .summary = "List the alerts.",
	 .parameters = PAGED, .item = "Alert", .merge = merge_alerts, .may_be_incomplete = true},
	{"GET", "alerts/{name}", show_alert, ALL(OBSERVE),
	 .summary = "Show an alert, with what is firing and its last error.", .response = "Alert",
	 .merge = merge_alert, .may_be_incomplete = true, .etag = alert_etag},
	{"PUT", "alerts/{name}", put_alert, ADMIN,
	 .summary = "Create an alert, or replace its attributes. `url` alone is enough.",
	 .body = "AlertChange", .response = "Alert", MAY_CREATE, .owner = &main_slot_owner,
	 .etag = alert_etag},
	{"PATCH", "alerts/{name}", change_alert, ADMIN,
	 .summary = "Change some attributes of an alert.", .body = "AlertChange",
	 .response = "Alert", .audited = true, .owner = &main_slot_owner, .etag = alert_etag},
	{"DELETE", "alerts/{name}", delete_alert, ADMIN, .summary = "Delete an alert.",
	 .audited = true, .owner = &main_slot_owner, .etag = alert_etag},
	{"POST", "alerts/{name}/silence", silence_alert, ALL(MANAGE),
	 .summary = "Keep an alert from sending anything for a time.",
	 .fields = "duration_ms reason", .required = "duration_ms", .response = "Alert",
	 .audited = true, .owner = &main_slot_owner},
	{"POST", "alerts/{name}/unsilence", unsilence_alert, ALL(MANAGE),
	 .summary = "End an alert's silence.", .fields = "reason", .response = "Alert",
	 .audited = true, .owner = &main_slot_owner},
	{"POST", "alerts/{name}/test", test_alert, ADMIN,
	 .summary = "Send a test notification, with the given attributes applied. The alert need "
		    "not exist.",
	 .body = "AlertChange", .response = "AlertTest", .key_use = KEY_UNUSED},
};

const struct http_resource alerts_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
