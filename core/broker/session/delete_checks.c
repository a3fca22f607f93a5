#include "broker/session/delete_checks.h"

#include <inttypes.h>

#include "broker/session/branch.h"
#include "broker/session/pending_commit.h"

/* Refuses if a prepared branch uses the destination or queue with that id. */
static bool check_not_prepared(const struct broker *broker, uint64_t id, const char *label,
			       struct status *status)
{
	list_each(branch, &broker->branches->all, struct branch, link) {
		if (id_set_has(&branch->used_ids, id))
			return status_fail(
				status, STATUS_BUSY,
				"%s is part of prepared transaction %" PRIu64
				"; let its manager decide it, or force its commit or rollback.",
				label, branch_public_id(branch));
	}
	return true;
}

uint64_t destination_messages_at_stake(const struct destination *destination)
{
	/* A queue also gets copies of sends that name a topic. */
	return destination_depth(destination) +
	       (destination->type == DESTINATION_QUEUE
			? destination_own_queue(destination)->uncommitted
			: destination->usage.uncommitted_sends);
}

bool destination_may_delete(const struct destination *destination, bool force,
			    struct status *status)
{
	uint64_t messages = destination_messages_at_stake(destination);

	if (destination->job_id)
		return destination_refuse_busy(destination, status);
	if (!check_not_prepared(destination->broker, destination->id,
				destination_label(destination).text, status))
		return false;
	if (pending_commits_fill(destination))
		return status_fail(status, STATUS_BUSY,
				   "%s is receiving a large commit; try again when that has ended.",
				   destination_label(destination).text);
	if (messages && !force)
		return status_fail(status, STATUS_NOT_EMPTY,
				   "%s holds %" PRIu64
				   " message%s; move or purge them first, or delete it with force.",
				   destination_label(destination).text, messages,
				   messages == 1 ? "" : "s");
	return true;
}

bool subscription_is_unused(const struct queue *queue, struct status *status)
{
	if (queue->destination->is_session_topic && !list_empty(&queue->dispatch.cursors))
		return status_fail(
			status, STATUS_BUSY,
			"The client of MQTT session \"%s\" is connected; close its connection "
			"first, or use force to delete the session.",
			queue->subscription.id);
	return list_empty(&queue->dispatch.cursors) ||
	       status_fail(status, STATUS_BUSY, "%s has a consumer; close that first.",
			   queue_label(queue).text);
}

bool subscription_is_free(const struct queue *queue, struct status *status)
{
	if (queue->destination->job_id)
		return destination_refuse_busy(queue->destination, status);
	return check_not_prepared(queue->broker, queue->id, queue_label(queue).text, status);
}

bool subscription_may_delete(const struct queue *queue, struct status *status)
{
	return subscription_is_free(queue, status) && subscription_is_unused(queue, status);
}
