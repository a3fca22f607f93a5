/*
 * Resolves Spring's placeholders, ${name} and ${name:default}, which may nest. Any thread.
 */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/status.h"

struct placeholders {
	json_t *values;                    /* an object of strings, which is asked first */
	char *(*lookup)(const char *name); /* such as getenv(), or NULL */
	size_t spent_bytes;                /* by all texts so far, which share one limit */
};

/* Adds the text with its placeholders resolved. A refusal names a placeholder, and no value. */
bool placeholders_resolve(struct placeholders *placeholders, struct slice text, struct buffer *out,
			  struct status *status);
