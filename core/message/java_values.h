/*
 * Typed values as ActiveMQ's Java client marshals them: a tag byte, then the value in big-endian
 * order. Any thread.
 *
 * Map and stream bodies are stored in this form, so only their strings may need converting. A map
 * is a count, and then each name and its value. A stream is only values.
 */
#pragma once

#include "message/property.h"

/*
 * Reads one value. A character, map or list is returned as VALUE_NESTED, checked but still encoded.
 * A string may be built in `scratch`, and is valid until `scratch` is next used.
 */
struct value java_value_read(struct reader *reader, struct buffer *scratch);

enum java_value_kind {
	JAVA_VALUE_PLAIN,
	JAVA_VALUE_CHARACTER, /* `integer` is its UTF-16 unit */
	JAVA_VALUE_MAP,       /* `integer` counts the members that follow */
	JAVA_VALUE_LIST,
};

/* A scalar value, or the header of a map or list. For callers that convert nested values. */
struct java_value {
	enum java_value_kind kind;
	struct value value;
};

struct java_value java_value_read_start(struct reader *reader, struct buffer *scratch);
void java_value_add_start(struct buffer *out, struct java_value java_value);

/* Reads the name of a map's member. Uses `scratch` as java_value_read() does. */
struct slice java_value_read_name(struct reader *reader, struct buffer *scratch);

/* Reads the count that opens a map. It is untrusted: allocate nothing by it. */
uint32_t java_value_read_count(struct reader *reader);

/* How a client encodes strings. Stored values may use any of these encodings. */
enum string_encoding {
	STRING_ENCODING_JAVA,
	/*
	 * ActiveMQ's Java client writes every string in Java's modified UTF-8, but reads the direct
	 * members of a map as standard UTF-8. An emoji or a NUL survives only if it is sent so.
	 */
	STRING_ENCODING_UTF8,
	/* ActiveMQ's C++ client leaves a value's bytes as they are. For names, see java_text.h. */
	STRING_ENCODING_BYTES,
};

/* Adds a member of a map. A string that the encoding cannot express is added as a byte array. */
void java_value_add_named(struct buffer *out, struct property member,
			  enum string_encoding encoding);

enum java_values_shape {
	JAVA_VALUES_ONE,
	JAVA_VALUES_MAP,
	JAVA_VALUES_STREAM,
};

/* Whether the values are well formed, and nest no deeper than LIMIT_VALUE_NESTING. */
bool java_values_check(struct slice bytes, enum java_values_shape shape);

/* Adds checked values in a client's encoding. False, with nothing added, if nothing changes. */
bool java_values_reencode(struct buffer *out, struct slice bytes, enum java_values_shape shape,
			  enum string_encoding encoding);

/*
 * Converts from STRING_ENCODING_BYTES to the stored form. False, with nothing added, if nothing
 * changes. Malformed values stay malformed.
 */
bool java_values_reencode_from_bytes(struct buffer *out, struct slice bytes,
				     enum java_values_shape shape);

/* Adds the values as JSON, with bytes in hex. Stops soon after `out` exceeds `enough_bytes`. */
void java_values_add_json(struct buffer *out, struct slice bytes, enum java_values_shape shape,
			  size_t enough_bytes);
