#include "store/sqlite/offline.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "broker/ports/store_port.h"
#include "os/file.h"
#include "store/sqlite/log/commit_counter.h"
#include "store/sqlite/log/commit_log.h"
#include "store/sqlite/tables/page_copy.h"
#include "store/sqlite/tables/read_watch.h"
#include "store/sqlite/tables/schema.h"
#include "store/sqlite/tables/table_writer.h"
#include "store/sqlite/verify.h"

#define BACKUP_DAMAGE_REMEDY                                                          \
	"use another backup, or copy this one into a new directory as " DATABASE_FILE \
	", and salvage that"

enum {
	/* In the header of a SQLite file. */
	WRITE_VERSION_OFFSET = 18,
	WRITE_VERSION_WAL = 2,
};

bool sqlite_store_exists(const char *directory)
{
	return access(path_in(directory, DATABASE_FILE).text, F_OK) == 0;
}

static bool refuse_as_own_file(const char *name, struct status *status)
{
	return status_fail(status, STATUS_INVALID,
			   "%s is a store's own file, which is not whole without its log; use one "
			   "from \"penstock store backup\".",
			   name);
}

/*
 * Fails for an unreadable file, and for one in WAL mode, which no backup is. SQLite would leave
 * -wal and -shm files beside the latter, even if it opened it only to read.
 */
static bool check_header(const char *path, const char *name, struct status *status)
{
	static const char magic[] = "SQLite format 3";
	char header[WRITE_VERSION_OFFSET + 1] = "";
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool readable = (fd >= 0 && pread(fd, header, sizeof(header), 0) >= 0) ||
			file_fail("read", name, status);

	if (fd >= 0)
		close(fd);
	if (readable && memcmp(header, magic, sizeof(magic)) == 0 &&
	    header[WRITE_VERSION_OFFSET] == WRITE_VERSION_WAL)
		return refuse_as_own_file(name, status);
	return readable;
}

bool sqlite_is_backup(const char *path)
{
	struct database database = {0};
	struct status unused;
	struct stat about;
	char sql[64];

	if (stat(path, &about) || !S_ISREG(about.st_mode) || !check_header(path, path, &unused))
		return false;
	snprintf(sql, sizeof(sql), "SELECT count(*) FROM records WHERE kind = %d", RECORD_BACKUP);
	database_open(&database, path, SQLITE_OPEN_READONLY);

	bool marked = database_query_number(&database, sql);

	database_close(&database);
	return marked || !about.st_size;
}

static void refuse_if_empty(struct database *database, bool empty)
{
	if (empty && !database_failed(database))
		status_set(&database->failure, STATUS_DAMAGED,
			   "it is empty; is this the right file?");
}

/* Opens the store read-only. Close `database` and `replay` even on failure. */
static void open_store(struct database *database, struct replay *replay, const char *directory)
{
	uint64_t commits_seen;
	int fd = commit_counter_open(directory, &commits_seen, &database->failure);

	*replay = (struct replay){0};
	if (fd < 0)
		return;
	close(fd);
	database_open(database, path_in(directory, DATABASE_FILE).text, SQLITE_OPEN_READONLY);
	replay_find(replay, database, directory, commits_seen);
	refuse_if_empty(database, !replay_has_commits(replay) && !schema_check(database).number);
}

static bool close_and_report(struct database *database, const char *name, struct status *status)
{
	database_close(database);
	return !database_failed(database) ||
	       status_fail(status, database->failure.code, "Cannot read %s: %s", name,
			   database->failure.detail);
}

bool sqlite_check_store(const char *directory, struct store_report *report, struct status *status)
{
	struct path path = path_in(directory, DATABASE_FILE);
	struct database database = {0};
	struct replay replay;

	open_store(&database, &replay, directory);
	verify_database(&database, &replay, report);
	replay_close(&replay);
	return close_and_report(&database, path.text, status) &&
	       report_is_clean(report, path.text, status);
}

/*
 * A plain copy of a store's file would pass every other check, yet lack the commits in its logs. So
 * a backup must have a RECORD_BACKUP.
 */
bool sqlite_check_backup(const char *path, const char *name, struct store_report *report,
			 struct status *status)
{
	struct database database = {0};

	if (!check_header(path, name, status))
		return false;
	database_open(&database, path, SQLITE_OPEN_READONLY);
	refuse_if_empty(&database, !schema_check(&database).number);

	bool opened = !database_failed(&database);

	verify_database(&database, &(struct replay){0}, report);
	if (database.failure.code == STATUS_DAMAGED && opened)
		status_set(&database.failure, STATUS_DAMAGED,
			   "it is damaged; " BACKUP_DAMAGE_REMEDY ".");
	else if (database.failure.code == STATUS_DAMAGED)
		status_set(&database.failure, STATUS_DAMAGED,
			   "it is not a backup, or has been cut short; copy it again, or take "
			   "another.");
	if (!close_and_report(&database, name, status))
		return false;
	if (report->fault_count)
		return status_fail(status, STATUS_DAMAGED,
				   "%s has %" PRIu64 " fault%s; " BACKUP_DAMAGE_REMEDY ".", name,
				   report->fault_count, report->fault_count == 1 ? "" : "s");
	return report->taken_ms || refuse_as_own_file(name, status);
}

bool sqlite_check_new_backup(const char *path, bool (*proceed)(void *context), void *context,
			     struct status *status)
{
	struct read_watch watch = {.proceed = proceed, .context = context};
	struct store_report report = {0};
	struct database database = {0};

	database_open(&database, path, SQLITE_OPEN_READONLY);
	read_watch_begin(&watch, &database);
	schema_check(&database);
	verify_database(&database, &(struct replay){0}, &report);
	read_watch_end(&watch);
	database_close(&database);

	const char *faults = buffer_string(&report.faults);

	*status = database.failure;
	if (report.fault_count)
		status_set(status, STATUS_DAMAGED, "%.*s", (int)strcspn(faults, "\n"), faults);
	else if (!status->code && !report.taken_ms)
		status_set(status, STATUS_DAMAGED, "It is not marked as a backup.");
	report_free(&report);
	return !status->code;
}

bool sqlite_holds_data(const char *directory)
{
	struct database database = {0};
	struct replay replay;
	char sql[256];

	if (!sqlite_store_exists(directory))
		return false;
	snprintf(sql, sizeof(sql),
		 "SELECT count(*) > 1 OR max(kind <> %d) FROM records WHERE kind NOT IN (%d, %d, "
		 "%d, %d, %d, %d, %d)",
		 RECORD_USER, RECORD_IDS, RECORD_BROKER, RECORD_AUDIT, RECORD_LOGIN_SESSION,
		 RECORD_CHART, RECORD_BROKER_CHART, RECORD_TRACE_WRITER);
	open_store(&database, &replay, directory);
	replay_close(&replay);

	bool holds = replay_has_commits(&replay) || database_query_number(&database, sql);

	database_close(&database);
	return holds || database_failed(&database);
}

bool sqlite_replay_log(const char *directory, struct status *status)
{
	struct database database = {0};
	struct replay replay;

	open_store(&database, &replay, directory);
	replay_close(&replay);
	if (!close_and_report(&database, path_in(directory, DATABASE_FILE).text, status))
		return false;
	if (!replay_has_commits(&replay))
		return true;

	struct commit_log *commit_log =
		commit_log_open(&(struct commit_log_options){.directory = directory}, status);
	bool opened = commit_log;

	commit_log_close(commit_log);
	return opened;
}

bool sqlite_free_leaks(const char *directory, const struct store_report *report,
		       struct status *status)
{
	struct path path = path_in(directory, DATABASE_FILE);
	struct database database = {0};

	if (!sqlite_replay_log(directory, status))
		return false;
	database_open(&database, path.text, SQLITE_OPEN_READWRITE);
	schema_open(&database, directory);

	uint64_t commits = schema_last_commit(&database).number;
	struct table_writer *writer = table_writer_create(&database);

	if (!database_failed(&database)) {
		table_writer_begin(writer);
		array_each(leak, &report->leaks)
			table_writer_apply(writer, &(struct stored_change){
							   .kind = CHANGE_DROP_REFS,
							   .id = leak->id,
							   .durable = (uint32_t)(leak->durable -
										 leak->entries)});
		table_writer_commit(writer, commits, status);
	}
	database_execute(&database, "PRAGMA incremental_vacuum");
	table_writer_free(writer);
	database_close(&database);
	return !database_failed(&database) ||
	       status_fail(status, database.failure.code, "Cannot write %s: %s", path.text,
			   database.failure.detail);
}

bool sqlite_back_up(const char *directory, struct new_file *file, struct status *status)
{
	struct path source = path_in(directory, DATABASE_FILE);
	struct database database = {0};

	if (!sqlite_replay_log(directory, status))
		return false;
	database_open(&database, source.text, SQLITE_OPEN_READONLY);

	bool copied = !database_failed(&database) && page_copy_to_draft(&database, file, status);

	return close_and_report(&database, source.text, status) && copied;
}

static bool copy_bytes(const char *path, const struct new_file *to, struct status *status)
{
	int from = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	bool written = true;
	char part[64 * KIB];
	ssize_t got = -1;

	while (from >= 0 && written && (got = read(from, part, sizeof(part))) > 0)
		written = file_write_all(to->fd, (struct slice){part, (size_t)got});
	if (got)
		file_fail(written ? "read" : "write", written ? path : to->path, status);
	if (from >= 0)
		close(from);
	return !got;
}

/* The commit counter stays, so after a crash midway the broker refuses to start on less data. */
bool sqlite_move_aside(const char *directory, struct buffer *moved_to, struct status *status)
{
	static const char *const names[] = {DATABASE_FILE, DATABASE_FILE "-wal",
					    DATABASE_FILE "-shm", SEGMENT_FILE "0",
					    SEGMENT_FILE "1"};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct path path = path_in(directory, names[i]);

		if (access(path.text, F_OK))
			continue;
		if (!moved_to->length) {
			buffer_printf(moved_to, "%s/replaced-XXXXXX", directory);
			if (!mkdtemp(buffer_string(moved_to)))
				return file_fail("create", moved_to->data, status);
		}
		if (rename(path.text, path_in(buffer_string(moved_to), names[i]).text))
			return file_fail("move", path.text, status);
	}
	return true;
}

bool sqlite_reset_commit_counter(const char *directory, struct status *status)
{
	struct path path = path_in(directory, DATABASE_FILE);
	struct database database = {0};
	uint64_t commits;
	int fd = commit_counter_open(directory, &commits, status);

	if (fd < 0)
		return false;
	commits = 0;
	if (sqlite_store_exists(directory)) {
		database_open(&database, path.text, SQLITE_OPEN_READONLY);
		commits = schema_check(&database).number;
	}
	commit_counter_write(fd, commits);
	fsync(fd);
	close(fd);
	return close_and_report(&database, path.text, status);
}

/* The copy is checked, not the original, so exactly the verified bytes are restored. */
bool sqlite_restore(const char *directory, const char *path, struct store_report *report,
		    struct buffer *moved_to, struct status *status)
{
	struct path target = path_in(directory, DATABASE_FILE);
	struct new_file file;

	if (!file_begin(&file, target.text, status))
		return false;
	file_give_to_owner(file.fd, directory);

	bool ready = copy_bytes(path, &file, status) &&
		     sqlite_check_backup(buffer_string(&file.draft), path, report, status) &&
		     sqlite_move_aside(directory, moved_to, status);
	return file_end(&file, ready, status) && sqlite_reset_commit_counter(directory, status);
}
