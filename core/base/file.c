#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
	CHUNK_BYTES = 64 * 1024
};

bool file_read(const char *path, size_t max_bytes, struct buffer *out, struct status *status)
{
	int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : 1;

	while (got > 0 && out->length <= max_bytes) {
		got = read(fd, buffer_reserve(out, CHUNK_BYTES), CHUNK_BYTES);
		out->length += got > 0 ? (size_t)got : 0;
	}
	if (got < 0)
		status_set(status, STATUS_SYSTEM,
			   "Cannot read %s: %s; check the path and its permissions.", path,
			   strerror(errno));
	else if (got > 0)
		status_set(
			status, STATUS_TOO_LARGE,
			"%s has more than %zu bytes, which is the limit; is this the right file?",
			path, max_bytes);
	if (fd >= 0)
		close(fd);
	return got == 0;
}

bool file_write_private(const char *path, struct slice bytes, struct status *status)
{
	/* Made anew, so that it cannot keep wider permissions from before. */
	unlink(path);

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool written = fd >= 0 && write(fd, bytes.data, bytes.length) == (ssize_t)bytes.length &&
		       fsync(fd) == 0;

	if (!written)
		status_set(status, STATUS_SYSTEM,
			   "Cannot write %s: %s; check the disk's free space and permissions.",
			   path, strerror(errno));
	if (fd >= 0)
		close(fd);
	return written;
}
