/*
 * Converts text between UTF-8 and another character set, with iconv. Any thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

/*
 * Appends the bytes as UTF-8. False if the character set is unknown, or the bytes are not valid in
 * it. With `is_cut`, the bytes may end in the middle of a character.
 */
bool charset_decode(struct buffer *out, struct slice charset, struct slice bytes, bool is_cut);

/* "UTF-8" or "UTF-16" if the bytes start with the byte order mark of one of them, or else NULL. */
const char *charset_of_mark(struct slice bytes);

/* Appends UTF-8 text in `charset`. A refusal names the first character that the set lacks. */
bool charset_encode(struct buffer *out, struct slice charset, struct slice text,
		    struct status *status);
