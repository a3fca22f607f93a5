/*
 * The messages of a simulation. A message's number decides its body, and is also the body's size.
 */
#pragma once

#include "message/message.h"
#include "sim/model.h"

/* Matches the messages whose number is odd. */
#define ODD_SELECTOR "JMSType = 'odd'"

/* Chooses the priority, the persistence, the delivery time, the expiry and the group. */
void send_roll_headers(struct send_model *send, uint64_t *dice, int64_t now_ms);

/* The caller releases the result. */
struct message *send_create_message(const struct send_model *send, unsigned number, int64_t now_ms);
void send_check_body(const struct message *message, unsigned number);

/* Adds the message id that a producer gives the message. */
void send_add_id(struct buffer *out, unsigned number);

/* The message whose id is this one's correlation id, or 0. */
unsigned send_correlated_number(unsigned number);

/* The message that has exactly these ids, or 0. */
unsigned send_number_of_ids(struct slice message_id, struct slice correlation_id);
