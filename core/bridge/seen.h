/*
 * The messages that a bridge has pulled lately, as hashes, so that one which comes again is not
 * doubled. Loop thread.
 */
#pragma once

#include "base/id_map.h"
#include "broker/journal.h"

struct seen {
	uint64_t bridge_id;
	struct id_map hashes;
	struct list pages; /* oldest first; each is a record */
	bool unsaved;      /* the last of them */
};

void seen_init(struct seen *seen, uint64_t bridge_id);
void seen_free(struct seen *seen);

bool seen_has(const struct seen *seen, uint64_t hash);

/* It must be new. seen_save() must follow in the same turn, and so in the batch of its message. */
void seen_add(struct seen *seen, struct journal *journal, uint64_t hash);

/* Also forgets the oldest, as long as at least that many remain. */
void seen_save(struct seen *seen, struct journal *journal, size_t kept);

/* Whose the RECORD_BRIDGE_SEEN is. */
uint64_t seen_owner(const struct record *record);
bool seen_restore(struct seen *seen, const struct record *record);
