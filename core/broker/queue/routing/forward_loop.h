/*
 * Finds loops in `forward_to` before a change of attributes takes effect. Loop thread.
 * The search goes by names, so it also covers destinations that do not exist yet.
 */
#pragma once

#include "broker/queue/destination.h"

/* One search, from any number of starts. The caller fills in the first three members. */
struct forward_search {
	const struct broker *broker;

	/* A destination whose `forward_to` is to be replaced. The name may be empty. */
	struct address changed;
	struct slice changed_forward_to;

	struct name_tree cleared[2]; /* by type: the destinations that lead to no loop */
	uint64_t cleared_count;
};

/* Refuses if a message that is sent to `start` could come back to where it has been. */
bool forward_search_check(struct forward_search *search, struct address start,
			  struct status *status);
void forward_search_free(struct forward_search *search);
