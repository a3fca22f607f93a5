/*
 * Messages as JSON. Private to http.
 */
#pragma once

#include <jansson.h>

#include "message/envelope.h"

/* For reading: a long body is cut, and a map or a stream is shown as JSON. */
json_t *message_json(const struct envelope *envelope, size_t max_body_bytes);

/* The same without the body, which need not have been read. */
json_t *message_head_json(const struct envelope *envelope);

/* For an export: nothing is lost. */
json_t *message_exact_json(const struct envelope *envelope, const char *broker_identity);
