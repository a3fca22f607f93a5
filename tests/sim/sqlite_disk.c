#include <unistd.h>

#include "os/file.h"
#include "sim/disk.h"
#include "sim/fail.h"
#include "sim/faulty_vfs.h"
#include "store/sqlite/log/commit_counter.h"
#include "store/sqlite/offline.h"
#include "store/sqlite/table_reader.h"
#include "support/dice.h"

enum {
	SEGMENT_BYTES = 4096 /* low, so that a small workload fills many segments */
};

struct sqlite_disk {
	struct disk disk;
	char directory[sizeof("/tmp/penstock-sim-XXXXXX")]; /* holds the commit counter */
	struct commit_log *commit_log;
	struct table_reader *table_reader;
	uint64_t dice;
	bool has_commits;
};

static struct sqlite_disk *disk_of(struct disk *port)
{
	return CONTAINER_OF(port, struct sqlite_disk, disk);
}

static bool check_outcome(bool succeeded, const struct status *status)
{
	if (succeeded)
		return true;
	sim_trace("the store fails: %s", status->detail);
	expect(faulty_vfs_has_injected() && status->code != STATUS_DAMAGED, "%s", status->detail);
	return false;
}

static void close_store(struct sqlite_disk *disk)
{
	table_reader_close(disk->table_reader);
	commit_log_close(disk->commit_log);
	disk->table_reader = NULL;
	disk->commit_log = NULL;
}

static void kill_store(struct sqlite_disk *disk)
{
	faulty_vfs_freeze();
	close_store(disk);
	faulty_vfs_thaw();
}

static bool retry_once(void *context, unsigned retries)
{
	(void)context;
	return !retries;
}

static bool try_to_open(struct sqlite_disk *disk)
{
	struct commit_log_options options = {disk->directory, retry_once, NULL};
	struct status status;

	disk->commit_log = commit_log_open(&options, &status);
	if (disk->commit_log) {
		commit_log_set_limits(disk->commit_log, SEGMENT_BYTES, 0);
		disk->table_reader = table_reader_open(disk->directory, disk->commit_log, &status);
	}
	return check_outcome(disk->table_reader, &status);
}

static void open_store(struct sqlite_disk *disk)
{
	if (try_to_open(disk))
		return;
	kill_store(disk);
	expect(try_to_open(disk), "the store stays shut after one mishap");
}

static bool is_sound(const struct sqlite_disk *disk)
{
	struct status status;

	return check_outcome(
		commit_log_get_state(disk->commit_log, &(struct commit_log_state){0}, &status),
		&status);
}

/* Runs the checkpointer's steps between commits, in random order. */
static bool commit(struct disk *port, struct list *batches)
{
	struct sqlite_disk *disk = disk_of(port);

	if (!dice_roll(&disk->dice, 6))
		commit_log_seal(disk->commit_log);
	if (!dice_roll(&disk->dice, 40))
		commit_log_shrink(disk->commit_log);
	if (commit_log_await_apply_due(disk->commit_log, 0) || !dice_roll(&disk->dice, 8))
		commit_log_apply_sealed(disk->commit_log);

	bool committed = commit_log_append(disk->commit_log, batches) || is_sound(disk);

	disk->has_commits |= committed;
	return committed;
}

static bool serve(struct disk *port, struct store_read *read)
{
	struct status status;

	return check_outcome(table_reader_serve(disk_of(port)->table_reader, read, &status),
			     &status);
}

/* Runs the check of `penstock store check`, which also compares references with entries. */
static void check_store(const struct sqlite_disk *disk)
{
	struct store_report report = {0};
	struct status status;

	faulty_vfs_suspend_faults(true);
	expect(sqlite_check_store(disk->directory, &report, &status), "%s\n%s", status.detail,
	       buffer_string(&report.faults));
	expect(!report.leaks.count, "the store has more references than entries");
	faulty_vfs_suspend_faults(false);
	report_free(&report);
}

static void crash(struct disk *port)
{
	kill_store(disk_of(port));
	if (disk_of(port)->has_commits)
		check_store(disk_of(port));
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

	if (!commit_log_apply_all(disk_of(port)->commit_log) && !is_sound(disk_of(port)))
		return 0;
	database_open(&database, path_in(disk_of(port)->directory, DATABASE_FILE).text,
		      SQLITE_OPEN_READONLY);

	size_t count = (size_t)database_query_number(&database, "SELECT count(*) FROM messages");

	database_close(&database);
	check_outcome(!database_failed(&database), &database.failure);
	return count;
}

static void free_disk(struct disk *port)
{
	struct sqlite_disk *disk = disk_of(port);

	kill_store(disk);
	unlink(path_in(disk->directory, COMMIT_COUNTER_FILE).text);
	rmdir(disk->directory);
	free(disk);
}

struct disk *sqlite_disk_create(uint64_t seed)
{
	struct sqlite_disk *disk = NEW(struct sqlite_disk);

	*disk = (struct sqlite_disk){{commit, serve, crash, restart, count_messages, free_disk},
				     .directory = "/tmp/penstock-sim-XXXXXX",
				     .dice = seed};
	expect(mkdtemp(disk->directory), "there is no room in /tmp");
	open_store(disk);
	return &disk->disk;
}
