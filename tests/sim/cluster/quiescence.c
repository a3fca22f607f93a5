/* Liveness: the state that a cluster must reach once its faults have stopped. */
#include <inttypes.h>

#include "broker/queue/queues.h"
#include "broker/queue/registry.h"
#include "broker/repair/job/job.h"
#include "broker/session/branch.h"
#include "broker/session/session_state.h"
#include "sim/cluster/sim.h"

static bool routes_to_owners(const struct node *node)
{
	slot_set owned = 0;

	array_each(lease, &node->sim->database.leases) {
		owned |= lease->row.slots;
		for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
			if (lease->row.slots & slot_bit(slot) &&
			    cluster_route_slot(node->cluster, slot) != (int)lease->row.node_index)
				return false;
	}
	return owned == ALL_SLOTS;
}

static bool has_pause(const struct broker *broker)
{
	array_each(destination, &broker->registry->all)
		if (pause_of_destination(*destination))
			return true;
	return false;
}

static bool has_branch(const struct node *node)
{
	list_each(branch, &node->broker->branches->all, struct branch, link)
		sim_trace("%s has branch %" PRIu64 " of XA %d in slot %u, part of %" PRIu64
			  ", %s%s",
			  node->name, branch->id, branch->xid.format, branch->slot,
			  branch->distributed_id, branch_state_names[branch->state],
			  branch->stored ? ", stored" : "");
	return !list_empty(&node->broker->branches->all);
}

static const char *unfinished_on_node(const struct node *node)
{
	const struct broker *broker = node->broker;

	if (node->phase != NODE_PHASE_SERVING || cluster_is_draining(node->cluster) ||
	    node->command)
		return "a node does not serve";
	if (!routes_to_owners(node))
		return "a node does not route every slot to its owner";
	if (jobs_running(broker))
		return "a job still runs";
	if (has_pause(broker))
		return "a destination is still paused";
	if (has_branch(node))
		return "a branch or a participant is left";
	if (broker->queues->entry_count)
		return "a message is left in a queue";
	if (!list_empty(&broker->sessions->all))
		return "a session is left";
	if (broker->transaction_bytes)
		return "memory is counted for a transaction that has ended";
	if (link_listed(&node->drain.link))
		return "a drain is not answered";
	return NULL;
}

static const char *unfinished_in_store(const struct database *database)
{
	if (database->disk->count_messages(database->disk))
		return "the store keeps a message";
	if (database_count_records(database, RECORD_ARCHIVE))
		return "the store keeps an archive";
	if (database_count_records(database, RECORD_OUTBOX))
		return "the store keeps an outbox record";
	if (database_count_records(database, RECORD_DECISION))
		return "the store keeps a decision";
	if (database_count_records(database, RECORD_BRANCH) ||
	    database_count_records(database, RECORD_UNAPPLIED_SEND))
		return "the store keeps a branch";
	if (database_count_records(database, RECORD_COMMIT))
		return "the store keeps a pending commit";
	return NULL;
}

const char *sim_unfinished_work(struct sim *sim)
{
	sim_each_node(node, sim) {
		const char *unfinished = unfinished_on_node(node);

		if (unfinished)
			return unfinished;
	}
	sim_each_client(client, sim)
		if (client->number != FINAL_CONSUMER && client->next_ms != NEVER_MS)
			return "a client's request is not answered";
	if (!list_empty(&sim->operator.requests))
		return "an operator's request is not answered";
	return unfinished_in_store(&sim->database);
}
