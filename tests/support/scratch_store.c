#include "support/scratch_store.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "sqlite/sqlite_store.h"
#include "support/unit.h"

void scratch_store_open(struct scratch_store *store)
{
	struct status status;

	store->port = sqlite_store_open(store->directory, store->wake_fd, &status);
	assert_non_null(store->port);
}

void scratch_store_create(struct scratch_store *store)
{
	*store = (struct scratch_store){NULL, "/tmp/penstock-unit-XXXXXX", eventfd(0, 0)};
	assert_non_null(mkdtemp(store->directory));
	scratch_store_open(store);
}

void scratch_store_reopen(struct scratch_store *store)
{
	store->port->close(store->port);
	scratch_store_open(store);
}

static int remove_one(const char *path, const struct stat *about, int type, struct FTW *where)
{
	(void)about;
	(void)type;
	(void)where;
	return remove(path);
}

void scratch_store_destroy(struct scratch_store *store)
{
	store->port->close(store->port);
	close(store->wake_fd);
	assert_int_equal(nftw(store->directory, remove_one, 1, FTW_DEPTH | FTW_PHYS), 0);
}

void scratch_store_await(struct scratch_store *store)
{
	struct status status;
	eventfd_t count;

	eventfd_read(store->wake_fd, &count);
	assert_true(store->port->poll(store->port, &status));
}
