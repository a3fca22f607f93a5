/*
 * The simulated operator. It pauses destinations and starts jobs, each on the node that owns them,
 * and searches the trace from any node.
 */
#include "broker/queue/departures/trash.h"
#include "broker/queue/destination.h"
#include "broker/queue/registry.h"
#include "broker/repair/job/state.h"
#include "sim/cluster/sim.h"
#include "sim/messages.h"

enum {
	PACE_MS = 200,
	FINAL_PACE_MS = 20,
};

/* A pause or a job whose answer has yet to come. */
struct operator_request {
	struct link link;
	struct node *node;
	struct request pause;
	struct job_waiter job;
	enum sim_place place;
	uint64_t command_number;
};

static struct operator_request *request_create(struct node *node)
{
	struct operator_request *request = NEW(struct operator_request);

	request->node = node;
	list_append(&node->sim->operator.requests, &request->link);
	return request;
}

static void request_free(struct operator_request *request)
{
	link_remove(&request->link);
	free(request);
}

void operator_cancel_search(const struct node *node)
{
	search_check_cancel(&node->sim->operator.searches[node_number(node)]);
}

void operator_forget_node(const struct node *node)
{
	operator_cancel_search(node);
	list_each(request, &node->sim->operator.requests, struct operator_request, link) {
		if (request->node != node)
			continue;
		request_abandon(&request->pause);
		job_waiter_cancel(&request->job);
		request_free(request);
	}
}

static bool is_linked(const struct node *node, const struct node *other)
{
	struct node_view view;

	for (size_t i = 0;
	     other->phase >= NODE_PHASE_JOINING && cluster_view_node(node->cluster, i, &view); i++)
		if (view.epoch == other->store.lease_port.epoch)
			return view.state != NODE_UNREACHABLE && view.state != NODE_DOWN;
	return false;
}

/* A change to a shared record is confirmed only once every linked node has read it. */
static void check_pause_everywhere(const struct node *node, enum sim_place place)
{
	struct queue_ref ref = place_named(place);

	sim_each_node(other, node->sim) {
		if (other == node || !is_linked(node, other))
			continue;

		const struct destination *destination =
			registry_find(other->broker->registry, ref.type, ref.name);

		expect(destination && destination->pause.scope & PAUSE_CONSUMERS,
		       "the pause of %s was confirmed before %s had read it", place_label(place),
		       other->name);
		coverage_count(SITUATION_PAUSE_SEEN_ELSEWHERE, true);
	}
}

static void on_paused(struct request *base, const struct status *refusal)
{
	struct operator_request *request = CONTAINER_OF(base, struct operator_request, pause);
	struct sim *sim = request->node->sim;

	if (!refusal && request->node->phase != NODE_PHASE_KILLED &&
	    request->command_number == sim->operator.pause_commands[request->place]) {
		sim_trace("the pause of %s is confirmed", place_label(request->place));
		sim->history.paused_since[request->place] = sim->history.turn;
		check_pause_everywhere(request->node, request->place);
	}
	request_free(request);
}

static void change_pause(struct node *node, enum sim_place place, struct pause_command command)
{
	struct destination *destination = node_own_destination(node, place);
	struct sim *sim = node->sim;
	struct status refusal;

	if (!destination || (command.resume && !destination->pause.scope))
		return;

	bool stops_consumers =
		!command.resume && command.scope & ~destination->pause.scope & PAUSE_CONSUMERS;

	sim_trace("%s: %s %s, scope %d", node->name, command.resume ? "resume" : "pause",
		  place_label(place), command.scope);
	command.by = SLICE("sim");
	if (!pause_destination(destination, &command, &refusal) || place >= QUEUE_COUNT)
		return;
	sim->operator.pause_commands[place]++;
	sim->history.paused_since[place] = 0;
	if (!stops_consumers)
		return;

	struct operator_request *request = request_create(node);

	request->place = place;
	request->command_number = sim->operator.pause_commands[place];
	request->pause.done = on_paused;
	broker_sync(node->broker, &request->pause);
}

static void resume_all(struct node *node)
{
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++)
		change_pause(node, place,
			     (struct pause_command){.resume = true, .scope = PAUSE_ALL});
}

static void on_job_answer(struct job_waiter *waiter, const struct job_report *report,
			  const struct status *refusal)
{
	sim_trace("the job: %s", refusal ? refusal->detail : job_state_names[report->state]);
	request_free(CONTAINER_OF(waiter, struct operator_request, job));
}

/* Returns the job's id, or 0 if it was refused at once. */
static uint64_t run_job(struct node *node, const struct job_spec *spec)
{
	struct operator_request *request = request_create(node);
	uint64_t last_id = node->broker->jobs->last_id;

	sim_trace("%s: %s from %s to %s%s", node->name, job_action_names[spec->action],
		  place_label(place_find(spec->source)),
		  place_label(place_find(spec->target.name.length ? spec->target : spec->source)),
		  spec->release ? ", releasing" : "");
	request->job = (struct job_waiter){.until_ms = NEVER_MS, .done = on_job_answer};
	job_start(node->broker, spec, &(struct job_requester){.user = SLICE(OPERATOR_NAME)},
		  &request->job);
	return node->broker->jobs->last_id == last_id ? 0 : node->broker->jobs->last_id;
}

static void start_job(struct node *node)
{
	static const enum job_action actions[] = {JOB_MOVE,         JOB_MOVE,  JOB_MOVE, JOB_RETRY,
						  JOB_REPRIORITIZE, JOB_PURGE, JOB_PURGE};
	struct sim *sim = node->sim;
	struct job_spec spec = {.action = actions[sim_roll(sim, COUNT_OF(actions))]};
	enum sim_place source = spec.action == JOB_RETRY ? DEAD : sim_pick_queue(sim, true);
	enum sim_place target = sim_pick_queue(sim, false);

	/* A purge that kept nothing would look like a loss wherever the trace is off. */
	if (!node_own_destination(node, source) ||
	    (spec.action == JOB_PURGE && !history_rules_keep_trash(&sim->history.store.rules)))
		return;
	spec.source = place_named(source);
	spec.filter.selector = sim_roll(sim, 3) ? SLICE("") : SLICE(ODD_SELECTOR);
	spec.release = !sim_roll(sim, 4);
	spec.rate = 20 * sim_roll(sim, 3);
	spec.priority = 4 * sim_roll(sim, 3);
	spec.auto_pause = spec.action == JOB_MOVE;
	if (spec.action == JOB_MOVE)
		spec.target = place_named(target);
	run_job(node, &spec);
}

static bool serves(const struct node *node, const struct archive *archive)
{
	return cluster_route_slot(node->cluster, archive_slot(archive->id)) ==
	       (int)cluster_own_index(node->cluster);
}

/* Undoes the job that filled the archive, which another node may have run. */
static void undo(struct node *node, const struct archive *archive)
{
	struct status status;
	struct job_spec spec = {.rate = 20 * sim_roll(node->sim, 3)};
	const struct job_report *report = job_require(node->broker, archive->state.job_id, &status);

	expect(report, "%s", status.detail);
	if (job_spec_to_undo(report, &spec, &status) && run_job(node, &spec))
		coverage_count(SITUATION_RESTORED_BY_NEW_OWNER,
			       archive->state.job_id % MAX_NODES !=
				       node->broker->ownership.node_index);
}

static void replay(struct node *node, const struct archive *archive)
{
	struct sim *sim = node->sim;
	struct job_spec spec = {.action = JOB_REPLAY, .source = archive->ref};
	struct replay_order order = replay_order_roll(&sim->dice, archive, &spec);
	unsigned choice = sim_roll(sim, 3);

	/* The clients have no client ids here, since an old connection may outlast a new one. */
	order.consumer = NOBODY;
	spec.filter.consumer = SLICE("");
	spec.rate = 20 * sim_roll(sim, 3);
	if (choice)
		spec.target = place_named(choice == 1 ? sim_pick_queue(sim, true)
						      : sim_pick_destination(sim));

	uint64_t job_id = run_job(node, &spec);

	if (job_id)
		store_model_expect_replay(&sim->history.store, job_id, order);
}

static void start_archive_job(struct node *node)
{
	const struct archive *picked = NULL;
	unsigned count = 0;

	list_each(archive, &node->broker->archives->all, struct archive, link)
		if (archive_count(archive) && serves(node, archive) &&
		    !sim_roll(node->sim, ++count))
			picked = archive;
	if (picked)
		(archive_pool(picked) == POOL_TRASH ? undo : replay)(node, picked);
}

/* In the end, what is in the trash is mostly restored. All else that is kept is emptied. */
static void clear_archives(struct node *node)
{
	list_each(archive, &node->broker->archives->all, struct archive, link) {
		if (archive->running_job_id || !serves(node, archive) ||
		    !(archive_count(archive) || archive->state.dropped))
			continue;
		if (archive->state.kind == ARCHIVE_PURGE && sim_roll(node->sim, 8))
			undo(node, archive);
		else
			trash_empty(node->broker, archive);
	}
}

int64_t operator_next_ms(const struct node *node)
{
	return node->phase == NODE_PHASE_SERVING ? node->sim->operator.next_ms[node_number(node)]
	    : NEVER_MS;
}

void operator_act(struct node *node)
{
	struct sim *sim = node->sim;
	int64_t *next_ms = &sim->operator.next_ms[node_number(node)];

	if (operator_next_ms(node) > sim->now_ms)
		return;

	bool is_draining = sim->phase == SIM_PHASE_DRAINING;
	unsigned choice = is_draining ? 0 : sim_roll(sim, 13);

	*next_ms = sim->now_ms + (is_draining ? FINAL_PACE_MS : sim_roll(sim, PACE_MS));
	if (is_draining)
		clear_archives(node);
	if (choice < 3) {
		resume_all(node);
	} else if (choice < 5) {
		enum sim_place place = sim_pick_destination(sim);

		change_pause(node, place,
			     (struct pause_command){.scope = PAUSE_PRODUCERS + sim_roll(sim, 3)});
	} else if (choice < 9) {
		start_job(node);
	} else if (choice < 12) {
		start_archive_job(node);
	} else {
		search_check_start(&sim->operator.searches[node_number(node)], &sim->history.store,
				   node->broker, &sim->dice);
	}
}
