/*
 * Map bodies in the XML and JSON forms of XStream, which ActiveMQ's `transformation` header
 * selects. Any thread. Private to this folder.
 */
#pragma once

#include "base/limits.h"
#include "message/java_values.h"

enum xstream_form {
	XSTREAM_NONE,
	XSTREAM_XML,
	XSTREAM_JSON,
};

enum {
	/* Parsing takes many times the text's size in memory, and runs on the loop. */
	XSTREAM_MAX_READ_BYTES = 1024 * KIB
};

/* The element for each type of scalar. That of VALUE_NESTED is a character's. */
extern const char *const xstream_type_names[];

/* Adds the body of a map message. False, adding nothing, unless the text is a map of scalars. */
bool xstream_read_map(struct buffer *out, struct slice text, enum xstream_form form);

/* `body` is that of a map message. */
void xstream_add_map(struct buffer *out, struct slice body, enum xstream_form form);

/* Adds an advisory's body as XML, with an element for each member. */
void xstream_add_advisory(struct buffer *out, struct slice body);
