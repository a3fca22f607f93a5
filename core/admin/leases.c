#include "admin/leases.h"

#include <inttypes.h>

#include "admin/call.h"
#include "base/text.h"
#include "broker/session/consumer.h"

enum {
	ANSWER_BODY_BYTES = 16 * MIB
};

const char *const lease_outcome_names[] = {"ack", "nack", "release", NULL};

struct lease {
	struct admin *admin;
	uint64_t id;
	uint64_t queue_id;
	struct session *session;
	struct consumer *consumer; /* NULL once the broker has taken it away */
	struct task task;
	int64_t ends_ms; /* steady */

	/* Until it has been answered. */
	struct receiving *receiving;
	size_t count;
	size_t bytes;
	bool exhausted;
};

static void wake(struct lease *lease)
{
	scheduler_wake(&lease->admin->broker->scheduler, &lease->task);
}

static void lease_free(struct lease *lease)
{
	if (lease->session)
		session_end(lease->session, ENDING_CLEAN);
	session_free(lease->session);
	scheduler_cancel(&lease->admin->broker->scheduler, &lease->task);
	id_map_remove(&lease->admin->leases, lease->id);
	free(lease);
}

static void answer(struct lease *lease, uint64_t lease_id, const struct status *refusal)
{
	struct receiving *receiving = lease->receiving;

	if (!receiving)
		return;
	receiving->lease = NULL;
	receiving->lease_id = lease_id;
	lease->receiving = NULL;
	receiving->done(receiving, lease_id, refusal);
}

static void on_delivery(void *context, const struct envelope *envelope, struct delivery_info info)
{
	struct lease *lease = context;

	(void)info;
	lease->count++;
	lease->bytes += envelope->entry->body_bytes;
	lease->receiving->item(lease->receiving, envelope);
	wake(lease);
}

static void on_exhausted(void *context)
{
	struct lease *lease = context;

	lease->exhausted = true;
	wake(lease);
}

static void on_taken_away(void *context, const struct status *reason)
{
	struct lease *lease = context;

	lease->consumer = NULL;
	answer(lease, 0, reason);
	wake(lease);
}

static const struct session_events events = {
	.deliver = on_delivery,
	.exhausted = on_exhausted,
	.cancelled = on_taken_away,
	.refused = on_taken_away,
	.terminated = on_taken_away,
};

static void extend(struct lease *lease, int64_t lease_ms)
{
	struct broker *broker = lease->admin->broker;

	lease->ends_ms = broker_steady_ms(broker) + lease_ms;
	scheduler_wake_at(&broker->scheduler, &lease->task, lease->ends_ms);
}

static void go_on_receiving(struct lease *lease)
{
	if (!lease->exhausted && lease->count < lease->receiving->limit &&
	    lease->bytes < ANSWER_BODY_BYTES) {
		consumer_pull(lease->consumer, 0);
		return;
	}
	consumer_mark_seen(lease->consumer, UINT64_MAX);
	extend(lease, lease->receiving->lease_ms);
	answer(lease, lease->consumer->unsettled ? lease->id : 0, NULL);
}

static size_t run(struct task *task)
{
	struct lease *lease = CONTAINER_OF(task, struct lease, task);

	if (lease->receiving)
		go_on_receiving(lease);
	if (lease->receiving)
		return 0;
	if (lease->consumer && lease->ends_ms <= broker_steady_ms(lease->admin->broker)) {
		consumer_close(lease->consumer, CLOSING_TOO_SLOW);
		lease->consumer = NULL;
	}
	if (!lease->consumer || !lease->consumer->unsettled)
		lease_free(lease);
	return 0;
}

static struct queue *obtain_queue(struct broker *broker, struct queue_ref place,
				  struct status *status)
{
	struct address address = {place.type, .name = place.name};

	/* A consumer would take these for several queues, and a lease is on one. */
	if (route_is_list(address) ||
	    (place.type == DESTINATION_QUEUE && name_is_pattern(place.name))) {
		status_set(status, STATUS_UNSUPPORTED,
			   "Penstock does not support receiving from a list or wildcard over HTTP; "
			   "name one queue.");
		return NULL;
	}
	if (place.type == DESTINATION_QUEUE && !destination_obtain(broker, address, status))
		return NULL;
	return registry_require_queue(broker->registry, place, status);
}

void admin_receive(const struct admin_call *call, struct queue_ref place,
		   struct receiving *receiving)
{
	struct broker *broker = call->admin->broker;
	struct status refusal;
	const struct queue *queue = obtain_queue(broker, place, &refusal);
	struct lease *lease = NEW(struct lease);
	struct session_spec session = {"http", slice_of(call->peer), call->principal,
				       .events = &events, .context = lease};
	struct consumer_spec consumer = {
		.address = {place.type, .name = place.name},
		.selector = receiving->selector,
		.subscription_id = place.subscription,
		.durable_is_shared = true,
		.ack_mode = ACK_INDIVIDUAL,
		.redelivery_delay_ms = NO_LIMIT,
		.context = lease,
	};

	*lease = (struct lease){call->admin, journal_take_id(&broker->journal), .task.run = run,
				.receiving = receiving};
	receiving->lease = lease;
	id_map_put(&call->admin->leases, lease->id, lease);
	if (!queue || !(lease->session = session_open(broker, &session, &refusal))) {
		on_taken_away(lease, &refusal);
		return;
	}
	lease->queue_id = queue->id;
	lease->consumer = session_subscribe(lease->session, &consumer, NULL);
	if (lease->consumer)
		consumer_pull(lease->consumer, receiving->wait_ms);
}

static void return_unseen(struct lease *lease)
{
	if (lease->consumer)
		list_each(delivery, &lease->consumer->deliveries, struct delivery, link)
			delivery_return_unseen(lease->admin->broker, delivery);
}

void receiving_abandon(struct receiving *receiving)
{
	if (!receiving->lease)
		return;
	return_unseen(receiving->lease);
	lease_free(receiving->lease);
	receiving->lease = NULL;
}

void receiving_retract(struct admin *admin, const struct receiving *receiving, bool partly_written)
{
	struct lease *lease = id_map_get(&admin->leases, receiving->lease_id);

	if (!lease)
		return;
	if (!partly_written)
		return_unseen(lease);
	lease_free(lease);
}

size_t lease_held_count(const struct admin *admin, uint64_t lease_id)
{
	const struct lease *lease = id_map_get(&admin->leases, lease_id);

	if (!lease || !lease->consumer || lease->ends_ms <= broker_steady_ms(admin->broker))
		return 0;
	return lease->consumer->unsettled;
}

static bool check_holder(const struct lease *lease, const struct principal *principal,
			 struct status *status)
{
	return strcmp(lease->session->principal->name, principal->name) == 0 ||
	       status_fail(status, STATUS_FORBIDDEN,
			   "Lease %" PRIu64 " is another user's; settle it with the login that "
			   "received it.",
			   lease->id);
}

static struct lease *require(const struct admin_call *call, struct queue_ref place, uint64_t id,
			     struct status *status)
{
	const struct queue *queue =
		registry_require_queue(call->admin->broker->registry, place, status);
	struct lease *lease = id_map_get(&call->admin->leases, id);

	if (!queue)
		return NULL;
	if (lease && lease->queue_id == queue->id && lease->consumer && !lease->receiving)
		return check_holder(lease, call->principal, status) ? lease : NULL;
	status_set(status, STATUS_NOT_FOUND,
		   "%s has no lease %" PRIu64
		   "; it has been settled or has run out, so receive again.",
		   queue_label(queue).text, id);
	return NULL;
}

typedef ARRAY_OF(uint64_t) id_list;

/* In the order of delivery, whatever order they were named in. */
static bool choose(const struct lease *lease, const struct lease_settlement *settlement,
		   id_list *chosen, struct status *status)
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

static void settle(struct lease *lease, const id_list *ids,
		   const struct lease_settlement *settlement)
{
	static const enum outcome outcomes[] = {[LEASE_ACK] = OUTCOME_ACCEPTED,
						[LEASE_NACK] = OUTCOME_FAILED,
						[LEASE_RELEASE] = OUTCOME_UNWANTED};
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

void admin_settle(struct admin_call *call, struct queue_ref place,
		  const struct lease_settlement *settlement)
{
	struct status status;
	struct lease *lease = require(call, place, settlement->lease_id, &status);
	id_list ids = {0};
	bool valid = lease && choose(lease, settlement, &ids, &status);

	if (valid)
		settle(lease, &ids, settlement);
	array_free(&ids);
	call_finish(call, valid, &status);
}
