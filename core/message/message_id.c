#include "message/message_id.h"

#include <inttypes.h>

#define ASSIGNED_PREFIX "ID:penstock-"

void message_id_add_assigned(struct buffer *out, const char *broker_identity, uint64_t number)
{
	buffer_printf(out, ASSIGNED_PREFIX "%s:%" PRIu64, broker_identity, number);
}

uint64_t message_id_number(struct slice id, const char *broker_identity)
{
	struct slice rest = id;
	uint64_t number;

	/* A JMS client shows more parts than the broker assigned. The number comes last in both. */
	if (slice_take_prefix(&rest, ASSIGNED_PREFIX) && broker_identity &&
	    slice_take_prefix(&rest, broker_identity))
		for (struct slice part; slice_next_part(&rest, ':', &part);)
			id = part;
	return slice_to_u64(id, &number) ? number : 0;
}

struct slice message_id_amqp_value(struct slice stored)
{
	bool is_typed =
		slice_take_prefix(&stored, "ID:AMQP_") &&
		(slice_take_prefix(&stored, "UUID:") || slice_take_prefix(&stored, "ULONG:") ||
		 slice_take_prefix(&stored, "BINARY:"));

	return is_typed ? stored : (struct slice){0};
}

bool message_id_matches(struct slice stored, struct slice wanted)
{
	struct slice value = message_id_amqp_value(stored);

	return slice_equal(stored, wanted) || (value.length && slice_equal_any_case(value, wanted));
}
