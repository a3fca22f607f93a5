/*
 * Decides, for either store, whether it is away or slow, logs each change of that, and ends the
 * process if a stop has waited too long. Loop thread.
 */
#pragma once

#include "base/log.h"
#include "broker/ports/store_port.h"

/* Start with only `log` set. */
struct store_watch {
	struct log *log;
	bool in_outage;
	int64_t stop_since_ms;      /* steady; 0 until a stop is asked for */
	const char *safety_warning; /* the store's, as of the last review */
};

/* For each turn of the loop. It sets the store's `health`. */
void store_watch_review(struct store_watch *watch, struct store_port *store, int64_t now_ms);

/* Logs the store's weakness if that is new since the last call, unless `quietly`. */
void store_watch_note_safety_warning(struct store_watch *watch, const struct store_port *store,
				     bool quietly);

/* In place of a review, while the store is opened or closed. `step` is "open" or "close". */
void store_watch_review_step(struct store_watch *watch, const char *step, int64_t since_ms,
			     int64_t now_ms);
void store_watch_end_step(struct store_watch *watch);

/*
 * For each turn once a stop has been asked for. It exits if the stop has waited some seconds for a
 * store that is away or slow, or `limit_ms` for anything.
 */
void store_watch_limit_stop(struct store_watch *watch, int64_t limit_ms, int64_t now_ms);
