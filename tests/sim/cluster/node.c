#include "sim/cluster/node.h"

#include <inttypes.h>
#include <stdio.h>

#include "broker/queue/queues.h"
#include "broker/queue/registry.h"
#include "format/timestamp.h"
#include "sim/cluster/sim.h"

enum {
	MAX_TEARDOWN_TURNS = 1000
};

unsigned node_number(const struct node *node)
{
	return (unsigned)(node - node->sim->nodes);
}

static struct instant clocks_at(const struct node *node, int64_t now_ms)
{
	return (struct instant){.wall_ms = node->wall_offset_ms + now_ms,
				.steady_ms = node->steady_offset_ms +
					     now_ms * node->steady_percent / 100};
}

/* The simulation's time at which the node's steady clock reaches that value. */
static int64_t sim_time_of(const struct node *node, int64_t steady_ms)
{
	if (steady_ms == NEVER_MS)
		return NEVER_MS;
	return ((steady_ms - node->steady_offset_ms) * 100 + node->steady_percent - 1) /
	       node->steady_percent;
}

static void on_log(struct log *log, enum log_level level, struct slice line)
{
	const struct node *node = CONTAINER_OF(log, struct node, log);

	if (node->phase == NODE_PHASE_KILLED)
		return;
	sim_trace("%s logs: %.*s", node->name, SLICE_ARGS(line));
	expect(level != LOG_ERROR, "%s logs: %.*s", node->name, SLICE_ARGS(line));
}

static void on_drained(struct request *request, const struct status *refusal)
{
	struct node *node = CONTAINER_OF(request, struct node, drain);
	const struct stored_lease *lease =
		database_live_lease(&node->sim->database, node->store.lease_port.epoch);

	sim_trace("%s is drained: %s", node->name, refusal ? refusal->detail : "yes");
	node->is_drained = !refusal;
	expect(refusal || !lease || !node->broker->ownership.served,
	       "%s is drained, but serves slots", node->name);
	coverage_count(SITUATION_DRAINED, !refusal);
}

static void on_forgotten(struct request *request, const struct status *refusal)
{
	sim_trace("%s has forgotten a node: %s", CONTAINER_OF(request, struct node, forget)->name,
		  refusal ? refusal->detail : "yes");
}

void node_init(struct node *node, struct sim *sim)
{
	*node = (struct node){.sim = sim,
			      .log = {.level = LOG_INFO, .write = on_log},
			      .start_ms = NEVER_MS,
			      .drain.done = on_drained,
			      .forget.done = on_forgotten};
	/* The names decide which node each slot goes to. */
	snprintf(node->name, sizeof(node->name), "%c%u", 'a' + node_number(node),
		 sim_roll(sim, 1000));
	node->steady_offset_ms = 1 + sim_roll(sim, 1000000);
	node->steady_percent = 98 + sim_roll(sim, 5);
	node->wall_offset_ms = YEAR_MS + sim_roll(sim, MAX_WALL_SKEW_MS);
	list_init(&node->connections);
	network_init(node);
}

static void ignore_slots(void *context, slot_set slots)
{
	(void)context;
	(void)slots;
}

static void start(struct node *node)
{
	struct sim *sim = node->sim;
	struct broker_options options = sim->profile.broker_options;
	struct buffer address = {0};
	struct buffer info = {0};

	buffer_printf(&address, "%s:9701", node->name);
	node_info_encode(
		&(struct node_info){.address = buffer_slice(&address), .lease_ms = LEASE_MS},
		&info);
	store_client_open(&node->store, node, buffer_slice(&info));
	sim_trace("%s starts with lease %" PRIu64, node->name, node->store.lease_port.epoch);
	node->phase = NODE_PHASE_LOADING;
	node->command = NODE_COMMAND_NONE;
	node->resume_ms = NEVER_MS;
	node->cluster = cluster_create(&(struct cluster_options){.store = &node->store.port,
								 .log = &node->log,
								 .lease_ms = LEASE_MS,
								 .slots_changed = ignore_slots});
	options.cluster = node->cluster;
	options.cluster_ops = &clustered_ops;
	node->broker = broker_create(&options, &node->store.port, &node->log,
				     clocks_at(node, sim->now_ms));
	/* With no leaf left expanded, a pointer to an entry that outlives its turn is caught. */
	node->broker->queues->entry_pool.leaves_per_index = 0;
	node->broker->queues->entry_pool.shared_leaves = 0;
	buffer_free(&address);
	buffer_free(&info);
}

static bool is_idle(const struct node *node)
{
	return broker_is_idle(node->broker) && cluster_is_idle(node->cluster);
}

static void take_down(struct node *node)
{
	struct sim *sim = node->sim;

	request_abandon(&node->drain);
	request_abandon(&node->forget);
	operator_forget_node(node);
	cluster_free(node->cluster);
	broker_free(node->broker);
	node->cluster = NULL;
	node->broker = NULL;
	node->phase = NODE_PHASE_DOWN;
	node->frozen_until_ms = 0;
	node->start_ms = sim->phase == SIM_PHASE_STOPPING
				 ? NEVER_MS
				 : sim->now_ms + faults_roll_duration_ms(sim);
	clients_leave_node(node);
}

/* A broker can be freed only when it is idle, so it is stopped in isolation from everything. */
void node_kill(struct node *node, bool silent)
{
	struct broker *broker = node->broker;

	node->phase = NODE_PHASE_KILLED;
	node->sim->history.nodes_lost++;
	operator_cancel_search(node);
	store_client_kill(&node->store);
	connections_close_all(node);
	request_abandon(&node->drain);
	cluster_stop(node->cluster);
	broker_stop(broker);
	network_close_all(node, silent);
	/* The next lease poll becomes due, which commits that wait for the changelog need. */
	broker_set_time(broker, clocks_at(node, node->sim->now_ms + LEASE_MS));
	for (unsigned turns = 0; !turns || broker->phase == BROKER_LOADING ||
				 broker->phase == BROKER_SERVING || !is_idle(node);
	     turns++) {
		expect(turns < MAX_TEARDOWN_TURNS, "%s does not come to a stop", node->name);
		store_client_discard(&node->store);
		broker_stop(broker);
		cluster_pump(node->cluster);
		broker_run(broker);
		cluster_end_turn(node->cluster);
	}
	take_down(node);
}

static void finish_stop(struct node *node)
{
	struct sim *sim = node->sim;

	sim_trace("%s has stopped", node->name);
	expect(node->is_drained || sim->phase != SIM_PHASE_STOPPING ||
		       !cluster_can_transfer_slots(node->cluster),
	       "%s did not drain, though nothing was in its way", node->name);
	coverage_count(SITUATION_STOPPED, sim->phase == SIM_PHASE_FAULTS);
	sim->history.nodes_lost += !node->is_drained;
	connections_close_all(node);
	network_close_all(node, false);
	take_down(node);
	database_end_lease(&sim->database, node->store.lease_port.epoch);
}

static void start_drain(struct node *node)
{
	sim_trace("%s drains", node->name);
	request_abandon(&node->drain);
	cluster_drain(node->cluster, &node->drain);
}

static void start_leaving(struct node *node)
{
	sim_trace("%s is asked to stop", node->name);
	node->phase = NODE_PHASE_LEAVING;
	node->resume_ms = NEVER_MS;
	node->leave_by_ms = node->sim->now_ms + LEASE_MS;
	node->is_drained = false;
	request_abandon(&node->drain);
	cluster_stop(node->cluster);
	if (cluster_can_transfer_slots(node->cluster))
		start_drain(node);
}

static void forget_down_node(struct node *node)
{
	struct node_view view;

	for (size_t i = 0; cluster_view_node(node->cluster, i, &view); i++) {
		if (view.state == NODE_DOWN && !link_listed(&node->forget.link)) {
			cluster_forget(node->cluster, view.epoch, &node->forget);
			return;
		}
	}
}

static void obey_operator(struct node *node)
{
	struct sim *sim = node->sim;

	if (node->command == NODE_COMMAND_STOP) {
		start_leaving(node);
	} else if (node->command == NODE_COMMAND_FORGET) {
		forget_down_node(node);
	} else if (node->command == NODE_COMMAND_DRAIN) {
		node->resume_ms = sim->now_ms + faults_roll_duration_ms(sim);
		start_drain(node);
	} else if (sim->now_ms >= node->resume_ms) {
		sim_trace("%s resumes", node->name);
		node->resume_ms = NEVER_MS;
		cluster_resume(node->cluster);
	}
	node->command = NODE_COMMAND_NONE;
}

/* What core/daemon does between turns. */
static void advance_phase(struct node *node)
{
	struct broker *broker = node->broker;

	expect(broker->phase != BROKER_FAILED, "%s fails: %s", node->name, broker->failure.detail);
	if (node->phase == NODE_PHASE_LOADING && broker->phase == BROKER_SERVING) {
		cluster_start(node->cluster, broker, &node->network.connector);
		node->phase = NODE_PHASE_JOINING;
	} else if (node->phase == NODE_PHASE_JOINING && cluster_has_joined(node->cluster) &&
		   broker->identity) {
		sim_trace("%s has joined", node->name);
		node->phase = NODE_PHASE_SERVING;
	} else if (node->phase == NODE_PHASE_LEAVING &&
		   (!link_listed(&node->drain.link) || node->sim->now_ms >= node->leave_by_ms)) {
		request_abandon(&node->drain);
		broker_stop(broker);
		node->phase = NODE_PHASE_STOPPING;
	} else if (node->phase == NODE_PHASE_STOPPING && is_idle(node)) {
		finish_stop(node);
	}
}

/* The store refuses a replaced node's commits, but only its own clock stops its deliveries. */
static void check_lease(const struct node *node)
{
	const struct ownership *ownership = &node->broker->ownership;
	const struct stored_lease *lease =
		database_live_lease(&node->sim->database, node->store.lease_port.epoch);
	slot_set unowned =
		ownership->served & ~ownership->suspended & ~(lease ? lease->row.slots : 0);

	expect(!unowned, "%s delivers from slots %016" PRIx64 ", which its lease does not own",
	       node->name, unowned);
}

int64_t node_next_ms(const struct node *node)
{
	if (node->phase == NODE_PHASE_DOWN)
		return node->start_ms;

	bool is_serving = node->phase == NODE_PHASE_SERVING;
	bool has_work = store_client_has_answers(&node->store) || cluster_has_work(node->cluster) ||
			(is_serving && node->command);
	const int64_t times[] = {
		has_work ? 0 : sim_time_of(node, broker_next_ms(node->broker)),
		network_next_ms(node),
		clients_next_ms(node),
		operator_next_ms(node),
		is_serving ? node->resume_ms : NEVER_MS,
	};
	int64_t next_ms = NEVER_MS;

	for (size_t i = 0; i < COUNT_OF(times); i++)
		next_ms = MIN(next_ms, times[i]);
	return MAX(next_ms, node->frozen_until_ms);
}

/* The steps are in the order of loop_turn() in core/daemon. */
void node_turn(struct node *node)
{
	struct sim *sim = node->sim;
	struct status failure;

	if (node->phase == NODE_PHASE_DOWN) {
		start(node);
		return;
	}
	sim->history.turn++;
	broker_set_time(node->broker, clocks_at(node, sim->now_ms));
	cluster_begin_turn(node->cluster);
	if (!node->store.port.poll(&node->store.port, &failure)) {
		sim_trace("%s joins anew: %s", node->name, failure.detail);
		coverage_count(SITUATION_REJOINED, true);
		node_kill(node, false);
		node->start_ms = sim->now_ms + sim_roll(sim, 50);
		return;
	}
	network_receive(node);
	clients_act(node);
	operator_act(node);
	if (node->phase == NODE_PHASE_SERVING)
		obey_operator(node);
	cluster_pump(node->cluster);
	broker_run(node->broker);
	cluster_end_turn(node->cluster);
	check_lease(node);
	advance_phase(node);
}

struct destination *node_own_destination(const struct node *node, enum sim_place place)
{
	struct queue_ref ref = place_named(place);

	if (node->phase != NODE_PHASE_SERVING ||
	    cluster_route_slot(node->cluster, slot_of(ref.type, ref.name)) !=
		    (int)cluster_own_index(node->cluster))
		return NULL;
	return registry_find(node->broker->registry, ref.type, ref.name);
}
