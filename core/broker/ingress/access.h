/*
 * Access checks whose result depends on which destinations exist. Loop thread. Each check changes
 * nothing; it returns false and fills in `status` to refuse.
 */
#pragma once

#include "message/rights.h"

struct broker;

/*
 * Checks a right on one destination, which the caller will create if it is missing. A new consumer
 * queue of a virtual topic starts to receive that topic's messages, so creating one also requires
 * the right to read the topic.
 */
bool access_require_one(const struct principal *principal, enum right right,
			const struct broker *broker, struct address address, struct status *status);

/*
 * Checks a right on each destination of an address, which may be a list. Sending to a temporary
 * destination needs no grant.
 */
bool access_require_each(const struct principal *principal, enum right right,
			 const struct broker *broker, struct address address,
			 struct status *status);
