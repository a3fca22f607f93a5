/*
 * Base64 encoding and decoding, by OpenSSL. Any thread. Both functions append to `out`.
 */
#pragma once

#include "base/buffer.h"

void base64_encode(struct buffer *out, struct slice bytes);

/*
 * Accepts the URL-safe alphabet, white space and missing padding too. False if the text is not
 * base64.
 */
bool base64_decode(struct buffer *out, struct slice text);
