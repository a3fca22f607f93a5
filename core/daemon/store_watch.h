/*
 * Watches the health of either kind of store: logs when it becomes unreachable, slow or well again,
 * and ends the process if a stop has waited too long. Loop thread.
 */
#pragma once

#include "base/log.h"
#include "broker/ports/store_port.h"

/* Initialise `log`, and zero the rest. */
struct store_watch {
	struct log *log;
	bool in_outage;
	int64_t stop_since_ms;      /* steady time; 0 until a stop is requested */
	const char *safety_warning; /* the store's, as last seen; or NULL */
};

/* Call on each turn of the loop. Updates `store->health`. */
void store_watch_review(struct store_watch *watch, struct store_port *store, int64_t now_ms);

/* Logs the store's safety warning if it has changed since the last call, unless `quietly`. */
void store_watch_note_safety_warning(struct store_watch *watch, const struct store_port *store,
				     bool quietly);

/*
 * Call in place of store_watch_review() while the store is opening or closing. `step` is "open" or
 * "close".
 */
void store_watch_review_step(struct store_watch *watch, const char *step, int64_t since_ms,
			     int64_t now_ms);
void store_watch_end_step(struct store_watch *watch);

/*
 * Call on each turn once a stop is requested. Exits the process after `limit_ms`, or after a few
 * seconds if the store is unreachable or slow.
 */
void store_watch_limit_stop(struct store_watch *watch, int64_t limit_ms, int64_t now_ms);
