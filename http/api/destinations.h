/*
 * Queues, topics and subscriptions: listing, attributes, pausing and history. Loop thread. The
 * broker's own pause and history take the same input, through these functions.
 */
#pragma once

#include "admin/server/server.h"
#include "http/server/exchange.h"

/* Pauses or resumes the exchange's target, or the whole broker if the path names no destination. */
void destinations_change_pause(struct exchange *exchange, bool resume,
			       void (*on_success)(struct exchange *));

/* Reads the parameter `span`. */
enum chart_span destinations_read_span(const struct exchange *exchange);
