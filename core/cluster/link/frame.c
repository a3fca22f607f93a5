#include "cluster/link/frame.h"

#include "base/fields.h"

enum {
	LENGTH_BYTES = 5
};

#define TAG_CONSTANT(name) TAG_##name,
enum frame_tag {
	FRAME_FIELDS(TAG_CONSTANT, TAG_CONSTANT)
};

void frame_encode(const struct frame *frame, struct buffer *out)
{
	size_t start = out->length;

	buffer_add_big_endian(out, 0, LENGTH_BYTES);
	buffer_add_byte(out, (uint8_t)frame->type);
#define PUT_NUMBER(name) fields_put_number(out, TAG_##name, frame->name);
#define PUT_BYTES(name) fields_put_bytes(out, TAG_##name, frame->name);
	FRAME_FIELDS(PUT_NUMBER, PUT_BYTES)
	buffer_set_big_endian(out, start, out->length - start - LENGTH_BYTES, LENGTH_BYTES);
}

static void set_field(struct frame *frame, const struct field *field)
{
#define TAKE_NUMBER(name)                    \
	case TAG_##name:                     \
		frame->name = field->number; \
		break;
#define TAKE_BYTES(name)                    \
	case TAG_##name:                    \
		frame->name = field->bytes; \
		break;
	switch (field->tag) {
		FRAME_FIELDS(TAKE_NUMBER, TAKE_BYTES)
	default:
		break;
	}
}

enum frame_decode_result frame_decode(struct slice *input, struct frame *frame)
{
	struct reader outer = reader_of(*input);
	struct reader inner =
		reader_of(reader_bytes(&outer, reader_big_endian(&outer, LENGTH_BYTES)));

	if (outer.failed)
		return FRAME_INCOMPLETE;
	*input = outer.rest;
	*frame = (struct frame){.type = (enum frame_type)reader_byte(&inner)};
	for (struct field field; fields_next(&inner, &field);)
		set_field(frame, &field);
	return inner.failed ? FRAME_DAMAGED : FRAME_COMPLETE;
}

struct blob *frame_to_blob(const struct frame *frame)
{
	struct buffer encoded = {0};

	frame_encode(frame, &encoded);

	struct blob *blob = blob_create(buffer_slice(&encoded));

	buffer_free(&encoded);
	return blob;
}

struct frame frame_from_blob(const struct blob *blob)
{
	struct slice encoded = blob_slice(blob);
	struct frame frame = {0};

	frame_decode(&encoded, &frame);
	return frame;
}

struct address frame_address(const struct frame *frame)
{
	return (struct address){.type = frame->topic ? DESTINATION_TOPIC : DESTINATION_QUEUE,
				.temporary = frame->temporary,
				.name = frame->name};
}

void frame_set_status(struct frame *frame, const struct status *status)
{
	if (!status)
		return;
	frame->code = status->code;
	frame->position = status->position;
	frame->text = slice_of(status->detail);
}

const struct status *frame_status(const struct frame *frame, struct status *storage)
{
	if (!frame->code)
		return NULL;
	status_set(storage,
		   frame->code < STATUS_CODE_COUNT ? (enum status_code)frame->code : STATUS_SYSTEM,
		   "%.*s", SLICE_ARGS(frame->text));
	storage->position = (unsigned)frame->position;
	return storage;
}

char *frame_copy_cause(const struct frame *frame)
{
	return frame->text.length ? slice_to_string(frame->text) : NULL;
}
