/*
 * Converts text between UTF-8 and another character set, with iconv. Any thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

/*
 * Adds the bytes as UTF-8. False if the set is unknown, or the bytes are not in it.
 * With `is_cut`, they may end in the middle of a character.
 */
bool charset_decode(struct buffer *out, struct slice charset, struct slice bytes, bool is_cut);

/* Adds the UTF-8 text in that set. A refusal names the first character that the set lacks. */
bool charset_encode(struct buffer *out, struct slice charset, struct slice text,
		    struct status *status);
