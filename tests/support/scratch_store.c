#include "support/scratch_store.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "store/store.h"
#include "support/unit.h"

void scratch_store_open(struct scratch_store *store)
{
	struct status status;

	store->port = store_open(&(struct store_options){.url = store->url,
							 .directory = store->directory,
							 .lease_request = {"test", .alone = true},
							 .wake_fd = store->wake_fd},
				 &status);
	if (!store->port)
		fail_msg("%s", status.detail);
}

static void make_directory(struct scratch_store *store)
{
	*store = (struct scratch_store){
		.port = NULL, .directory = "/tmp/penstock-unit-XXXXXX", .wake_fd = eventfd(0, 0)};
	assert_non_null(mkdtemp(store->directory));
}

void scratch_store_create(struct scratch_store *store)
{
	make_directory(store);
	scratch_store_open(store);
}

void scratch_store_create_postgres(struct scratch_store *store)
{
	static unsigned count;
	const char *server = getenv("SCRATCH_POSTGRES");

	if (!server)
		fail_msg("In the folder tests, run this by python3 -m support.with_postgres.");
	make_directory(store);
	snprintf(store->url, sizeof(store->url), "%s&schema=unit_%u", server, ++count);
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
