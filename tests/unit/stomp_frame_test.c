/* The STOMP parser gives the same frames however its input is split. */
#include "proto/stomp/codec/frame.h"
#include "support/unit.h"

static const char stream[] = "\nSEND\r\nk\\c:a\\nb\r\ncontent-length:3\r\n\r\nx\0y\0\n\n"
			     "ACK\nid:1\n\n\0SEND\n\nplain\0";

/* Feeds the bytes a few at a time, each time from a copy of the exact size, and lists the frames.
 */
static bool parse_in_steps(struct slice bytes, size_t step, struct buffer *out)
{
	struct stomp_parser parser = {
		.version = STOMP_1_2, .max_head_bytes = 64, .max_body_bytes = 16};
	enum stomp_parsed parsed = STOMP_PARSED_NEEDS_MORE;
	struct stomp_frame frame;
	struct status status;
	size_t used = 0;

	for (size_t given = step; parsed != STOMP_PARSED_FAULT && given < bytes.length + step;
	     given += step) {
		struct slice part = slice_skip(slice_prefix(bytes, given), used);
		char *copy = memory_allocate(part.length);
		struct slice rest = {copy, part.length};

		slice_copy(copy, part);
		while ((parsed = stomp_parse(&parser, &rest, &frame, &status)) ==
		       STOMP_PARSED_FRAME) {
			buffer_printf(out, "%s(%.*s)", stomp_command_names[frame.command],
				      SLICE_ARGS(stomp_header(&frame, "k:")));
			buffer_add_hex(out, frame.body);
		}
		used += part.length - rest.length;
		free(copy);
	}
	stomp_parser_free(&parser);
	return parsed != STOMP_PARSED_FAULT;
}

TEST(stomp_frames_read_the_same_however_the_bytes_are_cut)
{
	for (size_t step = 1; step < sizeof(stream); step++) {
		struct buffer frames = {0};

		assert_true(
			parse_in_steps((struct slice){stream, sizeof(stream) - 1}, step, &frames));
		assert_slice(buffer_slice(&frames), "SEND(a\nb)780079ACK()SEND()706c61696e");
		buffer_free(&frames);
	}
}

TEST(damaged_stomp_streams_read_the_same_whole_or_bytewise)
{
	uint64_t seed = 1;

	for (int round = 0; round < 3000; round++) {
		struct buffer whole = {0};
		struct buffer bytewise = {0};
		char damaged[sizeof(stream)];
		struct slice bytes = {damaged, sizeof(damaged) - 1};

		memcpy(damaged, stream, sizeof(stream));
		for (int hits = 0; hits < 2; hits++)
			damaged[dice_roll(&seed, bytes.length)] =
				"\0\n\r:\\9x"[dice_roll(&seed, 7)];

		assert_int_equal(parse_in_steps(bytes, bytes.length, &whole),
				 parse_in_steps(bytes, 1, &bytewise));
		assert_true(slice_equal(buffer_slice(&whole), buffer_slice(&bytewise)));
		buffer_free(&whole);
		buffer_free(&bytewise);
	}
}
