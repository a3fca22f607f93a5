/*
 * The names of JMX beans, such as `DOMAIN:type=Broker,brokerName=B`. Any thread.
 *
 * The order of a name's keys has no meaning. In a pattern, `*` and `?` are wildcards in the domain
 * and in values, and a `*` in place of a key admits further keys.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/status.h"

struct name_property {
	struct slice key;
	struct slice value;
};

/* Borrows from the text that it was parsed from. */
struct object_name {
	struct slice text;
	struct slice domain;
	ARRAY_OF(struct name_property) properties; /* sorted by key */
	bool admits_more_keys;
	bool is_pattern;
};

/* `name` must be zeroed. Free it even after a failure. */
bool object_name_parse(struct slice text, struct object_name *name, struct status *status);
void object_name_free(struct object_name *name);

/* NULL data if the name lacks the key. */
struct slice object_name_value(const struct object_name *name, const char *key);

/* Adds the name with its keys sorted. */
void object_name_add_canonical(struct buffer *out, const struct object_name *name);

/* Adds text as ActiveMQ writes it in a value, without the characters that have a meaning there. */
void object_name_add_encoded(struct buffer *out, struct slice text);

/* Whether only one text is encoded as that value, namely the value itself. */
bool object_name_is_verbatim(struct slice value);

bool object_name_has_wildcard(struct slice value);
bool object_name_fits(struct slice value, struct slice pattern);
