/* Consuming over REST: receiving messages on a lease, and settling them. Loop thread. */
#include "admin/messages/receive.h"
#include "format/timestamp.h"
#include "http/api/resources.h"
#include "http/json/filter_json.h"
#include "http/json/message_json.h"
#include "http/json/output.h"

enum {
	DEFAULT_LEASE_MS = 30000
};

struct receive_state {
	struct receive_request request;
	struct exchange *exchange;
};

/* Messages whose response has not reached the client return to their queue. */
static void drop_receive(void *state)
{
	struct receive_state *receive = state;
	enum response_fate fate = receive->exchange->response.fate;

	receive_request_abandon(&receive->request);
	if (fate != RESPONSE_WRITTEN)
		receive_request_retract(receive->exchange->op.admin, &receive->request,
					fate == RESPONSE_CUT_SHORT);
}

static struct exchange *exchange_of(struct receive_request *request)
{
	return CONTAINER_OF(request, struct receive_state, request)->exchange;
}

static void add_message(struct receive_request *request, const struct envelope *envelope)
{
	json_t *message = message_json(envelope, SIZE_MAX);

	/* The entry is not in flight yet, but will be when the client reads this. */
	output_set(message, "state", json_string(entry_state_names[ENTRY_IN_FLIGHT]));
	output_set(message, "delivery_count", json_integer(envelope_delivery_number(envelope)));
	json_array_append_new(exchange_of(request)->handler.result, message);
}

static void reply_lease(struct receive_request *request, uint64_t lease_id,
			const struct status *refusal)
{
	struct exchange *exchange = exchange_of(request);
	int64_t ends_ms = lease_id ? admin_now_ms(exchange->op.admin) + request->lease_ms : 0;

	exchange->response.lease_id = lease_id;
	exchange->response.leased_count = json_array_size(exchange->handler.result);
	if (refusal)
		reply_refusal(exchange, refusal);
	else
		reply_json(exchange, MHD_HTTP_OK,
			   json_pack("{s:o, s:o, s:O}", "lease", output_id(lease_id), "expires_at",
				     output_time(ends_ms), "items", exchange->handler.result));
}

static void receive_messages(struct exchange *exchange)
{
	const struct input *fields = &exchange->fields;
	struct receive_state *receive =
		exchange_new_state(exchange, sizeof(*receive), drop_receive);

	receive->exchange = exchange;
	exchange->handler.result = json_array();
	receive->request = (struct receive_request){
		.selector = input_string(fields, "selector"),
		.limit = (size_t)input_integer(fields, "limit", 1, LIMIT_LEASE_MESSAGES, 1),
		.wait_ms = input_wait_ms(&exchange->query),
		.lease_ms = input_integer(fields, "lease_ms", 1, DAY_MS, DEFAULT_LEASE_MS),
		.item = add_message,
		.done = reply_lease,
	};
	if (exchange_input_is_valid(exchange))
		admin_receive(&exchange->op, exchange->target.ref, &receive->request);
}

static void settle_messages(struct exchange *exchange)
{
	const struct input *fields = &exchange->fields;
	const json_t *list = json_object_get(fields->object, "ids");
	struct buffer ids = {0};
	struct receive_settlement settlement = {
		.has_ids = list,
		.outcome = (enum receive_outcome)input_choice(fields, "outcome",
							      receive_outcome_names, RECEIVE_ACK),
		.cause = input_string(fields, "cause"),
		.delay_ms = input_integer(fields, "delay_ms", 0, YEAR_MS, -1),
		.lease_ms = input_integer(fields, "lease_ms", 1, DAY_MS, 0),
	};

	if (!slice_to_u64(input_string(fields, "lease"), &settlement.lease_id))
		input_fail(fields, "lease is missing or is no id; give it as receive did.");
	if (settlement.lease_ms && !list)
		input_fail(fields, "lease_ms needs ids, since settling every message ends the "
				   "lease; to only extend it, give \"ids\": [].");
	if (list)
		filter_read_ids(fields, list, &ids);
	settlement.ids = buffer_slice(&ids);
	if (exchange_input_is_valid(exchange))
		admin_settle(exchange_admin_op(exchange, reply_no_content), exchange->target.ref,
			     &settlement);
	buffer_free(&ids);
}

static const struct shape shapes[] = {
	{"Outcome", .words = receive_outcome_names},
	{"Lease", .fields = "lease:id? expires_at:time? items:[]Message"},
};

static const struct http_route routes[] = {
	{"POST", "S/receive", receive_messages, ON(CONSUME),
	 .summary = "Receive messages on a lease, waiting up to `wait` seconds for the first.",
	 .parameters = "wait", .fields = "limit lease_ms selector", .response = "Lease",
	 .takes_messages = true, .owner = &destination_owner},
	{"POST", "S/settle", settle_messages, ON(CONSUME),
	 .summary = "Settle the messages of a lease, or extend the lease.",
	 .fields = "lease ids outcome cause delay_ms lease_ms", .required = "lease",
	 .owner = &destination_owner},
};

const struct http_resource leases_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
