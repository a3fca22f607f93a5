#include "broker/territory.h"

#include "broker/branch.h"
#include "broker/catalog.h"
#include "broker/dispatch.h"
#include "broker/distributed_tx.h"
#include "broker/job.h"
#include "broker/policy.h"
#include "broker/transit.h"

void territory_init(struct territory *territory, struct envoy *envoy, unsigned seat)
{
	*territory = (struct territory){envoy, seat, .served = envoy ? 0 : ALL_SLOTS};
	list_init(&territory->transits.papers);
	list_init(&territory->decisions.papers);
	list_init(&territory->consignments);
}

void docket_drop(struct docket *docket, struct paper *paper)
{
	id_map_remove(&docket->by_id, paper->record.id);
	link_remove(&paper->link);
	blob_release(paper->record.bytes);
	free(paper);
}

struct paper *docket_file(struct docket *docket, const struct record *record, bool deleted)
{
	struct paper *paper = id_map_get(&docket->by_id, record->id);

	if (paper)
		docket_drop(docket, paper);
	if (deleted)
		return NULL;
	paper = NEW(struct paper);
	paper->record = (struct record){record->kind, record->id, blob_retain(record->bytes)};
	list_append(&docket->papers, &paper->link);
	id_map_put(&docket->by_id, record->id, paper);
	return paper;
}

static void docket_free(struct docket *docket)
{
	list_each(paper, &docket->papers, struct paper, link)
		docket_drop(docket, paper);
	id_map_free(&docket->by_id);
}

void territory_free(struct territory *territory)
{
	assert(list_empty(&territory->consignments));
	docket_free(&territory->transits);
	docket_free(&territory->decisions);
	id_map_free(&territory->consignments_by_queue);
	array_free(&territory->stuck_session_ids);
}

bool territory_lacks(const struct territory *territory, const struct destination *destination)
{
	if (destination->owner_session_id)
		return territory->envoy &&
		       destination->owner_session_id % SEAT_COUNT != territory->seat;
	return !territory_serves(territory, destination->slot);
}

static bool is_in(const struct destination *destination, slot_set slots)
{
	return !destination->owner_session_id && slots & slot_bit(destination->slot);
}

void territory_hold(struct broker *broker, slot_set slots)
{
	slot_set freed = broker->territory.held & ~slots;

	broker->territory.held = slots;
	if (freed)
		array_each(destination, &broker->registry.by_name)
			if (freed & slot_bit((*destination)->slot))
				pause_changed(*destination);
}

static bool is_pinned(const struct destination *destination)
{
	list_each(queue, &destination->queues, struct queue, link)
		if (!queue->durable || queue->prepared_ids.count)
			return true;
	return destination->job_id;
}

static bool is_busy(const struct destination *destination)
{
	list_each(queue, &destination->queues, struct queue, link) {
		if (queue->out.messages || queue->uncommitted)
			return true;
		/* A call over HTTP that waits for a message. */
		list_each(cursor, &queue->cursors, struct queue_cursor, in_queue)
			if (cursor->consumer->pulling && !cursor->consumer->session->relayed)
				return true;
	}
	return destination->uncommitted_sends || !list_empty(&destination->parked_sends);
}

static slot_set slots_where(const struct broker *broker, bool (*holds)(const struct destination *))
{
	slot_set slots = 0;

	array_each(destination, &broker->registry.by_name)
		if (is_in(*destination, broker->territory.served & ~slots) && holds(*destination))
			slots |= slot_bit((*destination)->slot);
	return slots;
}

slot_set territory_pinned(const struct broker *broker)
{
	slot_set slots = slots_where(broker, is_pinned);

	list_each(branch, &broker->branches, struct branch, link)
		if (branch->state == BRANCH_PREPARED)
			slots |= branch_slots(branch);
	return slots & broker->territory.served;
}

slot_set territory_busy(const struct broker *broker)
{
	slot_set slots = territory_pinned(broker) | slots_where(broker, is_busy);

	list_each(branch, &broker->branches, struct branch, link)
		if (branch->state == BRANCH_ACTIVE)
			slots |= branch_slots(branch);
	return slots & broker->territory.served;
}

void territory_serve(struct broker *broker, slot_set slots)
{
	broker->territory.served |= slots;
	array_each(item, &broker->registry.by_name) {
		struct destination *destination = *item;

		if (!destination->foreign || !is_in(destination, slots))
			continue;
		destination->foreign = false;
		destination->totals = (struct totals){0};
		destination->has_told_consumers = false;
		destination_touch(destination);
		if (destination->stands_in)
			catalog_save_destination(destination);
		destination->stands_in = false;
		list_each(queue, &destination->queues, struct queue, link) {
			queue->abroad = (struct load){0};
			queue->told.messages = UINT64_MAX;
			scheduler_wake(&broker->scheduler, &queue->meet_deadlines);
		}
		if (destination->type == DESTINATION_QUEUE)
			consumers_attach_wildcards(destination_own_queue(destination));
	}
}

static bool keeps_busy(const struct session *session)
{
	list_each(consumer, &session->consumers, struct consumer, link) {
		if (consumer->unsettled)
			return true;
		list_each(cursor, &consumer->cursors, struct queue_cursor, in_consumer)
			if (!registry_queue(&session->broker->registry, cursor->queue_id)->durable)
				return true;
	}
	list_each(transaction, &session->transactions, struct transaction, link)
		if (transaction_holds_room(transaction))
			return true;
	return !list_empty(&session->parked_sends) || !list_empty(&session->branch_memberships);
}

void territory_expel(struct broker *broker, const struct status *reason)
{
	sends_store_unconfirmable(broker);
	list_each(session, &broker->sessions, struct session, link)
		if (keeps_busy(session))
			session_expel(session, reason);
}

void territory_release(struct broker *broker, slot_set slots)
{
	struct status moved;

	status_set(&moved, STATUS_UNAVAILABLE,
		   "Its destination has moved to another node; try again.");
	charts_save_slots(broker, slots);
	broker->territory.served &= ~slots;
	jobs_release(broker, slots);
	branches_release(broker, slots);
	dedup_release(broker, slots);
	array_each(item, &broker->registry.by_name) {
		struct destination *destination = *item;

		if (destination->foreign || !is_in(destination, slots))
			continue;
		list_each(queue, &destination->queues, struct queue, link) {
			consumers_cancel(queue, &moved);
			queue_unload(queue);
		}
		destination->foreign = true;
	}
	list_each(queue, &broker->deleted_queues, struct queue, link) {
		if (queue->durable && slots & slot_bit(queue->slot)) {
			queue_unload(queue);
			queue_free(queue);
		}
	}
}

bool territory_follow(struct broker *broker, const struct record *record, bool deleted, bool own)
{
	/* These two are addressed to an owner, which may be their author by now. */
	if (record->kind == RECORD_TRANSIT)
		return transit_follow(broker, record, deleted);
	if (record->kind == RECORD_DECISION)
		return decision_follow(broker, record, deleted);
	if (own)
		return true;
	switch (record->kind) {
	case RECORD_BROKER:
	case RECORD_DESTINATION:
	case RECORD_SUBSCRIPTION:
		return catalog_follow(broker, record, deleted);
	case RECORD_POLICY:
		return policy_follow(broker, record, deleted);
	case RECORD_JOB:
		return job_follow(broker, record, deleted);
	default:
		return broker->options.follow_record(broker->options.context, record, deleted);
	}
}
