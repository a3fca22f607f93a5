#include "store/sqlite/tables/read_watch.h"

#include "base/list.h"

static int read_watched(sqlite3_file *file, void *bytes, int count, sqlite3_int64 offset)
{
	const struct read_watch *watch = CONTAINER_OF(file->pMethods, struct read_watch, methods);

	if (!watch->proceed(watch->context))
		return SQLITE_IOERR_READ;
	return watch->original->xRead(file, bytes, count, offset);
}

void read_watch_begin(struct read_watch *watch, struct database *database)
{
	sqlite3_file *file = NULL;

	if (!database_failed(database))
		sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_FILE_POINTER,
				     (void *)&file);
	if (!file || !file->pMethods)
		return;
	watch->file = file;
	watch->original = file->pMethods;
	watch->methods = *file->pMethods;
	watch->methods.xRead = read_watched;
	file->pMethods = &watch->methods;
}

void read_watch_end(struct read_watch *watch)
{
	if (watch->file)
		watch->file->pMethods = watch->original;
}
