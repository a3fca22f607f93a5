/*
 * One page of a queue's messages, in delivery order. It changes nothing. Loop thread.
 * It first finds the page, reading only what the filter needs, and then reads that page's bodies.
 */
#pragma once

#include "broker/query/scan.h"

bool browse_start(struct browse *browse, struct queue *queue, const struct filter_spec *filter,
		  struct status *status);

/* Harmless if it never started or is done. */
void browse_cancel(struct browse *browse);
