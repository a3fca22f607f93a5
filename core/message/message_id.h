/*
 * The ids by which people know a message, and how they are compared. Any thread.
 */
#pragma once

#include "base/buffer.h"

/* Adds the JMSMessageID of a message whose producer gave none. `number` is its id in the store. */
void message_id_add_assigned(struct buffer *out, const char *broker_identity, uint64_t number);

/* The number in an id that the broker assigned, or in one that is only a number. Else 0. */
uint64_t message_id_number(struct slice id, const char *broker_identity);

/*
 * An AMQP id that is not a string is stored with a prefix, which its producer does not know of.
 * Returns the rest of such an id, and else an empty slice.
 */
struct slice message_id_amqp_value(struct slice stored);

/*
 * An id as someone asks for it. Clients show an id that is not in their own format with a prefix or
 * a suffix, so it may be stored in any of these spellings. They borrow from it.
 */
struct wanted_spellings {
	struct slice items[4];
	size_t count;
};

struct wanted_spellings message_id_spellings(struct slice asked);

/* Whether a spelling is the stored id or, in any letter case, its AMQP value. */
bool message_id_matches(struct slice stored, const struct wanted_spellings *wanted);
