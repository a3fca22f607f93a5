/*
 * An asynchronous request to the broker. Loop thread.
 *
 * The caller owns the request, and usually embeds it. `done` is called once, perhaps before the
 * call that took the request returns, and never before the request's changes are durable. `done`
 * may free the request, but must not call the broker to change anything.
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

/* Cancels the call of `done`. If the request was made through a session, end the session first. */
static inline void request_abandon(struct request *request)
{
	link_remove(&request->link);
}
