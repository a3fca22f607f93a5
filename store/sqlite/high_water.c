#include "store/sqlite/high_water.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "os/file.h"
#include "store/codec.h"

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
	struct path path = path_in(directory, HIGH_WATER_FILE);
	int fd = open(path.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	struct mark mark;

	if (fd < 0)
		file_fail("open", path.text, status);
	else
		file_give_to_owner(fd, directory);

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

void high_water_check(uint64_t commits, uint64_t commits_seen, struct status *failure)
{
	if (!failure->code && commits < commits_seen)
		status_set(failure, STATUS_DAMAGED,
			   "it has %" PRIu64 " commits, but had %" PRIu64
			   " before, so messages may be missing; restore a "
			   "backup, or delete " HIGH_WATER_FILE " to go on with what is left.",
			   commits, commits_seen);
}
