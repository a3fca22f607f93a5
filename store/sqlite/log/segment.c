#include "store/sqlite/log/segment.h"

#include <errno.h>
#include <string.h>

#include "base/limits.h"

enum {
	/* SQLite's Unix VFS transfers less than 128 KiB in one call. */
	PIECE_BYTES = 64 * KIB,
	/* A sync that grows the file costs double, so the file is padded ahead in steps. */
	GROWTH_BYTES = 64 * KIB,
};

struct path segment_path(const char *directory, unsigned index)
{
	return path_in(directory, index ? SEGMENT_FILE "1" : SEGMENT_FILE "0");
}

static bool check(const struct segment *segment, int result, struct status *status)
{
	return result == SQLITE_OK ||
	       status_fail(status, result == SQLITE_FULL ? STATUS_DISK_FULL : STATUS_SYSTEM,
			   "%s: %s; " DISK_REMEDY ".", segment->path.text,
			   strerror(result == SQLITE_FULL ? ENOSPC : errno));
}

/*
 * Opened as a journal, the file gets the database's owner, and its first sync also syncs the
 * directory.
 */
static int open_handle(const struct segment *segment, int flags, sqlite3_file **handle)
{
	sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);

	*handle = memory_zeroed(1, (size_t)vfs->szOsFile);
	return vfs->xOpen(vfs, segment->path.text, *handle, flags | SQLITE_OPEN_MAIN_JOURNAL, NULL);
}

bool segment_open(struct segment *segment, struct path path, bool writes, struct status *status)
{
	sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
	sqlite3_int64 bytes = 0;
	int exists = true;

	*segment = (struct segment){.path = path};

	int result = writes ? open_handle(segment, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
					  &segment->writing)
			    : vfs->xAccess(vfs, path.text, SQLITE_ACCESS_EXISTS, &exists);

	if (result == SQLITE_OK && exists)
		result = open_handle(segment, SQLITE_OPEN_READONLY, &segment->reading);
	if (result == SQLITE_OK && exists)
		result = segment->reading->pMethods->xFileSize(segment->reading, &bytes);
	segment->file_bytes = (uint64_t)bytes;
	return check(segment, result, status);
}

static void close_handle(sqlite3_file **handle)
{
	if (*handle && (*handle)->pMethods)
		(*handle)->pMethods->xClose(*handle);
	free(*handle);
	*handle = NULL;
}

void segment_close(struct segment *segment)
{
	close_handle(&segment->writing);
	close_handle(&segment->reading);
}

void segment_delete(struct segment *segment)
{
	sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);

	segment_close(segment);
	vfs->xDelete(vfs, segment->path.text, false);
}

bool segment_read(const struct segment *segment, uint64_t offset, size_t bytes, char *room,
		  struct status *status)
{
	sqlite3_file *file = segment->reading;
	int result = SQLITE_OK;

	for (size_t done = 0; done < bytes && result == SQLITE_OK; done += PIECE_BYTES) {
		result = file->pMethods->xRead(file, room + done,
					       (int)MIN(bytes - done, PIECE_BYTES),
					       (sqlite3_int64)offset + (sqlite3_int64)done);
		if (result == SQLITE_IOERR_SHORT_READ)
			result = SQLITE_OK;
	}
	return check(segment, result, status);
}

bool segment_write(struct segment *segment, uint64_t offset, struct slice bytes,
		   struct status *status)
{
	sqlite3_file *file = segment->writing;

	while (bytes.length) {
		struct slice piece = slice_prefix(bytes, PIECE_BYTES - offset % PIECE_BYTES);

		if (!check(segment,
			   file->pMethods->xWrite(file, piece.data, (int)piece.length,
						  (sqlite3_int64)offset),
			   status))
			return false;
		bytes = slice_skip(bytes, piece.length);
		offset += piece.length;
		segment->file_bytes = MAX(segment->file_bytes, offset);
	}
	return true;
}

/* A commit is complete without the padding, so a full disk while padding is no failure. */
bool segment_sync(struct segment *segment, struct status *status)
{
	static char zeros[GROWTH_BYTES];
	struct slice padding = {zeros, -segment->file_bytes % GROWTH_BYTES};

	return (segment_write(segment, segment->file_bytes, padding, status) ||
		status->code == STATUS_DISK_FULL) &&
	       check(segment,
		     segment->writing->pMethods->xSync(segment->writing, SQLITE_SYNC_NORMAL),
		     status);
}

void segment_trim(struct segment *segment, uint64_t most_bytes)
{
	if (segment->file_bytes > most_bytes &&
	    segment->writing->pMethods->xTruncate(segment->writing, (sqlite3_int64)most_bytes) ==
		    SQLITE_OK)
		segment->file_bytes = most_bytes;
}
