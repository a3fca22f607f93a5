/*
 * Cryptographically secure random bytes and text. Any thread. These functions cannot fail.
 */
#pragma once

#include "base/buffer.h"

void random_fill(void *bytes, size_t count);

/* Appends `count` random letters and digits, without those that look alike. */
void random_add_text(struct buffer *out, size_t count);
