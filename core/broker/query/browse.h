/*
 * Lists one page of a queue's messages in delivery order, and changes nothing. Loop thread. A first
 * scan finds the page, reading only what the filter needs. A second scan reads the bodies of that
 * page.
 */
#pragma once

#include "broker/query/scan.h"

/* False if the filter is refused. Otherwise the callbacks of `browse` follow in later turns. */
bool browse_start(struct browse *browse, struct queue *queue, const struct filter_spec *filter,
		  struct status *status);

/* Does nothing if the browse never started or has finished. */
void browse_cancel(struct browse *browse);
