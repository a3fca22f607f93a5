#include "store/home.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "os/file.h"
#include "store/codec.h"

/* Little-endian. */
struct note {
	uint64_t words[5];
	uint64_t checksum;
};

static struct note note_of(const struct home *home)
{
	struct note note = {.words = {htole64(home->identity), htole64(home->history),
				      htole64(home->epoch), htole64(home->commits),
				      htole64(home->in_step)}};

	note.checksum = htole64((uint64_t)codec_checksum(
		0, (struct slice){(const char *)note.words, sizeof(note.words)}));
	return note;
}

struct home home_read(const char *directory)
{
	int fd = open(path_in(directory, HOME_FILE).text, O_RDONLY | O_CLOEXEC);
	struct note note = {0};

	if (fd >= 0) {
		(void)!read(fd, &note, sizeof(note));
		close(fd);
	}

	struct home home = {le64toh(note.words[0]), le64toh(note.words[1]), le64toh(note.words[2]),
			    le64toh(note.words[3]), le64toh(note.words[4])};

	return note_of(&home).checksum == note.checksum ? home : (struct home){0};
}

bool home_write(const char *directory, const struct home *home, struct status *status)
{
	struct path path = path_in(directory, HOME_FILE);
	struct note note = note_of(home);
	struct new_file file;

	if (!file_begin(&file, path.text, status))
		return false;
	file_give_to_owner(file.fd, directory);
	return file_end(
		&file,
		file_write_all(file.fd, (struct slice){(const char *)&note, sizeof(note)}) ||
			file_fail("write", path.text, status),
		status);
}

int home_open(const char *directory, const struct home *home, struct status *status)
{
	struct path path = path_in(directory, HOME_FILE);

	if (!home_write(directory, home, status))
		return -1;

	int fd = open(path.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		file_fail("open", path.text, status);
	return fd;
}

void home_update(int fd, const struct home *home)
{
	struct note note = note_of(home);

	/* If this fails the count lags, which is allowed. */
	(void)!pwrite(fd, &note, sizeof(note), 0);
}

bool home_remove(const char *directory, struct status *status)
{
	struct path path = path_in(directory, HOME_FILE);

	return unlink(path.text) == 0 || errno == ENOENT || file_fail("remove", path.text, status);
}
