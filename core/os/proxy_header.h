/*
 * Parses the header of HAProxy's PROXY protocol, versions 1 and 2, with which a proxy names its
 * client before it relays that client's bytes. Any thread. Version 2's extensions are skipped.
 */
#pragma once

#include "os/ip_address.h"

enum {
	MAX_PROXY_HEADER_BYTES = 4096
};

enum proxy_header_state {
	PROXY_HEADER_ABSENT,
	PROXY_HEADER_UNDECIDED, /* the bytes so far are the start of a signature */
	PROXY_HEADER_PARTIAL,
	PROXY_HEADER_INVALID,
	PROXY_HEADER_COMPLETE,
};

struct proxy_header {
	enum proxy_header_state state;
	const char *fault; /* of an invalid header, as a clause for the log */

	/* Of a complete header. There is no client if the proxy speaks for itself, as in a check.
	 */
	size_t length;
	struct ip_address client;
};

struct proxy_header proxy_header_parse(struct slice first_bytes);

/* Whether the bytes start with a signature, whatever follows it. */
static inline bool proxy_header_is_present(enum proxy_header_state state)
{
	return state != PROXY_HEADER_ABSENT && state != PROXY_HEADER_UNDECIDED;
}
