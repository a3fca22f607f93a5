/* A WebSocket that carries a stream of bytes, between a fake connection and a fake protocol. */
#include "proto/websocket/websocket.h"

#include "support/unit.h"

/* A client's frames, with a masking key of zero. */
#define NO_MASK "\0\0\0\0"
#define BINARY_AB "\x82\x82" NO_MASK "ab"
#define assert_bytes(buffer, literal) \
	assert_true(slice_equal(buffer_slice(buffer), (struct slice){literal, sizeof(literal) - 1}))
#define FEED(ends, literal) feed(ends, (struct slice){literal, sizeof(literal) - 1})

/* What lies below and above the WebSocket. */
struct ends {
	struct protocol_options options;
	struct transport outer;
	void *socket;
	struct buffer wire;
	bool is_backed_up;
	bool is_closed;
	size_t shared_bytes;
	int64_t idle_timeout_ms;
	int logins;

	struct transport *inner;
	struct buffer packets; /* the fake protocol's packets are two bytes each */
	bool pauses;
	int refusals;
	int drains;
};

static struct ends *ends_of(struct transport *outer)
{
	return CONTAINER_OF(outer, struct ends, outer);
}

static bool outer_write(struct transport *outer, struct slice bytes)
{
	buffer_add(&ends_of(outer)->wire, bytes);
	return !ends_of(outer)->is_backed_up;
}

static bool outer_write_part(struct transport *outer, struct message *message, struct slice part)
{
	(void)message;
	ends_of(outer)->shared_bytes += part.length;
	return outer_write(outer, part);
}

static void outer_log_in(struct transport *outer, struct slice name, struct slice password)
{
	(void)name;
	(void)password;
	ends_of(outer)->logins++;
}

static struct auth_methods outer_auth_methods(struct transport *outer)
{
	(void)outer;
	return (struct auth_methods){.anonymously = true, .by_certificate = true, .by_scram = true};
}

static void outer_keep_alive(struct transport *outer, int64_t send_every_ms,
			     int64_t idle_timeout_ms)
{
	(void)send_every_ms;
	ends_of(outer)->idle_timeout_ms = idle_timeout_ms;
}

static void outer_close(struct transport *outer)
{
	ends_of(outer)->is_closed = true;
}

static void *fake_open(struct transport *inner, const struct protocol_options *options)
{
	struct ends *ends = CONTAINER_OF(options, struct ends, options);

	ends->inner = inner;
	return ends;
}

static struct receive_result fake_receive(void *state, struct slice input)
{
	struct ends *ends = state;
	size_t used_bytes = ends->pauses ? 0 : input.length - input.length % 2;

	buffer_add(&ends->packets, slice_prefix(input, used_bytes));
	ends->inner->send_is_held = ends->pauses && input.length;
	return (struct receive_result){.used_bytes = used_bytes,
				       .pause_reading = ends->inner->send_is_held};
}

static void fake_logged_in(void *state, struct principal *principal, const struct status *refusal)
{
	((struct ends *)state)->refusals += refusal && !principal;
}

static void fake_drained(void *state)
{
	((struct ends *)state)->drains++;
}

static void fake_send_heart_beat(void *state)
{
	struct transport *inner = ((struct ends *)state)->inner;

	inner->write(inner, SLICE("hb"));
}

static void fake_timed_out(void *state, const struct status *reason)
{
	struct transport *inner = ((struct ends *)state)->inner;

	(void)reason;
	inner->write(inner, SLICE("no"));
	inner->close(inner);
}

static void fake_closed(void *state)
{
	buffer_free(&((struct ends *)state)->packets);
}

static const struct protocol fake_protocol = {.open = fake_open,
					      .receive = fake_receive,
					      .logged_in = fake_logged_in,
					      .drained = fake_drained,
					      .send_heart_beat = fake_send_heart_beat,
					      .timed_out = fake_timed_out,
					      .closed = fake_closed};

static const struct subprotocol subprotocols[] = {
	{.names = "other"},
	{.names = "pairs,pairsv1", .protocol = &fake_protocol, .framing = FRAMING_BINARY_STREAM},
	{0},
};

static struct receive_result feed(struct ends *ends, struct slice bytes)
{
	return websocket_protocol.receive(ends->socket, bytes);
}

static void discard_line(struct log *log, enum log_level level, struct slice line)
{
	(void)log;
	(void)level;
	(void)line;
}

/* Completes the handshake, with `headers` added to the request, and leaves the wire empty. */
static void open_ends(struct ends *ends, const char *headers)
{
	struct buffer request = {0};

	*ends = (struct ends){
		.options = {.log = NEW(struct log), .websocket_origins = "https://good"},
		.outer = {.peer = "peer",
			  .write = outer_write,
			  .write_part = outer_write_part,
			  .log_in = outer_log_in,
			  .auth_methods = outer_auth_methods,
			  .keep_alive = outer_keep_alive,
			  .close = outer_close,
			  .secure = true}};
	ends->options.log->write = discard_line;
	ends->socket = websocket_open(&ends->outer, &ends->options, subprotocols);
	buffer_printf(&request,
		      "GET /any HTTP/1.1\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
		      "Sec-WebSocket-Key: k\r\nSec-WebSocket-Protocol: chat, pairsv1\r\n%s\r\n",
		      headers);
	feed(ends, buffer_slice(&request));
	assert_non_null(strstr(buffer_string(&ends->wire), "Sec-WebSocket-Protocol: pairsv1\r\n"));
	assert_true(ends->inner->secure);
	ends->wire.length = 0;
	buffer_free(&request);
}

static void close_ends(struct ends *ends)
{
	websocket_protocol.closed(ends->socket);
	buffer_free(&ends->wire);
	free(ends->options.log);
}

TEST(websocket_packets_may_span_and_share_frames)
{
	struct ends ends;

	open_ends(&ends, "");
	assert_int_equal(FEED(&ends, "\x82\x85" NO_MASK "aabbc").partial_bytes, 1);
	assert_bytes(&ends.packets, "aabb");
	FEED(&ends, "\x02\x82" NO_MASK "cd"
		    "\x80\x81" NO_MASK "d");
	assert_bytes(&ends.packets, "aabbccdd");
	close_ends(&ends);
}

TEST(websocket_text_frame_closes_a_binary_stream)
{
	struct ends ends;

	open_ends(&ends, "");
	FEED(&ends, "\x81\x82" NO_MASK "xx" BINARY_AB);
	assert_true(ends.is_closed);
	assert_int_equal(ends.packets.length, 0);
	assert_int_equal((uint8_t)ends.wire.data[0], 0x88);
	assert_memory_equal(ends.wire.data + 2, "\x03\xeb", 2);
	assert_false(ends.inner->write(ends.inner, SLICE("late")));
	close_ends(&ends);
}

TEST(websocket_small_writes_of_a_turn_are_one_binary_frame)
{
	struct ends ends;

	open_ends(&ends, "");
	assert_true(ends.inner->write(ends.inner, SLICE("xx")));
	assert_true(ends.inner->write(ends.inner, SLICE("yy")));
	websocket_protocol.flush(ends.socket);
	websocket_protocol.flush(ends.socket);
	assert_bytes(&ends.wire, "\x82\x04xxyy");
	close_ends(&ends);
}

TEST(websocket_large_body_is_not_copied_and_shares_a_frame_with_its_header)
{
	static const char body[70000];
	struct message *message = message_create(
		&(struct headers){0}, (struct slice){body, sizeof(body)}, 1, &(struct status){0});
	struct ends ends;

	open_ends(&ends, "");
	ends.inner->write(ends.inner, SLICE("hh"));
	ends.inner->write_part(ends.inner, message, message->body);
	assert_memory_equal(ends.wire.data, "\x82\x7f\0\0\0\0\0\x01\x11\x72hh", 12);
	assert_int_equal(ends.wire.length, 12 + sizeof(body));
	assert_int_equal(ends.shared_bytes, sizeof(body));
	message_release(message);
	close_ends(&ends);
}

TEST(websocket_stream_reports_back_pressure_and_its_end)
{
	struct ends ends;

	open_ends(&ends, "");
	ends.is_backed_up = true;
	assert_false(ends.inner->write(ends.inner, SLICE("xx")));
	websocket_protocol.drained(ends.socket);
	assert_int_equal(ends.drains, 1);
	close_ends(&ends);
}

TEST(websocket_paused_protocol_leaves_later_frames_unread)
{
	struct ends ends;

	open_ends(&ends, "");
	ends.pauses = true;

	struct receive_result received = FEED(&ends, BINARY_AB BINARY_AB);

	assert_true(received.pause_reading && ends.outer.send_is_held);
	assert_int_equal(received.used_bytes, sizeof(BINARY_AB) - 1);
	ends.pauses = false;
	assert_false(FEED(&ends, BINARY_AB).pause_reading);
	assert_bytes(&ends.packets, "abab");
	close_ends(&ends);
}

TEST(websocket_heart_beats_and_last_words_precede_the_close_frame)
{
	struct ends ends;

	open_ends(&ends, "");
	ends.inner->keep_alive(ends.inner, 0, 90000);
	assert_int_equal(ends.idle_timeout_ms, 90000);
	websocket_protocol.send_heart_beat(ends.socket);
	websocket_protocol.timed_out(ends.socket, &(struct status){0});
	assert_bytes(&ends.wire, "\x82\x04hbno\x88\x02\x03\xe8");
	assert_true(ends.is_closed);
	close_ends(&ends);
}

TEST(websocket_page_of_an_unlisted_origin_needs_a_password)
{
	struct ends ends;

	open_ends(&ends, "Origin: https://other\r\n");

	struct auth_methods methods = ends.inner->auth_methods(ends.inner);

	assert_true(methods.by_scram && !methods.anonymously && !methods.by_certificate);
	ends.inner->log_in(ends.inner, SLICE(""), SLICE(""));
	assert_true(ends.refusals == 1 && ends.logins == 0);
	ends.inner->log_in(ends.inner, SLICE("name"), SLICE("password"));
	assert_int_equal(ends.logins, 1);
	close_ends(&ends);

	open_ends(&ends, "Origin: https://good\r\n");
	ends.inner->log_in(ends.inner, SLICE(""), SLICE(""));
	assert_true(ends.refusals == 0 && ends.logins == 1);
	close_ends(&ends);
}
