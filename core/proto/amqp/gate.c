#include "proto/amqp/gate.h"

#include <inttypes.h>

#include "base/limits.h"

#define FRAMING_ERROR "amqp:connection:framing-error"

enum {
	HEADER_BYTES = 8, /* of the protocol header, and of a frame header */
	TYPE_AMQP = 0,
	TYPE_SASL = 1,
	/* Proton keeps a handle in an int, and gives negative values special meanings. */
	MAX_HANDLE = INT32_MAX,
	MAX_TAG_BYTES = 32,
};

struct channel {
	struct link link;
	struct id_map handles; /* each maps to an element of `handle_states` */
};

enum use {
	USE_RECEIVES,
	USE_SENDS,
	USE_CONTINUES, /* the peer is in the middle of a multi-frame transfer */
	USE_COUNT,
};

static char uses[USE_COUNT];

void gate_init(struct gate *gate, bool is_client)
{
	*gate = (struct gate){is_client, .sasl_frame = AMQP_SASL_INIT};
	list_init(&gate->all_channels);
}

static void channel_free(struct gate *gate, struct channel *channel)
{
	gate->link_count -= channel->handles.count;
	link_remove(&channel->link);
	id_map_free(&channel->handles);
	free(channel);
}

void gate_free(struct gate *gate)
{
	list_each(channel, &gate->all_channels, struct channel, link)
		channel_free(gate, channel);
	id_map_free(&gate->channels);
}

static bool wants_header(const struct gate *gate)
{
	return gate->stage == GATE_ANY_HEADER || gate->stage == GATE_PLAIN_HEADER;
}

static bool read_performative(struct slice body, struct unit *unit, struct amqp_fault *fault)
{
	struct reader reader = reader_of(body);
	struct slice performative = outline_take(&reader);
	struct described described = outline_described(performative);

	unit->code = described.code;
	unit->fields = described.value;
	return (described.code && outline_kind(described.value) == OUTLINE_LIST &&
		outline_is_sound(performative)) ||
	       amqp_fault(fault, "amqp:decode-error", STATUS_INVALID,
			  "A frame is malformed, or nests deeper than %d levels; check the AMQP "
			  "library that sent it.",
			  LIMIT_VALUE_NESTING);
}

bool gate_peek(const struct gate *gate, struct slice input, struct unit *unit,
	       struct amqp_fault *fault)
{
	size_t max_bytes = gate->stage == GATE_FRAMES || gate->is_client ? LIMIT_AMQP_FRAME_BYTES
									 : LIMIT_LOGIN_FRAME_BYTES;
	struct reader reader = reader_of(input);
	uint64_t size = reader_big_endian(&reader, 4);
	size_t offset = 4 * (size_t)reader_byte(&reader);
	uint8_t type = reader_byte(&reader);

	*unit = (struct unit){0};
	if (input.length < HEADER_BYTES || gate->stage == GATE_SASL_WAIT ||
	    gate->stage == GATE_SHUT)
		return true;
	if (wants_header(gate)) {
		unit->bytes = slice_prefix(input, HEADER_BYTES);
		return true;
	}
	if (size > max_bytes)
		return amqp_fault(fault, FRAMING_ERROR, STATUS_TOO_LARGE,
				  "A frame has %" PRIu64 " bytes, and the limit is %zu; keep to "
				  "max-frame-size.",
				  size, max_bytes);
	if (offset < HEADER_BYTES || offset > size ||
	    type != (gate->stage == GATE_SASL_FRAME ? TYPE_SASL : TYPE_AMQP))
		return amqp_fault(fault, FRAMING_ERROR, STATUS_INVALID,
				  "A frame's header has a wrong size, offset or type; check the "
				  "AMQP library that sent it.");
	if (input.length < size)
		return true;
	unit->bytes = slice_prefix(input, size);
	return offset == size || read_performative(slice_skip(unit->bytes, offset), unit, fault);
}

static bool pass_header(struct gate *gate, struct slice header, struct amqp_fault *fault)
{
	if (gate->stage == GATE_ANY_HEADER && slice_equal(header, SLICE(AMQP_SASL_HEADER)))
		gate->stage = GATE_SASL_FRAME;
	else if (slice_equal(header, SLICE(AMQP_PLAIN_HEADER)))
		gate->stage = GATE_OPEN;
	else
		return amqp_fault(fault, FRAMING_ERROR, STATUS_UNSUPPORTED,
				  "It does not speak AMQP 1.0, and may speak 0-9-1 or want TLS; "
				  "use AMQP 1.0, or STOMP.");
	return true;
}

static bool refuse_turn(const struct unit *unit, struct amqp_fault *fault)
{
	return amqp_fault(fault, "amqp:illegal-state", STATUS_INVALID,
			  "A frame with the code 0x%02x came out of turn; check the AMQP library "
			  "that sent it.",
			  unit->code);
}

static bool pass_sasl(struct gate *gate, const struct unit *unit, struct amqp_fault *fault)
{
	enum amqp_code due = gate->sasl_frame;

	if (gate->is_client)
		due = due == AMQP_SASL_INIT ? AMQP_SASL_MECHANISMS : AMQP_SASL_OUTCOME;
	if (unit->code != due)
		return refuse_turn(unit, fault);
	gate->sasl_frame = AMQP_SASL_RESPONSE;
	if (due != AMQP_SASL_MECHANISMS)
		gate->stage = gate->is_client ? GATE_PLAIN_HEADER : GATE_SASL_WAIT;
	return true;
}

static bool refuse_field(const char *name, struct amqp_fault *fault)
{
	return amqp_fault(fault, "amqp:invalid-field", STATUS_INVALID,
			  "A frame's %s is missing or out of range; check the AMQP library that "
			  "sent it.",
			  name);
}

static bool pass_begin(struct gate *gate, uint64_t number, const struct unit *unit,
		       struct amqp_fault *fault)
{
	struct slice remote_channel;

	outline_fields(unit->fields, &remote_channel, 1);
	if (number >= LIMIT_AMQP_SESSIONS)
		return amqp_fault(fault, FRAMING_ERROR, STATUS_TOO_LARGE,
				  "The connection has %d sessions, which is the limit; end one.",
				  LIMIT_AMQP_SESSIONS);
	if ((outline_kind(remote_channel) != OUTLINE_NULL) != gate->is_client ||
	    (gate->is_client && gate->channels.count))
		return refuse_turn(unit, fault);

	struct channel *channel = NEW(struct channel);

	id_map_put(&gate->channels, number, channel);
	list_append(&gate->all_channels, &channel->link);
	return true;
}

static bool pass_attach(struct gate *gate, struct channel *channel, const struct unit *unit,
			struct amqp_fault *fault)
{
	struct slice fields[3]; /* name, handle, role */
	uint64_t handle;

	outline_fields(unit->fields, fields, COUNT_OF(fields));
	if (outline_kind(fields[0]) != OUTLINE_STRING ||
	    slice_has(outline_payload(fields[0]), '\0'))
		return refuse_field("link name", fault);
	if (!outline_number(fields[1], &handle) || handle > MAX_HANDLE)
		return refuse_field("handle", fault);
	if (id_map_get(&channel->handles, handle))
		return amqp_fault(fault, "amqp:session:handle-in-use", STATUS_INVALID,
				  "The handle %" PRIu64 " is in use; give each link its own.",
				  handle);
	if (gate->link_count == LIMIT_CONNECTION_OBJECTS)
		return amqp_fault(fault, NULL, STATUS_TOO_LARGE,
				  "The connection has %d links, which is the limit; detach one.",
				  LIMIT_CONNECTION_OBJECTS);
	id_map_put(&channel->handles, handle,
		   &uses[outline_is_true(fields[2]) ? USE_RECEIVES : USE_SENDS]);
	gate->link_count++;
	return true;
}

static bool pass_on_link(struct gate *gate, struct channel *channel, const struct unit *unit,
			 struct amqp_fault *fault)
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

	outline_fields(unit->fields, fields, COUNT_OF(fields));
	outline_number(fields[HANDLE], &handle);

	const char *use = id_map_get(&channel->handles, handle);
	bool continues = outline_is_true(fields[MORE]) && !outline_is_true(fields[ABORTED]);

	if (!use)
		return amqp_fault(fault, "amqp:session:unattached-handle", STATUS_INVALID,
				  "A frame names a link that is not attached; attach it first.");
	if (unit->code == AMQP_DETACH) {
		id_map_remove(&channel->handles, handle);
		gate->link_count--;
		return true;
	}
	if (use == &uses[USE_RECEIVES])
		return refuse_turn(unit, fault);
	if (use == &uses[USE_SENDS] && (!outline_number(fields[DELIVERY_ID], &unused) ||
					outline_payload(fields[TAG]).length > MAX_TAG_BYTES))
		return refuse_field("delivery-id or delivery-tag", fault);
	if (continues != (use == &uses[USE_CONTINUES])) {
		id_map_remove(&channel->handles, handle);
		id_map_put(&channel->handles, handle, &uses[continues ? USE_CONTINUES : USE_SENDS]);
	}
	return true;
}

static bool pass_on_channel(struct gate *gate, const struct unit *unit, struct amqp_fault *fault)
{
	struct reader reader = reader_of(slice_skip(unit->bytes, HEADER_BYTES - 2));
	uint64_t number = reader_big_endian(&reader, 2);
	struct channel *channel = id_map_get(&gate->channels, number);

	if ((unit->code == AMQP_BEGIN) != !channel)
		return refuse_turn(unit, fault);
	switch (unit->code) {
	case AMQP_BEGIN:
		return pass_begin(gate, number, unit, fault);
	case AMQP_ATTACH:
		return pass_attach(gate, channel, unit, fault);
	case AMQP_TRANSFER:
	case AMQP_DETACH:
		return pass_on_link(gate, channel, unit, fault);
	case AMQP_END:
		channel_free(gate, id_map_remove(&gate->channels, number));
		return true;
	case AMQP_FLOW:
	case AMQP_DISPOSITION:
		return true;
	default:
		return refuse_turn(unit, fault);
	}
}

bool gate_pass(struct gate *gate, const struct unit *unit, struct amqp_fault *fault)
{
	if (wants_header(gate))
		return pass_header(gate, unit->bytes, fault);
	if (gate->stage == GATE_SASL_FRAME)
		return pass_sasl(gate, unit, fault);
	if (!unit->code)
		return true;
	if (gate->stage == GATE_OPEN) {
		gate->stage = GATE_FRAMES;
		return unit->code == AMQP_OPEN || refuse_turn(unit, fault);
	}
	if (unit->code != AMQP_CLOSE)
		return pass_on_channel(gate, unit, fault);
	gate->stage = GATE_SHUT;
	return true;
}
