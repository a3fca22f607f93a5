/*
 * Where encoded AMQP values begin and end. Any thread.
 *
 * Proton decodes and encodes values. This stands before it, because its decoder recurses without
 * limit, and beside it, so that a body or a section can be passed on without being decoded.
 */
#pragma once

#include "base/buffer.h"
#include "base/reader.h"

enum amqp_code {
	AMQP_UNKNOWN,
	AMQP_OPEN = 0x10,
	AMQP_BEGIN,
	AMQP_ATTACH,
	AMQP_FLOW,
	AMQP_TRANSFER,
	AMQP_DISPOSITION,
	AMQP_DETACH,
	AMQP_END,
	AMQP_CLOSE,
	AMQP_DECLARE = 0x31,
	AMQP_DISCHARGE,
	AMQP_DECLARED,
	AMQP_TRANSACTIONAL_STATE,
	AMQP_SASL_MECHANISMS = 0x40,
	AMQP_SASL_INIT,
	AMQP_SASL_CHALLENGE,
	AMQP_SASL_RESPONSE,
	AMQP_SASL_OUTCOME,
	AMQP_HEADER = 0x70,
	AMQP_DELIVERY_ANNOTATIONS,
	AMQP_MESSAGE_ANNOTATIONS,
	AMQP_PROPERTIES,
	AMQP_APPLICATION_PROPERTIES,
	AMQP_DATA,
	AMQP_SEQUENCE,
	AMQP_VALUE,
	AMQP_FOOTER,
};

enum outline_kind {
	OUTLINE_NULL, /* or absent */
	OUTLINE_BINARY,
	OUTLINE_STRING,
	OUTLINE_SYMBOL,
	OUTLINE_LIST,
	OUTLINE_MAP,
	OUTLINE_ARRAY,
	OUTLINE_DESCRIBED,
	OUTLINE_FIXED, /* a number, a time, a truth, a character or a UUID */
};

/* The next value, going by the sizes that it declares. Empty at the end. */
struct slice outline_take(struct reader *reader);

/* Counts the value and all that are inside it. 0 if it is malformed, or nested past the limit. */
uint64_t outline_count(struct slice value);

/* Whether Proton may be given it: it is well formed, and no more than Proton can hold at once. */
bool outline_is_sound(struct slice value);

enum outline_kind outline_kind(struct slice value);

/* The bytes of a binary, string or symbol. The zero slice for anything else. */
struct slice outline_payload(struct slice value);

/* An unsigned number or a truth. False for anything else. */
bool outline_number(struct slice value, uint64_t *number);
bool outline_is_true(struct slice value);

/* The members of a list or map. Anything else has none. */
struct reader outline_members(struct slice value);

/* The first members of a list. Those that it lacks are empty. */
void outline_fields(struct slice list, struct slice *fields, size_t count);

/* The value under a key that is a string or symbol, or the zero slice. */
struct slice outline_find(struct slice map, const char *key);

struct described {
	enum amqp_code code;
	struct slice value;
};

struct described outline_described(struct slice value);

/* The start of a described value. */
void outline_add_code(struct buffer *out, enum amqp_code code);

/* What comes before the bytes of a binary, string or symbol. */
void outline_add_lead(struct buffer *out, enum outline_kind kind, size_t bytes);
void outline_add_text(struct buffer *out, enum outline_kind kind, struct slice text);
void outline_add_null(struct buffer *out);

/* Adds the members of a map, but for the one under that key. */
void outline_add_others(struct buffer *out, struct slice map, const char *key);

/* Starts a list or map, and gives what outline_close() needs once its members have been added. */
size_t outline_open(struct buffer *out, enum outline_kind kind);
void outline_close(struct buffer *out, size_t opened);
