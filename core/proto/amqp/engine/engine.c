#include "proto/amqp/engine/engine.h"

#include <proton/logger.h>

#include "base/limits.h"
#include "base/text.h"

enum {
	/*
	 * Messages are fed in pieces, since Proton keeps each delivery's buffer at its peak size.
	 */
	PIECE_BYTES = 16 * KIB,
	RUN_BYTES = 64 * KIB,
	MIN_HEART_BEAT_MS = 50,
};

void engine_init(struct engine *engine, struct transport *transport, bool is_client,
		 int64_t idle_ms)
{
	*engine = (struct engine){
		.transport = transport, .codec = memory_require(pn_data(1)), .idle_ms = idle_ms};
	validator_init(&engine->validator, is_client);
	if (pn_connection_driver_init(&engine->driver, NULL, NULL))
		memory_exhausted();

	pn_transport_t *wire = engine->driver.transport;

	if (!is_client)
		pn_transport_set_server(wire);
	/* Proton's logger would write a peer's text to standard error unescaped. */
	pn_logger_reset_mask(pn_transport_logger(wire), PN_SUBSYSTEM_ALL, PN_LEVEL_ALL);
	pn_transport_set_max_frame(wire, LIMIT_AMQP_FRAME_BYTES);
	pn_transport_set_channel_max(wire, LIMIT_AMQP_SESSIONS - 1);
	pn_transport_set_idle_timeout(wire, (pn_millis_t)idle_ms);
}

void engine_free(struct engine *engine)
{
	pn_connection_driver_destroy(&engine->driver);
	pn_data_free(engine->codec);
	validator_free(&engine->validator);
	output_tracker_free(&engine->output);
}

/* Starts a frame in an empty buffer. Pass the result to close_flow() after adding the fields. */
static size_t open_flow(struct buffer *out, uint16_t channel)
{
	buffer_add(out, slice_prefix(SLICE(AMQP_EMPTY_FRAME), AMQP_HEADER_BYTES - 2));
	buffer_add_big_endian(out, channel, 2);
	encoding_add_descriptor(out, AMQP_FLOW);
	return encoding_open(out, ENCODING_LIST);
}

static struct slice close_flow(struct buffer *out, size_t opened)
{
	encoding_close(out, opened);
	buffer_set_big_endian(out, 0, out->length, 4);
	return buffer_slice(out);
}

static void feed_bytes(pn_connection_driver_t *driver, struct slice rest)
{
	while (rest.length) {
		pn_rwbytes_t room = pn_connection_driver_read_buffer_sized(driver, rest.length);
		struct slice piece = slice_prefix(rest, room.size);

		if (!piece.length || pn_connection_driver_read_closed(driver))
			break;
		slice_copy(room.start, piece);
		pn_connection_driver_read_done(driver, piece.length);
		rest = slice_skip(rest, piece.length);
	}
}

/* Feeds a `flow` without its link, since it may still open the session's window. */
static void feed_session_flow(pn_connection_driver_t *driver, const struct amqp_frame *frame)
{
	struct slice fields[FLOW_HANDLE];
	struct buffer out = {0};
	size_t opened = open_flow(&out, amqp_frame_channel(frame));

	encoding_fields(frame->fields, fields, COUNT_OF(fields));
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		buffer_add(&out, fields[i]);
	feed_bytes(driver, close_flow(&out, opened));
	buffer_free(&out);
}

bool engine_feed(struct engine *engine, const struct amqp_frame *frame, struct amqp_fault *fault)
{
	pn_connection_driver_t *driver = &engine->driver;

	if (!validator_check(&engine->validator, frame, fault))
		return false;
	if (validator_is_late_flow(&engine->validator, frame))
		feed_session_flow(driver, frame);
	else
		feed_bytes(driver, frame->bytes);
	if (frame->code == AMQP_CLOSE || !pn_connection_driver_read_closed(driver))
		return true;

	const char *cause = pn_condition_get_description(pn_transport_condition(driver->transport));

	return amqp_fault(fault, "amqp:decode-error", STATUS_INVALID,
			  "A frame breaks the rules of AMQP (%s); check the library that sent it.",
			  cause ? cause : "it cannot be read");
}

void engine_flush(struct engine *engine)
{
	for (pn_bytes_t bytes = pn_connection_driver_write_buffer(&engine->driver); bytes.size;
	     bytes = pn_connection_driver_write_done(&engine->driver, bytes.size)) {
		output_tracker_feed(&engine->output, slice_of_bytes(bytes));
		engine->backed_up |=
			!engine->transport->write(engine->transport, slice_of_bytes(bytes));
	}
	engine->unflushed_bytes = 0;
}

struct link_handle engine_open_link(struct engine *engine, pn_link_t *link)
{
	engine_flush(engine);
	pn_link_open(link);
	engine_flush(engine);
	return engine->output.last_attached;
}

static uint32_t uint_of(struct slice field)
{
	uint64_t number = 0;

	encoding_number(field, &number);
	return (uint32_t)number;
}

void engine_answer_empty_drain(struct engine *engine, pn_link_t *link, struct link_handle ours,
			       struct slice flow)
{
	/* Negative if transfers crossed a `flow` that withdrew their credit. */
	int64_t unused_credit = (int64_t)pn_link_credit(link) + pn_link_queued(link);
	struct slice theirs[FLOW_FIELD_COUNT];

	if (!pn_link_get_drain(link) || unused_credit > 0)
		return;
	encoding_fields(flow, theirs, COUNT_OF(theirs));
	engine_flush(engine);

	const uint32_t numbers[FLOW_DRAIN] = {
		[FLOW_NEXT_INCOMING_ID] = uint_of(theirs[FLOW_NEXT_OUTGOING_ID]),
		[FLOW_INCOMING_WINDOW] = INT32_MAX,
		[FLOW_NEXT_OUTGOING_ID] = engine->output.next_outgoing_ids.items[ours.channel],
		[FLOW_OUTGOING_WINDOW] = INT32_MAX,
		[FLOW_HANDLE] = ours.handle,
		[FLOW_DELIVERY_COUNT] = uint_of(theirs[FLOW_DELIVERY_COUNT]) +
					uint_of(theirs[FLOW_LINK_CREDIT]) - (uint32_t)unused_credit,
	};
	struct buffer out = {0};
	size_t opened = open_flow(&out, ours.channel);

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		amqp_add_atom(&out, engine->codec, (pn_atom_t){PN_UINT, .u.as_uint = numbers[i]});
	amqp_add_value(&out, engine->codec, value_boolean(true));
	engine->backed_up |= !engine->transport->write(engine->transport, close_flow(&out, opened));
	buffer_free(&out);
}

void engine_start_heart_beats(struct engine *engine)
{
	int64_t peer_timeout_ms = pn_transport_get_remote_idle_timeout(engine->driver.transport);

	engine->transport->keep_alive(
		engine->transport,
		peer_timeout_ms ? MAX(peer_timeout_ms / 2, MIN_HEART_BEAT_MS) : 0, engine->idle_ms);
}

void engine_send_heart_beat(struct engine *engine)
{
	engine_flush(engine);
	engine->transport->write(engine->transport, SLICE(AMQP_EMPTY_FRAME));
}

bool engine_send(struct engine *engine, pn_link_t *link, struct amqp_encoded message, uint64_t tag,
		 bool settled)
{
	pn_delivery_t *delivery = pn_delivery(link, pn_dtag((const char *)&tag, sizeof(tag)));
	const struct slice parts[] = {message.start, message.body, message.footer};
	size_t own_bytes = 0;

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		for (struct slice rest = parts[i]; rest.length;
		     rest = slice_skip(rest, PIECE_BYTES)) {
			struct slice piece = slice_prefix(rest, PIECE_BYTES);

			if (own_bytes >= PIECE_BYTES)
				engine_flush(engine);
			pn_link_send(link, piece.data, piece.length);
			own_bytes += piece.length;
			engine->unflushed_bytes += piece.length;
		}
	}
	pn_link_advance(link);
	if (settled)
		pn_delivery_settle(delivery);

	bool flushes = own_bytes >= PIECE_BYTES || engine->unflushed_bytes >= RUN_BYTES;

	if (flushes)
		engine_flush(engine);
	return flushes;
}

uint64_t engine_tag(pn_delivery_t *delivery)
{
	uint64_t tag = 0;

	slice_copy((char *)&tag,
		   slice_prefix(slice_of_bytes(pn_delivery_tag(delivery)), sizeof(tag)));
	return tag;
}

void engine_receive(pn_delivery_t *delivery, struct buffer *out)
{
	size_t bytes = pn_delivery_pending(delivery);
	ssize_t got = pn_link_recv(pn_delivery_link(delivery), buffer_reserve(out, bytes), bytes);

	out->length += (size_t)MAX(got, 0);
}

size_t engine_backlog_bytes(const struct engine *engine)
{
	size_t bytes = 0;

	for (pn_session_t *session = pn_session_head(engine->driver.connection, 0); session;
	     session = pn_session_next(session, 0))
		bytes += pn_session_outgoing_bytes(session);
	return bytes;
}

static const char *condition_of(enum status_code code)
{
	switch (code) {
	case STATUS_INVALID:
	case STATUS_BAD_SELECTOR:
	case STATUS_CLIENT_ID_IN_USE:
		return "amqp:invalid-field";
	case STATUS_UNSUPPORTED:
		return "amqp:not-implemented";
	case STATUS_UNAUTHORIZED:
	case STATUS_FORBIDDEN:
		return "amqp:unauthorized-access";
	case STATUS_NOT_FOUND:
	case STATUS_GONE:
		return "amqp:not-found";
	case STATUS_BUSY:
		return "amqp:resource-locked";
	case STATUS_PAUSED:
	case STATUS_WRONG_STATE:
		return "amqp:precondition-failed";
	case STATUS_FULL:
	case STATUS_DISK_FULL:
	case STATUS_TOO_LARGE:
	case STATUS_TOO_MANY_CONSUMERS:
	case STATUS_TOO_MANY_PRODUCERS:
	case STATUS_TOO_MANY_REQUESTS:
		return "amqp:resource-limit-exceeded";
	case STATUS_UNAVAILABLE:
		return "amqp:connection:forced";
	default:
		return "amqp:internal-error";
	}
}

static void put_symbol(pn_data_t *data, struct slice symbol)
{
	pn_data_put_symbol(data, bytes_of_slice(symbol));
}

void amqp_set_condition(pn_condition_t *condition, const char *name, const struct status *status)
{
	pn_data_t *info = pn_condition_info(condition);
	struct buffer sentence = {0};

	text_add_printable(&sentence, slice_of(status->detail));
	pn_condition_set_name(condition, name ? name : condition_of(status->code));
	pn_condition_set_description(condition, buffer_string(&sentence));
	buffer_free(&sentence);

	pn_data_clear(info);
	pn_data_put_map(info);
	pn_data_enter(info);
	put_symbol(info, SLICE("code"));
	pn_data_put_string(info, bytes_of_slice(slice_of(status_describe(status->code)->code)));
	if (status->code == STATUS_CLIENT_ID_IN_USE) {
		put_symbol(info, SLICE("invalid-field"));
		put_symbol(info, SLICE("container-id"));
	}
	pn_data_exit(info);
}

void amqp_add_condition(struct buffer *out, pn_condition_t *condition)
{
	const char *description = pn_condition_get_description(condition);

	if (!pn_condition_is_set(condition)) {
		buffer_add_string(out, "No reason was given.");
		return;
	}
	text_add_printable(out, text_prefix(slice_of(description), LIMIT_REASON_BYTES / 2));
	buffer_add_string(out, description ? " (" : "(");
	text_add_printable(out, text_excerpt(slice_of(pn_condition_get_name(condition))));
	buffer_add_byte(out, ')');
}

bool amqp_has_symbol(pn_data_t *symbols, const char *symbol)
{
	bool found = false;

	pn_data_rewind(symbols);
	while (!found && pn_data_next(symbols)) {
		if (pn_data_type(symbols) == PN_ARRAY || pn_data_type(symbols) == PN_LIST)
			pn_data_enter(symbols);
		else
			found = slice_is(slice_of_bytes(pn_data_get_bytes(symbols)), symbol);
	}
	pn_data_rewind(symbols);
	return found;
}

void amqp_put_symbols(pn_data_t *symbols, const char *names)
{
	struct slice rest = slice_of(names);

	pn_data_clear(symbols);
	pn_data_put_array(symbols, false, PN_SYMBOL);
	pn_data_enter(symbols);
	for (struct slice name; slice_next_part(&rest, ' ', &name);)
		put_symbol(symbols, name);
	pn_data_exit(symbols);
}
