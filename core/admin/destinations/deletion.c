#include "admin/destinations/deletion.h"

#include <inttypes.h>

#include "broker/queue/departures/deleted_queue.h"
#include "broker/queue/departures/trash.h"
#include "broker/queue/subscription.h"
#include "broker/session/consumer.h"
#include "broker/session/delete_checks.h"

static struct deletion_preview preview_destination(const struct destination *destination)
{
	struct deletion_preview preview = {.messages = destination_messages_at_stake(destination)};

	list_each(queue, &destination->queues, struct queue, link) {
		if (!queue->subscription.id || !queue->durable)
			continue;
		preview.subscriptions++;
		if (preview.named < COUNT_OF(preview.names))
			preview.names[preview.named++] = queue->subscription.id;
	}
	return preview;
}

static bool check_expected(const struct deletion_preview *preview,
			   const struct deletion_options *options, struct label label,
			   struct status *status)
{
	if (preview->messages > options->expected_messages)
		return status_fail(status, STATUS_CHANGED,
				   "%s holds more messages than expected, %" PRIu64
				   " and not %" PRIu64 ", so it was not deleted; confirm the new "
				   "count, or pause its producers first.",
				   label.text, preview->messages, options->expected_messages);
	if (preview->subscriptions > options->expected_subscriptions)
		return status_fail(
			status, STATUS_CHANGED,
			"%s has more durable subscriptions than expected, %" PRIu64
			" and not %" PRIu64 ", so it was not deleted; confirm the new count.",
			label.text, preview->subscriptions, options->expected_subscriptions);
	return true;
}

bool admin_preview_deletion(const struct admin_op *op, struct queue_ref ref,
			    const struct deletion_options *options,
			    struct deletion_preview *preview, struct status *status)
{
	const struct registry *registry = op->admin->broker->registry;

	if (ref.subscription.data) {
		const struct queue *queue = registry_require_queue(registry, ref, status);

		if (!queue)
			return false;
		*preview = (struct deletion_preview){
			.messages = queue_published_load(queue).messages + queue->uncommitted};
		return check_expected(preview, options, queue_label(queue), status) &&
		       (options->force ? subscription_is_free(queue, status)
				       : subscription_may_delete(queue, status));
	}
	const struct destination *destination =
		registry_require(registry, ref.type, ref.name, status);

	if (!destination)
		return false;
	*preview = preview_destination(destination);
	return check_expected(preview, options, destination_label(destination), status) &&
	       destination_may_delete(destination, options->force, status);
}

void admin_announce_deletion(const struct admin_op *op, struct queue *queue, bool permanent)
{
	struct blob *actor = admin_op_actor(op);

	deleted_queue_announce(queue, actor, permanent);
	blob_release(actor);
}

static void delete_subscription(const struct admin_op *op, struct queue *queue, bool permanent)
{
	struct status reason;

	status_set(&reason, STATUS_NOT_FOUND, "%s was deleted.", queue_label(queue).text);
	consumers_cancel(queue, &reason);
	admin_op_audit(op, "delete", audit_subject_of(queue_ref_of(queue)),
		       "%s was deleted with %" PRIu64 " messages", queue_label(queue).text,
		       queue->load.messages);
	admin_announce_deletion(op, queue, permanent);
	queue_delete(queue);
}

static void delete_destination(const struct admin_op *op, struct queue_ref ref,
			       struct destination *destination, bool permanent)
{
	admin_op_audit(op, "delete", audit_subject_of(ref),
		       "%s was deleted with %" PRIu64 " messages",
		       destination_label(destination).text, destination_depth(destination));
	list_each(queue, &destination->queues, struct queue, link)
		admin_announce_deletion(op, queue, permanent);
	destination_delete_as_asked(destination);
}

void admin_delete_destination(struct admin_op *op, struct queue_ref ref,
			      const struct deletion_options *options)
{
	const struct registry *registry = op->admin->broker->registry;
	struct deletion_preview preview;
	struct status status;
	bool allowed = admin_preview_deletion(op, ref, options, &preview, &status);

	if (allowed && options->permanent)
		trash_empty_all_of(op->admin->broker, ref);
	if (allowed && ref.subscription.data)
		delete_subscription(op, registry_require_queue(registry, ref, &status),
				    options->permanent);
	else if (allowed)
		delete_destination(op, ref, registry_require(registry, ref.type, ref.name, &status),
				   options->permanent);
	admin_op_finish(op, allowed, &status);
}
