#include "store/sqlite/log/commit_counter.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "os/file.h"
#include "store/common/codec.h"

/* The bytes of the file. Both words are little-endian. */
struct counter_image {
	uint64_t commits;
	uint64_t checksum;
};

static struct counter_image image_of(uint64_t commits)
{
	return (struct counter_image){
		.commits = htole64(commits),
		.checksum = htole64((uint64_t)codec_checksum(commits, SLICE(COMMIT_COUNTER_FILE)))};
}

int commit_counter_open(const char *directory, uint64_t *commits, struct status *status)
{
	struct path path = path_in(directory, COMMIT_COUNTER_FILE);
	int fd = open(path.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	struct counter_image image;

	if (fd < 0)
		file_fail("open", path.text, status);
	else
		file_give_to_owner(fd, directory);

	bool sound = fd >= 0 && pread(fd, &image, sizeof(image), 0) == sizeof(image) &&
		     image_of(le64toh(image.commits)).checksum == image.checksum;

	*commits = sound ? le64toh(image.commits) : 0;
	return fd;
}

void commit_counter_write(int fd, uint64_t commits)
{
	struct counter_image image = image_of(commits);

	/* If the write fails, the count lags, which is allowed. */
	(void)!pwrite(fd, &image, sizeof(image), 0);
}

void commit_counter_check(uint64_t commits, uint64_t commits_seen, struct status *failure)
{
	if (!failure->code && commits < commits_seen)
		status_set(failure, STATUS_DAMAGED,
			   "it has %" PRIu64 " commits, but had %" PRIu64
			   " before, so messages may be missing; restore a "
			   "backup, or delete " COMMIT_COUNTER_FILE " to go on with what is left.",
			   commits, commits_seen);
}
