/*
 * The STOMP codec: parses frames from a byte stream, and writes headers. Any thread. A declared
 * content-length is only compared with a limit, and never sizes an allocation.
 */
#pragma once

#include <string.h>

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

	/* Server frames. */
	STOMP_CONNECTED,
	STOMP_MESSAGE,
	STOMP_RECEIPT,
	STOMP_ERROR,
	STOMP_COMMAND_COUNT,
};

extern const char *const stomp_command_names[];

enum {
	/* The most properties of a message, plus room for headers that are not properties. */
	STOMP_MAX_HEADERS = LIMIT_PROPERTIES + 32
};

/* X(constant, name): the headers that never map to properties, in either direction. */
#define STOMP_RESERVED_HEADERS(X)              \
	X(DESTINATION, "destination")          \
	X(RECEIPT, "receipt")                  \
	X(TRANSACTION, "transaction")          \
	X(CONTENT_LENGTH, "content-length")    \
	X(CONTENT_TYPE, "content-type")        \
	X(PERSISTENT, "persistent")            \
	X(PRIORITY, "priority")                \
	X(EXPIRES, "expires")                  \
	X(TIMESTAMP, "timestamp")              \
	X(CORRELATION_ID, "correlation-id")    \
	X(REPLY_TO, "reply-to")                \
	X(TYPE, "type")                        \
	X(MESSAGE_ID, "message-id")            \
	X(ENTRY_ID, "penstock.id")             \
	X(PRODUCERS_ID, "penstock.messageId")  \
	X(SUBSCRIPTION, "subscription")        \
	X(ACK, "ack")                          \
	X(REDELIVERED, "redelivered")          \
	X(BODY_TYPE, "amq-msg-type")           \
	X(DELIVERY_COUNT, "JMSXDeliveryCount") \
	X(IDEMPOTENCY_KEY, "Idempotency-Key")  \
	X(LOWER_IDEMPOTENCY_KEY, "idempotency-key")

/* Prefixed to the name of an outgoing property that collides with a reserved header. */
#define STOMP_PROPERTY_PREFIX "penstock.property."

#define STOMP_HEADER_CONSTANT(constant, name) STOMP_HEADER_##constant,
enum stomp_reserved {
	STOMP_RESERVED_HEADERS(STOMP_HEADER_CONSTANT) STOMP_NOT_RESERVED
};
#undef STOMP_HEADER_CONSTANT

/* Always inlined, so that the lookup of a literal name is resolved at compile time. */
ALWAYS_INLINE enum stomp_reserved stomp_reserved_of(struct slice name)
{
#define STOMP_HEADER_MATCH(constant, text)                                                     \
	if (name.length == sizeof(text) - 1 && memcmp(name.data, text, sizeof(text) - 1) == 0) \
		return STOMP_HEADER_##constant;
	STOMP_RESERVED_HEADERS(STOMP_HEADER_MATCH)
#undef STOMP_HEADER_MATCH
	return STOMP_NOT_RESERVED;
}

struct stomp_header {
	struct slice name;
	struct slice value;
	enum stomp_reserved reserved;
};

/* A frame points into the input and the parser, and is valid until either changes. */
struct stomp_frame {
	enum stomp_command command;
	struct slice body;
	size_t header_count;
	uint16_t reserved_index[STOMP_NOT_RESERVED]; /* 1-based index in `headers`; 0 if absent */
	/* Unescaped; of a repeated header, only the first. */
	struct stomp_header headers[STOMP_MAX_HEADERS];
};

/* The caller sets the first four members. The rest record progress through a partial frame. */
struct stomp_parser {
	enum stomp_version version;
	size_t max_head_bytes;
	size_t max_body_bytes;
	bool from_server;

	size_t head_bytes; /* 0 until the command and headers are complete */
	size_t searched_bytes;
	size_t declared_bytes; /* of the whole frame, once content-length is known */
	struct buffer unescaped;
};

enum stomp_parsed {
	STOMP_PARSED_FRAME,
	STOMP_PARSED_NEEDS_MORE,
	/* The frame holds the headers that were parsed before the error. */
	STOMP_PARSED_FAULT,
};

/* Consumes heart-beats, and then one frame if it is complete, from the front of `input`. */
enum stomp_parsed stomp_parse(struct stomp_parser *parser, struct slice *input,
			      struct stomp_frame *frame, struct status *status);
void stomp_parser_free(struct stomp_parser *parser);

/* The header lookups return a slice with NULL data if the header is absent. */
struct slice stomp_find_header(const struct stomp_frame *frame, struct slice name);

static inline struct slice stomp_reserved_header(const struct stomp_frame *frame,
						 enum stomp_reserved reserved)
{
	return frame->reserved_index[reserved]
		       ? frame->headers[frame->reserved_index[reserved] - 1].value
		       : (struct slice){0};
}

ALWAYS_INLINE struct slice stomp_header(const struct stomp_frame *frame, const char *name)
{
	struct slice wanted = {name, strlen(name)};
	enum stomp_reserved reserved = stomp_reserved_of(wanted);

	return reserved == STOMP_NOT_RESERVED ? stomp_find_header(frame, wanted)
					      : stomp_reserved_header(frame, reserved);
}

/* Appends a header line, escaped as the version requires. */
void stomp_add_header(struct buffer *out, enum stomp_version version, struct slice name,
		      struct slice value);

/* Appends a numeric header line. `name` is not escaped, and must end in its colon. */
void stomp_add_number(struct buffer *out, struct slice name, uint64_t number);
