/*
 * Reads and writes the AMQP type encoding without decoding values. Any thread.
 *
 * Proton decodes values, but its decoder recurses without limit, so input is checked here first.
 * This also lets a body or a section be passed on without being decoded.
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
	AMQP_DELETE_ON_CLOSE = 0x2b,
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

enum encoding_kind {
	ENCODING_NULL, /* also for an absent value */
	ENCODING_BINARY,
	ENCODING_STRING,
	ENCODING_SYMBOL,
	ENCODING_LIST,
	ENCODING_MAP,
	ENCODING_ARRAY,
	ENCODING_DESCRIBED,
	ENCODING_FIXED, /* a number, timestamp, boolean, char or UUID */
};

/* Returns the next encoded value, trusting its declared size. Empty at the end or on an error. */
struct slice encoding_take(struct reader *reader);

/* Counts the value and all values nested in it. 0 if it is malformed or nested too deeply. */
uint64_t encoding_count(struct slice value);

/* Whether Proton can safely decode the value: it is well formed, and fits in a pn_data_t. */
bool encoding_is_decodable(struct slice value);

enum encoding_kind encoding_kind(struct slice value);

/* Returns the bytes of a binary, string or symbol, and the zero slice for any other type. */
struct slice encoding_payload(struct slice value);

/* Reads an unsigned integer or a boolean. False for any other type. */
bool encoding_number(struct slice value, uint64_t *number);
bool encoding_is_true(struct slice value);

/* Returns a reader of the elements of a list or map. Any other type has none. */
struct reader encoding_elements(struct slice value);

/* Splits off the first `count` elements of a list. Missing ones are empty. */
void encoding_fields(struct slice list, struct slice *fields, size_t count);

/* Returns the map's value for a string or symbol key, or the zero slice. */
struct slice encoding_find(struct slice map, const char *key);

struct described {
	enum amqp_code code;
	struct slice value;
};

struct described encoding_described(struct slice value);

/* Appends the descriptor that starts a described value. */
void encoding_add_descriptor(struct buffer *out, enum amqp_code code);

/* Appends the format code and size of a binary, string or symbol. */
void encoding_add_size_prefix(struct buffer *out, enum encoding_kind kind, size_t bytes);
void encoding_add_text(struct buffer *out, enum encoding_kind kind, struct slice text);
void encoding_add_null(struct buffer *out);

/* Appends the keys and values of a map, except for the pair with that key. */
void encoding_add_pairs_except(struct buffer *out, struct slice map, const char *key);

/* Starts a list or map. Pass the result to encoding_close() after appending the elements. */
size_t encoding_open(struct buffer *out, enum encoding_kind kind);
void encoding_close(struct buffer *out, size_t opened);
