/* Injects faults. Each lasts for a random time, and ends by itself. */
#include <inttypes.h>

#include "sim/cluster/sim.h"

/* A fault is too short for a lease to lapse, ends about when it is revoked, or lasts longer. */
int64_t faults_roll_duration_ms(struct sim *sim)
{
	unsigned choice = sim_roll(sim, 4);

	if (choice < 2)
		return sim_roll(sim, LEASE_MS / 4);
	return choice == 2 ? LEASE_MS + sim_roll(sim, LEASE_MS / 6)
			   : LEASE_MS / 2 + sim_roll(sim, 2 * LEASE_MS);
}

static void cut_link(struct node *from, const struct node *to, int64_t until_ms)
{
	sim_trace("fault: nothing gets from %s to %s until %" PRId64, from->name, to->name,
		  until_ms);
	from->cut_until_ms[node_number(to)] = until_ms;
}

/* `roles` has a bit for each connection to cut. */
static void cut_store(struct node *node, unsigned roles, int64_t until_ms)
{
	enum store_cut cut = sim_roll(node->sim, STORE_CUT_REFUSES + 1);

	sim_trace("fault: %s has store connections %#x cut, in way %d, until %" PRId64, node->name,
		  roles, cut, until_ms);
	for (enum store_role role = 0; role < STORE_ROLE_COUNT; role++) {
		if (roles & 1U << role) {
			node->store.connections[role].cut = cut;
			node->store.connections[role].cut_until_ms = until_ms;
		}
	}
}

static void isolate(struct node *node, bool from_store, int64_t until_ms)
{
	sim_each_node(other, node->sim) {
		if (other == node)
			continue;
		cut_link(node, other, until_ms);
		cut_link(other, node, until_ms);
	}
	if (from_store)
		cut_store(node, ~0U, until_ms);
}

static void freeze(struct node *node, int64_t until_ms)
{
	sim_trace("fault: %s is frozen until %" PRId64, node->name, until_ms);
	node->frozen_until_ms = until_ms;
	sim_each_client(client, node->sim)
		if (client->node == node && sim_roll(node->sim, 2))
			client_give_up(client);
}

static void inject(struct node *node, struct node *other, enum fault_kind kind, int64_t until_ms)
{
	struct sim *sim = node->sim;
	bool variant = sim_roll(sim, 2);

	switch (kind) {
	case FAULT_CUT_LINK:
		cut_link(node, other, until_ms);
		if (variant)
			cut_link(other, node, until_ms);
		break;
	case FAULT_RESET_LINK:
		sim_trace("fault: the link from %s to %s is reset", node->name, other->name);
		network_reset(node, other);
		break;
	case FAULT_ISOLATE:
		isolate(node, variant, until_ms);
		break;
	case FAULT_CUT_STORE:
		cut_store(node, variant ? ~0U : 1U << sim_roll(sim, STORE_ROLE_COUNT), until_ms);
		break;
	case FAULT_STORE_OUTAGE:
		sim_each_node(each, sim)
			cut_store(each, ~0U, until_ms);
		break;
	case FAULT_FREEZE:
		freeze(node, until_ms);
		break;
	case FAULT_KILL:
		sim_trace("fault: %s is killed%s", node->name, variant ? ", with its host" : "");
		node_kill(node, variant);
		break;
	case FAULT_STOP:
		node->command = NODE_COMMAND_STOP;
		break;
	case FAULT_DRAIN:
		node->command = NODE_COMMAND_DRAIN;
		break;
	case FAULT_FORGET:
		node->command = NODE_COMMAND_FORGET;
		break;
	default:
		client_give_up(&sim->clients[sim_roll(sim, CLIENT_COUNT)]);
	}
}

void faults_inject(struct sim *sim)
{
	struct node *node = &sim->nodes[sim_roll(sim, NODE_COUNT)];
	struct node *other =
		&sim->nodes[(node_number(node) + 1 + sim_roll(sim, NODE_COUNT - 1)) % NODE_COUNT];
	enum fault_kind kind;

	do
		kind = sim_roll(sim, FAULT_KIND_COUNT);
	while (!(sim->profile.fault_kinds & 1U << kind));
	if (node->phase != NODE_PHASE_DOWN)
		inject(node, other, kind, sim->now_ms + faults_roll_duration_ms(sim));
	/* Faults come in bursts, so that one often strikes while the cluster recovers from another.
	 */
	sim->next_fault_ms =
		sim->now_ms + sim_roll(sim, sim_roll(sim, 3) ? 2 * sim->profile.fault_pace_ms : 50);
}

void faults_provoke(struct node *node, enum store_role role)
{
	struct store_connection *connection = &node->store.connections[role];
	struct sim *sim = node->sim;

	if (sim->phase != SIM_PHASE_FAULTS || sim_roll(sim, 6))
		return;
	sim->next_fault_ms = sim->now_ms + sim_roll(sim, 2 * sim->profile.store_delay_ms + 2);
	if (sim->profile.fault_kinds & 1U << FAULT_CUT_STORE && sim_roll(sim, 2)) {
		connection->cut = STORE_CUT_HANGS;
		connection->cut_until_ms = sim->now_ms + faults_roll_duration_ms(sim);
		sim_trace("fault: store connection %d of %s hangs until %" PRId64, role, node->name,
			  connection->cut_until_ms);
	}
}
