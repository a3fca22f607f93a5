/*
 * Typed values, and a message's list of properties in its encoded form. Any thread.
 * The types are those of JMS, so a property keeps its type from protocol to protocol.
 */
#pragma once

#include "base/buffer.h"
#include "base/reader.h"

/* Stored: never renumber. */
enum value_type {
	VALUE_NULL,
	VALUE_BOOLEAN,
	VALUE_BYTE,
	VALUE_SHORT,
	VALUE_INT,
	VALUE_LONG,
	VALUE_FLOAT,
	VALUE_DOUBLE,
	VALUE_STRING,
	VALUE_BYTES,
	VALUE_NESTED, /* a character, map or list, which ActiveMQ allows; see java_values.h */
};

extern const char *const value_type_names[];

struct value {
	enum value_type type;
	union {
		int64_t integer;   /* boolean (0 or 1) to long */
		double real;       /* float and double */
		struct slice text; /* string, bytes and nested; borrowed */
	};
};

struct property {
	struct slice name;
	struct value value;
};

struct value value_boolean(bool truth);
struct value value_long(int64_t integer);
struct value value_double(double real);
struct value value_string(struct slice text);

bool value_is_integer(struct value value);
bool value_is_real(struct value value);

/* Whether both have the same type and the same content. */
bool value_equal(struct value a, struct value b);

/* Converts an integer, or a string of digits, which is all that a text protocol can send. */
bool value_to_integer(struct value value, int64_t *integer);

/* Adds the value as a text protocol shows it. */
void value_add_text(struct buffer *out, struct value value);

/* As value_add_text(), but adds nothing for a nested value. */
void value_add_plain(struct buffer *out, struct value value);

void properties_add(struct buffer *properties, struct slice name, struct value value);

/* Reads the next property. False at the end, and on malformed input, which fails the reader. */
bool properties_next(struct reader *reader, struct property *property);

/* The first property of that name, or the null value. */
struct value properties_find(struct slice properties, struct slice name);

/* Adds the properties of an encoded list, except those for whose name `omits` is true. */
void properties_add_except(struct buffer *out, struct slice properties,
			   bool (*omits)(struct slice name));
