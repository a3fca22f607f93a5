/*
 * Something asked of the broker whose answer may come later. Loop thread.
 *
 * The asker owns it, and usually embeds it. `done` is called once, perhaps before the asking call
 * returns, and never before what the request changed is durable. It may free the request, but must
 * not call the broker to change anything.
 */
#pragma once

#include "base/list.h"
#include "base/status.h"

#include <stdint.h>

struct request {
	struct link link;
	uint64_t batch;
	/* `refusal` is NULL on success. */
	void (*done)(struct request *request, const struct status *refusal);
};

/* The asker no longer wants the answer. A session's requests need the session ended first. */
static inline void request_abandon(struct request *request)
{
	link_remove(&request->link);
}
