#include "os/local_socket.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOCKET_FILE "penstock.sock"

void data_directory_default(struct buffer *path)
{
	const char *chosen = getenv("PENSTOCK_DATA");
	const char *state = getenv("XDG_STATE_HOME");
	const char *home = getenv("HOME");

	if (chosen && *chosen)
		buffer_add_string(path, chosen);
	else if (geteuid() == 0 || !home || strcmp(home, SYSTEM_DATA_DIRECTORY) == 0)
		buffer_add_string(path, SYSTEM_DATA_DIRECTORY);
	else if (state && *state)
		buffer_printf(path, "%s/penstock", state);
	else
		buffer_printf(path, "%s/.local/state/penstock", home);
}

/* False, with errno set, if the directory cannot be opened. */
static bool open_address(const char *directory, struct local_socket_address *address)
{
	address->directory_fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (address->directory_fd < 0)
		return false;
	if ((size_t)snprintf(address->path, sizeof(address->path), "%s/" SOCKET_FILE, directory) >=
	    sizeof(address->path))
		snprintf(address->path, sizeof(address->path), "/proc/self/fd/%d/" SOCKET_FILE,
			 address->directory_fd);
	return true;
}

/* Returns a listening or a connected socket, or -1 with errno set. */
static int open_socket(const char *directory, bool listening)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	struct local_socket_address local;

	if (!open_address(directory, &local))
		return -1;
	slice_copy(address.sun_path, slice_of(local.path));
	if (listening)
		unlink(address.sun_path);

	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listening ? SOCK_NONBLOCK : 0), 0);
	const struct sockaddr *generic = (const struct sockaddr *)&address;
	bool opened = fd >= 0 &&
		      (listening ? !bind(fd, generic, sizeof(address)) &&
					   !chmod(address.sun_path, 0600) && !listen(fd, SOMAXCONN)
				 : !connect(fd, generic, sizeof(address)));
	int error = errno;

	close(local.directory_fd);
	if (!opened && fd >= 0)
		close(fd);
	errno = error;
	return opened ? fd : -1;
}

/*
 * Opens the directory of links to this user's running brokers, and leaves its path in `path`. NULL
 * if another user owns it or has access to it.
 */
static DIR *open_links(char path[PATH_MAX])
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");
	struct stat about;

	snprintf(path, PATH_MAX, "%s/penstock-%u", runtime && *runtime ? runtime : "/tmp",
		 geteuid());
	mkdir(path, 0700);
	if (lstat(path, &about) || !S_ISDIR(about.st_mode) || about.st_uid != geteuid() ||
	    about.st_mode & 077)
		return NULL;
	return opendir(path);
}

/*
 * Links this process's id to its data directory, or with NULL removes the link. Failures are
 * ignored, since commands still work with --data.
 */
static void set_link(const char *directory)
{
	char path[PATH_MAX];
	char name[sizeof("4294967295")];
	DIR *links = open_links(path);

	if (!links)
		return;
	snprintf(name, sizeof(name), "%u", (unsigned)getpid());
	unlinkat(dirfd(links), name, 0);
	if (directory && realpath(directory, path))
		(void)!symlinkat(path, dirfd(links), name);
	closedir(links);
}

int local_socket_listen(const char *directory, struct status *status)
{
	int fd = open_socket(directory, true);

	if (fd < 0)
		status_set(status, STATUS_SYSTEM,
			   "Cannot create %s/" SOCKET_FILE
			   ": %s; choose a directory on a local disk with --data.",
			   directory, strerror(errno));
	else
		set_link(directory);
	return fd;
}

void local_socket_remove(const char *directory)
{
	struct buffer path = {0};

	buffer_printf(&path, "%s/" SOCKET_FILE, directory);
	unlink(buffer_string(&path));
	buffer_free(&path);
	set_link(NULL);
}

static bool fail_unreachable(const char *directory, struct status *status)
{
	return status_fail(status, STATUS_UNAVAILABLE,
			   "Cannot reach a broker with its data in %s: %s; start one with "
			   "\"penstock serve\", or name one with --data or --url.",
			   directory, strerror(errno));
}

int local_socket_connect(const char *directory, struct status *status)
{
	int fd = open_socket(directory, false);

	if (fd < 0)
		fail_unreachable(directory, status);
	return fd;
}

/*
 * Counts the user's running brokers, and leaves the data directory of one in `found`. Removes the
 * links of brokers that have died.
 */
static size_t count_running(char found[PATH_MAX])
{
	char target[PATH_MAX];
	DIR *links = open_links(target);
	size_t count = 0;

	for (const struct dirent *link; links && (link = readdir(links));) {
		ssize_t length = readlinkat(dirfd(links), link->d_name, target, sizeof(target) - 1);

		if (length <= 0)
			continue;
		target[length] = '\0';

		int fd = open_socket(target, false);

		if (fd < 0) {
			unlinkat(dirfd(links), link->d_name, 0);
			continue;
		}
		close(fd);
		count += !count || strcmp(found, target) != 0;
		memcpy(found, target, (size_t)length + 1);
	}
	if (links)
		closedir(links);
	return count;
}

/* As local_socket_find(), and leaves the broker's data directory in `found`. */
static int find_broker(char found[PATH_MAX], struct status *status)
{
	struct buffer usual = {0};

	data_directory_default(&usual);
	snprintf(found, PATH_MAX, "%s", buffer_string(&usual));

	int fd = local_socket_connect(buffer_string(&usual), status);

	buffer_free(&usual);
	if (fd >= 0 || getenv("PENSTOCK_DATA"))
		return fd;
	size_t count = count_running(found);

	if (!count && access(SYSTEM_DATA_DIRECTORY "/" SOCKET_FILE, W_OK) && errno == EACCES)
		status_set(status, STATUS_UNAVAILABLE,
			   "Only root may reach this machine's broker without a login; use sudo, "
			   "or --url.");
	if (count > 1)
		status_set(status, STATUS_UNAVAILABLE,
			   "Several brokers are running here; name one with --data or --url.");
	return count == 1 ? local_socket_connect(found, status) : -1;
}

int local_socket_find(struct status *status)
{
	char found[PATH_MAX];

	return find_broker(found, status);
}

bool local_socket_locate(const char *directory, struct local_socket_address *address,
			 struct status *status)
{
	char found[PATH_MAX];
	int probe =
		directory ? local_socket_connect(directory, status) : find_broker(found, status);

	if (probe < 0)
		return false;
	close(probe);
	directory = directory ? directory : found;
	return open_address(directory, address) || fail_unreachable(directory, status);
}
