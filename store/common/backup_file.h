/*
 * The temporary file of an online backup, and the request that waits for it. Loop thread.
 * Only one backup runs at a time. The file is unlinked before the request is answered, so it
 * lives only as long as the requester's descriptor.
 */
#pragma once

#include "broker/ports/store_port.h"
#include "os/file.h"

struct backup_file {
	struct path path;      /* never changes, so any thread may read it */
	struct list requester; /* holds the request; empty once that is abandoned */
	int fd;
	uint64_t keep_free_bytes; /* of the request; it and `fd` are constant while `busy` */
	bool busy;                /* between a successful begin and its end */
};

/* Also deletes the file that a crash may have left. */
void backup_file_init(struct backup_file *file, const char *directory);

/* Creates the empty file. If that fails or a backup is running, refuses and returns false. */
bool backup_file_begin(struct backup_file *file, struct store_backup *requester);

/* Fails once the file's disk has less free space than the request wants left. Any thread. */
bool backup_file_check_space(const struct backup_file *file, struct status *status);

static inline bool backup_file_is_abandoned(const struct backup_file *file)
{
	return list_empty(&file->requester);
}

/* Answers the request, if it still waits: with `failure` if that has a code, else with the file. */
void backup_file_end(struct backup_file *file, const struct status *failure);
