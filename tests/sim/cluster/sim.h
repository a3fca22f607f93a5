/*
 * A simulated cluster: three nodes, their store, their clients and an operator, on one thread.
 * One seed makes every choice, and time moves only from one event to the next.
 */
#pragma once

#include "sim/cluster/client.h"
#include "sim/cluster/database.h"
#include "sim/cluster/history.h"
#include "sim/cluster/node.h"
#include "sim/cluster/situations.h"
#include "sim/fail.h"
#include "sim/roll.h"
#include "sim/stored/search_check.h"

enum fault_kind {
	FAULT_CUT_LINK, /* in one direction, or both */
	FAULT_RESET_LINK,
	FAULT_ISOLATE,      /* one node from the others, and perhaps from the store */
	FAULT_CUT_STORE,    /* one connection of one node, or all three */
	FAULT_STORE_OUTAGE, /* for every node */
	FAULT_FREEZE,
	FAULT_KILL,
	FAULT_STOP,
	FAULT_DRAIN,
	FAULT_FORGET,
	FAULT_CLIENT_GIVES_UP,
	FAULT_KIND_COUNT,
};

/* What a seed fixes for its whole run. Runs that lack some faults reach states that others do not.
 */
struct run_profile {
	unsigned fault_kinds; /* a bit for each kind that happens */
	unsigned fault_pace_ms;
	unsigned client_pace_ms;
	unsigned link_delay_ms;
	unsigned store_delay_ms;
	place_set favourites;
	struct broker_options broker_options;
};

enum sim_phase {
	SIM_PHASE_SETUP,
	SIM_PHASE_FAULTS,
	SIM_PHASE_DRAINING, /* no new faults, and all work must come to an end */
	SIM_PHASE_STOPPING,
};

struct operator_state {
	int64_t next_ms[NODE_COUNT];
	struct list requests;
	struct search_check searches[NODE_COUNT];
	uint64_t pause_commands[QUEUE_COUNT]; /* how many pauses and resumes each queue has had */
};

struct sim {
	uint64_t dice;
	struct run_profile profile;
	enum sim_phase phase;
	int64_t phase_ms; /* when the phase began */
	int64_t now_ms;
	int64_t next_fault_ms;
	uint64_t input_turn; /* while a node reads from a link: the turn that wrote those bytes;
				else 0 */

	struct database database;
	struct node nodes[NODE_COUNT];
	struct history history;
	struct operator_state operator;

	struct client clients[FINAL_CONSUMER + 1];
	struct principal *principal;
	unsigned last_message;
	int last_tx;
	struct branch_log branches[MAX_TRANSACTIONS + 1];
	uint8_t global_xids[MAX_TRANSACTIONS + 1];
};

#define sim_each_node(node_, sim) \
	for (struct node * (node_) = (sim)->nodes; (node_) < (sim)->nodes + NODE_COUNT; (node_)++)
#define sim_each_client(client_, sim)                    \
	for (struct client * (client_) = (sim)->clients; \
	     (client_) <= (sim)->clients + FINAL_CONSUMER; (client_)++)

static inline unsigned sim_roll(struct sim *sim, unsigned sides)
{
	return roll(&sim->dice, sides);
}

/* run.c */

void sim_run_cluster(uint64_t seed);

/* A delay of up to that long or, rarely and only while there are faults, a much longer one. */
int64_t sim_delay_ms(struct sim *sim, unsigned usual_ms);

/* Both mostly give one of the run's favourites. */
enum sim_place sim_pick_destination(struct sim *sim);
enum sim_place sim_pick_queue(struct sim *sim, bool may_be_subscription);

/* quiescence.c */

/* NULL once every slot is served and all work is done. Until then, it names what is left. */
const char *sim_unfinished_work(struct sim *sim);

/* faults.c */

void faults_inject(struct sim *sim);
int64_t faults_roll_duration_ms(struct sim *sim);

/*
 * Call when a node gives that store connection a step of two-phase commit or of a takeover. It may
 * bring the next fault forward to this moment, and hold the step up.
 */
void faults_provoke(struct node *node, enum store_role role);

/* operator.c */

int64_t operator_next_ms(const struct node *node);
void operator_act(struct node *node);

void operator_cancel_search(const struct node *node);

/* Abandons the requests that wait on a node which is about to be freed. */
void operator_forget_node(const struct node *node);
