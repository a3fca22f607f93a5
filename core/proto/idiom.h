/*
 * What a protocol does with each header, option and form of address to which ActiveMQ, Artemis or
 * RabbitMQ gives a meaning. Any thread. The tables enforce the refusals, and yield
 * docs/idioms.md.
 */
#pragma once

#include "base/slice.h"
#include "base/status.h"

enum idiom_origin {
	FROM_ACTIVEMQ = 1 << 0,
	FROM_ARTEMIS = 1 << 1,
	FROM_RABBITMQ = 1 << 2,
};

enum idiom_handling {
	IDIOM_HONOURED,
	IDIOM_REFUSED,
	IDIOM_HARMLESS, /* it is accepted, and has no effect that could change what is delivered */
};

struct idiom {
	const char *place; /* where a client writes it, such as "SUBSCRIBE" */
	const char *name;  /* `*` stands for any text */
	unsigned origins;
	enum idiom_handling handling;

	/* Markdown. For a refusal, the remedy as the end of a sentence: "use a selector". */
	const char *note;
};

struct idiom_table {
	const char *title;
	const char *introduction;
	const struct idiom *rows;
	size_t count;
};

/* The first row for that place whose name fits, or NULL. */
const struct idiom *idiom_find(const struct idiom_table *table, const char *place,
			       struct slice name);

/* Refuses by name if the table says so. What the table lacks passes. */
bool idiom_check(const struct idiom_table *table, const char *place, struct slice name,
		 struct status *status);

/* Properties and addresses, which mean the same over every protocol. */
extern const struct idiom_table common_idioms;
