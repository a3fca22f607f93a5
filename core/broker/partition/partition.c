#include "broker/partition/partition.h"

#include "broker/archive/archive.h"
#include "broker/ingress/duplicate_detection.h"
#include "broker/partition/outbox.h"
#include "broker/partition/two_phase_commit.h"
#include "broker/queue/catalog.h"
#include "broker/queue/policy.h"
#include "broker/repair/job/job.h"
#include "broker/session/branch.h"
#include "broker/session/flow_control.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/pending_commit.h"
#include "broker/trace/trace.h"

void partition_init(struct broker *broker)
{
	broker->partition = NEW(struct partition);
	pending_records_init(&broker->partition->outbox_records);
	pending_records_init(&broker->partition->decisions);
	list_init(&broker->partition->outbox_batches);
}

void partition_free(struct broker *broker)
{
	struct partition *partition = broker->partition;

	assert(list_empty(&partition->outbox_batches));
	pending_records_free(&partition->outbox_records);
	pending_records_free(&partition->decisions);
	id_map_free(&partition->outbox_batches_by_queue);
	free(partition);
}

static bool is_in(const struct destination *destination, slot_set slots)
{
	return !destination->owner_session_id && slots & slot_bit(destination->slot);
}

void partition_suspend_delivery(struct broker *broker, slot_set slots)
{
	slot_set freed = broker->ownership.suspended & ~slots;

	broker->ownership.suspended = slots;
	if (freed)
		pause_changed_in_slots(broker, freed);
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
		/*
		 * An HTTP receive is waiting for a message, and cannot follow the queue to another
		 * node.
		 */
		list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
			if (cursor->recipient->pulling &&
			    !cursor_consumer(cursor)->session->cluster.is_node_session)
				return true;
	}
	return destination->usage.uncommitted_sends || destination->usage.waiting_sends ||
	       !list_empty(&destination->parked_sends);
}

static slot_set slots_where(const struct broker *broker, bool (*holds)(const struct destination *))
{
	slot_set slots = 0;

	array_each(destination, &broker->registry->all)
		if (is_in(*destination, broker->ownership.served & ~slots) && holds(*destination))
			slots |= slot_bit((*destination)->slot);
	return slots;
}

slot_set partition_pinned_slots(const struct broker *broker)
{
	slot_set slots = slots_where(broker, is_pinned) | pending_commits_slots(broker) |
			 mqtt_sessions_pinned_slots(broker);

	list_each(branch, &broker->branches->all, struct branch, link)
		if (branch->state == BRANCH_PREPARED)
			slots |= branch_slots(branch);
	return slots & broker->ownership.served;
}

slot_set partition_busy_slots(const struct broker *broker)
{
	slot_set slots = partition_pinned_slots(broker) | slots_where(broker, is_busy);

	list_each(branch, &broker->branches->all, struct branch, link)
		if (branch->state == BRANCH_ACTIVE)
			slots |= branch_slots(branch);
	return slots & broker->ownership.served;
}

void partition_serve(struct broker *broker, slot_set slots)
{
	broker->ownership.served |= slots;
	array_each(item, &broker->registry->all) {
		struct destination *destination = *item;

		if (!destination->remote || !is_in(destination, slots))
			continue;
		destination->remote = false;
		destination->totals = (struct totals){0};
		destination->cluster.has_advertised_consumers = false;
		destination_touch(destination);
		if (destination->cluster.is_placeholder)
			catalog_save_destination(destination);
		destination->cluster.is_placeholder = false;
		list_each(queue, &destination->queues, struct queue, link) {
			queue->cluster.owner_load = (struct load){0};
			queue->cluster.advertised_load.messages = UINT64_MAX;
			scheduler_wake(&broker->scheduler, &queue->deadline_task);
			scheduler_wake(&broker->scheduler, &queue->dispatch.task);
		}
		if (destination->type == DESTINATION_QUEUE)
			consumers_attach_wildcards(destination_own_queue(destination));
	}
}

static bool keeps_busy(const struct session *session)
{
	list_each(consumer, &session->consumers.all, struct consumer, link) {
		if (consumer->unsettled)
			return true;
		list_each(cursor, &consumer->cursors, struct queue_cursor, in_consumer)
			if (!registry_queue(session->broker->registry, cursor->queue_id)->durable)
				return true;
	}
	list_each(transaction, &session->transactions.local, struct transaction, link)
		if (transaction_holds_room(transaction))
			return true;
	return session->mqtt || !list_empty(&session->flow.parked_sends) ||
	       !list_empty(&session->transactions.branch_memberships);
}

void partition_terminate_sessions(struct broker *broker, const struct status *reason)
{
	flow_control_flush_unconfirmed(broker);
	list_each(session, &broker->sessions->all, struct session, link)
		if (keeps_busy(session))
			session_terminate(session, reason);
	pending_commits_finish(broker);
}

void partition_release(struct broker *broker, slot_set slots)
{
	struct status moved;

	status_set(&moved, STATUS_UNAVAILABLE,
		   "Its destination has moved to another node; try again.");
	mqtt_sessions_release(broker, slots);
	chart_store_save_slots(broker, slots);
	broker->ownership.served &= ~slots;
	jobs_release(broker, slots);
	branches_release(broker, slots);
	dedup_release(broker, slots);
	archives_release(broker, slots);
	trace_flush(broker);
	array_each(item, &broker->registry->all) {
		struct destination *destination = *item;

		if (destination->remote || !is_in(destination, slots))
			continue;
		list_each(queue, &destination->queues, struct queue, link) {
			consumers_cancel(queue, &moved);
			queue_unload(queue);
		}
		history_free(destination);
		destination->remote = true;
		/* The new owner does not know an unstored topic, so it is dropped once it is idle.
		 */
		destination->cluster.is_placeholder = destination->is_unstored;
		destination->is_unstored = false;
		spare_topics_forget(destination);
	}
	list_each(queue, &broker->queues->deleted, struct queue, link) {
		if (queue->durable && slots & slot_bit(queue->slot)) {
			queue_unload(queue);
			queue_free(queue);
		}
	}
}

bool partition_apply_change(struct broker *broker, const struct record *record, bool deleted,
			    bool own)
{
	/* A decision is addressed to a slot's owner, which may be the node that wrote it. */
	if (record->kind == RECORD_DECISION)
		return decision_handle_record(broker, record, deleted);
	if (own)
		return true;
	switch (record->kind) {
	case RECORD_OUTBOX:
		return outbox_handle_record(broker, record, deleted);
	case RECORD_BROKER:
	case RECORD_DESTINATION:
	case RECORD_SUBSCRIPTION:
		return catalog_apply_remote(broker, record, deleted);
	case RECORD_POLICY:
		return policy_apply_remote(broker, record, deleted);
	case RECORD_JOB:
		return job_apply_remote(broker, record, deleted);
	default:
		return broker->options.apply_remote_record(broker->options.context, record,
							   deleted);
	}
}
