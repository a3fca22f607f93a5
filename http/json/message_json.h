/*
 * Writes messages as JSON. Loop thread. A damaged message has only its entry's fields.
 */
#pragma once

#include <jansson.h>

#include "message/envelope.h"

/* For display: a long body is cut, and a map or a stream is shown as JSON. */
json_t *message_json(const struct envelope *envelope, size_t max_body_bytes);

/* As message_json(), but without the body, which need not have been loaded. */
json_t *message_head_json(const struct envelope *envelope);

/* For an export: an import of the result restores the message exactly. */
json_t *message_exact_json(const struct envelope *envelope, const char *broker_identity);
