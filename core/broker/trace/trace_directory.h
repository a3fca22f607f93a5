/*
 * The list of the trace's stored pages, by which it is pruned. Loop thread.
 *
 * Only the owner of the main slot keeps one. It notes its own pages as it seals them, and learns of
 * the others by a survey of the store: once if it runs alone, and again and again in a cluster.
 */
#pragma once

#include "broker/runtime/page_cursor.h"
#include "broker/trace/trace_index.h"

enum {
	/* No page stays open for longer. */
	TRACE_PAGE_MS = 60 * 1000,
};

struct listed_page {
	uint64_t id;
	int64_t last_ms;
	uint64_t bytes;
	bool is_sealed;
};

struct trace_directory {
	struct broker *broker;
	ARRAY_OF(struct listed_page) pages; /* by id */
	uint64_t bytes;

	struct page_cursor survey; /* has no task unless a survey is running */
	int64_t next_survey_ms;    /* steady clock */
};

void trace_directory_note(struct trace_directory *directory, uint64_t page_id,
			  const struct trace_summary *summary);

/* Starts a survey if one is due, or goes on with it. True while it runs: it then wakes `task`. */
bool trace_directory_survey(struct trace_directory *directory, struct task *task);

/* The oldest page that no node is writing, or NULL. */
const struct listed_page *trace_directory_oldest(const struct trace_directory *directory);

/* Deletes the page from the store. Returns the units of work. */
size_t trace_directory_delete(struct trace_directory *directory, const struct listed_page *page);

/* Leaves the directory empty, and due for a survey. */
void trace_directory_free(struct trace_directory *directory);
