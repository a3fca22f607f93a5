#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_LINKS = 40 /* as in Linux */
};

bool output_is_special(const char *path)
{
	struct stat about;

	return stat(path, &about) == 0 && !S_ISREG(about.st_mode);
}

/* realpath() is not used, because it fails for a link to a file that does not exist yet. */
bool output_follow_links(const char *path, struct path *target, struct status *status)
{
	struct stat about;

	/* The kernel refuses here to follow another user's link in a directory such as /tmp. */
	if (stat(path, &about) && errno != ENOENT)
		return file_fail("write", path, status);
	snprintf(target->text, sizeof(target->text), "%s", path);
	for (int links = 0; links <= MAX_LINKS; links++) {
		struct path next = {0};
		char *slash = strrchr(target->text, '/');

		if (readlink(target->text, next.text, sizeof(next.text) - 1) < 0)
			return true;
		if (slash && next.text[0] != '/') {
			*slash = '\0';
			next = path_in(target->text, next.text);
		}
		*target = next;
	}
	errno = ELOOP;
	return file_fail("write", path, status);
}

static void fail(struct rest *rest, const struct status *status)
{
	if (!rest->status)
		rest->status = cli_complain(EXIT_REFUSED, status->detail);
}

static void fail_to_write(struct rest *rest, const char *path)
{
	struct status status;

	file_fail("write", path, &status);
	fail(rest, &status);
}

void output_download_to_fd(struct rest *rest, int fd, const char *path)
{
	FILE *out = rest->download = memory_require(fdopen(dup(fd), "w"));

	rest_call(rest, "GET");
	if (fclose(out))
		fail_to_write(rest, path);
}

static void write_through(struct rest *rest, const char *path)
{
	int fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);

	if (fd < 0) {
		fail_to_write(rest, path);
		return;
	}
	output_download_to_fd(rest, fd, path);
	close(fd);
}

static bool replace(struct rest *rest, const char *path, struct status *status)
{
	struct new_file file;
	struct path target;

	if (!output_follow_links(path, &target, status) || !file_begin(&file, target.text, status))
		return false;
	output_download_to_fd(rest, file.fd, path);
	return file_end(&file, !rest->status, status);
}

void output_download(struct rest *rest, const char *path)
{
	struct status status;

	if (output_is_special(path))
		write_through(rest, path);
	else if (!replace(rest, path, &status))
		fail(rest, &status);
}
