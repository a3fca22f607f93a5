#include "store/offline/driver.h"

#include "format/url.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const struct store_driver *store_driver_for(const char *url)
{
	return url_is_postgres(slice_of(url)) ? &postgres_driver : &sqlite_driver;
}

struct offline_store *offline_store_create(const char *url, const char *directory, int64_t lease_ms,
					   struct status *status)
{
	const struct store_driver *driver = store_driver_for(url);
	struct offline_store *store = driver->create(url, directory, status);

	if (!store)
		return NULL;
	store->driver = driver;
	store->directory = directory;
	store->lease_ms = lease_ms;
	return store;
}

void offline_store_free(struct offline_store *store)
{
	if (store)
		store->driver->free(store);
}

bool offline_store_same_directory(const struct offline_store *a, const struct offline_store *b)
{
	char one[PATH_MAX];
	char other[PATH_MAX];

	return realpath(a->directory, one) && realpath(b->directory, other) &&
	       strcmp(one, other) == 0;
}

bool offline_store_open_existing(struct offline_store *store, enum offline_access access,
				 struct status *status)
{
	return store->driver->open(store, access, status) && store->driver->require(store, status);
}

bool offline_store_write_marker(const struct offline_store *store, const char *directory,
				bool sqlite_is_current, struct status *status)
{
	struct store_marker marker = store->marker;

	marker.sqlite_is_current = sqlite_is_current;
	return marker.identity ? marker_write(directory, &marker, status)
			       : marker_remove(directory, status);
}
