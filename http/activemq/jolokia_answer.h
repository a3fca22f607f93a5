/*
 * Writes the answer to one Jolokia request. Loop thread. An answer about many beans is written one
 * bean at a time, so it is never in memory as a whole.
 */
#pragma once

#include "http/activemq/jolokia_request.h"

/* The caller sets the first three members, and zeroes the rest. */
struct jolokia_answer {
	struct jolokia_request request;
	const struct beans *beans;
	int64_t taken_ms; /* when the snapshot was taken */

	bool has_begun;
	struct bean_range candidates; /* those that have yet to be examined */
	size_t matched;
	size_t written; /* the matching beans that had something to show */
};

/* Adds the next part, which may be empty. Returns false once the answer is complete. */
bool jolokia_answer_step(struct jolokia_answer *answer, struct buffer *out);
