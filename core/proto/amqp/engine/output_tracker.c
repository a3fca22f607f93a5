#include "proto/amqp/engine/output_tracker.h"

#include "proto/amqp/engine/validator.h"

/* Proton writes no extended header, and the shortest form of a descriptor. */
enum {
	CHANNEL_OFFSET = 6,
	CODE_OFFSET = AMQP_HEADER_BYTES + 2,
};

static size_t frame_bytes(struct slice head)
{
	struct reader reader = reader_of(head);

	return slice_take_prefix(&head, "AMQP") ? AMQP_HEADER_BYTES : reader_big_endian(&reader, 4);
}

static enum amqp_code code_of(struct slice head)
{
	return head.length > CODE_OFFSET ? (uint8_t)head.data[CODE_OFFSET] : AMQP_UNKNOWN;
}

/* How much of the frame is needed, as far as its start tells. */
static size_t needed_bytes(struct slice head)
{
	if (head.length < AMQP_HEADER_BYTES)
		return AMQP_HEADER_BYTES;
	return code_of(head) == AMQP_ATTACH ? frame_bytes(head)
					    : MIN(frame_bytes(head), CODE_OFFSET + 1);
}

static void note_frame(struct output_tracker *tracker, struct slice head)
{
	struct reader reader = reader_of(slice_skip(head, CHANNEL_OFFSET));
	uint16_t channel = (uint16_t)reader_big_endian(&reader, 2);
	struct slice fields[2]; /* name, handle */
	uint64_t handle = 0;

	if (code_of(head) == AMQP_BEGIN) {
		while (tracker->next_outgoing_ids.count <= channel)
			array_push(&tracker->next_outgoing_ids, 0);
		tracker->next_outgoing_ids.items[channel] = 0;
	} else if (code_of(head) == AMQP_TRANSFER) {
		tracker->next_outgoing_ids.items[channel]++;
	} else if (code_of(head) == AMQP_ATTACH) {
		encoding_fields(encoding_described(reader.rest).value, fields, COUNT_OF(fields));
		encoding_number(fields[1], &handle);
		tracker->last_attached =
			(struct link_handle){.channel = channel, .handle = (uint32_t)handle};
	}
}

void output_tracker_feed(struct output_tracker *tracker, struct slice bytes)
{
	struct buffer *head = &tracker->head;

	while (bytes.length > tracker->skip_bytes) {
		bytes = slice_skip(bytes, tracker->skip_bytes);
		tracker->skip_bytes = 0;

		struct slice piece =
			slice_prefix(bytes, needed_bytes(buffer_slice(head)) - head->length);

		buffer_add(head, piece);
		bytes = slice_skip(bytes, piece.length);
		if (head->length < needed_bytes(buffer_slice(head)))
			continue;
		note_frame(tracker, buffer_slice(head));
		tracker->skip_bytes = frame_bytes(buffer_slice(head)) - head->length;
		head->length = 0;
	}
	tracker->skip_bytes -= bytes.length;
}

void output_tracker_free(struct output_tracker *tracker)
{
	buffer_free(&tracker->head);
	array_free(&tracker->next_outgoing_ids);
}
