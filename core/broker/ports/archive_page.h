/*
 * The stored form of entries that have left their queue and are kept: the pages of an archive's
 * stream. Any thread. The store's checks read them too, since kept entries refer to messages.
 *
 * An archive numbers its entries from 1. A page holds a run of them, and its id is the number of
 * its last one, so the first page beyond a number has the next entry.
 */
#pragma once

#include "base/reader.h"
#include "message/entry_row.h"

enum {
	ARCHIVE_PAGE_ENTRIES = 512 /* at most */
};

/* Stored: never renumber. */
enum left_by {
	LEFT_BY_ACKNOWLEDGED,
	LEFT_BY_EXPIRED,
	LEFT_BY_EVICTED,
	LEFT_BY_FAILED,
	LEFT_BY_DELETED,
	LEFT_BY_COUNT,
	/* It has not left: only its priority is noted, and it has no reference to its message. */
	LEFT_BY_NOTHING = 64,
};

extern const char *const left_by_names[];

/* Borrows its slices. */
struct kept_entry {
	uint64_t number;
	int64_t left_ms;
	enum left_by left_by;
	struct slice consumer; /* an encoded actor, or empty */
	struct entry entry;    /* without its provenance, when it is decoded */
	struct slice provenance;
};

/* The zero writer is empty. */
struct archive_page_writer {
	struct buffer bytes;
	struct buffer row;
	size_t count;
	int64_t last_ms;
	struct blob *last_consumer;
	struct blob *last_provenance;
};

/* Adds an entry, with the provenance that it points to. `consumer` may be NULL. */
void archive_page_add(struct archive_page_writer *writer, const struct kept_entry *kept,
		      struct blob *consumer);
void archive_page_writer_free(struct archive_page_writer *writer);

/* A page's reader carries what an entry shares with the one before. */
struct archive_page_reader {
	struct reader in;
	struct kept_entry kept; /* the entry that was read last */
};

struct archive_page_reader archive_page_reader_of(struct slice page);

/* False at the end, and on malformed bytes, which also fail `in`. */
bool archive_page_next(struct archive_page_reader *reader);

/* Adds the page that has only the entries from `first_number` on. */
void archive_page_add_tail(struct buffer *out, struct slice page, uint64_t first_number);
