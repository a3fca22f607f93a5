/*
 * Temporary destinations: creates and deletes them for their owners, and notifies the sessions that
 * watch them. Loop thread. None outlives the session that owns it.
 */
#pragma once

#include "broker/queue/destination.h"
#include "broker/session/session_state.h"

/* Notifies the watching sessions that a destination was created or deleted, if it is temporary. */
void temporaries_announce(const struct destination *destination, bool exists);

/* Deletes the temporary destinations of a session that is ending, and stops its watch. */
void temporaries_end(struct session *session);
