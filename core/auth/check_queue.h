/*
 * Decides when each password check may run. Loop thread. Times are from the steady clock.
 *
 * Only a few checks of one host run at once. The others wait, and the hosts take turns, so a host
 * that sends many logins delays mostly its own.
 */
#pragma once

#include "auth/crypto/digest.h"
#include "base/list.h"
#include "base/name_map.h"

enum {
	/* Checks that have been handed to the workers. */
	MAX_RUNNING_CHECKS = 256,
	MAX_RUNNING_CHECKS_PER_HOST = 16,
	/* Each check holds a password, so these bound the memory at about 6 MiB. */
	MAX_WAITING_CHECKS = 4096,
	MAX_WAITING_CHECKS_PER_HOST = 1024,
};

struct check_queue {
	struct name_map hosts;
	struct list turns; /* the hosts with a check that waits only for MAX_RUNNING_CHECKS */
	size_t running_count;
	size_t waiting_count;
};

/* A check's place in the queue, embedded in the check. */
struct check_ticket {
	struct link link; /* listed while the check waits */
	struct check_host *host;
	int64_t added_ms;
};

void check_queue_init(struct check_queue *queue);

/*
 * Adds a check, which either runs at once or waits. Returns false if it would have to wait and
 * there is no room, or if a check of its host has already waited for `patience_ms`. With a patience
 * of 0, the check never waits.
 */
bool check_queue_add(struct check_queue *queue, struct check_ticket *ticket,
		     const struct digest *host, int64_t patience_ms, int64_t now_ms);

static inline bool check_ticket_waits(const struct check_ticket *ticket)
{
	return link_listed(&ticket->link);
}

/* Returns a waiting check whose turn has come, which then counts as running, or NULL. */
struct check_ticket *check_queue_take(struct check_queue *queue);

/* Removes a check that runs or waits. An empty queue holds no memory. */
void check_queue_remove(struct check_queue *queue, struct check_ticket *ticket);
