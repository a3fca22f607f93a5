/*
 * The stored form of the trace's events. One thread at a time.
 *
 * A page spells out each queue and actor once, and writes ids as differences, so an event takes
 * about six bytes. Any run of whole events from its start can be read without the rest.
 */
#pragma once

#include "base/id_map.h"
#include "base/reader.h"
#include "broker/trace/trace_event.h"
#include "broker/trace/trace_index.h"

/* The zero writer is empty. */
struct trace_page_writer {
	struct buffer bytes;
	size_t dictionary_bytes; /* the part of `bytes` that spells out queues and actors */
	struct trace_index index;

	struct id_map places; /* by id */
	struct id_map actors; /* by the address of the blob */
	ARRAY_OF(struct page_term *) terms;
	struct buffer last_cause;
	int64_t last_ms;
	uint64_t last_entry_id;
	uint64_t last_with_ids; /* the message whose ids were written last */
};

void trace_page_add(struct trace_page_writer *writer, const struct trace_note *note, int64_t at_ms);
void trace_page_writer_free(struct trace_page_writer *writer);

/* Initialise `in`, and zero the rest. */
struct trace_page_reader {
	struct reader in;
	ARRAY_OF(struct slice) terms;
	struct slice last_cause;
	int64_t last_ms;
	uint64_t last_entry_id;

	/* The event that was read last. Its place and target are still encoded. */
	struct trace_event event;
	struct slice place;
	struct slice to;
};

/* False at the end, and on malformed bytes, which also fail `in`. */
bool trace_page_next(struct trace_page_reader *reader);

/* The event that was read last, whole. */
struct trace_event trace_page_event(const struct trace_page_reader *reader);

void trace_page_reader_free(struct trace_page_reader *reader);
