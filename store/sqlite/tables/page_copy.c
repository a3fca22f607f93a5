#include "store/sqlite/tables/page_copy.h"

#include "base/limits.h"
#include "os/clock.h"
#include "os/file.h"
#include "store/common/codec.h"

void page_copy_begin(struct page_copy *copy, struct database *source, const char *path)
{
	int64_t page_bytes = database_query_number(source, "PRAGMA page_size");

	*copy = (struct page_copy){.step_pages = (int)(MIB / MAX(page_bytes, 1))};
	database_open(&copy->target, path, SQLITE_OPEN_READWRITE);
	database_execute(&copy->target, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
	if (database_failed(&copy->target))
		return;
	copy->backup = sqlite3_backup_init(copy->target.handle, "main", source->handle, "main");
	if (!copy->backup)
		database_check(&copy->target, sqlite3_errcode(copy->target.handle));
}

void page_copy_mark_as_backup(struct database *database, int64_t taken_ms)
{
	static const char *const sql = "INSERT INTO records VALUES (?, ?, ?, x'')";
	struct record mark = {.kind = RECORD_BACKUP, .id = (uint64_t)taken_ms};
	sqlite3_stmt *statement = NULL;

	/* The copied header says WAL mode. Leave that mode, so that a backup is one file. */
	database_execute(database, "PRAGMA locking_mode = EXCLUSIVE; SELECT 1 FROM commits; PRAGMA "
				   "journal_mode = OFF");
	database_prepare(database, &sql, &statement, 1);
	if (statement)
		database_bind(statement,
			      NUMBERS(mark.kind, taken_ms, codec_record_checksum(&mark, SLICE(""))),
			      NO_BLOBS);
	database_step(database, statement);
	database_execute(database, "UPDATE commits SET rows = rows + 1");
}

bool page_copy_step(struct page_copy *copy)
{
	if (!copy->backup)
		return false;

	/* Each step also copies as many pages as the source grew by, to outrun producers. */
	int page_count = sqlite3_backup_pagecount(copy->backup);
	int growth = copy->last_page_count ? MAX(page_count - copy->last_page_count, 0) : 0;
	int result = sqlite3_backup_step(copy->backup, copy->step_pages + growth);

	copy->last_page_count = page_count;
	if (result == SQLITE_OK)
		return true;
	sqlite3_backup_finish(copy->backup);
	copy->backup = NULL;
	if (result == SQLITE_DONE)
		page_copy_mark_as_backup(&copy->target, clock_wall_ms());
	else
		database_check(&copy->target, result);
	return false;
}

void page_copy_end(struct page_copy *copy)
{
	sqlite3_backup_finish(copy->backup);
	copy->backup = NULL;
	database_close(&copy->target);
}

bool page_copy_to_draft(struct database *source, struct new_file *file, struct status *status)
{
	struct page_copy copy;

	page_copy_begin(&copy, source, buffer_string(&file->draft));
	while (page_copy_step(&copy))
		continue;
	page_copy_end(&copy);
	return !database_failed(&copy.target) ||
	       status_fail(status, copy.target.failure.code, "Cannot write %s: %s", file->path,
			   copy.target.failure.detail);
}

bool page_copy_to_file(struct database *source, const char *path, struct status *status)
{
	struct new_file file;

	return file_begin(&file, path, status) &&
	       file_end(&file, page_copy_to_draft(source, &file, status), status);
}
