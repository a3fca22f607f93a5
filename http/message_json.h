/*
 * Messages to and from JSON. Private to http.
 */
#pragma once

#include "input.h"

#define MESSAGE_FIELDS                                                                    \
	"body body_base64 priority persistent ttl_ms delay_ms deliver_at correlation_id " \
	"message_id "                                                                     \
	"type content_type reply_to properties"

/* NULL after a fault, which is left in the input. */
struct message *message_from_json(const struct input *input, int64_t now_ms);

json_t *message_json(const struct envelope *envelope, size_t max_body_bytes);
