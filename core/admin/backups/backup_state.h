/*
 * What is stored about scheduled backups, as one record that every node of a cluster holds. One
 * thread at a time. Times are the wall clock's, and 0 means none.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

/* A backup in the directory. Its name follows from its series and its time. */
struct kept_backup {
	int64_t taken_ms;
	uint64_t bytes;
};

typedef ARRAY_OF(struct kept_backup) kept_backups; /* newest first */

/* What tells the directory of the backups from another that has taken its path. */
struct known_directory {
	uint64_t identity; /* 0 until it has held a backup */
	int64_t newest_ms; /* of the backups that it has held */
};

struct backup_outcome {
	int64_t started_ms;
	int64_t ended_ms;
	uint64_t bytes;
	struct buffer node;
	struct buffer error; /* empty after a success */
};

/* Starts zeroed. */
struct backup_state {
	/* A random name in each file's name, which tells this broker's files from all others. */
	struct buffer series;

	struct buffer schedule; /* the value of backup.schedule from which `due_ms` comes */
	int64_t due_ms;         /* when the next backup starts, be it scheduled or a retry */
	int64_t owed_ms;        /* the first scheduled time since the last success */

	int64_t running_since_ms; /* an interrupted backup stays running, and starts again */
	uint64_t starts;          /* of the running backup */

	struct backup_outcome last;
	uint64_t failures;    /* since the last success */
	int64_t succeeded_ms; /* when the latest good backup began */

	/* The directory, as `node` last found it. */
	struct buffer directory;
	struct buffer node;
	bool is_surveyed;
	struct buffer directory_fault;
	kept_backups kept;
	struct known_directory known;
};

void backup_state_encode(const struct backup_state *state, struct buffer *out);

/* Replaces all of `state`. False if the record is damaged. */
bool backup_state_decode(struct backup_state *state, struct slice record);

/* Leaves the state zeroed. */
void backup_state_clear(struct backup_state *state);
