/*
 * The attributes of a destination, declared once in a table. Any thread.
 * Validation, storage, REST, the command line and the reference page all read that table.
 */
#pragma once

#include "base/limits.h"
#include "base/status.h"
#include "broker/property.h"

/* The value of a numeric attribute that is null. */
#define NO_LIMIT INT64_C(-1)

enum limit_behavior {
	LIMIT_FLOW_CONTROL,
	LIMIT_REJECT_NEWEST,
};

enum paused_send {
	PAUSED_SEND_WAIT,
	PAUSED_SEND_REJECT,
};

struct attributes {
	uint64_t own; /* a bit for each row of the table that was set, and so is not the default */

	int64_t max_messages;
	int64_t max_bytes;
	int64_t max_message_bytes;
	int64_t max_producers;
	int64_t max_consumers;
	int64_t max_active_consumers;
	int64_t limit_behavior;
	int64_t paused_send;
	int64_t no_acknowledge;
	int64_t max_redeliveries;
	int64_t redelivery_delay_ms;
	double redelivery_multiplier;
	int64_t redelivery_max_delay_ms;
	char dead_letter_queue[LIMIT_NAME_BYTES + 1]; /* empty for null */
	int64_t dead_letter_expired;
};

enum attribute_type {
	ATTRIBUTE_INTEGER,
	ATTRIBUTE_BYTES, /* an integer that may be typed with a unit */
	ATTRIBUTE_REAL,
	ATTRIBUTE_BOOLEAN,
	ATTRIBUTE_CHOICE,
	ATTRIBUTE_NAME,
};

extern const char *const attribute_type_names[];

struct attribute {
	const char *name;
	size_t offset;
	enum attribute_type type;
	bool nullable;
	int64_t lowest;
	int64_t highest;
	const char *const *choices;
	const char *default_text;
	const char *help;
};

extern const struct attribute attribute_table[];
extern const size_t attribute_count;

/* The defaults. */
void attributes_init(struct attributes *attributes);

const struct attribute *attribute_find(struct slice name, struct status *status);
struct value attribute_get(const struct attribute *attribute, const struct attributes *attributes);
bool attribute_is_own(const struct attribute *attribute, const struct attributes *attributes);

/*
 * Takes a value of the attribute's type, or a string that spells one. Null, or -1, means none; for
 * an attribute that must have a value, it restores the default.
 */
bool attribute_set(const struct attribute *attribute, struct attributes *attributes,
		   struct value value, struct status *status);

/* Refuses attributes that contradict each other. */
bool attributes_check(const struct attributes *attributes, struct status *status);

/* The own attributes as a list of properties, and back. */
void attributes_encode(const struct attributes *attributes, struct buffer *out);
bool attributes_apply(struct attributes *attributes, struct slice properties,
		      struct status *status);
