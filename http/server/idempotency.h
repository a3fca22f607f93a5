/*
 * Makes a request with an Idempotency-Key safe to repeat. Private to http. Loop thread.
 *
 * The node that carries the request out builds the answer in the same turn as the change, stores it
 * under the key in the same commit, and holds it back until that is durable. A request waits while
 * another with its key is under way. A refusal is not stored, since it has changed nothing.
 */
#pragma once

#include "http/server/exchange.h"

/* Calls the route's handler, now or later, unless the request repeats one or misuses its key. */
void idempotency_handle(struct exchange *exchange);

/* Call with each whole answer, before it is given to the exchange. */
void idempotency_record_response(struct exchange *exchange, unsigned http_status,
				 const char *content_type, struct slice body);

/* Whether the exchange waits for another with its key, or for its answer to be durable. */
bool idempotency_holds_back(const struct exchange *exchange);

/* Lets the next request with that key go on. Harmless for an exchange without one. */
void idempotency_end(struct exchange *exchange);

/* Goes on with the requests whose wait has ended. */
void idempotency_run(struct http_service *server);

/* For a route with KEY_NAMES_PROGRESS: what was last saved under the key, valid for this turn. */
struct slice idempotency_progress(const struct exchange *exchange);

/* Adds the progress to the open batch. Without a key it does nothing. */
void idempotency_save_progress(struct exchange *exchange, struct slice progress);
