/*
 * The stored form of an outbox: entries that are being forwarded to another node. Any thread.
 * A store's checker reads it too, since those entries still hold references to their messages.
 */
#pragma once

#include "message/entry_row.h"

/* Stored: never renumber. */
enum outbox_tag {
	OUTBOX_QUEUE_ID = 1,
	OUTBOX_TYPE,
	OUTBOX_NAME,
	OUTBOX_SUBSCRIPTION,
	OUTBOX_TAKES_DEAD_LETTERS,
	OUTBOX_ENTRIES, /* for each entry: its id, and then its sized row */
	OUTBOX_HEADS,   /* only for a topic: the sized head of each entry's message */
	OUTBOX_TAG_COUNT,
};

/* Visits each entry of a RECORD_OUTBOX, with its encoded provenance. False if it is malformed. */
bool outbox_record_each_entry(struct slice record,
			      void (*visit)(void *context, struct entry *entry,
					    struct slice provenance),
			      void *context);
