/*
 * `serve --standby`: the steps of a start that wait for the active broker to go. Loop thread.
 *
 * Until it holds the data directory's lock, a standby writes nothing there. Until it holds the
 * store, it binds only its HTTP ports, so a messaging client is refused and tries its next address.
 * Each wait returns false, with `status` clear, once the process is asked to stop.
 */
#pragma once

#include "daemon/daemon.h"
#include "store/common/options.h"

/* Starts answering probes. NULL on failure. Call it once the loop has started. */
struct standby *standby_create(struct daemon *daemon, struct status *status);

/* Accepts NULL. Call it before the daemon's ports are freed. */
void standby_free(struct standby *standby);

/* Waits for the data directory's lock, and sets the daemon's `lock_fd`. */
bool standby_lock_directory(struct standby *standby, struct status *status);

/* Waits for the store, sets the daemon's `store`, and binds the remaining ports. */
bool standby_take_over(struct standby *standby, struct store_options options,
		       struct status *status);
