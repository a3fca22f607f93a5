#include "sqlite/high_water.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "codec.h"

/* Little-endian. */
struct mark {
	uint64_t commits;
	uint64_t checksum;
};

static struct mark mark_of(uint64_t commits)
{
	return (struct mark){htole64(commits),
			     htole64((uint64_t)codec_checksum(commits, SLICE(HIGH_WATER_FILE)))};
}

int high_water_open(const char *directory, uint64_t *commits, struct status *status)
{
	struct buffer path = {0};
	struct mark mark;

	buffer_printf(&path, "%s/" HIGH_WATER_FILE, directory);

	int fd = open(buffer_string(&path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		status_set(status, STATUS_SYSTEM, "Cannot open %s: %s; check its permissions.",
			   path.data, strerror(errno));
	buffer_free(&path);

	bool sound = fd >= 0 && pread(fd, &mark, sizeof(mark), 0) == sizeof(mark) &&
		     mark_of(le64toh(mark.commits)).checksum == mark.checksum;

	*commits = sound ? le64toh(mark.commits) : 0;
	return fd;
}

void high_water_write(int fd, uint64_t commits)
{
	struct mark mark = mark_of(commits);

	/* If this fails the count lags, which is allowed. */
	(void)!pwrite(fd, &mark, sizeof(mark), 0);
}
