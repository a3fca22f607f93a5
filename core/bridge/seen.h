/*
 * The messages that a bridge has pulled lately, as hashes, so that one which comes again is not
 * doubled. Loop thread.
 *
 * A source delivers a message again only on a later link. So a hash that comes twice on one link
 * belongs to several messages, and from then on says nothing about repeats.
 */
#pragma once

#include "base/id_map.h"
#include "broker/runtime/journal.h"

struct seen {
	uint64_t bridge_id;
	struct id_map hashes; /* each to its latest sighting */
	size_t count;         /* of sightings */
	uint32_t link_number; /* of the link to the source, from 1 */
	struct list pages;    /* oldest first; each is a record */
	bool unsaved;         /* the last of them */
};

void seen_init(struct seen *seen, uint64_t bridge_id);
void seen_free(struct seen *seen);

/* Whether it repeats a message from an earlier link. On each link, only the first to ask does. */
bool seen_take_repeat(struct seen *seen, uint64_t hash);
void seen_end_link(struct seen *seen);

/* For a message that is no repeat. seen_save() must follow in the same turn, and so in the batch of
 * its message. */
void seen_add(struct seen *seen, struct journal *journal, uint64_t hash);

/* Also forgets the oldest, as long as at least that many remain. */
void seen_save(struct seen *seen, struct journal *journal, size_t kept);

/* Whose the RECORD_BRIDGE_SEEN is. */
uint64_t seen_owner(const struct record *record);
bool seen_restore(struct seen *seen, const struct record *record);
