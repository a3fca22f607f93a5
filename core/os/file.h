/*
 * Reads whole files, and writes files atomically. Any thread that may block.
 */
#pragma once

#include <limits.h>

#include "base/buffer.h"
#include "base/status.h"

/*
 * Appends the file's bytes to `out`. The path "-" is standard input. A file of more than
 * `max_bytes` fails with STATUS_TOO_LARGE.
 */
bool file_read(const char *path, size_t max_bytes, struct buffer *out, struct status *status);

/*
 * Reads a text file into the empty buffer `out`, as UTF-8 without a byte order mark. A file that
 * starts with a UTF-16 mark is converted. Nothing else in the text is changed.
 */
bool file_read_text(const char *path, size_t max_bytes, struct buffer *out, struct status *status);

/*
 * As file_read_text(), but gives only the first line, without its ending. It does not wait for the
 * end of a pipe.
 */
bool file_read_first_line(const char *path, size_t max_bytes, struct buffer *out,
			  struct status *status);

/* Repeats write() until all is written. On failure, errno says why. */
bool file_write_all(int fd, struct slice bytes);

/* Atomically writes and syncs a file that only its owner can read. */
bool file_write_private(const char *path, struct slice bytes, struct status *status);

/*
 * A file, readable only by its owner, that is written under a temporary name and renamed once it is
 * complete and synced. A crash therefore never leaves a partial file at `path`.
 */
struct new_file {
	const char *path;
	struct buffer draft; /* the temporary path */
	int fd;
};

/*
 * Creates the temporary file, and borrows `path`. After a success, write to `fd`, and then call
 * file_end().
 */
bool file_begin(struct new_file *file, const char *path, struct status *status);

/*
 * Syncs and renames the file if it is `whole`. Otherwise deletes it, and returns false without
 * changing `status`.
 */
bool file_end(struct new_file *file, bool whole, struct status *status);

/* If this process is root, gives the file to the directory's owner, so the service can use it. */
void file_give_to_owner(int fd, const char *directory);

/* Sets `status` to "Cannot VERB PATH", with the cause from errno. Returns false. */
bool file_fail(const char *verb, const char *path, struct status *status);

struct path {
	char text[PATH_MAX]; /* empty, which names no file, if the path would not fit */
};

struct path path_in(const char *directory, const char *name);
