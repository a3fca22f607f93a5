/*
 * Gives a new subscriber copies of the retained messages that match. Loop thread, on the main
 * slot's owner.
 *
 * A copy shares its message, so none is read. A large number is copied in slices, as the
 * subscription's limits leave room. A message that is replaced meanwhile is left out, since the
 * subscriber gets the newer one as it is sent.
 */
#pragma once

#include "broker/queue/queue.h"

/*
 * `match` is what an MQTT session's filter asks for, or NULL for a retroactive consumer. `pending`
 * lists the work that is left.
 */
void retained_copies_start(struct list *pending, struct queue *subscription, struct slice pattern,
			   const struct filter_match *match);

/* Stops the copying for one pattern. The copies that have been made stay. */
void retained_copies_cancel(struct list *pending, const struct queue *subscription,
			    struct slice pattern);

void retained_copies_cancel_all(struct list *pending);
