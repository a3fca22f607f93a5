#include "store/common/marker.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "os/file.h"
#include "store/common/codec.h"

/* The bytes of the file. Every word is little-endian. */
struct marker_image {
	uint64_t words[5];
	uint64_t checksum;
};

static struct marker_image image_of(const struct store_marker *marker)
{
	struct marker_image image = {.words = {htole64(marker->identity), htole64(marker->history),
					       htole64(marker->epoch), htole64(marker->commits),
					       htole64(marker->sqlite_is_current)}};

	image.checksum = htole64((uint64_t)codec_checksum(
		0, (struct slice){(const char *)image.words, sizeof(image.words)}));
	return image;
}

struct store_marker marker_read(const char *directory)
{
	int fd = open(path_in(directory, MARKER_FILE).text, O_RDONLY | O_CLOEXEC);
	struct marker_image image = {0};

	if (fd >= 0) {
		(void)!read(fd, &image, sizeof(image));
		close(fd);
	}

	struct store_marker marker = {.identity = le64toh(image.words[0]),
				      .history = le64toh(image.words[1]),
				      .epoch = le64toh(image.words[2]),
				      .commits = le64toh(image.words[3]),
				      .sqlite_is_current = le64toh(image.words[4])};

	return image_of(&marker).checksum == image.checksum ? marker : (struct store_marker){0};
}

bool marker_write(const char *directory, const struct store_marker *marker, struct status *status)
{
	struct path path = path_in(directory, MARKER_FILE);
	struct marker_image image = image_of(marker);
	struct new_file file;

	if (!file_begin(&file, path.text, status))
		return false;
	file_give_to_owner(file.fd, directory);
	return file_end(
		&file,
		file_write_all(file.fd, (struct slice){(const char *)&image, sizeof(image)}) ||
			file_fail("write", path.text, status),
		status);
}

int marker_open(const char *directory, const struct store_marker *marker, struct status *status)
{
	struct path path = path_in(directory, MARKER_FILE);

	if (!marker_write(directory, marker, status))
		return -1;

	int fd = open(path.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		file_fail("open", path.text, status);
	return fd;
}

void marker_update(int fd, const struct store_marker *marker)
{
	struct marker_image image = image_of(marker);

	/* If the write fails, the count lags, which is allowed. */
	(void)!pwrite(fd, &image, sizeof(image), 0);
}

bool marker_remove(const char *directory, struct status *status)
{
	struct path path = path_in(directory, MARKER_FILE);

	return unlink(path.text) == 0 || errno == ENOENT || file_fail("remove", path.text, status);
}
