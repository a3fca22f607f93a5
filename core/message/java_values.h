/*
 * Typed values as Java clients write them: a tag byte, then the value, highest byte first.
 * Any thread.
 *
 * Map and stream bodies are stored in this form, so only their strings may have to be converted.
 * A map is a count, then each name and its value. A stream is only values.
 */
#pragma once

#include "message/property.h"

/*
 * Reads one value. A character, map or list comes as VALUE_NESTED, checked but still encoded.
 * A string may be built in `scratch`, and lasts until that is used again.
 */
struct value java_value_read(struct reader *reader, struct buffer *scratch);

enum java_value_kind {
	JAVA_VALUE_PLAIN,
	JAVA_VALUE_CHARACTER, /* `integer` is its UTF-16 unit */
	JAVA_VALUE_MAP,       /* `integer` counts the members that follow */
	JAVA_VALUE_LIST,
};

/* A value, or only the start of a map or list: for those who convert what is nested. */
struct java_value {
	enum java_value_kind kind;
	struct value value;
};

struct java_value java_value_read_start(struct reader *reader, struct buffer *scratch);
void java_value_add_start(struct buffer *out, struct java_value java_value);

/* A map's name, with the same use of `scratch`. */
struct slice java_value_read_name(struct reader *reader, struct buffer *scratch);

/* The count that opens a map. It sizes nothing: stop early if the reader fails. */
uint32_t java_value_read_count(struct reader *reader);

/* How a client reads strings. Those that are stored may be spelled in any of these ways. */
enum string_encoding {
	STRING_ENCODING_JAVA,
	/*
	 * ActiveMQ's Java client writes every string in Java's encoding, but reads those that stand
	 * directly in a map as plain UTF-8. An emoji or a NUL survives only if it is sent that way.
	 */
	STRING_ENCODING_UTF8,
	/* ActiveMQ's C++ client takes a value's bytes as they are. For names, see java_text.h. */
	STRING_ENCODING_BYTES,
};

/* A member of a map. A string that the spelling cannot express is added as a byte array. */
void java_value_add_named(struct buffer *out, struct property member,
			  enum string_encoding spelling);

enum java_values_shape {
	JAVA_VALUES_ONE,
	JAVA_VALUES_MAP,
	JAVA_VALUES_STREAM,
};

/* Whether they are well formed, and nested within the limit. */
bool java_values_check(struct slice bytes, enum java_values_shape shape);

/* Adds checked values as a client reads them. False, and adds nothing, if they need no change. */
bool java_values_reencode(struct buffer *out, struct slice bytes, enum java_values_shape shape,
			  enum string_encoding spelling);

/* The same from STRING_ENCODING_BYTES to the stored form. Malformed values stay malformed. */
bool java_values_reencode_from_bytes(struct buffer *out, struct slice bytes,
				     enum java_values_shape shape);

/* Adds them as JSON, with bytes in hex. It stops soon after `out` has passed `enough_bytes`. */
void java_values_add_json(struct buffer *out, struct slice bytes, enum java_values_shape shape,
			  size_t enough_bytes);
