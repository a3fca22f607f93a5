/*
 * Recognises the protocol of a new connection, since all share one port. Any thread. Detection
 * consumes no input.
 */
#pragma once

#include "proto/protocol.h"

/* At most one member is set. If neither is, more bytes are needed. */
struct detection {
	const struct protocol *protocol;
	/* The name of the unsupported protocol that the peer seems to speak. */
	const char *unsupported;
};

struct detection protocol_detect(struct slice first_bytes);
