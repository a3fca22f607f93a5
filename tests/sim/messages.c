#include "sim/messages.h"

#include "message/property.h"
#include "sim/fail.h"
#include "sim/roll.h"

void send_roll_headers(struct send_model *send, uint64_t *dice, int64_t now_ms)
{
	send->priority = 4 * roll(dice, 3);
	send->persistent = roll(dice, 4);
	send->due_ms = roll(dice, 8) ? 0 : now_ms + roll(dice, 300);
	send->expires_ms = roll(dice, 8) ? 0 : now_ms + 1 + roll(dice, 600);
	send->group = roll(dice, 2) ? 0 : 1 + roll(dice, GROUP_COUNT);
	send->ends_group = send->group && !roll(dice, 5);
}

void send_add_id(struct buffer *out, unsigned number)
{
	if (number)
		buffer_printf(out, "m%u", number);
}

unsigned send_correlated_number(unsigned number)
{
	return number % 2 ? 0 : number / 2;
}

static unsigned number_of_id(struct slice id)
{
	uint64_t number;

	return slice_take_prefix(&id, "m") && slice_to_u64(id, &number) && number <= MAX_MESSAGES
		       ? (unsigned)number
		       : 0;
}

unsigned send_number_of_ids(struct slice message_id, struct slice correlation_id)
{
	unsigned number = number_of_id(message_id);

	return number_of_id(correlation_id) == send_correlated_number(number) ? number : 0;
}

static void fill_body(char *body, unsigned number)
{
	for (unsigned i = 0; i < number; i++)
		body[i] = (char)(number * 31 + i);
}

struct message *send_create_message(const struct send_model *send, unsigned number, int64_t now_ms)
{
	const char group[] = {'g', (char)('0' + send->group), '\0'};
	struct buffer properties = {0};
	struct buffer id = {0};
	struct buffer correlation_id = {0};
	char body[MAX_MESSAGES];
	struct status status;

	if (send->group)
		properties_add(&properties, SLICE("JMSXGroupID"), value_string(slice_of(group)));
	if (send->ends_group)
		properties_add(&properties, SLICE("JMSXGroupSeq"), value_long(-1));
	fill_body(body, number);
	send_add_id(&id, number);
	send_add_id(&correlation_id, send_correlated_number(number));

	struct headers headers = {
		.priority = (uint8_t)send->priority,
		.persistent = send->persistent,
		.expires_ms = send->expires_ms,
		.deliver_at_ms = send->due_ms,
		.message_id = buffer_slice(&id),
		.correlation_id = buffer_slice(&correlation_id),
		.type = number % 2 ? SLICE("odd") : SLICE("even"),
		.properties = buffer_slice(&properties),
	};
	struct message *message =
		message_create(&headers, (struct slice){body, number}, now_ms, &status);

	expect(message, "%s", status.detail);
	buffer_free(&properties);
	buffer_free(&id);
	buffer_free(&correlation_id);
	return message;
}

void send_check_body(const struct message *message, unsigned number)
{
	char expected[MAX_MESSAGES];

	fill_body(expected, MIN(number, MAX_MESSAGES));
	expect(number <= MAX_MESSAGES &&
		       slice_equal(message->body, (struct slice){expected, number}),
	       "message %u has the wrong body", number);
}
