/*
 * A library for LD_PRELOAD, with which a test sets the broker's wall clock, and makes the directory
 * of its backups hang or damage a file. support/backups.py writes the file that controls it.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	HANG_POLL_US = 5000,
	DAMAGED_OFFSET = 16384,
	DAMAGED_BYTES = 65536,
};

struct controls {
	_Atomic int64_t clock_offset_seconds;
	_Atomic int64_t hangs;
	_Atomic int64_t damages;
};

static struct controls *controls;

__attribute__((constructor)) static void map_controls(void)
{
	const char *path = getenv("BACKUP_FAULTS");
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		abort();
	controls = mmap(NULL, sizeof(*controls), PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int clock_gettime(clockid_t clock, struct timespec *time)
{
	int result = (int)syscall(SYS_clock_gettime, clock, time);

	if (controls && clock == CLOCK_REALTIME)
		time->tv_sec += controls->clock_offset_seconds;
	return result;
}

int fdatasync(int fd)
{
	static const char zeros[DAMAGED_BYTES];
	char path[PATH_MAX] = "";
	char link[64];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, ".backup.partial-")) {
		while (controls->hangs)
			usleep(HANG_POLL_US);
		if (controls->damages && pwrite(fd, zeros, sizeof(zeros), DAMAGED_OFFSET) < 0)
			abort();
	}
	return (int)syscall(SYS_fdatasync, fd);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
