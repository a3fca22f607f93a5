/*
 * Makes a request with an Idempotency-Key safe to repeat. Loop thread.
 *
 * The node that handles the request builds the response in the same turn as the change, stores it
 * under the key in the same commit, and holds it back until that commit is durable. A request waits
 * while another with its key is in progress. A refusal is not stored, since it has changed nothing.
 * A repeat gets the first response without a check of its preconditions, which the first request's
 * own change would fail.
 */
#pragma once

#include "base/list.h"
#include "base/name_map.h"
#include "http/server/request_digest.h"

struct idempotency_table {
	struct name_map held_keys; /* of the requests in progress, by user and key */
	struct list woken;         /* requests whose key has become free */
	struct digest digest_key;  /* random, and never stored; see request_digest.h */
};

void idempotency_table_init(struct idempotency_table *table);

/* Continues the requests whose key has become free. */
void idempotency_run(struct idempotency_table *table);

/* Calls the route's handler, now or later, unless the request is a repeat or misuses its key. */
void idempotency_handle(struct exchange *exchange);

/* Stores the response under the request's key. Call it before the exchange gets the response. */
void idempotency_record_response(struct exchange *exchange, unsigned http_status,
				 const char *content_type, struct slice body);

/* Whether the exchange waits for another with its key, or for its response to be durable. */
bool idempotency_holds_back(const struct exchange *exchange);

/* Releases the key for the next request. Does nothing for an exchange without a key. */
void idempotency_end(struct exchange *exchange);

/* For a route with KEY_NAMES_PROGRESS: what was last saved under the key, valid for this turn. */
struct slice idempotency_progress(const struct exchange *exchange);

/* Adds the progress to the journal's open batch. Does nothing for an exchange without a key. */
void idempotency_save_progress(struct exchange *exchange, struct slice progress);
