#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum {
	CHUNK_BYTES = 64 * 1024
};

bool file_fail(const char *verb, const char *path, struct status *status)
{
	return status_fail(status, STATUS_SYSTEM, "Cannot %s %s: %s; check %s.", verb, path,
			   strerror(errno),
			   errno == ENOSPC || errno == EDQUOT ? "the disk's free space"
							      : "the path and its permissions");
}

/* With `one_line`, reading stops as soon as a line feed has come, and may have gone past it. */
static bool read_bytes(const char *path, size_t max_bytes, bool one_line, struct buffer *out,
		       struct status *status)
{
	int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : 1;

	while (got > 0 && out->length <= max_bytes) {
		got = read(fd, buffer_reserve(out, CHUNK_BYTES), CHUNK_BYTES);
		out->length += got > 0 ? (size_t)got : 0;
		if (one_line && slice_has(buffer_slice(out), '\n'))
			got = 0;
	}
	if (got < 0)
		file_fail("read", path, status);
	else if (got > 0)
		status_set(
			status, STATUS_TOO_LARGE,
			"%s has more than %zu bytes, which is the limit; is this the right file?",
			path, max_bytes);
	if (fd >= 0)
		close(fd);
	return got == 0;
}

bool file_read(const char *path, size_t max_bytes, struct buffer *out, struct status *status)
{
	return read_bytes(path, max_bytes, false, out, status);
}

/* Windows Notepad and PowerShell save "Unicode" as UTF-16 with a byte order mark. */
static void convert_if_utf16(struct buffer *text)
{
	struct slice mark = slice_prefix(buffer_slice(text), 2);

	if (!slice_is(mark, "\xff\xfe") && !slice_is(mark, "\xfe\xff"))
		return;
	struct buffer converted = {0};
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	char *from = text->data;
	size_t left = text->length;
	size_t room = 2 * text->length;
	char *to = buffer_reserve(&converted, room);

	if ((intptr_t)converter == -1) {
		buffer_free(&converted);
		return;
	}
	iconv(converter, &from, &left, &to, &room);
	iconv_close(converter);
	converted.length = (size_t)(to - converted.data);
	/* Bytes that are not valid UTF-16 are kept, for the caller to refuse on their line. */
	buffer_add(&converted, (struct slice){from, left});
	buffer_free(text);
	*text = converted;
}

static bool read_text(const char *path, size_t max_bytes, bool one_line, struct buffer *out,
		      struct status *status)
{
	if (!read_bytes(path, max_bytes, one_line, out, status))
		return false;
	convert_if_utf16(out);
	buffer_drop_front(out, out->length - text_skip_bom(buffer_slice(out)).length);
	return true;
}

bool file_read_text(const char *path, size_t max_bytes, struct buffer *out, struct status *status)
{
	return read_text(path, max_bytes, false, out, status);
}

bool file_read_first_line(const char *path, size_t max_bytes, struct buffer *out,
			  struct status *status)
{
	if (!read_text(path, max_bytes, true, out, status))
		return false;
	out->length = strcspn(buffer_string(out), "\r\n");
	return true;
}

bool file_begin(struct new_file *file, const char *path, struct status *status)
{
	*file = (struct new_file){.path = path};
	buffer_printf(&file->draft, "%s.partial-XXXXXX", path);
	file->fd = mkostemp(buffer_string(&file->draft), O_CLOEXEC);
	if (file->fd < 0)
		buffer_free(&file->draft);
	return file->fd >= 0 || file_fail("write", path, status);
}

/* A new name survives a power cut only once its directory is synced. */
static bool sync_directory_of(const char *path)
{
	char *copy = slice_to_string(slice_of(path));
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool synced = fd >= 0 ? fsync(fd) == 0 : errno == EACCES;

	if (fd >= 0)
		close(fd);
	free(copy);
	return synced;
}

bool file_end(struct new_file *file, bool whole, struct status *status)
{
	bool kept = whole && ((fsync(file->fd) == 0 && rename(file->draft.data, file->path) == 0 &&
			       sync_directory_of(file->path)) ||
			      file_fail("write", file->path, status));

	if (!kept)
		unlink(file->draft.data);
	close(file->fd);
	buffer_free(&file->draft);
	return kept;
}

bool file_write_all(int fd, struct slice bytes)
{
	for (ssize_t done; bytes.length && (done = write(fd, bytes.data, bytes.length)) > 0;)
		bytes = slice_skip(bytes, (size_t)done);
	return !bytes.length;
}

bool file_write_private(const char *path, struct slice bytes, struct status *status)
{
	struct new_file file;

	return file_begin(&file, path, status) &&
	       file_end(&file, file_write_all(file.fd, bytes) || file_fail("write", path, status),
			status);
}

void file_give_to_owner(int fd, const char *directory)
{
	struct stat about;

	if (geteuid() == 0 && stat(directory, &about) == 0)
		(void)!fchown(fd, about.st_uid, about.st_gid);
}

struct path path_in(const char *directory, const char *name)
{
	struct path path;

	if ((size_t)snprintf(path.text, sizeof(path.text), "%s/%s", directory, name) >=
	    sizeof(path.text))
		path.text[0] = '\0';
	return path;
}
