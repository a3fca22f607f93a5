/*
 * Runs a search of the trace while the broker works, and compares the result with the model of the
 * store. The search must find all that was stored before it began and is still kept, and nothing
 * that was never stored.
 */
#pragma once

#include "broker/trace/trace_search.h"
#include "sim/stored/store_model.h"

/* The zero check is not running. */
struct search_check {
	struct trace_search search;
	const struct store_model *store;
	enum {
		SEARCH_MESSAGE_ID,
		SEARCH_ENTRY_ID,
		SEARCH_DEPARTURES
	} kind;
	struct stored_event sample; /* has the message, the entry or the place that is wanted */
	size_t wanted_count;        /* of departures */
	size_t events_before;
	int64_t started_ms;
	bool is_alone; /* one broker, with one clock, has written the trace */
};

/* Searches for something that a random event has. Does nothing if the check is running. */
void search_check_start(struct search_check *check, const struct store_model *store,
			struct broker *broker, uint64_t *dice);

void search_check_cancel(struct search_check *check);
