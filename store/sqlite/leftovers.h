/*
 * The commits that a crash has left in the segments, and that the tables lack. One thread at a
 * time.
 */
#pragma once

#include "store/sqlite/commit.h"
#include "store/sqlite/database.h"

struct leftovers {
	struct segment segments[2]; /* open to read */
	uint64_t bytes[2];          /* from the start of each */
	unsigned first;
};

/*
 * Checks the database, and finds the commits that follow its last. The database fails unless
 * they reach `commits_seen`. It changes nothing. Close them either way.
 */
void leftovers_find(struct leftovers *leftovers, struct database *database, const char *directory,
		    uint64_t commits_seen);

/* For a store that is damaged: all that follows commit `after`, whether or not there are gaps. */
void leftovers_scavenge(struct leftovers *leftovers, const char *directory, uint64_t after);

bool leftovers_exist(const struct leftovers *leftovers);

/* Shows each change that can be read, in order, a message with its body. */
void leftovers_each(const struct leftovers *leftovers,
		    void (*show)(void *context, const struct stored_change *change), void *context);

void leftovers_close(struct leftovers *leftovers);
