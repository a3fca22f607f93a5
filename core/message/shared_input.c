#include "message/shared_input.h"

#include <stdint.h>

#include "base/limits.h"

enum {
	/*
	 * A smaller body is copied in about a millisecond, and leaves its buffer for the next
	 * frame.
	 */
	LEAST_SHARED_BYTES = 4 * MIB
};

struct shared_input *shared_input_begin(const struct buffer *buffer)
{
	if (buffer->length < LEAST_SHARED_BYTES)
		return NULL;

	struct shared_input *input = NEW(struct shared_input);

	*input = (struct shared_input){.references = 1, .buffer = *buffer};
	return input;
}

void shared_input_end(struct shared_input *input, size_t used_bytes, struct buffer *buffer)
{
	if (!input || input->references == 1) {
		free(input);
		buffer_drop_front(buffer, used_bytes);
		return;
	}
	*buffer = (struct buffer){0};
	buffer_add(buffer, slice_skip(buffer_slice(&input->buffer), used_bytes));
	shared_input_release(input);
}

bool shared_input_retain_for(struct shared_input *input, struct slice body)
{
	if (!input || body.length < input->buffer.length / 8 * 7 ||
	    (uintptr_t)body.data - (uintptr_t)input->buffer.data >= input->buffer.length)
		return false;
	input->references++;
	return true;
}

void shared_input_release(struct shared_input *input)
{
	if (!input || --input->references)
		return;
	buffer_free(&input->buffer);
	free(input);
}
