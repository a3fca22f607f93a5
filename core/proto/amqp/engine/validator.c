#include "proto/amqp/engine/validator.h"

#include <inttypes.h>

#include "base/limits.h"

#define FRAMING_ERROR "amqp:connection:framing-error"

enum {
	TYPE_AMQP = 0,
	TYPE_SASL = 1,
	/* Proton keeps a handle in an int, and gives negative values special meanings. */
	MAX_HANDLE = INT32_MAX,
	MAX_TAG_BYTES = 32,
};

struct channel {
	struct link link;
	struct id_map handles; /* each maps to an element of `handle_states` */
	uint64_t handles_end;  /* above every handle that has been attached */
};

enum handle_state {
	HANDLE_RECEIVER,
	HANDLE_SENDER,
	HANDLE_MID_TRANSFER, /* the peer is in the middle of a multi-frame transfer */
	HANDLE_STATE_COUNT,
};

static char handle_states[HANDLE_STATE_COUNT];

void validator_init(struct frame_validator *validator, bool is_client)
{
	*validator = (struct frame_validator){.is_client = is_client, .sasl_frame = AMQP_SASL_INIT};
	list_init(&validator->all_channels);
}

static void channel_free(struct frame_validator *validator, struct channel *channel)
{
	validator->link_count -= channel->handles.count;
	link_remove(&channel->link);
	id_map_free(&channel->handles);
	free(channel);
}

void validator_free(struct frame_validator *validator)
{
	list_each(channel, &validator->all_channels, struct channel, link)
		channel_free(validator, channel);
	id_map_free(&validator->channels);
}

static bool wants_header(const struct frame_validator *validator)
{
	return validator->stage == EXPECT_ANY_HEADER || validator->stage == EXPECT_AMQP_HEADER;
}

static bool read_performative(struct slice body, struct amqp_frame *frame, struct amqp_fault *fault)
{
	struct reader reader = reader_of(body);
	struct slice performative = encoding_take(&reader);
	struct described described = encoding_described(performative);

	frame->code = described.code;
	frame->fields = described.value;
	return (described.code && encoding_kind(described.value) == ENCODING_LIST &&
		encoding_is_decodable(performative)) ||
	       amqp_fault(fault, "amqp:decode-error", STATUS_INVALID,
			  "A frame is malformed, or nests deeper than %d levels; check the AMQP "
			  "library that sent it.",
			  LIMIT_VALUE_NESTING);
}

bool validator_peek(const struct frame_validator *validator, struct slice input,
		    struct amqp_frame *frame, struct amqp_fault *fault)
{
	size_t max_bytes = validator->stage == EXPECT_FRAMES || validator->is_client
				   ? LIMIT_AMQP_FRAME_BYTES
				   : LIMIT_LOGIN_FRAME_BYTES;
	struct reader reader = reader_of(input);
	uint64_t size = reader_big_endian(&reader, 4);
	size_t offset = 4 * (size_t)reader_byte(&reader);
	uint8_t type = reader_byte(&reader);

	*frame = (struct amqp_frame){0};
	if (input.length < AMQP_HEADER_BYTES || validator->stage == EXPECT_LOGIN_RESULT ||
	    validator->stage == EXPECT_NOTHING)
		return true;
	if (wants_header(validator)) {
		frame->bytes = slice_prefix(input, AMQP_HEADER_BYTES);
		return true;
	}
	if (size > max_bytes)
		return amqp_fault(fault, FRAMING_ERROR, STATUS_TOO_LARGE,
				  "A frame has %" PRIu64 " bytes, and the limit is %zu; keep to "
				  "max-frame-size.",
				  size, max_bytes);
	if (offset < AMQP_HEADER_BYTES || offset > size ||
	    type != (validator->stage == EXPECT_SASL_FRAME ? TYPE_SASL : TYPE_AMQP))
		return amqp_fault(fault, FRAMING_ERROR, STATUS_INVALID,
				  "A frame's header has a wrong size, offset or type; check the "
				  "AMQP library that sent it.");
	if (input.length < size)
		return true;
	frame->bytes = slice_prefix(input, size);
	return offset == size || read_performative(slice_skip(frame->bytes, offset), frame, fault);
}

static bool check_header(struct frame_validator *validator, struct slice header,
			 struct amqp_fault *fault)
{
	if (validator->stage == EXPECT_ANY_HEADER && slice_equal(header, SLICE(AMQP_SASL_HEADER)))
		validator->stage = EXPECT_SASL_FRAME;
	else if (slice_equal(header, SLICE(AMQP_PLAIN_HEADER)))
		validator->stage = EXPECT_OPEN;
	else
		return amqp_fault(fault, FRAMING_ERROR, STATUS_UNSUPPORTED,
				  "It does not speak AMQP 1.0, and may speak 0-9-1 or want TLS; "
				  "use AMQP 1.0, or STOMP.");
	return true;
}

static bool refuse_out_of_order(const struct amqp_frame *frame, struct amqp_fault *fault)
{
	return amqp_fault(fault, "amqp:illegal-state", STATUS_INVALID,
			  "A frame with the code 0x%02x came out of turn; check the AMQP library "
			  "that sent it.",
			  frame->code);
}

static bool check_sasl(struct frame_validator *validator, const struct amqp_frame *frame,
		       struct amqp_fault *fault)
{
	enum amqp_code due = validator->sasl_frame;

	if (validator->is_client)
		due = due == AMQP_SASL_INIT ? AMQP_SASL_MECHANISMS : AMQP_SASL_OUTCOME;
	if (frame->code != due)
		return refuse_out_of_order(frame, fault);
	validator->sasl_frame = AMQP_SASL_RESPONSE;
	if (due != AMQP_SASL_MECHANISMS)
		validator->stage = validator->is_client ? EXPECT_AMQP_HEADER : EXPECT_LOGIN_RESULT;
	return true;
}

static bool refuse_field(const char *name, struct amqp_fault *fault)
{
	return amqp_fault(fault, "amqp:invalid-field", STATUS_INVALID,
			  "A frame's %s is missing or out of range; check the AMQP library that "
			  "sent it.",
			  name);
}

static bool check_begin(struct frame_validator *validator, uint64_t number,
			const struct amqp_frame *frame, struct amqp_fault *fault)
{
	struct slice remote_channel;

	encoding_fields(frame->fields, &remote_channel, 1);
	if (number >= LIMIT_AMQP_SESSIONS)
		return amqp_fault(fault, FRAMING_ERROR, STATUS_TOO_LARGE,
				  "The connection has %d sessions, which is the limit; end one.",
				  LIMIT_AMQP_SESSIONS);
	if ((encoding_kind(remote_channel) != ENCODING_NULL) != validator->is_client ||
	    (validator->is_client && validator->channels.count))
		return refuse_out_of_order(frame, fault);

	struct channel *channel = NEW(struct channel);

	id_map_put(&validator->channels, number, channel);
	list_append(&validator->all_channels, &channel->link);
	return true;
}

static bool check_attach(struct frame_validator *validator, struct channel *channel,
			 const struct amqp_frame *frame, struct amqp_fault *fault)
{
	struct slice fields[3]; /* name, handle, role */
	uint64_t handle;

	encoding_fields(frame->fields, fields, COUNT_OF(fields));
	if (encoding_kind(fields[0]) != ENCODING_STRING ||
	    slice_has(encoding_payload(fields[0]), '\0'))
		return refuse_field("link name", fault);
	if (!encoding_number(fields[1], &handle) || handle > MAX_HANDLE)
		return refuse_field("handle", fault);
	if (id_map_get(&channel->handles, handle))
		return amqp_fault(fault, "amqp:session:handle-in-use", STATUS_INVALID,
				  "The handle %" PRIu64 " is in use; give each link its own.",
				  handle);
	if (validator->link_count == LIMIT_CONNECTION_OBJECTS)
		return amqp_fault(fault, NULL, STATUS_TOO_LARGE,
				  "The connection has %d links, which is the limit; detach one.",
				  LIMIT_CONNECTION_OBJECTS);
	id_map_put(&channel->handles, handle,
		   &handle_states[encoding_is_true(fields[2]) ? HANDLE_RECEIVER : HANDLE_SENDER]);
	channel->handles_end = MAX(channel->handles_end, handle + 1);
	validator->link_count++;
	return true;
}

static bool check_link_frame(struct frame_validator *validator, struct channel *channel,
			     const struct amqp_frame *frame, struct amqp_fault *fault)
{
	enum {
		HANDLE,
		DELIVERY_ID,
		TAG,
		MORE = 5,
		ABORTED = 9,
	};
	struct slice fields[ABORTED + 1];
	uint64_t handle = UINT64_MAX;
	uint64_t unused;

	encoding_fields(frame->fields, fields, COUNT_OF(fields));
	encoding_number(fields[HANDLE], &handle);

	const char *state = id_map_get(&channel->handles, handle);
	bool continues = encoding_is_true(fields[MORE]) && !encoding_is_true(fields[ABORTED]);

	if (!state)
		return amqp_fault(fault, "amqp:session:unattached-handle", STATUS_INVALID,
				  "A frame names a link that is not attached; attach it first.");
	if (frame->code == AMQP_DETACH) {
		id_map_remove(&channel->handles, handle);
		validator->link_count--;
		return true;
	}
	if (state == &handle_states[HANDLE_RECEIVER])
		return refuse_out_of_order(frame, fault);
	if (state == &handle_states[HANDLE_SENDER] &&
	    (!encoding_number(fields[DELIVERY_ID], &unused) ||
	     encoding_payload(fields[TAG]).length > MAX_TAG_BYTES))
		return refuse_field("delivery-id or delivery-tag", fault);
	if (continues != (state == &handle_states[HANDLE_MID_TRANSFER])) {
		id_map_remove(&channel->handles, handle);
		id_map_put(&channel->handles, handle,
			   &handle_states[continues ? HANDLE_MID_TRANSFER : HANDLE_SENDER]);
	}
	return true;
}

uint16_t amqp_frame_channel(const struct amqp_frame *frame)
{
	struct reader reader = reader_of(slice_skip(frame->bytes, AMQP_HEADER_BYTES - 2));

	return (uint16_t)reader_big_endian(&reader, 2);
}

bool validator_is_late_flow(const struct frame_validator *validator, const struct amqp_frame *frame)
{
	struct slice fields[FLOW_HANDLE + 1];
	uint64_t handle;

	if (frame->code != AMQP_FLOW)
		return false;

	const struct channel *channel = id_map_get(&validator->channels, amqp_frame_channel(frame));

	encoding_fields(frame->fields, fields, COUNT_OF(fields));
	return encoding_number(fields[FLOW_HANDLE], &handle) && handle < channel->handles_end &&
	       !id_map_get(&channel->handles, handle);
}

static bool check_session_frame(struct frame_validator *validator, const struct amqp_frame *frame,
				struct amqp_fault *fault)
{
	uint64_t number = amqp_frame_channel(frame);
	struct channel *channel = id_map_get(&validator->channels, number);

	if ((frame->code == AMQP_BEGIN) != !channel)
		return refuse_out_of_order(frame, fault);
	switch (frame->code) {
	case AMQP_BEGIN:
		return check_begin(validator, number, frame, fault);
	case AMQP_ATTACH:
		return check_attach(validator, channel, frame, fault);
	case AMQP_TRANSFER:
	case AMQP_DETACH:
		return check_link_frame(validator, channel, frame, fault);
	case AMQP_END:
		channel_free(validator, id_map_remove(&validator->channels, number));
		return true;
	case AMQP_FLOW:
	case AMQP_DISPOSITION:
		return true;
	default:
		return refuse_out_of_order(frame, fault);
	}
}

bool validator_check(struct frame_validator *validator, const struct amqp_frame *frame,
		     struct amqp_fault *fault)
{
	if (wants_header(validator))
		return check_header(validator, frame->bytes, fault);
	if (validator->stage == EXPECT_SASL_FRAME)
		return check_sasl(validator, frame, fault);
	if (!frame->code)
		return true;
	if (validator->stage == EXPECT_OPEN) {
		validator->stage = EXPECT_FRAMES;
		return frame->code == AMQP_OPEN || refuse_out_of_order(frame, fault);
	}
	if (frame->code != AMQP_CLOSE)
		return check_session_frame(validator, frame, fault);
	validator->stage = EXPECT_NOTHING;
	return true;
}
