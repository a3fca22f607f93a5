#include "sim/faulty_vfs.h"

#include <sqlite3.h>

#include "base/array.h"
#include "base/blob.h"
#include "base/buffer.h"
#include "support/dice.h"

enum {
	SECTOR_BYTES = 512,
	CHECKPOINT_PAGES = 24, /* low, so that a small workload has many checkpoints */
};

struct pending {
	size_t offset;
	struct blob *bytes; /* NULL: a truncation to `offset` */
};

struct file {
	struct buffer cached;
	struct buffer durable;
	ARRAY_OF(struct pending) pending;
	ARRAY_OF(void *) shared; /* the regions of its shared memory */
	int readers;
	size_t deleted_at; /* how many pending changes lead up to a deletion, or 0 */
};

struct handle {
	sqlite3_file base;
	struct file *file;
	bool reading;
	bool syncs_directory; /* the next sync also syncs the directory, as in a new log */
};

static struct {
	struct file files[5]; /* the database, and one for each of `suffixes` */
	uint64_t dice;
	enum disk_fault fault;
	uint64_t countdown;
	bool injected;
	bool suspended;
	bool frozen;
	bool unpowered;
	sqlite3_mem_methods memory;
} faulty;

static bool injects(enum disk_fault fault)
{
	bool now = !faulty.frozen && !faulty.suspended && fault == faulty.fault &&
		   faulty.countdown && --faulty.countdown == 0;

	faulty.injected |= now;
	return now;
}

static void store(struct buffer *image, size_t offset, struct slice bytes)
{
	size_t end = offset + bytes.length;

	if (end > image->length) {
		memset(buffer_reserve(image, end - image->length), 0, end - image->length);
		image->length = end;
	}
	if (bytes.length)
		slice_copy(image->data + offset, bytes);
}

static void apply(struct buffer *image, struct pending change, bool torn)
{
	struct slice rest = blob_slice(change.bytes);

	if (!change.bytes)
		image->length = MIN(image->length, change.offset);
	for (size_t offset = change.offset; rest.length;) {
		struct slice sector = slice_prefix(rest, SECTOR_BYTES - offset % SECTOR_BYTES);

		if (!torn || dice_roll(&faulty.dice, 2))
			store(image, offset, sector);
		offset += sector.length;
		rest = slice_skip(rest, sector.length);
	}
}

static int change(struct file *file, struct pending pending)
{
	apply(&file->cached, pending, false);
	array_push(&file->pending, pending);
	return SQLITE_OK;
}

static void forget_pending(struct file *file)
{
	array_each(pending, &file->pending)
		blob_release(pending->bytes);
	array_free(&file->pending);
	file->deleted_at = 0;
}

static void forget_shared(struct file *file)
{
	array_each(region, &file->shared)
		free(*region);
	array_free(&file->shared);
}

static void cut_power(struct file *file)
{
	uint64_t odds = 2 + dice_roll(&faulty.dice, 40);

	while (file->pending.count) {
		size_t index = dice_roll(&faulty.dice, odds)
				       ? 0
				       : dice_roll(&faulty.dice, file->pending.count);
		struct pending pending = file->pending.items[index];

		array_remove(&file->pending, index);
		if (dice_roll(&faulty.dice, odds))
			apply(&file->durable, pending, !dice_roll(&faulty.dice, odds));
		blob_release(pending.bytes);
	}
	file->deleted_at = file->cached.length = 0;
	buffer_add(&file->cached, buffer_slice(&file->durable));
}

static struct file *file_of(sqlite3_file *handle)
{
	return ((struct handle *)handle)->file;
}

static int read_file(sqlite3_file *handle, void *out, int count, sqlite3_int64 offset)
{
	struct slice part = slice_prefix(
		slice_skip(buffer_slice(&file_of(handle)->cached), (size_t)offset), (size_t)count);

	if (faulty.frozen || injects(DISK_FAULT_READ))
		return SQLITE_IOERR_READ;
	memset(slice_copy(out, part), 0, (size_t)count - part.length);
	return part.length < (size_t)count ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_file(sqlite3_file *handle, const void *bytes, int count, sqlite3_int64 offset)
{
	bool fails = injects(DISK_FAULT_WRITE);
	struct slice taken = {bytes,
			      fails ? dice_roll(&faulty.dice, (uint64_t)count) : (size_t)count};

	if (!faulty.frozen)
		change(file_of(handle), (struct pending){(size_t)offset, blob_create(taken)});
	if (fails && dice_roll(&faulty.dice, 2))
		return SQLITE_FULL;
	return faulty.frozen || fails ? SQLITE_IOERR_WRITE : SQLITE_OK;
}

static int truncate_file(sqlite3_file *handle, sqlite3_int64 size)
{
	return faulty.frozen ? SQLITE_IOERR_TRUNCATE
			     : change(file_of(handle), (struct pending){(size_t)size, NULL});
}

static void sync_directory(void)
{
	for (struct file *file = faulty.files; file < faulty.files + COUNT_OF(faulty.files);
	     file++) {
		if (file->deleted_at)
			file->durable.length = 0;
		for (; file->deleted_at; file->deleted_at--) {
			blob_release(file->pending.items[0].bytes);
			array_remove(&file->pending, 0);
		}
	}
}

static int sync_file(sqlite3_file *handle, int flags)
{
	struct file *file = file_of(handle);
	bool fails = injects(DISK_FAULT_SYNC);

	(void)flags;
	if (injects(DISK_FAULT_POWER_CUT))
		faulty.frozen = faulty.unpowered = true;
	if (faulty.frozen)
		return SQLITE_IOERR_FSYNC;
	if (!fails && ((struct handle *)handle)->syncs_directory) {
		((struct handle *)handle)->syncs_directory = false;
		sync_directory();
	}
	for (size_t i = 0; !fails && i < file->pending.count; i++)
		apply(&file->durable, file->pending.items[i], false);
	forget_pending(file);
	return fails ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

static int measure_file(sqlite3_file *handle, sqlite3_int64 *size)
{
	*size = (sqlite3_int64)file_of(handle)->cached.length;
	return SQLITE_OK;
}

/* Connections run on one thread, so locks only have to tell SQLite which one closes last. */
static int set_lock(sqlite3_file *base, int level)
{
	struct handle *handle = (struct handle *)base;

	handle->file->readers += (level > SQLITE_LOCK_NONE) - handle->reading;
	handle->reading = level > SQLITE_LOCK_NONE;
	return level == SQLITE_LOCK_EXCLUSIVE && handle->file->readers > 1 ? SQLITE_BUSY
									   : SQLITE_OK;
}

static int close_file(sqlite3_file *handle)
{
	return set_lock(handle, SQLITE_LOCK_NONE);
}

static int is_reserved(sqlite3_file *handle, int *reserved)
{
	(void)handle;
	*reserved = false;
	return SQLITE_OK;
}

static int control(sqlite3_file *handle, int operation, void *argument)
{
	(void)handle;
	return operation == SQLITE_FCNTL_PRAGMA &&
			       strcmp(((char **)argument)[1], "wal_autocheckpoint") == 0
		       ? SQLITE_OK
		       : SQLITE_NOTFOUND;
}

static int sector_size(sqlite3_file *handle)
{
	(void)handle;
	return SECTOR_BYTES;
}

static int characteristics(sqlite3_file *handle)
{
	(void)handle;
	return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

static int map_shared(sqlite3_file *handle, int index, int bytes, int extend,
		      void volatile **region)
{
	struct file *file = file_of(handle);

	while (extend && file->shared.count <= (size_t)index)
		array_push(&file->shared, memory_zeroed(1, (size_t)bytes));
	*region = (size_t)index < file->shared.count ? file->shared.items[index] : NULL;
	return SQLITE_OK;
}

static int lock_shared(sqlite3_file *handle, int offset, int count, int flags)
{
	(void)handle;
	(void)offset;
	(void)count;
	(void)flags;
	return SQLITE_OK;
}

static void order_shared(sqlite3_file *handle)
{
	(void)handle;
}

static int unmap_shared(sqlite3_file *handle, int delete)
{
	if (delete)
		forget_shared(file_of(handle));
	return SQLITE_OK;
}

static struct file *find(const char *name)
{
	static const char *const suffixes[] = {"-wal", "-journal", "-intake0", "-intake1"};

	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (strstr(strrchr(name, '/'), suffixes[i]))
			return &faulty.files[i + 1];
	return faulty.files;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *handle, int flags,
		     int *granted)
{
	static const sqlite3_io_methods methods = {2,
						   close_file,
						   read_file,
						   write_file,
						   truncate_file,
						   sync_file,
						   measure_file,
						   set_lock,
						   set_lock,
						   is_reserved,
						   control,
						   sector_size,
						   characteristics,
						   map_shared,
						   lock_shared,
						   order_shared,
						   .xShmUnmap = unmap_shared};

	(void)vfs;
	*(struct handle *)handle = (struct handle){
		{&methods}, find(name), .syncs_directory = !(flags & SQLITE_OPEN_MAIN_DB)};
	if (granted)
		*granted = flags;
	return SQLITE_OK;
}

/* An empty file stands for a missing one. */
static int delete_file(sqlite3_vfs *vfs, const char *name, int syncs)
{
	struct handle handle = {.file = find(name)};
	int result = truncate_file(&handle.base, 0);

	(void)vfs;
	if (result == SQLITE_OK)
		handle.file->deleted_at = handle.file->pending.count;
	if (result == SQLITE_OK && syncs)
		sync_directory();
	return result;
}

static int access_file(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
	(void)vfs;
	(void)flags;
	*exists = find(name)->cached.length > 0;
	return SQLITE_OK;
}

/* SQLite takes its salts from here, and a replay needs the same salts. */
static int randomness(sqlite3_vfs *vfs, int count, char *out)
{
	(void)vfs;
	for (int i = 0; i < count; i++)
		out[i] = (char)dice_roll(&faulty.dice, 256);
	return count;
}

static void *allocate(int bytes)
{
	return injects(DISK_FAULT_ALLOCATION) ? NULL : faulty.memory.xMalloc(bytes);
}

static void *reallocate(void *memory, int bytes)
{
	return injects(DISK_FAULT_ALLOCATION) ? NULL : faulty.memory.xRealloc(memory, bytes);
}

static int on_connection(sqlite3 *connection)
{
	return sqlite3_wal_autocheckpoint(connection, CHECKPOINT_PAGES);
}

void faulty_vfs_install(void)
{
	static sqlite3_vfs vfs;

	sqlite3_config(SQLITE_CONFIG_GETMALLOC, &faulty.memory);

	sqlite3_mem_methods failing = faulty.memory;

	failing.xMalloc = allocate;
	failing.xRealloc = reallocate;
	sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
	vfs = *sqlite3_vfs_find(NULL);
	vfs.zName = "shaky";
	vfs.szOsFile = sizeof(struct handle);
	vfs.xOpen = open_file;
	vfs.xDelete = delete_file;
	vfs.xAccess = access_file;
	vfs.xRandomness = randomness;
	sqlite3_vfs_register(&vfs, true);
	sqlite3_auto_extension((void (*)(void))on_connection);
}

void faulty_vfs_reset(uint64_t seed, enum disk_fault fault, uint64_t number)
{
	for (struct file *file = faulty.files; file < faulty.files + COUNT_OF(faulty.files);
	     file++) {
		forget_pending(file);
		forget_shared(file);
		buffer_free(&file->cached);
		buffer_free(&file->durable);
	}
	faulty.dice = seed + number;
	faulty.fault = fault;
	faulty.countdown = number;
	faulty.injected = false;
	sqlite3_randomness(0, NULL);
}

bool faulty_vfs_has_injected(void)
{
	return faulty.injected;
}

void faulty_vfs_suspend_faults(bool suspended)
{
	faulty.suspended = suspended;
}

void faulty_vfs_freeze(void)
{
	faulty.frozen = true;
}

/* A process crash keeps the page cache. Half of all crashes are made power cuts, which lose it. */
void faulty_vfs_thaw(void)
{
	bool unpowered = faulty.unpowered || dice_roll(&faulty.dice, 2);

	for (struct file *file = faulty.files; file < faulty.files + COUNT_OF(faulty.files);
	     file++) {
		forget_shared(file);
		if (unpowered)
			cut_power(file);
	}
	faulty.frozen = faulty.unpowered = false;
}
