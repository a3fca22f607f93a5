/*
 * Finds the commits that a crash has left in the commit log and that the tables lack. One thread at
 * a time. Nothing here writes: the commit log applies what is found, and checks and salvage only
 * read it.
 */
#pragma once

#include "store/sqlite/log/commit.h"
#include "store/sqlite/tables/database.h"

struct replay {
	struct segment segments[2]; /* read-only */
	uint64_t bytes[2];          /* of unapplied commits, from the start of each segment */
	unsigned first_index;
};

/*
 * Checks the database, and finds the unbroken run of commits that follows its last. Fails the
 * database unless they reach `commits_seen`, the value of the commit counter. Call replay_close()
 * even on failure.
 */
void replay_find(struct replay *replay, struct database *database, const char *directory,
		 uint64_t commits_seen);

/* For a damaged store: takes each segment that starts after commit `after`, despite any gap. */
void replay_find_for_salvage(struct replay *replay, const char *directory, uint64_t after);

bool replay_has_commits(const struct replay *replay);

/* Visits each readable change in commit order, with a message's body already read. */
void replay_each_change(const struct replay *replay,
			void (*visit)(void *context, const struct stored_change *change),
			void *context);

void replay_close(struct replay *replay);
