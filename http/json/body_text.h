/*
 * The field `body_text`: the body as text, for a message that declares a character set other than
 * UTF-8 by its content type, its XML declaration or a UTF-16 byte order mark. Any thread.
 */
#pragma once

#include "http/json/input.h"

/* Sets `charset` if the message declares one, and `body_text` if the body is valid in it. */
void body_text_to_json(json_t *object, const struct message *message, size_t max_body_bytes);

/*
 * Encodes `text` in the character set of a message with these headers and the previous body `old`.
 * A text message whose body is then not UTF-8 becomes a bytes message, since JMS would garble it.
 */
bool body_text_encode(struct buffer *out, struct headers *headers, struct slice old,
		      struct slice text, struct status *status);
