/*
 * Base64, by OpenSSL. Any thread.
 */
#pragma once

#include "base/buffer.h"

void base64_encode(struct buffer *out, struct slice bytes);

/* Also takes the URL-safe alphabet, line breaks, and missing padding. False if it is not base64. */
bool base64_decode(struct buffer *out, struct slice text);
