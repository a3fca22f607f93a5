/*
 * STOMP frames: finding one in a stream of bytes, and writing headers. Any thread.
 * A declared length is only ever compared with a limit; memory follows the bytes that arrive.
 */
#pragma once

#include "base/buffer.h"
#include "base/limits.h"
#include "base/status.h"

enum stomp_version {
	STOMP_1_0,
	STOMP_1_1,
	STOMP_1_2,
};

enum stomp_command {
	STOMP_SEND,
	STOMP_ACK,
	STOMP_NACK,
	STOMP_BEGIN,
	STOMP_COMMIT,
	STOMP_ABORT,
	STOMP_SUBSCRIBE,
	STOMP_UNSUBSCRIBE,
	STOMP_DISCONNECT,
	STOMP_CONNECT,
	STOMP_STOMP,
};

extern const char *const stomp_command_names[];

enum {
	/* A message's properties, and room for the headers that are not properties. */
	STOMP_MAX_HEADERS = LIMIT_PROPERTIES + 32
};

struct stomp_header {
	struct slice name;
	struct slice value;
};

/* It points into the input and the parser, and lasts until either changes. */
struct stomp_frame {
	enum stomp_command command;
	struct slice body;
	size_t header_count;
	struct stomp_header headers[STOMP_MAX_HEADERS]; /* unescaped; of a repeat, the first */
};

/* Set the first three members. The rest remember how far an unfinished frame has been searched. */
struct stomp_parser {
	enum stomp_version version;
	size_t max_head_bytes;
	size_t max_body_bytes;

	size_t head_bytes; /* 0 until the head is whole */
	size_t searched_bytes;
	size_t declared_bytes; /* of the whole frame, once content-length is known */
	struct buffer unescaped;
};

enum stomp_parsed {
	STOMP_PARSED_FRAME,
	STOMP_PARSED_NEEDS_MORE,
	STOMP_PARSED_FAULT, /* the frame has the headers that could be read */
};

/* Takes heart-beats, and then a frame if it is whole, off the front of the input. */
enum stomp_parsed stomp_parse(struct stomp_parser *parser, struct slice *input,
			      struct stomp_frame *frame, struct status *status);
void stomp_parser_free(struct stomp_parser *parser);

/* An absent header has NULL for its data. */
struct slice stomp_header(const struct stomp_frame *frame, const char *name);

/* Adds a header line, escaped as the version requires. */
void stomp_add_header(struct buffer *out, enum stomp_version version, struct slice name,
		      struct slice value);
void stomp_add_number(struct buffer *out, const char *name, uint64_t number);
