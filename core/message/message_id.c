#include "message/message_id.h"

#include <inttypes.h>

#define ASSIGNED_PREFIX "ID:penstock-"

void message_id_add_assigned(struct buffer *out, const char *broker_identity, uint64_t number)
{
	buffer_printf(out, ASSIGNED_PREFIX "%s:%" PRIu64, broker_identity, number);
}

/* Takes off what the clients for C++ and .NET append. */
static struct slice without_suffix(struct slice id)
{
	struct slice suffix = SLICE(":0:0:0");
	size_t length = id.length - MIN(id.length, suffix.length);

	return length && slice_equal(slice_skip(id, length), suffix) ? slice_prefix(id, length)
								     : id;
}

uint64_t message_id_number(struct slice id, const char *broker_identity)
{
	struct slice rest = without_suffix(id);
	uint64_t number;

	if (slice_take_prefix(&rest, ASSIGNED_PREFIX) && broker_identity &&
	    slice_take_prefix(&rest, broker_identity))
		for (struct slice part; slice_next_part(&rest, ':', &part);)
			id = part;
	return slice_to_u64(id, &number) && id.data[0] != '0' ? number : 0;
}

struct slice message_id_amqp_value(struct slice stored)
{
	bool is_typed =
		slice_take_prefix(&stored, "ID:AMQP_") &&
		(slice_take_prefix(&stored, "UUID:") || slice_take_prefix(&stored, "ULONG:") ||
		 slice_take_prefix(&stored, "BINARY:"));

	return is_typed ? stored : (struct slice){0};
}

struct wanted_spellings message_id_spellings(struct slice asked)
{
	struct wanted_spellings spellings = {.items = {asked}, .count = 1};
	struct slice bare = without_suffix(asked);

	if (bare.length != asked.length)
		spellings.items[spellings.count++] = bare;
	if (!slice_take_prefix(&bare, "ID:") || !bare.length)
		return spellings;
	spellings.items[spellings.count++] = bare;
	if ((slice_take_prefix(&bare, "AMQP_NO_PREFIX:") ||
	     slice_take_prefix(&bare, "AMQP_STRING:")) &&
	    bare.length)
		spellings.items[spellings.count++] = bare;
	return spellings;
}

bool message_id_matches(struct slice stored, const struct wanted_spellings *wanted)
{
	struct slice value = message_id_amqp_value(stored);

	for (size_t i = 0; i < wanted->count; i++)
		if (slice_equal(stored, wanted->items[i]) ||
		    (value.length && slice_equal_any_case(value, wanted->items[i])))
			return true;
	return false;
}
