#include "proto/websocket/websocket.h"

#include "base/text.h"
#include "proto/stomp/stomp.h"
#include "proto/websocket/upgrade.h"

enum opcode {
	OP_CONTINUATION,
	OP_TEXT,
	OP_BINARY,
	OP_CLOSE = 8,
	OP_PING,
	OP_PONG,
};

enum {
	FIN = 0x80,
	MASKED = 0x80,
	MAX_SHORT_PAYLOAD_BYTES =
		125, /* the longest payload with a 7-bit length, and of any control frame */
	MASK_BYTES = 4,
	CLOSE_NORMAL = 1000,
	CLOSE_PROTOCOL_ERROR = 1002,
	CLOSE_UNSUPPORTED_DATA = 1003,
	GATHER_BYTES = 8 * KIB, /* a binary stream holds back less than this */
};

struct websocket {
	struct transport inner; /* the transport that the carried protocol sees */
	struct transport *outer;
	const struct protocol_options *options;
	const struct subprotocol *subprotocols;

	/* The carried protocol and its state, both NULL before the handshake. */
	const struct protocol *protocol;
	void *state;
	enum websocket_framing framing;
	bool needs_password;
	bool closed;

	/* Payloads are passed on as they arrive, so the carried protocol's size limits suffice. */
	uint64_t payload_left;
	uint32_t mask; /* the masking key, rotated so that its highest byte applies next */
	bool in_message;
	struct buffer input; /* unmasked bytes that the carried protocol has not consumed */

	struct buffer output; /* the payload of the next message */
};

static struct websocket *socket_of(struct transport *inner)
{
	return CONTAINER_OF(inner, struct websocket, inner);
}

static void send_frame_header(struct websocket *socket, enum opcode opcode, size_t length)
{
	size_t width = length <= MAX_SHORT_PAYLOAD_BYTES ? 0 : length <= UINT16_MAX ? 2 : 8;
	char head[2 + 8] = {(char)(FIN | opcode),
			    (char)(width ? MAX_SHORT_PAYLOAD_BYTES + 1 + width / 8 : length)};

	buffer_set_big_endian(&(struct buffer){.data = head}, 2, length, width);
	socket->outer->write(socket->outer, (struct slice){head, 2 + width});
}

static bool send_frame(struct websocket *socket, enum opcode opcode, struct slice payload)
{
	if (socket->closed)
		return false;
	send_frame_header(socket, opcode, payload.length);
	return socket->outer->write(socket->outer, payload);
}

/* Begins a binary message with what has been gathered. The caller writes `more_bytes` after it. */
static void send_gathered(struct websocket *socket, size_t more_bytes)
{
	send_frame_header(socket, OP_BINARY, socket->output.length + more_bytes);
	socket->outer->write(socket->outer, buffer_slice(&socket->output));
	buffer_free(&socket->output);
}

/*
 * Gathers the small writes of one turn into one message, since a browser raises an event for each.
 * `message` holds the bytes, or is NULL.
 */
static bool write_stream_part(struct transport *inner, struct message *message, struct slice part)
{
	struct websocket *socket = socket_of(inner);
	struct transport *outer = socket->outer;

	if (socket->closed)
		return false;
	if (socket->output.length + part.length < GATHER_BYTES) {
		buffer_add(&socket->output, part);
		/* An empty write asks for the call of flush(), and reports back-pressure. */
		return outer->write(outer, SLICE(""));
	}
	send_gathered(socket, part.length);
	return message ? outer->write_part(outer, message, part) : outer->write(outer, part);
}

static bool write_stream(struct transport *inner, struct slice bytes)
{
	return write_stream_part(inner, NULL, bytes);
}

static void flush_stream(struct websocket *socket)
{
	if (socket->framing == FRAMING_BINARY_STREAM && socket->output.length)
		send_gathered(socket, 0);
}

static void close_with(struct websocket *socket, unsigned code, const char *reason)
{
	struct buffer payload = {0};

	flush_stream(socket);
	buffer_add_big_endian(&payload, code, 2);
	buffer_add_string(&payload, reason);
	send_frame(socket, OP_CLOSE, buffer_slice(&payload));
	buffer_free(&payload);
	if (!socket->closed)
		socket->outer->close(socket->outer);
	socket->closed = true;
}

static bool write_stomp_part(struct transport *inner, struct message *message, struct slice part)
{
	(void)message;
	buffer_add(&socket_of(inner)->output, part);
	return true;
}

/*
 * Clients expect one STOMP frame in each WebSocket message, as text if it is valid UTF-8. Output is
 * therefore buffered until STOMP writes the end of a frame, or a lone heart-beat. A message needs
 * no line feed after its NUL.
 */
static bool write_stomp(struct transport *inner, struct slice bytes)
{
	struct websocket *socket = socket_of(inner);
	bool is_heart_beat = !socket->output.length && slice_is(bytes, "\n");

	struct slice end = SLICE(STOMP_FRAME_END);
	bool ends_frame = bytes.length >= end.length &&
			  slice_equal(slice_skip(bytes, bytes.length - end.length), end);

	buffer_add(&socket->output, slice_prefix(bytes, bytes.length - ends_frame));
	if (!is_heart_beat && !ends_frame)
		return true;

	struct slice frame = buffer_slice(&socket->output);
	bool has_room = send_frame(socket, text_is_utf8(frame) ? OP_TEXT : OP_BINARY, frame);

	buffer_free(&socket->output);
	return has_room;
}

static void wake(struct transport *inner)
{
	socket_of(inner)->outer->wake(socket_of(inner)->outer);
}

/*
 * Any web page can use its browser's network position and client certificate, so a page from an
 * untrusted origin must give a password.
 */
static void log_in(struct transport *inner, struct slice name, struct slice password)
{
	static const struct status refusal = {
		.code = STATUS_UNAUTHORIZED,
		.detail = "A web page needs a login; give a user name and "
			  "password, or add the page to websocket.origins."};
	struct websocket *socket = socket_of(inner);

	if (socket->needs_password && !name.length && !password.length)
		socket->protocol->logged_in(socket->state, NULL, &refusal);
	else
		socket->outer->log_in(socket->outer, name, password);
}

static void continue_scram(struct transport *inner, struct slice message, struct buffer *reply)
{
	socket_of(inner)->outer->continue_scram(socket_of(inner)->outer, message, reply);
}

static struct auth_methods auth_methods(struct transport *inner)
{
	struct websocket *socket = socket_of(inner);
	struct auth_methods methods = socket->outer->auth_methods(socket->outer);

	return socket->needs_password ? (struct auth_methods){.by_scram = methods.by_scram}
				      : methods;
}

static void keep_alive(struct transport *inner, int64_t send_every_ms, int64_t idle_timeout_ms)
{
	socket_of(inner)->outer->keep_alive(socket_of(inner)->outer, send_every_ms,
					    idle_timeout_ms);
}

static void close_normally(struct transport *inner)
{
	close_with(socket_of(inner), CLOSE_NORMAL, "");
}

static bool is_trusted(const struct websocket *socket, struct slice origin)
{
	struct slice patterns = slice_of(socket->options->websocket_origins);

	for (struct slice pattern; slice_next_part(&patterns, ',', &pattern);)
		if (origin.length && slice_fits(origin, slice_trim(pattern)))
			return true;
	return false;
}

static void log_refusal(const struct websocket *socket, const char *reason)
{
	log_event(socket->options->log, LOG_WARNING, "Closing the connection from %s: %s",
		  socket->outer->peer, reason);
}

static void open_subprotocol(struct websocket *socket, const struct subprotocol *subprotocol)
{
	bool is_stomp = subprotocol->framing == FRAMING_STOMP;

	socket->inner = (struct transport){
		.peer = socket->outer->peer,
		.large_message_bytes = socket->outer->large_message_bytes,
		.write = is_stomp ? write_stomp : write_stream,
		.write_part = is_stomp ? write_stomp_part : write_stream_part,
		.wake = wake,
		.log_in = log_in,
		.continue_scram = continue_scram,
		.auth_methods = auth_methods,
		.keep_alive = keep_alive,
		.close = close_normally,
		.secure = socket->outer->secure,
	};
	socket->framing = subprotocol->framing;
	socket->protocol = subprotocol->protocol;
	socket->state = socket->protocol->open(&socket->inner, socket->options);
}

static void handle_upgrade(struct websocket *socket, struct slice *input)
{
	struct buffer response = {0};
	struct upgrade upgrade = upgrade_respond(*input, socket->subprotocols, &response);

	if (!upgrade.used_bytes)
		return;
	*input = slice_skip(*input, upgrade.used_bytes);
	socket->outer->write(socket->outer, buffer_slice(&response));
	buffer_free(&response);
	if (upgrade.refusal) {
		log_refusal(socket, upgrade.refusal);
		socket->closed = true;
		socket->outer->close(socket->outer);
		return;
	}
	socket->needs_password = upgrade.origin.data && !is_trusted(socket, upgrade.origin);
	open_subprotocol(socket, upgrade.subprotocol);
}

static void unmask(struct websocket *socket, struct slice *input, struct buffer *out)
{
	struct slice masked = slice_prefix(*input, socket->payload_left);
	char *to = buffer_reserve(out, masked.length);
	uint32_t mask = socket->mask;

	for (size_t i = 0; i < masked.length; i++) {
		mask = mask << 8 | mask >> 24;
		to[i] = (char)((uint8_t)masked.data[i] ^ mask);
	}
	socket->mask = mask;
	socket->payload_left -= masked.length;
	out->length += masked.length;
	*input = slice_skip(*input, masked.length);
}

static void handle_control_frame(struct websocket *socket, enum opcode opcode, struct slice *input)
{
	struct buffer payload = {0};

	unmask(socket, input, &payload);
	if (opcode == OP_PING)
		send_frame(socket, OP_PONG, buffer_slice(&payload));
	else if (opcode == OP_CLOSE)
		close_with(socket, CLOSE_NORMAL, "");
	buffer_free(&payload);
}

static bool is_in_order(const struct websocket *socket, uint8_t first, uint64_t length)
{
	enum opcode opcode = first & ~FIN;

	if (opcode >= OP_CLOSE)
		return opcode <= OP_PONG && first & FIN && length <= MAX_SHORT_PAYLOAD_BYTES;
	return opcode <= OP_BINARY && (opcode == OP_CONTINUATION) == socket->in_message;
}

static void refuse_frame(struct websocket *socket, unsigned code, const char *reason)
{
	log_refusal(socket, reason);
	close_with(socket, code, reason);
}

/* Parses a frame header, and handles a control frame. False if input is missing or malformed. */
static bool read_frame_header(struct websocket *socket, struct slice *input)
{
	static const char *const malformed =
		"A WebSocket frame is malformed, unmasked or out of turn; check the library.";
	struct reader reader = reader_of(*input);
	uint8_t first = reader_byte(&reader);
	uint8_t second = reader_byte(&reader);
	enum opcode opcode = first & ~FIN;
	uint64_t length = second % MASKED;

	if (length > MAX_SHORT_PAYLOAD_BYTES)
		length = reader_big_endian(&reader, length == MAX_SHORT_PAYLOAD_BYTES + 1 ? 2 : 8);
	if (reader.failed)
		return false;
	if (!(second & MASKED) || !is_in_order(socket, first, length)) {
		refuse_frame(socket, CLOSE_PROTOCOL_ERROR, malformed);
		return false;
	}
	if (opcode == OP_TEXT && socket->framing == FRAMING_BINARY_STREAM) {
		refuse_frame(socket, CLOSE_UNSUPPORTED_DATA,
			     "This subprotocol takes no text frames; send binary ones.");
		return false;
	}
	socket->mask = (uint32_t)reader_big_endian(&reader, MASK_BYTES);
	if (reader.failed || (opcode >= OP_CLOSE && reader.rest.length < length))
		return false;
	*input = reader.rest;
	socket->payload_left = length;
	if (opcode >= OP_CLOSE)
		handle_control_frame(socket, opcode, input);
	else
		socket->in_message = !(first & FIN);
	return true;
}

static struct receive_result feed_protocol(struct websocket *socket)
{
	struct receive_result received =
		socket->protocol->receive(socket->state, buffer_slice(&socket->input));

	buffer_drop_front(&socket->input, received.used_bytes);
	if (!socket->input.length)
		buffer_free(&socket->input);
	else
		buffer_shrink(&socket->input, 0);
	return received;
}

static struct receive_result receive(void *state, struct slice input)
{
	struct websocket *socket = state;
	struct slice rest = input;

	if (!socket->state && !socket->closed)
		handle_upgrade(socket, &rest);
	socket->inner.peer_closed = socket->outer->peer_closed;
	socket->inner.send_is_held = false;
	socket->inner.has_turn = socket->outer->has_turn;

	struct receive_result received =
		socket->state ? feed_protocol(socket) : (struct receive_result){0};

	while (socket->state && !socket->closed && !received.pause_reading && rest.length &&
	       (socket->payload_left || read_frame_header(socket, &rest))) {
		unmask(socket, &rest, &socket->input);
		received = feed_protocol(socket);
	}
	socket->outer->send_is_held = socket->inner.send_is_held;
	received.used_bytes = input.length - rest.length;
	received.partial_bytes += socket->input.length;
	return received;
}

void *websocket_open(struct transport *transport, const struct protocol_options *options,
		     const struct subprotocol *subprotocols)
{
	struct websocket *socket = NEW(struct websocket);

	socket->outer = transport;
	socket->options = options;
	socket->subprotocols = subprotocols;
	return socket;
}

static void *open_socket(struct transport *transport, const struct protocol_options *options)
{
	return websocket_open(transport, options, websocket_subprotocols);
}

static void logged_in(void *state, struct principal *principal, const struct status *refusal)
{
	struct websocket *socket = state;

	socket->protocol->logged_in(socket->state, principal, refusal);
}

static void flush(void *state)
{
	struct websocket *socket = state;

	if (socket->state && socket->protocol->flush)
		socket->protocol->flush(socket->state);
	flush_stream(socket);
}

static void drained(void *state)
{
	struct websocket *socket = state;

	socket->protocol->drained(socket->state);
}

static void send_heart_beat(void *state)
{
	struct websocket *socket = state;

	socket->protocol->send_heart_beat(socket->state);
}

static void timed_out(void *state, const struct status *reason)
{
	struct websocket *socket = state;

	if (socket->state)
		socket->protocol->timed_out(socket->state, reason);
	else
		socket->outer->close(socket->outer);
}

static void closed(void *state)
{
	struct websocket *socket = state;

	socket->closed = true;
	if (socket->state)
		socket->protocol->closed(socket->state);
	buffer_free(&socket->input);
	buffer_free(&socket->output);
	free(socket);
}

const struct protocol websocket_protocol = {
	.open = open_socket,
	.receive = receive,
	.logged_in = logged_in,
	.flush = flush,
	.drained = drained,
	.send_heart_beat = send_heart_beat,
	.timed_out = timed_out,
	.closed = closed,
};
