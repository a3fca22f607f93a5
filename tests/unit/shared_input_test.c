/* A large body stays in the buffer that it arrived in. */
#include "base/limits.h"
#include "message/message.h"
#include "support/unit.h"

/* Makes a message of the input's first bytes, and drops those from the input. */
static struct message *take(struct buffer *buffer, size_t bytes)
{
	struct headers headers = {.input = shared_input_begin(buffer)};
	struct message *message = message_create(
		&headers, slice_prefix(buffer_slice(buffer), bytes), 1, &(struct status){0});

	shared_input_end(headers.input, bytes, buffer);
	return message;
}

TEST(body_that_is_most_of_a_large_input_is_not_copied_and_outlives_its_frame)
{
	struct buffer buffer = {0};

	memset(buffer_reserve(&buffer, 5 * MIB + 1), 'x', 5 * MIB + 1);
	buffer.length = 5 * MIB + 1;
	buffer_add_string(&buffer, "next");

	const char *arrived_at = buffer.data;
	struct message *small = take(&buffer, 1);
	struct message *large = take(&buffer, 5 * MIB);

	assert_ptr_not_equal(small->body.data, arrived_at);
	assert_ptr_equal(large->body.data, arrived_at);
	assert_slice(buffer_slice(&buffer), "next");
	buffer_free(&buffer);
	assert_slice(slice_skip(large->body, 5 * MIB - 2), "xx");
	message_release(small);
	message_release(large);
}
