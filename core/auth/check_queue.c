#include "auth/check_queue.h"

#include "base/memory.h"

#include <stdlib.h>

/* A host that has checks. */
struct check_host {
	struct named named;
	struct digest digest;
	struct link in_turns;
	struct list waiting; /* oldest first */
	size_t waiting_count;
	size_t running_count;
};

void check_queue_init(struct check_queue *queue)
{
	*queue = (struct check_queue){0};
	list_init(&queue->turns);
}

static struct check_host *find_or_add_host(struct check_queue *queue, const struct digest *digest)
{
	struct check_host *host =
		name_map_find(&queue->hosts, digest_slice(digest), struct check_host);

	if (host)
		return host;
	host = NEW(struct check_host);
	host->digest = *digest;
	host->named.name = digest_slice(&host->digest);
	list_init(&host->waiting);
	name_map_put(&queue->hosts, &host->named);
	return host;
}

/* Call after a host's counts have changed. Frees a host that has no checks. */
static void review_host(struct check_queue *queue, struct check_host *host)
{
	if (host->waiting_count && host->running_count < MAX_RUNNING_CHECKS_PER_HOST)
		list_append_once(&queue->turns, &host->in_turns);
	else
		link_remove(&host->in_turns);
	if (host->waiting_count || host->running_count)
		return;
	name_map_remove(&queue->hosts, &host->named);
	free(host);
}

static bool may_run_at_once(const struct check_queue *queue, const struct check_host *host)
{
	return list_empty(&queue->turns) && queue->running_count < MAX_RUNNING_CHECKS &&
	       host->running_count < MAX_RUNNING_CHECKS_PER_HOST;
}

static bool may_wait(const struct check_queue *queue, const struct check_host *host,
		     int64_t patience_ms, int64_t now_ms)
{
	const struct check_ticket *oldest = list_first(&host->waiting, struct check_ticket, link);
	int64_t waited_ms = oldest ? now_ms - oldest->added_ms : 0;

	return queue->waiting_count < MAX_WAITING_CHECKS &&
	       host->waiting_count < MAX_WAITING_CHECKS_PER_HOST && waited_ms < patience_ms;
}

static void count_running(struct check_queue *queue, struct check_host *host)
{
	host->running_count++;
	queue->running_count++;
}

static void stop_waiting(struct check_queue *queue, struct check_ticket *ticket)
{
	link_remove(&ticket->link);
	ticket->host->waiting_count--;
	queue->waiting_count--;
}

bool check_queue_add(struct check_queue *queue, struct check_ticket *ticket,
		     const struct digest *host, int64_t patience_ms, int64_t now_ms)
{
	bool added = true;

	*ticket = (struct check_ticket){.host = find_or_add_host(queue, host), .added_ms = now_ms};
	if (may_run_at_once(queue, ticket->host)) {
		count_running(queue, ticket->host);
	} else if (may_wait(queue, ticket->host, patience_ms, now_ms)) {
		list_append(&ticket->host->waiting, &ticket->link);
		ticket->host->waiting_count++;
		queue->waiting_count++;
	} else {
		added = false;
	}
	review_host(queue, ticket->host);
	return added;
}

struct check_ticket *check_queue_take(struct check_queue *queue)
{
	if (queue->running_count == MAX_RUNNING_CHECKS || list_empty(&queue->turns))
		return NULL;
	struct check_host *host = list_take(&queue->turns, struct check_host, in_turns);
	struct check_ticket *ticket = list_first(&host->waiting, struct check_ticket, link);

	stop_waiting(queue, ticket);
	count_running(queue, host);
	review_host(queue, host);
	return ticket;
}

void check_queue_remove(struct check_queue *queue, struct check_ticket *ticket)
{
	if (check_ticket_waits(ticket)) {
		stop_waiting(queue, ticket);
	} else {
		ticket->host->running_count--;
		queue->running_count--;
	}
	review_host(queue, ticket->host);
}
