/*
 * The commits that a crash has left in the segments, and that the tables lack. One thread at a
 * time.
 */
#pragma once

#include "store/sqlite/log/commit.h"
#include "store/sqlite/tables/database.h"

struct replay {
	struct segment segments[2]; /* open to read */
	uint64_t bytes[2];          /* from the start of each */
	unsigned first;
};

/*
 * Checks the database, and finds the commits that follow its last. The database fails unless
 * they reach `commits_seen`. It changes nothing. Close them either way.
 */
void replay_find(struct replay *replay, struct database *database, const char *directory,
		 uint64_t commits_seen);

/* For a store that is damaged: all that follows commit `after`, whether or not there are gaps. */
void replay_find_for_salvage(struct replay *replay, const char *directory, uint64_t after);

bool replay_has_commits(const struct replay *replay);

/* Shows each change that can be read, in order, a message with its body. */
void replay_each_change(const struct replay *replay,
			void (*visit)(void *context, const struct stored_change *change),
			void *context);

void replay_close(struct replay *replay);
