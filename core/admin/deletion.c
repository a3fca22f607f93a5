#include "admin/deletion.h"

#include <inttypes.h>

#include "admin/call.h"
#include "broker/queue/subscription.h"
#include "broker/session/consumer.h"
#include "broker/session/delete_checks.h"

static struct contents contents_of(const struct destination *destination)
{
	struct contents contents = {.messages = destination_depth(destination) +
						destination->uncommitted_sends};

	list_each(queue, &destination->queues, struct queue, link) {
		if (!queue->subscription.id || !queue->durable)
			continue;
		contents.subscriptions++;
		if (contents.named < COUNT_OF(contents.names))
			contents.names[contents.named++] = queue->subscription.id;
	}
	return contents;
}

static bool check_expected(const struct contents *contents, const struct deletion *deletion,
			   struct label label, struct status *status)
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

bool admin_preview_deletion(const struct admin_call *call, struct queue_ref place,
			    const struct deletion *deletion, struct contents *contents,
			    struct status *status)
{
	const struct registry *registry = call->admin->broker->registry;

	if (place.subscription.data) {
		const struct queue *queue = registry_require_queue(registry, place, status);

		if (!queue)
			return false;
		*contents =
			(struct contents){.messages = queue->load.messages + queue->uncommitted};
		return check_expected(contents, deletion, queue_label(queue), status) &&
		       (deletion->force ? subscription_is_free(queue, status)
					: subscription_may_delete(queue, status));
	}
	const struct destination *destination =
		registry_require(registry, place.type, place.name, status);

	if (!destination)
		return false;
	*contents = contents_of(destination);
	return check_expected(contents, deletion, destination_label(destination), status) &&
	       destination_may_delete(destination, deletion->force, status);
}

static void delete_subscription(const struct admin_call *call, struct queue *queue)
{
	struct status reason;

	status_set(&reason, STATUS_NOT_FOUND, "%s was deleted.", queue_label(queue).text);
	consumers_cancel(queue, &reason);
	call_record(call, "delete", subject_of_place(queue_ref_of(queue)),
		    "%s was deleted with %" PRIu64 " messages", queue_label(queue).text,
		    queue->load.messages);
	queue_delete(queue);
}

static void delete_destination(const struct admin_call *call, struct queue_ref place,
			       struct destination *destination)
{
	call_record(call, "delete", subject_of_place(place),
		    "%s was deleted with %" PRIu64 " messages", destination_label(destination).text,
		    destination_depth(destination));
	destination_delete(destination);
}

void admin_delete_place(struct admin_call *call, struct queue_ref place,
			const struct deletion *deletion)
{
	const struct registry *registry = call->admin->broker->registry;
	struct contents contents;
	struct status status;
	bool allowed = admin_preview_deletion(call, place, deletion, &contents, &status);

	if (allowed && place.subscription.data)
		delete_subscription(call, registry_require_queue(registry, place, &status));
	else if (allowed)
		delete_destination(call, place,
				   registry_require(registry, place.type, place.name, &status));
	call_finish(call, allowed, &status);
}
