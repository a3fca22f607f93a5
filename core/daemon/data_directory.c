#include "daemon/data_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "os/file.h"

#define LOCK_FILE "penstock.lock"

/* A new directory survives a power cut only once its parent is synced. */
static bool make_directory(const char *path)
{
	struct buffer parent = {0};

	if (mkdir(path, 0700))
		return errno == EEXIST;
	buffer_printf(&parent, "%s/..", path);

	int fd = open(buffer_string(&parent), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	buffer_free(&parent);
	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	return true;
}

/* Creates the missing directories of the path. Returns a descriptor, or a negated errno. */
static int open_lock_file(const char *directory)
{
	struct buffer path = {0};
	bool made = true;

	buffer_printf(&path, "%s/" LOCK_FILE, directory);
	for (char *slash = buffer_string(&path); made && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		made = make_directory(path.data);
		*slash = '/';
	}
	int fd = made ? open(path.data, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600) : -1;
	int error = errno;

	buffer_free(&path);
	return fd < 0 ? -error : fd;
}

/* Takes `fd`, and returns it or -1. `failure` is the code for a file system that cannot lock. */
static int take_lock(int fd, const char *directory, enum status_code failure, struct status *status)
{
	char holder[sizeof("4294967295\n")] = "";

	/* The kernel drops the lock with the process, so a crash leaves nothing to clean up. */
	if (!flock(fd, LOCK_EX | LOCK_NB)) {
		file_give_to_owner(fd, directory);
		if (!ftruncate(fd, 0))
			dprintf(fd, "%d\n", getpid());
		return fd;
	}
	if (errno == EWOULDBLOCK) {
		(void)!read(fd, holder, sizeof(holder) - 1);
		status_set(status, STATUS_BUSY,
			   "Another broker (process %.*s) is using the data directory %s; stop it, "
			   "or choose another with --data.",
			   (int)strcspn(holder, "\n"), holder, directory);
	} else {
		status_set(
			status, failure,
			"Cannot lock the data directory %s: %s; put it on a file system that has "
			"locks.",
			directory, strerror(errno));
	}
	close(fd);
	return -1;
}

int data_directory_lock(const char *directory, struct status *status)
{
	int fd = open_lock_file(directory);

	if (fd >= 0)
		return take_lock(fd, directory, STATUS_SYSTEM, status);
	status_set(status, STATUS_SYSTEM,
		   "Cannot write to the data directory %s: %s; fix its permissions, or choose "
		   "another with --data.",
		   directory, strerror(-fd));
	return -1;
}

int data_directory_lock_existing(const char *directory, struct status *status)
{
	struct path path = path_in(directory, LOCK_FILE);
	int fd = open(path.text, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0)
		return take_lock(fd, directory, STATUS_UNAVAILABLE, status);
	status_set(status, STATUS_UNAVAILABLE,
		   "Cannot open %s: %s; check that its storage is mounted.", path.text,
		   strerror(errno));
	return -1;
}
