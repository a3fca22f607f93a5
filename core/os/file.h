/*
 * Reading and writing whole files. Any thread that may block. Not for core/broker.
 */
#pragma once

#include <limits.h>

#include "base/buffer.h"
#include "base/status.h"

/* Adds the file's bytes to `out`. The path "-" is standard input. */
bool file_read(const char *path, size_t max_bytes, struct buffer *out, struct status *status);

/* The same for text, which comes as UTF-8 without a byte order mark, even if it was UTF-16. */
bool file_read_text(const char *path, size_t max_bytes, struct buffer *out, struct status *status);

/*
 * As file_read_text(), but gives only the first line, without its ending. It does not wait for the
 * end of a pipe.
 */
bool file_read_first_line(const char *path, size_t max_bytes, struct buffer *out,
			  struct status *status);

/* On failure, errno says why. */
bool file_write_all(int fd, struct slice bytes);

/* Writes and syncs a file that only its owner can read. */
bool file_write_private(const char *path, struct slice bytes, struct status *status);

/* A private file that gets its name only once it is whole and synced, so that a part never passes
 * for it. */
struct new_file {
	const char *path;
	struct buffer draft; /* its path until then */
	int fd;
};

bool file_begin(struct new_file *file, const char *path, struct status *status);

/* Unless it is `whole`, it is deleted, and the status left as it is. */
bool file_end(struct new_file *file, bool whole, struct status *status);

/* What root makes in a service's directory has to be the service's. */
void file_give_to_owner(int fd, const char *directory);

/* Says what errno means for that file. Returns false. */
bool file_fail(const char *verb, const char *path, struct status *status);

struct path {
	char text[PATH_MAX]; /* empty, and so no file's, if it would not fit */
};

struct path path_in(const char *directory, const char *name);
