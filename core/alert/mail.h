/*
 * A notification as an e-mail in plain text. Any thread. The result is all ASCII, in short lines,
 * and no name in it can add a header.
 */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

/* Whether the text is a bare address in ASCII, such as ops@example.com. */
bool mail_address_is_valid(struct slice address);

/* `to` is a list of valid addresses, with commas between. */
void mail_compose(struct buffer *out, const json_t *notification, const char *from, const char *to);
