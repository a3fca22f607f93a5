#include <unistd.h>

#include "base/file.h"
#include "sim/disk.h"
#include "sim/fail.h"
#include "sim/shaky_vfs.h"
#include "sqlite/fetcher.h"
#include "sqlite/high_water.h"
#include "sqlite/writer.h"

struct sqlite_disk {
	struct disk disk;
	char directory[sizeof("/tmp/penstock-sim-XXXXXX")]; /* for the count of commits */
	struct writer *writer;
	struct fetcher *fetcher;
};

static struct sqlite_disk *disk_of(struct disk *port)
{
	return CONTAINER_OF(port, struct sqlite_disk, disk);
}

static bool judge(bool succeeded, const struct status *status)
{
	if (succeeded)
		return true;
	sim_trace("the store fails: %s", status->detail);
	expect(shaky_has_struck() && status->code != STATUS_DAMAGED, "%s", status->detail);
	return false;
}

static void close_store(struct sqlite_disk *disk)
{
	fetcher_close(disk->fetcher);
	writer_close(disk->writer);
	disk->fetcher = NULL;
	disk->writer = NULL;
}

static void kill_store(struct sqlite_disk *disk)
{
	shaky_freeze();
	close_store(disk);
	shaky_thaw();
}

static bool try_to_open(struct sqlite_disk *disk)
{
	struct path path = path_in(disk->directory, DATABASE_FILE);
	struct status status;

	return judge((disk->writer = writer_open(disk->directory, path.text, &status)) &&
			     (disk->fetcher = fetcher_open(path.text, &status)),
		     &status);
}

static void open_store(struct sqlite_disk *disk)
{
	if (try_to_open(disk))
		return;
	kill_store(disk);
	expect(try_to_open(disk), "the store stays shut after one mishap");
}

static bool commit(struct disk *port, struct list *batches)
{
	struct writer *writer = disk_of(port)->writer;
	struct status status;

	return judge(writer_commit(writer, batches, &status) ||
			     (writer_retreat(writer) && writer_commit(writer, batches, &status)),
		     &status);
}

static bool serve(struct disk *port, struct store_read *read)
{
	struct status status;

	return judge(fetcher_serve(disk_of(port)->fetcher, read, &status), &status);
}

static void crash(struct disk *port)
{
	kill_store(disk_of(port));
	open_store(disk_of(port));
}

static void restart(struct disk *port)
{
	close_store(disk_of(port));
	crash(port);
}

static size_t count_messages(struct disk *port)
{
	struct database database = {0};

	database_open(&database, path_in(disk_of(port)->directory, DATABASE_FILE).text,
		      SQLITE_OPEN_READONLY);

	size_t count = (size_t)database_query_number(&database, "SELECT count(*) FROM messages");

	database_close(&database);
	judge(!database_failed(&database), &database.failure);
	return count;
}

static void free_disk(struct disk *port)
{
	struct sqlite_disk *disk = disk_of(port);

	kill_store(disk);
	unlink(path_in(disk->directory, HIGH_WATER_FILE).text);
	rmdir(disk->directory);
	free(disk);
}

struct disk *sqlite_disk_create(void)
{
	struct sqlite_disk *disk = NEW(struct sqlite_disk);

	*disk = (struct sqlite_disk){{commit, serve, crash, restart, count_messages, free_disk},
				     .directory = "/tmp/penstock-sim-XXXXXX"};
	expect(mkdtemp(disk->directory), "there is no room in /tmp");
	open_store(disk);
	return &disk->disk;
}
