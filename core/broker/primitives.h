/*
 * Typed values as Java clients write them: a tag byte, then the value, highest byte first.
 * Any thread.
 *
 * Map and stream bodies are stored in this form, so they reach another JMS client untouched.
 * A map is a count, then each name and its value. A stream is only values.
 */
#pragma once

#include "broker/property.h"

/*
 * Reads one value. A character, map or list comes as VALUE_NESTED, checked but still encoded.
 * A string may be built in `scratch`, and lasts until that is used again.
 */
struct value primitive_read(struct reader *reader, struct buffer *scratch);

enum primitive_kind {
	PRIMITIVE_PLAIN,
	PRIMITIVE_CHARACTER, /* `integer` is its UTF-16 unit */
	PRIMITIVE_MAP,       /* `integer` counts the members that follow */
	PRIMITIVE_LIST,
};

/* A value, or only the start of a map or list: for those who convert what is nested. */
struct primitive {
	enum primitive_kind kind;
	struct value value;
};

struct primitive primitive_read_start(struct reader *reader, struct buffer *scratch);
void primitive_add_start(struct buffer *out, struct primitive primitive);

/* A map's name, with the same use of `scratch`. */
struct slice primitive_read_name(struct reader *reader, struct buffer *scratch);

/* The count that opens a map. It sizes nothing: stop early if the reader fails. */
uint32_t primitive_read_count(struct reader *reader);

/*
 * ActiveMQ's Java client writes every string in Java's encoding, but reads those that stand
 * directly in a map as plain UTF-8. An emoji or a NUL survives only if it is sent that way.
 */
enum spelling {
	SPELLING_JAVA,
	SPELLING_PLAIN,
};

/* A member of a map. */
void primitive_add_named(struct buffer *out, struct property member, enum spelling spelling);

/* Adds a checked map with its strings spelled anew. False, and adds nothing, if none could change.
 */
bool primitives_respell_map(struct buffer *out, struct slice map, enum spelling spelling);

enum primitives_shape {
	PRIMITIVES_ONE,
	PRIMITIVES_MAP,
	PRIMITIVES_STREAM,
};

/* Whether they are well formed, and nested within the limit. */
bool primitives_check(struct slice bytes, enum primitives_shape shape);

/* Adds them as JSON, with bytes in hex. It stops soon after `out` has passed `enough_bytes`. */
void primitives_add_json(struct buffer *out, struct slice bytes, enum primitives_shape shape,
			 size_t enough_bytes);
