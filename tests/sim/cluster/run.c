/* One run: a cluster forms, works under faults, drains without them, and stops node by node. */
#include <inttypes.h>

#include "format/timestamp.h"
#include "sim/cluster/sim.h"
#include "sim/setup.h"

enum {
	FAULT_PHASE_MS = 6000,
	LONGEST_PHASE_MS = 60000,
	CHECK_EVERY_MS = 100,
	/* A node that is frozen or cut off for the last time is back after this long. */
	LONGEST_FAULT_MS = 3 * LEASE_MS,
	LONGEST_HISTORY_MS = 16000,
	MAX_EVENTS_AT_ONCE = 100000,
};

int64_t sim_delay_ms(struct sim *sim, unsigned usual_ms)
{
	if (sim->phase == SIM_PHASE_FAULTS && !sim_roll(sim, 200))
		return sim_roll(sim, LEASE_MS / 4);
	return sim_roll(sim, usual_ms + 1);
}

enum sim_place sim_pick_destination(struct sim *sim)
{
	static const enum sim_place places[] = {QUEUE_A,    QUEUE_B,       QUEUE_C, DEAD,
						QUEUE_AUTO, QUEUE_FORWARD, TOPIC_X, TOPIC_Y};

	for (;;) {
		enum sim_place place = places[sim_roll(sim, COUNT_OF(places))];

		if (place_is_in(place, sim->profile.favourites) || !sim_roll(sim, 8))
			return place;
	}
}

enum sim_place sim_pick_queue(struct sim *sim, bool may_be_subscription)
{
	for (;;) {
		enum sim_place place = sim_pick_destination(sim);

		if (!place_is_topic(place))
			return place;
		if (may_be_subscription)
			return TAKES_ALL + sim_roll(sim, FIRST_PLAIN - TAKES_ALL);
	}
}

static void roll_profile(struct sim *sim)
{
	struct run_profile *profile = &sim->profile;

	profile->fault_kinds = 1 + sim_roll(sim, (1U << FAULT_KIND_COUNT) - 1);
	profile->fault_pace_ms = 200 + sim_roll(sim, 1000);
	profile->client_pace_ms = 10 + sim_roll(sim, 30);
	profile->link_delay_ms = 1U << sim_roll(sim, 5);
	profile->store_delay_ms = 1U << sim_roll(sim, 5);
	sim->history.has_limits = !sim_roll(sim, 3);
	for (unsigned count = 2 + sim_roll(sim, 4); count--;)
		profile->favourites |= place_bit(sim_pick_destination(sim));
	sim->history.store.sends = sim->history.model.sends;
	sim->history.store.rules = history_rules_roll(&sim->dice, LONGEST_HISTORY_MS);
	profile->broker_options = (struct broker_options){
		.auto_create = true,
		.message_bytes = MIB,
		.uncommitted_bytes = MIB,
		.parked_bytes = MIB,
		.transaction_bytes = MIB,
		.resend_window_ms = YEAR_MS,
		.resend_bytes = MIB,
		.history = sim->history.store.rules.limits,
		.fresh_identity = "sim",
	};
	profile->broker_options.idle_destination_ms = LEASE_MS / 4 + sim_roll(sim, 2 * LEASE_MS);
	profile->broker_options.cache_bytes = sim_roll(sim, 2) ? MIB : sim_roll(sim, 2000);
	profile->broker_options.turn_send_units = sim_roll(sim, 2) ? SEND_BUDGET_UNITS : 1;
}

/* The actors are each node's loop, each node's store connections, and the faults. */
static int64_t actor_next_ms(const struct sim *sim, unsigned actor)
{
	const struct node *node = &sim->nodes[actor % NODE_COUNT];

	if (actor < NODE_COUNT)
		return node_next_ms(node);
	if (actor < 2 * NODE_COUNT)
		return node->phase == NODE_PHASE_DOWN ? NEVER_MS
						      : store_client_next_ms(&node->store);
	return sim->phase == SIM_PHASE_FAULTS ? sim->next_fault_ms : NEVER_MS;
}

static void run_actor(struct sim *sim, unsigned actor)
{
	struct node *node = &sim->nodes[actor % NODE_COUNT];

	if (actor < NODE_COUNT)
		node_turn(node);
	else if (actor < 2 * NODE_COUNT)
		store_client_advance(&node->store);
	else
		faults_inject(sim);
}

/* Of the actors that are due at the same time, a random one goes first. */
static void run_for(struct sim *sim, int64_t duration_ms)
{
	enum {
		ACTOR_COUNT = 2 * NODE_COUNT + 1
	};
	int64_t until_ms = sim->now_ms + duration_ms;

	for (unsigned events = 0;; events++) {
		unsigned first = sim_roll(sim, ACTOR_COUNT);
		int64_t next_ms = until_ms;
		unsigned next = 0;

		for (unsigned i = 0; i < ACTOR_COUNT && next_ms > sim->now_ms; i++) {
			int64_t due_ms = actor_next_ms(sim, (first + i) % ACTOR_COUNT);

			if (due_ms < next_ms) {
				next_ms = due_ms;
				next = (first + i) % ACTOR_COUNT;
			}
		}
		if (next_ms > sim->now_ms) {
			sim->now_ms = next_ms;
			sim_set_trace_time(next_ms);
			events = 0;
		}
		if (next_ms == until_ms)
			return;
		expect(events < MAX_EVENTS_AT_ONCE, "a node is busy without end");
		run_actor(sim, next);
	}
}

static void enter_phase(struct sim *sim, enum sim_phase phase, const char *name)
{
	sim_trace("== %s", name);
	sim->phase = phase;
	sim->phase_ms = sim->now_ms;
}

/* Lets some time pass while `obstacle` remains, and fails the run if it has remained for too long.
 */
static void wait_out(struct sim *sim, const char *obstacle)
{
	expect(sim->now_ms < sim->phase_ms + LONGEST_PHASE_MS, "without faults, %s", obstacle);
	run_for(sim, CHECK_EVERY_MS);
}

/* One node creates the destinations. The others join while the clients are already at work. */
static void form_cluster(struct sim *sim)
{
	struct node *first = sim->nodes;

	first->start_ms = sim->now_ms;
	while (first->phase != NODE_PHASE_SERVING || first->broker->ownership.served != ALL_SLOTS)
		wait_out(sim, "the first node does not come to serve");
	setup_run(&(struct setup){.broker = first->broker,
				  .model = &sim->history.model,
				  .history = &sim->history.store.rules,
				  .dice = &sim->dice,
				  .may_limit = sim->history.has_limits});
	while (!journal_is_durable(&first->broker->journal))
		wait_out(sim, "the destinations are not stored");
	sim_each_node(node, sim)
		if (node != first)
			node->start_ms = sim->now_ms + sim_roll(sim, 100);
	run_for(sim, sim_roll(sim, 400));
}

static void run_with_faults(struct sim *sim)
{
	enter_phase(sim, SIM_PHASE_FAULTS, "faults");
	sim->next_fault_ms = sim->now_ms + sim_roll(sim, 2 * sim->profile.fault_pace_ms);
	for (unsigned i = 0; i < NODE_COUNT; i++)
		sim->operator.next_ms[i] = sim->now_ms;
	for (unsigned i = 0; i < CLIENT_COUNT; i++)
		sim->clients[i].next_ms = sim->now_ms;
	run_for(sim, FAULT_PHASE_MS);
}

static void drain(struct sim *sim)
{
	const char *unfinished = "the last faults have yet to end";

	enter_phase(sim, SIM_PHASE_DRAINING, "draining");
	sim->clients[FINAL_CONSUMER].next_ms = sim->now_ms;
	while (unfinished) {
		wait_out(sim, unfinished);
		if (sim->now_ms > sim->phase_ms + LONGEST_FAULT_MS)
			unfinished = sim_unfinished_work(sim);
	}
	history_check_complete(&sim->history);
}

static void stop_cluster(struct sim *sim)
{
	enter_phase(sim, SIM_PHASE_STOPPING, "stopping");
	sim->clients[FINAL_CONSUMER].next_ms = NEVER_MS;
	for (unsigned i = 0; i < NODE_COUNT; i++)
		sim->operator.next_ms[i] = NEVER_MS;
	sim_each_node(node, sim) {
		node->command = NODE_COMMAND_STOP;
		while (node->phase != NODE_PHASE_DOWN)
			wait_out(sim, "a node does not stop");
	}
}

void sim_run_cluster(uint64_t seed)
{
	struct sim *sim = NEW(struct sim);

	sim->dice = seed;
	sim->principal = principal_create(SLICE("sim"), ROLE_APP);
	roll_profile(sim);
	database_init(&sim->database);
	list_init(&sim->operator.requests);
	sim_each_node(node, sim) {
		node_init(node, sim);
		sim->operator.next_ms[node - sim->nodes] = NEVER_MS;
	}
	clients_init(sim);

	form_cluster(sim);
	run_with_faults(sim);
	drain(sim);
	stop_cluster(sim);

	history_release(&sim->history);
	database_free(&sim->database);
	principal_release(sim->principal);
	free(sim);
}
