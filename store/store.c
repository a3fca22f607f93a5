#include "store/store.h"

#include "store/sqlite/sqlite_store.h"

struct store_port *store_open(const struct store_options *options, struct status *status)
{
	if (url_is_postgres(slice_of(options->url)))
		return postgres_store_open(options, status);

	struct store_marker marker = marker_read(options->directory);

	if (marker.identity && !marker.sqlite_is_current) {
		status_set(
			status, STATUS_NOT_EMPTY,
			"The broker of %s last ran on PostgreSQL, and SQLite lacks its data; set "
			"store.url back and run \"penstock store migrate --to sqlite\", or run "
			"\"penstock store init\" to go on without it.",
			options->directory);
		return NULL;
	}
	if (marker.identity && !marker_remove(options->directory, status))
		return NULL;
	return sqlite_store_open(options->directory, options->wake_fd, status);
}
