#include "admin/messages/receive.h"

#include <inttypes.h>

#include "base/text.h"
#include "broker/ingress/route.h"
#include "broker/session/consumer.h"

const char *const receive_outcome_names[] = {"ack", "nack", "release", NULL};

struct receive_lease {
	struct admin *admin;
	uint64_t id;
	uint64_t queue_id;
	struct session *session;
	struct consumer *consumer; /* NULL once cancelled or closed */
	struct task task;
	int64_t ends_ms; /* steady time */

	/* Used until the request has been answered. */
	struct receive_request *request;
	size_t count;
	size_t bytes;
	bool exhausted;
};

static void wake(struct receive_lease *lease)
{
	scheduler_wake(&lease->admin->broker->scheduler, &lease->task);
}

static void lease_free(struct receive_lease *lease)
{
	if (lease->session)
		session_end(lease->session, ENDING_CLEAN);
	session_free(lease->session);
	scheduler_cancel(&lease->admin->broker->scheduler, &lease->task);
	id_map_remove(&lease->admin->receive_leases, lease->id);
	free(lease);
}

static void answer(struct receive_lease *lease, uint64_t lease_id, const struct status *refusal)
{
	struct receive_request *request = lease->request;

	if (!request)
		return;
	request->lease = NULL;
	request->lease_id = lease_id;
	lease->request = NULL;
	request->done(request, lease_id, refusal);
}

static void on_delivery(void *context, const struct envelope *envelope, struct delivery_info info)
{
	struct receive_lease *lease = context;

	(void)info;
	lease->count++;
	lease->bytes += envelope->entry->body_bytes;
	lease->request->item(lease->request, envelope);
	wake(lease);
}

static void on_exhausted(void *context)
{
	struct receive_lease *lease = context;

	lease->exhausted = true;
	wake(lease);
}

static void on_cancelled(void *context, const struct status *reason)
{
	struct receive_lease *lease = context;

	lease->consumer = NULL;
	answer(lease, 0, reason);
	wake(lease);
}

static const struct session_events events = {
	.deliver = on_delivery,
	.exhausted = on_exhausted,
	.cancelled = on_cancelled,
	.refused = on_cancelled,
	.terminated = on_cancelled,
};

static void extend(struct receive_lease *lease, int64_t lease_ms)
{
	struct broker *broker = lease->admin->broker;

	lease->ends_ms = broker_steady_ms(broker) + lease_ms;
	scheduler_wake_at(&broker->scheduler, &lease->task, lease->ends_ms);
}

static void continue_receiving(struct receive_lease *lease)
{
	if (!lease->exhausted && lease->count < lease->request->limit &&
	    lease->bytes < memory_budget_page_bytes(&lease->session->broker->memory)) {
		consumer_pull(lease->consumer, 0);
		return;
	}
	consumer_mark_seen(lease->consumer, UINT64_MAX);
	extend(lease, lease->request->lease_ms);
	answer(lease, lease->consumer->unsettled ? lease->id : 0, NULL);
}

static size_t run(struct task *task)
{
	struct receive_lease *lease = CONTAINER_OF(task, struct receive_lease, task);

	if (lease->request)
		continue_receiving(lease);
	if (lease->request)
		return 0;
	if (lease->consumer && lease->ends_ms <= broker_steady_ms(lease->admin->broker)) {
		consumer_close(lease->consumer, CLOSING_TOO_SLOW);
		lease->consumer = NULL;
	}
	if (!lease->consumer || !lease->consumer->unsettled)
		lease_free(lease);
	return 0;
}

static struct queue *obtain_queue(struct broker *broker, struct queue_ref ref,
				  struct status *status)
{
	struct address address = {.type = ref.type, .name = ref.name};

	/* A consumer would expand these to several queues, but a lease is on one queue. */
	if (route_is_list(address) ||
	    (ref.type == DESTINATION_QUEUE && name_is_pattern(ref.name))) {
		status_set(status, STATUS_UNSUPPORTED,
			   "Penstock does not support receiving from a list or wildcard over HTTP; "
			   "name one queue.");
		return NULL;
	}
	if (ref.type == DESTINATION_QUEUE && !destination_obtain(broker, address, status))
		return NULL;
	return registry_require_queue(broker->registry, ref, status);
}

void admin_receive(const struct admin_op *op, struct queue_ref ref, struct receive_request *request)
{
	struct broker *broker = op->admin->broker;
	struct status refusal;
	const struct queue *queue = obtain_queue(broker, ref, &refusal);
	struct receive_lease *lease = NEW(struct receive_lease);
	struct session_spec session = {.protocol = "http",
				       .peer = slice_of(op->peer),
				       .principal = op->principal,
				       .events = &events,
				       .context = lease};
	struct consumer_spec consumer = {
		.address = {.type = ref.type, .name = ref.name},
		.selector = request->selector,
		.subscription_id = ref.subscription,
		.durable_is_shared = true,
		.ack_mode = ACK_INDIVIDUAL,
		.redelivery_delay_ms = NO_LIMIT,
		.context = lease,
	};

	*lease = (struct receive_lease){.admin = op->admin,
					.id = journal_take_id(&broker->journal),
					.task.run = run,
					.request = request};
	request->lease = lease;
	id_map_put(&op->admin->receive_leases, lease->id, lease);
	if (!queue || !(lease->session = session_open(broker, &session, &refusal))) {
		on_cancelled(lease, &refusal);
		return;
	}
	lease->queue_id = queue->id;
	lease->consumer = session_subscribe(lease->session, &consumer, NULL);
	if (lease->consumer)
		consumer_pull(lease->consumer, request->wait_ms);
}

static void return_unseen(struct receive_lease *lease)
{
	if (lease->consumer)
		list_each(delivery, &lease->consumer->deliveries, struct delivery, link)
			delivery_return_unseen(lease->admin->broker, delivery);
}

void receive_request_abandon(struct receive_request *request)
{
	if (!request->lease)
		return;
	return_unseen(request->lease);
	lease_free(request->lease);
	request->lease = NULL;
}

void receive_request_retract(struct admin *admin, const struct receive_request *request,
			     bool partly_written)
{
	struct receive_lease *lease = id_map_get(&admin->receive_leases, request->lease_id);

	if (!lease)
		return;
	if (!partly_written)
		return_unseen(lease);
	lease_free(lease);
}

size_t receive_lease_held_count(const struct admin *admin, uint64_t lease_id)
{
	const struct receive_lease *lease = id_map_get(&admin->receive_leases, lease_id);

	if (!lease || !lease->consumer || lease->ends_ms <= broker_steady_ms(admin->broker))
		return 0;
	return lease->consumer->unsettled;
}

static bool check_holder(const struct receive_lease *lease, const struct principal *principal,
			 struct status *status)
{
	return strcmp(lease->session->principal->name, principal->name) == 0 ||
	       status_fail(status, STATUS_FORBIDDEN,
			   "Lease %" PRIu64 " is another user's; settle it with the login that "
			   "received it.",
			   lease->id);
}

static struct receive_lease *require(const struct admin_op *op, struct queue_ref ref, uint64_t id,
				     struct status *status)
{
	const struct queue *queue =
		registry_require_queue(op->admin->broker->registry, ref, status);
	struct receive_lease *lease = id_map_get(&op->admin->receive_leases, id);

	if (!queue)
		return NULL;
	if (lease && lease->queue_id == queue->id && lease->consumer && !lease->request)
		return check_holder(lease, op->principal, status) ? lease : NULL;
	status_set(status, STATUS_NOT_FOUND,
		   "%s has no lease %" PRIu64
		   "; it has been settled or has run out, so receive again.",
		   queue_label(queue).text, id);
	return NULL;
}

typedef ARRAY_OF(uint64_t) entry_id_array;

/* Collects the ids to settle in order of delivery, whatever order they were named in. */
static bool choose(const struct receive_lease *lease, const struct receive_settlement *settlement,
		   entry_id_array *chosen, struct status *status)
{
	id_set named = {0};
	bool all_held = true;

	for (struct reader ids = reader_of(settlement->ids); all_held && reader_has_more(&ids);) {
		uint64_t id = reader_varint(&ids);

		id_set_add(&named, id);
		all_held = consumer_delivery(lease->consumer, id) ||
			   status_fail(status, STATUS_NOT_FOUND,
				       "Lease %" PRIu64 " does not hold message %" PRIu64
				       ", so nothing was settled; leave that one out.",
				       lease->id, id);
	}
	list_each(delivery, &lease->consumer->deliveries, struct delivery, link)
		if (!settlement->has_ids || id_set_has(&named, delivery->entry_id))
			array_push(chosen, delivery->entry_id);
	array_free(&named);
	return all_held;
}

static void settle(struct receive_lease *lease, const entry_id_array *ids,
		   const struct receive_settlement *settlement)
{
	static const enum outcome outcomes[] = {[RECEIVE_ACK] = OUTCOME_ACCEPTED,
						[RECEIVE_NACK] = OUTCOME_FAILED,
						[RECEIVE_RELEASE] = OUTCOME_UNWANTED};
	char *cause = slice_to_string(settlement->cause.length
					      ? text_prefix(settlement->cause, LIMIT_REASON_BYTES)
					      : SLICE("The consumer refused it."));

	array_each(id, ids)
		session_settle(lease->session,
			       (struct settlement){
				       .entry_id = *id,
				       .outcome = outcomes[settlement->outcome],
				       .cause = cause,
				       .delay_ms = &settlement->delay_ms,
			       },
			       NULL);
	free(cause);
	if (!lease->consumer->unsettled)
		lease_free(lease);
	else if (settlement->lease_ms)
		extend(lease, settlement->lease_ms);
}

void admin_settle(struct admin_op *op, struct queue_ref ref,
		  const struct receive_settlement *settlement)
{
	struct status status;
	struct receive_lease *lease = require(op, ref, settlement->lease_id, &status);
	entry_id_array ids = {0};
	bool valid = lease && choose(lease, settlement, &ids, &status);

	if (valid)
		settle(lease, &ids, settlement);
	array_free(&ids);
	admin_op_finish(op, valid, &status);
}
