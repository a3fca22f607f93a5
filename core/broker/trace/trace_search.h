/*
 * Searches the trace, a page at a time. Loop thread. The store has the pages of all nodes, so any
 * node can search.
 *
 * A search for an id first goes through the filters, to find the numbers of the messages that have
 * that id. It then goes through the summaries, and gathers the events of those numbers. If that
 * brings more numbers to light, as an edit does, it gathers again.
 */
#pragma once

#include "broker/runtime/broker_state.h"
#include "broker/trace/trace_event.h"

/* The caller fills in `done`, and calls trace_search_free() in the end. */
struct trace_search {
	void (*done)(struct trace_search *search);

	/* Results. The events are oldest first, and have their messages' ids if the trace has. */
	ARRAY_OF(struct trace_event *) events;
	int64_t since_ms; /* how far back the trace reaches, or 0 if it is empty */
	bool truncated;   /* there are more messages or events than a search returns */
	bool is_damaged;  /* a page could not be read */

	struct search_run *run;
};

/* Finds the events of the messages with this message id, correlation id or id of the broker's. */
void trace_search_id(struct trace_search *search, struct broker *broker, struct slice id);

/* Finds the last `count` events by which a message left the queue, up to that time. */
void trace_search_departures(struct trace_search *search, struct broker *broker,
			     struct queue_ref ref, int64_t until_ms, size_t count);

/* Also cancels a search that is running. Harmless if it never started. */
void trace_search_free(struct trace_search *search);
