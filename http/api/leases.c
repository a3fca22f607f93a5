/* Routes that consume. */
#include <microhttpd.h>

#include "format/timestamp.h"
#include "http/api/handlers.h"
#include "http/json/filter_json.h"
#include "http/json/message_json.h"
#include "http/json/output.h"

enum {
	DEFAULT_LEASE_MS = 30000
};

static struct exchange *exchange_of(struct receive_request *receiving)
{
	return CONTAINER_OF(receiving, struct exchange, receiving);
}

static void add_message(struct receive_request *receiving, const struct envelope *envelope)
{
	json_t *message = message_json(envelope, SIZE_MAX);

	/* It is shown just before it goes out. */
	output_set(message, "state", json_string(entry_state_names[ENTRY_IN_FLIGHT]));
	output_set(message, "delivery_count", json_integer(envelope_delivery_number(envelope)));
	json_array_append_new(exchange_of(receiving)->result, message);
}

static void reply_lease(struct receive_request *receiving, uint64_t lease_id,
			const struct status *refusal)
{
	struct exchange *exchange = exchange_of(receiving);
	int64_t ends_ms = lease_id ? admin_now_ms(exchange->call.admin) + receiving->lease_ms : 0;

	if (refusal)
		reply_refusal(exchange, refusal);
	else
		reply_json(exchange, MHD_HTTP_OK,
			   json_pack("{s:o, s:o, s:O}", "lease", output_id(lease_id), "expires_at",
				     output_time(ends_ms), "items", exchange->result));
}

void receive_messages(struct exchange *exchange)
{
	const struct input *fields = &exchange->fields;

	exchange->result = json_array();
	exchange->receiving = (struct receive_request){
		.selector = input_string(fields, "selector"),
		.limit = (size_t)input_integer(fields, "limit", 1, LIMIT_LEASE_MESSAGES, 1),
		.wait_ms = input_wait_ms(&exchange->query),
		.lease_ms = input_integer(fields, "lease_ms", 1, DAY_MS, DEFAULT_LEASE_MS),
		.item = add_message,
		.done = reply_lease,
	};
	if (exchange_input_is_valid(exchange))
		admin_receive(&exchange->call, exchange->place, &exchange->receiving);
}

void settle_messages(struct exchange *exchange)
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
		admin_settle(exchange_call(exchange, reply_no_content), exchange->place,
			     &settlement);
	buffer_free(&ids);
}
