/* A transport without a socket, for fuzzing protocols. */
#pragma once

#include "proto/protocol.h"

/* The transport discards its output. The caller sets the login operations and `close`. */
struct transport null_transport_create(void);

/*
 * Feeds the protocol an exactly sized copy, so that overreads are caught. Returns the bytes used.
 */
size_t null_transport_feed(const struct protocol *protocol, void *state, struct slice bytes);
