/*
 * A connection without a socket.
 */
#pragma once

#include "proto/protocol.h"

/* It drops what is written. The caller adds how it logs in and closes. */
struct transport line_create(void);

/* From a copy of exactly that size, so that a read past its end is caught. */
size_t line_offer(const struct protocol *protocol, void *state, struct slice bytes);
