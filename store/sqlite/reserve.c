#include "store/sqlite/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/limits.h"
#include "os/clock.h"

enum {
	MOST_BYTES = 128 * MIB,
	LEAST_BYTES = 4 * MIB,
	SHARE_OF_FREE = 8,
	RETRY_MS = 10000,
};

void reserve_open(struct reserve *reserve, const char *directory)
{
	*reserve = (struct reserve){.path = path_in(directory, "penstock.reserve")};
	reserve_release(reserve);
}

bool reserve_is_due(const struct reserve *reserve)
{
	return !reserve->held && (!reserve->failed || clock_steady_ms() >= reserve->retry_at_ms);
}

/* Returns 0 or an errno. Writing zeros is no fallback, since a file system may compress them. */
static int allocate(const char *path, uint64_t bytes)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return errno;

	int error = fallocate(fd, 0, 0, (off_t)bytes) ? errno : 0;

	close(fd);
	if (error)
		unlink(path);
	return error;
}

uint64_t reserve_take(struct reserve *reserve, uint64_t free_bytes)
{
	uint64_t bytes = MIN(free_bytes / SHARE_OF_FREE, MOST_BYTES);

	if (bytes < LEAST_BYTES)
		return 0;

	int error = allocate(reserve->path.text, bytes);

	if (error && !reserve->fault.code)
		status_set(&reserve->fault, STATUS_SYSTEM,
			   "Cannot reserve room in %s: %s. If another program fills the disk, the "
			   "broker will have to stop; check its quota, or give it a file system "
			   "that has fallocate or that it does not share.",
			   reserve->path.text, strerror(error));
	reserve->retry_at_ms = clock_steady_ms() + RETRY_MS;
	reserve->failed = error;
	reserve->held = !error;
	return bytes;
}

const char *reserve_fault(const struct reserve *reserve)
{
	return reserve->failed ? reserve->fault.detail : NULL;
}

void reserve_release(struct reserve *reserve)
{
	unlink(reserve->path.text);
	reserve->held = false;
}
