/*
 * The trace: writes the events of messages' lives to the store. Loop thread.
 *
 * Events gather in the node's open page. Each batch stores what the page has gained as one more
 * part of it, so an event is committed with the change that it tells of. A page that is full or old
 * is sealed: it is stored whole, with its index, and its parts are deleted. After a crash the open
 * page simply stays in parts.
 *
 * An event that changes nothing stored, such as a delivery, causes no commit of its own at first.
 * It waits briefly for the next.
 */
#pragma once

#include "broker/trace/trace_directory.h"
#include "broker/trace/trace_page.h"

enum {
	/* The parts of page P have the ids from P * TRACE_PAGE_PARTS on. */
	TRACE_PAGE_PARTS = 256,
};

struct trace {
	struct broker *broker;
	struct trace_directory directory;

	struct trace_page_writer page;
	uint64_t page_id;  /* of the open page or, if that is empty, the highest so far */
	int64_t opened_ms; /* steady clock */
	size_t stored_bytes;
	unsigned part_count;
	int64_t unstored_since_ms; /* steady clock */
	struct task store_or_seal;
};

void trace_init(struct broker *broker);
void trace_free(struct broker *broker);

/* Restores a RECORD_TRACE_WRITER. False if it is damaged. */
bool trace_restore(struct broker *broker, const struct record *record);

static inline bool trace_is_on(const struct broker *broker)
{
	return broker->options.history.trace_ms && broker->options.history.trace_bytes;
}

void trace_add(struct broker *broker, const struct trace_note *note);

/* Call just before a batch closes. */
void trace_save(struct broker *broker);

/* Adds all events so far to the open batch, even if that has no other change. */
void trace_flush(struct broker *broker);

void trace_seal(struct broker *broker);
