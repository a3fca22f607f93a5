#include "proto/stomp/codec/frame.h"

#include <string.h>

#include "base/text.h"

enum {
	LONGEST_COMMAND_LINE = sizeof("UNSUBSCRIBE\r\n") - 1
};

const char *const stomp_command_names[] = {"SEND",       "ACK",     "NACK",      "BEGIN",
					   "COMMIT",     "ABORT",   "SUBSCRIBE", "UNSUBSCRIBE",
					   "DISCONNECT", "CONNECT", "STOMP",     "CONNECTED",
					   "MESSAGE",    "RECEIPT", "ERROR"};

void stomp_parser_free(struct stomp_parser *parser)
{
	buffer_free(&parser->unescaped);
}

struct slice stomp_find_header(const struct stomp_frame *frame, struct slice name)
{
	for (size_t i = 0; i < frame->header_count; i++)
		if (slice_equal(frame->headers[i].name, name))
			return frame->headers[i].value;
	return (struct slice){0};
}

static struct slice without_return(struct slice line)
{
	line.length -= line.length && line.data[line.length - 1] == '\r';
	return line;
}

/*
 * Checks the command before the frame is complete, so that a peer of another protocol fails fast.
 */
static enum stomp_parsed read_command(const struct stomp_parser *parser, struct slice input,
				      struct stomp_frame *frame, struct status *status)
{
	struct slice start = slice_prefix(input, LONGEST_COMMAND_LINE);
	struct buffer shown = {0};
	struct slice line;
	struct slice rest;
	bool whole = slice_cut(start, '\n', &line, &rest);
	size_t end = parser->from_server ? STOMP_COMMAND_COUNT : STOMP_CONNECTED;

	for (size_t i = parser->from_server ? STOMP_CONNECTED : 0; whole && i < end; i++) {
		if (start.data[0] == stomp_command_names[i][0] &&
		    slice_is(without_return(line), stomp_command_names[i])) {
			frame->command = (enum stomp_command)i;
			return STOMP_PARSED_FRAME;
		}
	}
	if (!whole && start.length < LONGEST_COMMAND_LINE && !slice_has(start, '\0'))
		return STOMP_PARSED_NEEDS_MORE;
	text_add_printable(&shown, without_return(line));
	status_set(status, STATUS_INVALID,
		   "\"%s\" is not a STOMP command; start each frame with one such as CONNECT or "
		   "SEND, in capitals on its own line.",
		   buffer_string(&shown));
	buffer_free(&shown);
	return STOMP_PARSED_FAULT;
}

/* Searches for the empty line that ends the headers, resuming where the last call stopped. */
static enum stomp_parsed find_head(struct stomp_parser *parser, struct slice input,
				   struct status *status)
{
	struct slice head = slice_prefix(input, parser->max_head_bytes);
	size_t from = parser->searched_bytes;

	for (const char *end; !parser->head_bytes && from < head.length &&
			      (end = memchr(head.data + from, '\n', head.length - from));) {
		from = (size_t)(end - head.data) + 1;
		if (end[-1] == '\n' || (end[-1] == '\r' && end[-2] == '\n'))
			parser->head_bytes = from;
	}
	size_t reached = parser->head_bytes ? parser->head_bytes : head.length;

	if (slice_has(slice_skip(slice_prefix(head, reached), parser->searched_bytes), '\0')) {
		status_set(status, STATUS_INVALID,
			   "The frame has a NUL among its headers; end them with an empty line "
			   "first.");
		return STOMP_PARSED_FAULT;
	}
	parser->searched_bytes = reached;
	if (parser->head_bytes)
		return STOMP_PARSED_FRAME;
	if (head.length < parser->max_head_bytes)
		return STOMP_PARSED_NEEDS_MORE;
	status_set(status, STATUS_TOO_LARGE,
		   "The frame's headers pass the limit of %zu bytes; put the data in the body.",
		   parser->max_head_bytes);
	return STOMP_PARSED_FAULT;
}

/* Returns the byte that a backslash and `letter` stand for, or 0 if that escape is undefined. */
static char unescaped_byte(char letter, enum stomp_version version)
{
	switch (letter) {
	case 'n':
		return '\n';
	case 'c':
		return ':';
	case '\\':
		return '\\';
	case 'r':
		return version == STOMP_1_2 ? '\r' : '\0';
	default:
		return '\0';
	}
}

/*
 * CONNECT and CONNECTED have no escapes, and the STOMP command comes before the version is known.
 * As in ActiveMQ, an undefined escape stands for itself.
 */
static void unescape(struct stomp_parser *parser, enum stomp_command command, struct slice *text)
{
	enum stomp_version version = command == STOMP_STOMP ? STOMP_1_2 : parser->version;

	if (version == STOMP_1_0 || command == STOMP_CONNECT || command == STOMP_CONNECTED)
		return;
	/* Reserve room for all headers at once, so that slices of earlier ones stay valid. */
	char *out =
		buffer_reserve(&parser->unescaped, parser->head_bytes - parser->unescaped.length);
	size_t length = 0;

	for (size_t i = 0; i < text->length; i++) {
		bool escape = text->data[i] == '\\';
		char meant = 0;

		if (escape && i + 1 < text->length)
			meant = unescaped_byte(text->data[i + 1], version);
		out[length++] = text->data[i];
		if (meant) {
			out[length - 1] = meant;
			i++;
		}
	}
	parser->unescaped.length += length;
	*text = (struct slice){out, length};
}

static void add_unless_repeated(struct stomp_frame *frame, struct stomp_header header)
{
	header.reserved = stomp_reserved_of(header.name);

	bool is_reserved = header.reserved != STOMP_NOT_RESERVED;

	if (is_reserved ? frame->reserved_index[header.reserved]
			: stomp_find_header(frame, header.name).data != NULL)
		return;
	frame->headers[frame->header_count++] = header;
	if (is_reserved)
		frame->reserved_index[header.reserved] = (uint16_t)frame->header_count;
}

static bool read_header(struct stomp_parser *parser, struct slice line, bool has_escapes,
			struct stomp_frame *frame, struct status *status)
{
	struct stomp_header header;

	if (!slice_cut(line, ':', &header.name, &header.value) || !header.name.length)
		return status_fail(status, STATUS_INVALID,
				   "The header line \"%.*s\" is not NAME:VALUE; is the empty line "
				   "before the body missing?",
				   SLICE_ARGS(text_excerpt(line)));
	/* STOMP 1.0 clients pad after the colon. Later versions keep every byte. */
	if (parser->version == STOMP_1_0 && frame->command < STOMP_CONNECT)
		header = (struct stomp_header){.name = slice_trim(header.name),
					       .value = slice_trim(header.value)};
	if (has_escapes) {
		unescape(parser, frame->command, &header.name);
		unescape(parser, frame->command, &header.value);
	}
	add_unless_repeated(frame, header);
	return true;
}

static bool read_headers(struct stomp_parser *parser, struct slice head, struct stomp_frame *frame,
			 struct status *status)
{
	bool has_escapes = slice_has(head, '\\');
	struct slice line;

	slice_next_part(&head, '\n', &line);

	/* Before 1.2 a carriage return is data, unless the command line ends in CRLF too. */
	bool returns_end_lines =
		parser->version == STOMP_1_2 || without_return(line).length < line.length;

	parser->unescaped.length = 0;
	for (size_t count = 1; slice_next_part(&head, '\n', &line) && without_return(line).length;
	     count++) {
		if (count > STOMP_MAX_HEADERS)
			return status_fail(
				status, STATUS_TOO_LARGE,
				"The frame has more than %d headers; put the data in the body.",
				STOMP_MAX_HEADERS);
		if (!read_header(parser, returns_end_lines ? without_return(line) : line,
				 has_escapes, frame, status))
			return false;
	}
	return true;
}

static bool refuse_body(const struct stomp_parser *parser, struct status *status)
{
	return status_fail(status, STATUS_TOO_LARGE,
			   "The frame's body passes the limit of %zu bytes; send less at once, or "
			   "raise limits.message_bytes.",
			   parser->max_body_bytes);
}

static bool read_declared_length(struct stomp_parser *parser, const struct stomp_frame *frame,
				 struct status *status)
{
	struct slice declared = stomp_header(frame, "content-length");
	uint64_t length;

	/* Of a client's frames, only SEND has a body. An ACK may echo the message's length. */
	if (!declared.data || (frame->command != STOMP_SEND && !parser->from_server))
		return true;
	if (!slice_to_u64(slice_trim(declared), &length))
		return status_fail(status, STATUS_INVALID,
				   "content-length is \"%.*s\"; give the body's size in bytes.",
				   SLICE_ARGS(text_excerpt(declared)));
	if (length > parser->max_body_bytes)
		return refuse_body(parser, status);
	parser->declared_bytes = parser->head_bytes + length + 1;
	return true;
}

/* Returns the size of the frame if it is complete, or else 0. */
static size_t find_end(struct stomp_parser *parser, struct slice input)
{
	if (parser->declared_bytes)
		return input.length >= parser->declared_bytes ? parser->declared_bytes : 0;
	struct slice unsearched = slice_skip(input, parser->searched_bytes);
	const char *end =
		unsearched.length ? memchr(unsearched.data, '\0', unsearched.length) : NULL;

	parser->searched_bytes = end ? (size_t)(end - input.data) : input.length;
	return end ? parser->searched_bytes + 1 : 0;
}

static bool body_is_too_large(const struct stomp_parser *parser)
{
	return parser->searched_bytes - parser->head_bytes > parser->max_body_bytes;
}

enum stomp_parsed stomp_parse(struct stomp_parser *parser, struct slice *input,
			      struct stomp_frame *frame, struct status *status)
{
	enum stomp_parsed parsed;

	frame->header_count = 0;
	memset(frame->reserved_index, 0, sizeof(frame->reserved_index));
	while (input->length && (input->data[0] == '\n' || input->data[0] == '\r'))
		*input = slice_skip(*input, 1);
	/* Do not parse the headers again while the body is still arriving. */
	if (parser->head_bytes && !find_end(parser, *input) && !body_is_too_large(parser))
		return STOMP_PARSED_NEEDS_MORE;

	parsed = read_command(parser, *input, frame, status);
	if (parsed == STOMP_PARSED_FRAME && !parser->head_bytes)
		parsed = find_head(parser, *input, status);
	if (parsed != STOMP_PARSED_FRAME)
		return parsed;
	if (!read_headers(parser, slice_prefix(*input, parser->head_bytes), frame, status) ||
	    !read_declared_length(parser, frame, status))
		return STOMP_PARSED_FAULT;

	size_t frame_bytes = find_end(parser, *input);

	if (body_is_too_large(parser) && !refuse_body(parser, status))
		return STOMP_PARSED_FAULT;
	if (!frame_bytes)
		return STOMP_PARSED_NEEDS_MORE;
	if (input->data[frame_bytes - 1] != '\0') {
		status_set(status, STATUS_INVALID,
			   "No NUL follows the body where content-length says it ends; count "
			   "bytes, not characters.");
		return STOMP_PARSED_FAULT;
	}
	frame->body = slice_skip(slice_prefix(*input, frame_bytes - 1), parser->head_bytes);
	*input = slice_skip(*input, frame_bytes);
	parser->head_bytes = parser->searched_bytes = parser->declared_bytes = 0;
	return STOMP_PARSED_FRAME;
}

/*
 * No version can carry a NUL in a header, and 1.0 cannot carry a line break, or a colon in a name.
 * Those bytes are replaced anyway, since they would let a producer forge headers or frames.
 */
static const char *escape_for(char byte, enum stomp_version version, bool in_name)
{
	switch (byte) {
	case '\0':
		return "\xef\xbf\xbd";
	case '\n':
		return "\\n";
	case '\r':
		return version == STOMP_1_1 ? NULL : "\\r";
	case ':':
		return version > STOMP_1_0 || in_name ? "\\c" : NULL;
	case '\\':
		return version > STOMP_1_0 ? "\\\\" : NULL;
	default:
		return NULL;
	}
}

static void add_escaped(struct buffer *out, enum stomp_version version, struct slice text,
			bool in_name)
{
	static const bool special[256] = {
		['\0'] = true, ['\n'] = true, ['\r'] = true, [':'] = true, ['\\'] = true};
	size_t plain = 0;

	while (plain < text.length && !special[(uint8_t)text.data[plain]])
		plain++;
	buffer_add(out, slice_prefix(text, plain));
	for (size_t i = plain; i < text.length; i++) {
		const char *escape = escape_for(text.data[i], version, in_name);

		if (escape)
			buffer_add_string(out, escape);
		else
			buffer_add_byte(out, (uint8_t)text.data[i]);
	}
}

void stomp_add_header(struct buffer *out, enum stomp_version version, struct slice name,
		      struct slice value)
{
	add_escaped(out, version, name, true);
	buffer_add_byte(out, ':');
	add_escaped(out, version, value, false);
	buffer_add_byte(out, '\n');
}

void stomp_add_number(struct buffer *out, struct slice name, uint64_t number)
{
	buffer_add(out, name);
	buffer_add_decimal(out, number);
	buffer_add_byte(out, '\n');
}
