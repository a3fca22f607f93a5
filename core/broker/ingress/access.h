/*
 * The checks of rights that depend on which destinations exist. Loop thread.
 */
#pragma once

#include "message/rights.h"

struct broker;

/*
 * On one destination, which is created if it is missing. A new queue of a virtual topic starts to
 * receive that topic's messages, so that also takes the right to read them there.
 */
bool access_require_one(const struct principal *principal, enum right right,
			const struct broker *broker, struct address address, struct status *status);

/* On each destination of an address, which may be a list. Anyone may send to a temporary one. */
bool access_require_each(const struct principal *principal, enum right right,
			 const struct broker *broker, struct address address,
			 struct status *status);
