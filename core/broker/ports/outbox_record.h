/*
 * The stored form of entries that are on their way to another node. Any thread.
 * A store's checker reads it too, since those entries still refer to their messages.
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
	OUTBOX_ENTRIES, /* of each, its id and then its fields with their size */
	OUTBOX_HEADS,   /* for a whole topic: the head of each entry's message, with its size */
	OUTBOX_TAG_COUNT,
};

/* Shows each entry of a RECORD_OUTBOX, with its encoded trail. False on damage. */
bool outbox_record_each_entry(struct slice record,
			      void (*visit)(void *context, struct entry *entry,
					    struct slice provenance),
			      void *context);
