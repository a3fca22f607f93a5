#include "sqlite/reserve.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/limits.h"

enum {
	MOST_BYTES = 128 * MIB,
	LEAST_BYTES = 4 * MIB,
	SHARE_OF_FREE = 8,
};

void reserve_open(struct reserve *reserve, const char *directory)
{
	*reserve = (struct reserve){.path = path_in(directory, "penstock.reserve")};
	reserve_release(reserve);
}

/* If the file system cannot do it, it is not asked again. */
uint64_t reserve_take(struct reserve *reserve, uint64_t free_bytes)
{
	uint64_t bytes = MIN(free_bytes / SHARE_OF_FREE, MOST_BYTES);

	if (reserve->held || bytes < LEAST_BYTES)
		return 0;

	int fd = open(reserve->path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0) {
		fallocate(fd, 0, 0, (off_t)bytes);
		close(fd);
	}
	reserve->held = true;
	return bytes;
}

void reserve_release(struct reserve *reserve)
{
	unlink(reserve->path.text);
	reserve->held = false;
}
