#include "daemon/store_watch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	/* A store is slow once one commit or read has waited this long. */
	SLOW_AFTER_MS = 5000,
	/* Below the ten seconds after which container engines kill a process. */
	STOP_TIMEOUT_MS = 8000,
};

static enum store_state state_of(struct store_port *store, int64_t now_ms)
{
	if (store->outage)
		return STORE_AWAY;
	return store->busy_since_ms(store) <= now_ms - SLOW_AFTER_MS ? STORE_SLOW : STORE_UP;
}

void store_watch_review(struct store_watch *watch, struct store_port *store, int64_t now_ms)
{
	struct store_health *health = &store->health;
	enum store_state before = health->state;

	health->state = state_of(store, now_ms);
	health->detail = health->state == STORE_AWAY ? store->outage : store->slowness;
	if (health->state == before)
		return;
	health->outages += before == STORE_UP;
	watch->in_outage = health->state != STORE_UP;
	if (watch->in_outage)
		log_event(watch->log, LOG_WARNING, "%s Producers wait until it is back.",
			  health->detail);
	else
		log_event(watch->log, LOG_INFO, "The store is back.");
}

void store_watch_note_safety_warning(struct store_watch *watch, const struct store_port *store,
				     bool quietly)
{
	if (store->safety_warning && store->safety_warning != watch->safety_warning && !quietly)
		log_event(watch->log, LOG_WARNING, "%s", store->safety_warning);
	watch->safety_warning = store->safety_warning;
}

void store_watch_review_step(struct store_watch *watch, const char *step, int64_t since_ms,
			     int64_t now_ms)
{
	if (watch->in_outage || now_ms - since_ms < SLOW_AFTER_MS)
		return;
	watch->in_outage = true;
	log_event(watch->log, LOG_WARNING,
		  "The store is slow to %s; if that lasts, check its disk, and on PostgreSQL its "
		  "synchronous standby, its locks and the network.",
		  step);
}

void store_watch_end_step(struct store_watch *watch)
{
	watch->in_outage = false;
}

void store_watch_limit_stop(struct store_watch *watch, int64_t limit_ms, int64_t now_ms)
{
	if (!watch->stop_since_ms)
		watch->stop_since_ms = now_ms;

	int64_t waited_ms = now_ms - watch->stop_since_ms;

	if (waited_ms < (watch->in_outage ? STOP_TIMEOUT_MS : limit_ms))
		return;
	log_event(watch->log, LOG_ERROR,
		  "Stopping after %" PRId64 " s without waiting longer for %s; all that was "
		  "confirmed is in the store.",
		  waited_ms / 1000,
		  watch->in_outage ? "the store, which is away or slow"
				   : "other nodes and unfinished work");
	_exit(EXIT_FAILURE);
}
