/*
 * A connection's input buffer, while a large message's body may stay in it and so need no copy.
 * Loop thread. Its bytes never change or move.
 */
#pragma once

#include "base/buffer.h"

struct shared_input {
	size_t references;
	struct buffer buffer;
};

/* NULL unless the buffer can hold such a body. It must stay untouched until shared_input_end(). */
struct shared_input *shared_input_begin(const struct buffer *buffer);

/* Drops the used bytes from the buffer, which gets new memory if a message has kept the old. */
void shared_input_end(struct shared_input *input, size_t used_bytes, struct buffer *buffer);

/* Takes a reference if the body lies in the input, and is nearly all of it. `input` may be NULL. */
bool shared_input_retain_for(struct shared_input *input, struct slice body);
void shared_input_release(struct shared_input *input);
