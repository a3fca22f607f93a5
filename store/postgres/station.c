#include "store/postgres/station.h"

#include <sys/eventfd.h>
#include <unistd.h>

enum {
	RETRY_US = 100 * 1000
};

void tether_connect(struct tether *tether)
{
	static const char *const names[] = {
		[PART_WRITER] = "writer", [PART_READER] = "reader", [PART_LEDGER] = "ledger"};

	if (!tether->client.connection &&
	    tenure_connect(&tether->station->tenure, &tether->client, names[tether->part]))
		tether->prepare(&tether->client);
}

enum tether_state tether_review(struct tether *tether)
{
	struct station *station = tether->station;
	struct pg_client *client = &tether->client;
	struct status *outage = &station->outages[tether->part];
	enum status_code code = client->failure.code;
	/* The server is there, and only another transaction was in the way. */
	bool is_conflict = slice_is(slice_of(client->sqlstate), "40P01") ||
			   slice_is(slice_of(client->sqlstate), SQLSTATE_LOCK_TIMEOUT);

	pthread_mutex_lock(&station->lock);

	bool was_away = outage->code;

	if (!code)
		outage->code = STATUS_OK;
	else if (code != STATUS_UNAVAILABLE && !station->failure.code)
		pg_tell(client, &station->failure);
	else if (!is_conflict)
		pg_tell(client, outage);

	bool failed = station->failure.code;

	if (failed || was_away != (outage->code != STATUS_OK))
		eventfd_write(station->wake_fd, 1);
	pthread_mutex_unlock(&station->lock);
	if (code)
		pg_close(client);
	return failed ? TETHER_FAILED : code ? TETHER_DOWN : TETHER_WELL;
}

bool tether_insist(struct tether *tether, void (*attempt)(struct tether *tether, void *context),
		   void *context)
{
	for (unsigned tries = 0;; tries++) {
		if (tries > 1)
			usleep(RETRY_US);
		tether_connect(tether);
		if (!pg_failed(&tether->client))
			attempt(tether, context);

		enum tether_state state = tether_review(tether);

		if (state != TETHER_DOWN)
			return state == TETHER_WELL;
	}
}
