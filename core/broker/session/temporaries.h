/*
 * Temporary destinations: their owners' calls, and the sessions that watch them come and go.
 * Loop thread.
 */
#pragma once

#include "broker/queue/destination.h"
#include "broker/session/session_state.h"

/* Tells the watchers, if it is a temporary one. */
void temporaries_announce(const struct destination *destination, bool exists);

/* Deletes those of a session that is ending. */
void temporaries_end(struct session *session);
