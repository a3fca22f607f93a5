#include "admin/backups/backup_directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/text.h"
#include "format/timestamp.h"
#include "os/clock.h"

#define NAME_PREFIX "penstock-"
#define NAME_SUFFIX ".backup"
/* What file_begin() adds to a name. */
#define DRAFT_PATTERN ".partial-*"

enum {
	/* Each piece is synced, so that the store's own syncs never wait behind a whole backup. */
	PIECE_BYTES = 2 * MIB,
	MOUNT_TABLE_BYTES = 4 * MIB,

	/* In a struct timestamp. Not every file system allows a colon in a name. */
	FIRST_COLON = 13,
	SECOND_COLON = 16,
};

struct path backup_file_name(struct slice series, int64_t taken_ms)
{
	struct timestamp time = timestamp_format(taken_ms);
	struct path name;

	time.text[FIRST_COLON] = time.text[SECOND_COLON] = '-';
	snprintf(name.text, sizeof(name.text), NAME_PREFIX "%.*s-%s" NAME_SUFFIX,
		 SLICE_ARGS(series), time.text);
	return name;
}

/* False unless `name` starts with the name of a backup of the series. `rest` is what follows it. */
static bool read_name(struct slice name, const char *series, int64_t *taken_ms, struct slice *rest)
{
	struct timestamp time = {0};

	*rest = name;
	if (!slice_take_prefix(&name, NAME_PREFIX) || !slice_take_prefix(&name, series) ||
	    !slice_take_prefix(&name, "-") || name.length < sizeof(time.text))
		return false;
	memcpy(time.text, name.data, sizeof(time.text) - 1);
	time.text[FIRST_COLON] = time.text[SECOND_COLON] = ':';
	if (!timestamp_parse(slice_of(time.text), taken_ms))
		return false;

	struct path exact = backup_file_name(slice_of(series), *taken_ms);

	return slice_take_prefix(rest, exact.text);
}

static struct path path_of(const struct backup_directory *directory, int64_t taken_ms)
{
	struct path name = backup_file_name(slice_of(directory->series), taken_ms);

	return path_in(directory->path.text, name.text);
}

/* Notes that the directory still answers. False once the work is cancelled. */
static bool proceed(void *context)
{
	struct backup_directory *directory = context;

	directory->answered_ms = clock_steady_ms();
	return !directory->cancelled;
}

/* Sets the failure from errno, with its remedy. Returns false. */
static bool fail(struct backup_directory *directory)
{
	struct status *status = &directory->failure;
	const char *path = directory->path.text;

	switch (errno) {
	case ENOENT:
		return status_fail(status, STATUS_SYSTEM,
				   "The directory %s does not exist; create or mount it, or "
				   "correct backup.directory.",
				   path);
	case ENOTDIR:
		return status_fail(
			status, STATUS_SYSTEM,
			"The path %s leads to a file, not a directory; correct backup.directory.",
			path);
	case EROFS:
		return status_fail(
			status, STATUS_SYSTEM,
			"The directory %s is read-only. Under systemd, use /var/backups/penstock, "
			"or add ReadWritePaths=%s with \"systemctl edit penstock\" and restart; "
			"otherwise check how it is mounted.",
			path, path);
	case EACCES:
	case EPERM:
		return status_fail(status, STATUS_SYSTEM,
				   "The broker may not write to %s; give that directory to the "
				   "broker's user. Under systemd, choose one outside /home and "
				   "/root, such as /var/backups/penstock.",
				   path);
	case ENOSPC:
	case EDQUOT:
		return status_fail(status, STATUS_DISK_FULL,
				   "The disk of %s is full; free some space. It needs room for one "
				   "backup more than backup.keep.",
				   path);
	default:
		return file_fail("write", path, status);
	}
}

/* With PrivateTmp, systemd gives the service a /tmp of its own, and empties it at each stop. */
static bool is_in_private_tmp(const char *path)
{
	struct buffer mounts = {0};
	struct status unused;
	struct path real;

	if (!realpath(path, real.text))
		return false;

	struct path inside = path_in(real.text, "");
	bool is_in_tmp = slice_fits(slice_of(inside.text), SLICE("/tmp/*"));
	bool is_private = false;

	if (is_in_tmp || slice_fits(slice_of(inside.text), SLICE("/var/tmp/*")))
		file_read("/proc/self/mountinfo", MOUNT_TABLE_BYTES, &mounts, &unused);
	for (struct slice rest = buffer_slice(&mounts), line; slice_next_part(&rest, '\n', &line);)
		is_private |=
			slice_fits(line, is_in_tmp ? SLICE("*/systemd-private-*/tmp /tmp *")
						   : SLICE("*/systemd-private-*/tmp /var/tmp *"));
	buffer_free(&mounts);
	return is_private;
}

static bool create_if_missing(struct backup_directory *directory)
{
	const char *path = directory->path.text;

	if (!directory->may_create || access(path, F_OK) == 0)
		return true;
	if (mkdir(path, S_IRWXU) && errno != EEXIST)
		return fail(directory);

	int parent_fd = open(path_in(path, "..").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (parent_fd >= 0) {
		fsync(parent_fd);
		close(parent_fd);
	}
	return true;
}

static int compare_newest_first(const void *left, const void *right)
{
	int64_t left_ms = ((const struct kept_backup *)left)->taken_ms;
	int64_t right_ms = ((const struct kept_backup *)right)->taken_ms;

	return (left_ms < right_ms) - (left_ms > right_ms);
}

static void visit_file(struct backup_directory *directory, int directory_fd, const char *name)
{
	struct slice rest;
	struct stat about;
	int64_t taken_ms;

	if (!read_name(slice_of(name), directory->series, &taken_ms, &rest) ||
	    fstatat(directory_fd, name, &about, AT_SYMLINK_NOFOLLOW) || !S_ISREG(about.st_mode))
		return;
	if (!rest.length)
		array_push(&directory->kept,
			   (struct kept_backup){.taken_ms = taken_ms,
						.bytes = (uint64_t)about.st_size});
	else if (slice_fits(rest, SLICE(DRAFT_PATTERN)) && proceed(directory))
		unlinkat(directory_fd, name, 0);
}

/* The device's number is left out, since it may change with each boot. An inode may be reused. */
static uint64_t identity_of(int directory_fd)
{
	struct statx about = {0};

	statx(directory_fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &about);

	uint64_t numbers[] = {about.stx_ino, (uint64_t)about.stx_btime.tv_sec,
			      about.stx_btime.tv_nsec};

	return slice_hash((struct slice){(const char *)numbers, sizeof(numbers)});
}

/* Lists the series' backups, and deletes its drafts. */
static bool scan(struct backup_directory *directory)
{
	DIR *entries = opendir(directory->path.text);
	kept_backups *kept = &directory->kept;

	if (!entries)
		return fail(directory);
	for (const struct dirent *entry; proceed(directory) && (entry = readdir(entries));)
		visit_file(directory, dirfd(entries), entry->d_name);
	directory->identity = identity_of(dirfd(entries));
	closedir(entries);
	if (kept->count)
		qsort(kept->items, kept->count, sizeof(*kept->items), compare_newest_first);
	return true;
}

void backup_directory_survey(struct backup_directory *directory)
{
	const char *path = directory->path.text;

	if (!create_if_missing(directory) || !scan(directory))
		return;
	if (access(path, W_OK | X_OK))
		fail(directory);
	else if (is_in_private_tmp(path))
		status_set(&directory->failure, STATUS_INVALID,
			   "systemd empties %s whenever the broker stops; set backup.directory to "
			   "/var/backups/penstock.",
			   path);
}

bool backup_fail_for_space(uint64_t keep_free_bytes, struct status *status)
{
	return status_fail(status, STATUS_DISK_FULL,
			   "The backup would leave less than %" PRIu64
			   " MiB free for messages on the disk of the data directory, where it is "
			   "built; free some space there.",
			   keep_free_bytes / MIB);
}

/* The store's disk is watched wherever the directory is, since two mounts may share their space. */
static bool check_store_disk(struct backup_directory *directory, const struct new_backup *backup)
{
	struct statvfs disk;

	return fstatvfs(backup->fd, &disk) ||
	       disk.f_bavail * disk.f_frsize >= backup->keep_free_bytes ||
	       backup_fail_for_space(backup->keep_free_bytes, &directory->failure);
}

static bool copy_piece(struct backup_directory *directory, const struct new_backup *backup,
		       int to_fd, char *piece, uint64_t offset)
{
	size_t bytes = MIN(backup->bytes - offset, (size_t)PIECE_BYTES);

	errno = EIO; /* for a short read */
	if (pread(backup->fd, piece, bytes, (off_t)offset) != (ssize_t)bytes)
		return status_fail(
			&directory->failure, STATUS_SYSTEM,
			"The copy in the data directory cannot be read: %s; check that disk.",
			strerror(errno));
	/* Where this is supported, the backup never takes its space twice on one disk. */
	fallocate(backup->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
		  (off_t)bytes);
	if (!file_write_all(to_fd, (struct slice){piece, bytes}) || fdatasync(to_fd))
		return fail(directory);
	/* The check must read the disk, and not the cache. */
	posix_fadvise(to_fd, (off_t)offset, (off_t)bytes, POSIX_FADV_DONTNEED);
	return true;
}

static bool copy(struct backup_directory *directory, const struct new_backup *backup, int to_fd)
{
	struct buffer room = {0};
	char *piece = buffer_reserve(&room, PIECE_BYTES);
	bool copied = true;

	for (uint64_t offset = 0; copied && offset < backup->bytes; offset += PIECE_BYTES)
		copied = proceed(directory) && check_store_disk(directory, backup) &&
			 copy_piece(directory, backup, to_fd, piece, offset);
	buffer_free(&room);
	return copied;
}

static bool check(struct backup_directory *directory, const struct new_backup *backup,
		  const char *path)
{
	struct status fault;

	return backup->check(path, proceed, directory, &fault) ||
	       status_fail(&directory->failure, STATUS_DAMAGED,
			   "The new backup fails its check; check the disk of %s, then stop the "
			   "broker and run \"penstock store check\". The first fault: %s",
			   directory->path.text, fault.detail);
}

static bool write_backup(struct backup_directory *directory, const struct new_backup *backup)
{
	struct path path = path_of(directory, backup->taken_ms);
	struct new_file file;

	if (!file_begin(&file, path.text, &directory->failure))
		return fail(directory);

	bool whole = copy(directory, backup, file.fd) &&
		     check(directory, backup, buffer_string(&file.draft)) && proceed(directory);

	return file_end(&file, whole, &directory->failure);
}

static bool delete_backup(struct backup_directory *directory, int64_t taken_ms)
{
	struct path path = path_of(directory, taken_ms);

	return proceed(directory) &&
	       (unlink(path.text) == 0 || errno == ENOENT ||
		status_fail(&directory->pruning_failure, STATUS_SYSTEM,
			    "The old backup %s cannot be deleted: %s; check its permissions.",
			    path.text, strerror(errno)));
}

/* The new backup stays even if its name is not the newest, as after the clock was set back. */
static void prune(struct backup_directory *directory, const struct new_backup *backup)
{
	kept_backups *kept = &directory->kept;
	size_t others = 0;
	size_t count = 0;

	for (size_t i = 0; i < kept->count; i++)
		if (kept->items[i].taken_ms == backup->taken_ms || ++others < backup->keep ||
		    !delete_backup(directory, kept->items[i].taken_ms))
			kept->items[count++] = kept->items[i];
	kept->count = count;
}

void backup_directory_add(struct backup_directory *directory, const struct new_backup *backup)
{
	if (write_backup(directory, backup) && scan(directory))
		prune(directory, backup);
}
