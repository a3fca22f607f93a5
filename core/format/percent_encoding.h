/* The percent-encoding in the addresses that messaging clients write. Any thread. */
#pragma once

#include "base/buffer.h"

/* Appends the decoded text. A stray `%` stands for itself, and in a query `+` for a space. */
void percent_decode(struct buffer *out, struct slice text, bool is_query);
