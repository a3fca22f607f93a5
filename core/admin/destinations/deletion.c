#include "admin/destinations/deletion.h"

#include <inttypes.h>

#include "broker/queue/subscription.h"
#include "broker/session/consumer.h"
#include "broker/session/delete_checks.h"

static struct deletion_preview contents_of(const struct destination *destination)
{
	struct deletion_preview contents = {.messages = destination_depth(destination) +
							destination->usage.uncommitted_sends};

	list_each(queue, &destination->queues, struct queue, link) {
		if (!queue->subscription.id || !queue->durable)
			continue;
		contents.subscriptions++;
		if (contents.named < COUNT_OF(contents.names))
			contents.names[contents.named++] = queue->subscription.id;
	}
	return contents;
}

static bool check_expected(const struct deletion_preview *contents,
			   const struct deletion_options *deletion, struct label label,
			   struct status *status)
{
	if (contents->messages > deletion->expected_messages)
		return status_fail(status, STATUS_CHANGED,
				   "%s holds more messages than expected, %" PRIu64
				   " and not %" PRIu64 ", so it was not deleted; confirm the new "
				   "count, or pause its producers first.",
				   label.text, contents->messages, deletion->expected_messages);
	if (contents->subscriptions > deletion->expected_subscriptions)
		return status_fail(
			status, STATUS_CHANGED,
			"%s has more durable subscriptions than expected, %" PRIu64
			" and not %" PRIu64 ", so it was not deleted; confirm the new count.",
			label.text, contents->subscriptions, deletion->expected_subscriptions);
	return true;
}

bool admin_preview_deletion(const struct admin_op *op, struct queue_ref ref,
			    const struct deletion_options *deletion,
			    struct deletion_preview *contents, struct status *status)
{
	const struct registry *registry = op->admin->broker->registry;

	if (ref.subscription.data) {
		const struct queue *queue = registry_require_queue(registry, ref, status);

		if (!queue)
			return false;
		*contents = (struct deletion_preview){.messages = queue->load.messages +
								  queue->uncommitted};
		return check_expected(contents, deletion, queue_label(queue), status) &&
		       (deletion->force ? subscription_is_free(queue, status)
					: subscription_may_delete(queue, status));
	}
	const struct destination *destination =
		registry_require(registry, ref.type, ref.name, status);

	if (!destination)
		return false;
	*contents = contents_of(destination);
	return check_expected(contents, deletion, destination_label(destination), status) &&
	       destination_may_delete(destination, deletion->force, status);
}

static void delete_subscription(const struct admin_op *op, struct queue *queue)
{
	struct status reason;

	status_set(&reason, STATUS_NOT_FOUND, "%s was deleted.", queue_label(queue).text);
	consumers_cancel(queue, &reason);
	admin_op_audit(op, "delete", audit_subject_of(queue_ref_of(queue)),
		       "%s was deleted with %" PRIu64 " messages", queue_label(queue).text,
		       queue->load.messages);
	queue_delete(queue);
}

static void delete_destination(const struct admin_op *op, struct queue_ref ref,
			       struct destination *destination)
{
	admin_op_audit(op, "delete", audit_subject_of(ref),
		       "%s was deleted with %" PRIu64 " messages",
		       destination_label(destination).text, destination_depth(destination));
	destination_delete(destination);
}

void admin_delete_destination(struct admin_op *op, struct queue_ref ref,
			      const struct deletion_options *deletion)
{
	const struct registry *registry = op->admin->broker->registry;
	struct deletion_preview contents;
	struct status status;
	bool allowed = admin_preview_deletion(op, ref, deletion, &contents, &status);

	if (allowed && ref.subscription.data)
		delete_subscription(op, registry_require_queue(registry, ref, &status));
	else if (allowed)
		delete_destination(op, ref,
				   registry_require(registry, ref.type, ref.name, &status));
	admin_op_finish(op, allowed, &status);
}
