/* One run: random steps with faults, and then a fault-free phase in which all work must drain. */
#include "broker/queue/departures/pruning.h"
#include "broker/session/session_state.h"
#include "broker/trace/trace.h"
#include "sim/setup.h"
#include "sim/situations.h"
#include "sim/world.h"

static enum outcome roll_outcome(struct world *world)
{
	static const enum outcome others[] = {OUTCOME_FAILED,   OUTCOME_FAILED,   OUTCOME_FAILED,
					      OUTCOME_UNWANTED, OUTCOME_RELEASED, OUTCOME_RELEASED};

	return world_roll(world, 2) ? OUTCOME_ACCEPTED
				    : others[world_roll(world, COUNT_OF(others))];
}

static void client_acts(struct client *client)
{
	struct world *world = client->world;
	unsigned choice = world_roll(world, 40);

	if (!client->session)
		client_connect(client);
	else if (choice == 0)
		client_leave(client, world_roll(world, 2) ? ENDING_CLEAN : ENDING_LOST);
	else if (client->committing)
		return;
	else if (choice < 6 && !client->consumer)
		client_subscribe(client);
	else if (choice < 3)
		client_unsubscribe(client);
	else if (choice < 19)
		client_send(client);
	else if (choice < 32 && world_roll(world, 2) && client_can_pull(client))
		client_pull(client);
	else if (choice < 32)
		client_settle(client, roll_outcome(world));
	else if (choice < 34)
		client_decide_branch(client);
	else if (client->tx)
		client_end_transaction(client);
	else if (choice < 37)
		client_begin(client);
}

static void operator_acts(struct world *world)
{
	unsigned choice = world_roll(world, 14);
	enum sim_place place = world_roll(world, 8) ? world_pick(world) : TOPIC_WILDCARD;

	if (choice < 4)
		operator_pause(world, place,
			       (struct pause_command){choice > 0,
						      PAUSE_PRODUCERS + world_roll(world, 3),
						      .by = SLICE("sim")});
	else if (choice < 7)
		operator_tend_history(world);
	else if (!world->model.job.action)
		(choice < 10 ? operator_start_job : operator_start_archive_job)(world);
	else if (choice == 7)
		operator_cancel_job(world);
}

static void take_step(struct world *world)
{
	unsigned choice = world_roll(world, 200);

	if (world->disk_failed || choice == 0)
		world_crash(world);
	else if (choice == 1 && world_roll(world, 2))
		world_restart(world);
	else if (choice < 100)
		client_acts(&world->clients[world_roll(world, CLIENT_COUNT)]);
	else if (choice < 121)
		operator_acts(world);
	else if (choice < 155)
		world_commit(world, 1 + world_roll(world, 4));
	else if (choice < 183)
		world_read(world);
	world_check_between_calls(world);
	if (choice >= 190)
		world->now_ms += world_roll(world, 100);
	if (choice >= 190 || world_roll(world, 3))
		world_turn(world);
}

static bool is_drained(const struct world *world)
{
	const struct model *model = &world->model;

	for (unsigned number = 1; number <= MAX_MESSAGES; number++)
		if (model->sends[number].stage == SEND_OFFERED)
			return false;
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++)
		if (model->destinations[place].id && model_is_droppable(model, place))
			return false;
	return !model->items.count && !model->job.action && !world->requests.count;
}

static void consume_all(struct client *client, enum sim_place place)
{
	struct world *world = client->world;

	if (!client->session)
		client_connect(client);
	client_subscribe_to(client, place);
	for (world_run_until_idle(world);
	     client->consumer && world_queue(world, place)->counts[ENTRY_IN_FLIGHT] &&
	     !world->disk_failed;
	     world_run_until_idle(world))
		client_settle(client, OUTCOME_ACCEPTED);
	if (client->consumer)
		client_unsubscribe(client);
	world_check_between_calls(world);
}

/*
 * Whether the client is committing an acknowledgement of a grouped message. The rest of the group
 * waits for that commit, which may in turn wait for the room that the group takes up.
 */
static bool holds_up_a_group(const struct client *client)
{
	const struct model *model = &client->world->model;

	array_each(item, &model->items)
		if (client->committing && item->acked_in == client->tx &&
		    model->sends[item->number].group && !model_rules(model, item->place)->ordered)
			return true;
	return false;
}

/* One round of draining: ends transactions, lifts pauses and consumes what waits. */
static void drain_once(struct world *world)
{
	for (struct client *client = world->clients; client < world->clients + CLIENT_COUNT;
	     client++) {
		if (client->tx && !client->committing)
			client_end_transaction(client);
		world_check_between_calls(world);
		if (client->consumer)
			client_unsubscribe(client);
		world_check_between_calls(world);
		if (holds_up_a_group(client))
			client_leave(client, ENDING_CLEAN);
		world_check_between_calls(world);
	}
	world_run_until_idle(world);

	struct client *client = world->clients;

	if (client->tx)
		client_leave(client, ENDING_CLEAN);
	if (!client->session)
		client_connect(client);
	world_check_between_calls(world);
	client_decide_branch(client);
	world_check_between_calls(world);
	/* A resume counts as a use and would put off an idle drop, so resume only what is paused.
	 */
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++)
		if (world->model.destinations[place].stops_producers ||
		    world->model.destinations[place].stops_consumers)
			operator_pause(world, place,
				       (struct pause_command){true, PAUSE_ALL, .by = SLICE("sim")});
	for (enum sim_place place = 0; place < FIRST_PLAIN && !world->disk_failed; place++)
		if (world_queue(world, place) && world_queue(world, place)->load.messages)
			consume_all(client, place);
	/* A queue that has retained messages is dropped only once they have reached their age. */
	world->now_ms += world->model.items.count ? 1000 : 8000;
	world_run_until_idle(world);
}

static _Noreturn void fail_to_drain(const struct model *model)
{
	array_each(item, &model->items)
		sim_trace("%u stays in %s, in state %d, group %u, acknowledged in %d", item->number,
			  place_label(item->place), item->state, model->sends[item->number].group,
			  item->acked_in);
	for (unsigned number = 1; number <= MAX_MESSAGES; number++)
		if (model->sends[number].stage == SEND_OFFERED)
			sim_trace("%u is still being sent, in %d", number, model->sends[number].tx);
	sim_fail("the work does not drain");
}

/* Lets that much time pass without work, and with it any fault of the disk. */
static void rest(struct world *world, int64_t duration_ms)
{
	do {
		if (world->disk_failed)
			world_crash(world);
		world->now_ms += duration_ms;
		world_run_until_idle(world);
	} while (world->disk_failed);
}

/* The open page of the trace cannot give way, and may alone pass a tiny bound. */
static void check_bounds(struct world *world)
{
	const struct history_limits *limits = &world->options.history;

	rest(world, 0);
	pruning_wake(world->broker);
	rest(world, 0);
	expect(store_model_pool_bytes(&world->store, POOL_TRASH) <= limits->trash_bytes &&
		       store_model_pool_bytes(&world->store, POOL_RETENTION) <=
			       limits->retention_bytes &&
		       pruning_usage(world->broker, HISTORY_TRACE).bytes <=
			       MAX(limits->trace_bytes, (uint64_t)KIB),
	       "the history stays beyond its bounds");

	bool was_for_disk = false;

	for (enum history_part part = 0; part < HISTORY_PART_COUNT; part++)
		was_for_disk |= pruning_usage(world->broker, part).for_disk_ms != 0;
	coverage_count(SITUATION_GAVE_WAY_FOR_DISK, was_for_disk);
}

/* The open page of the trace is sealed in the first wait, and is pruned after the second. */
static void check_history_ends(struct world *world)
{
	rest(world, 2 * TRACE_PAGE_MS);
	rest(world, 2 * TRACE_PAGE_MS);
	trace_check_complete(world);
	expect(!world->store.archives.count && !pruning_reclaimable_bytes(world->broker),
	       "the history outlasts its age");
	array_each(page, &world->store.pages)
		expect(page->stream == STREAM_COMMIT_COUNT,
		       "the store keeps a page that nothing needs");
}

static void drain(struct world *world)
{
	check_bounds(world);
	for (unsigned rounds = 0; !rounds || world->disk_failed || !is_drained(world); rounds++) {
		if (rounds == 2 * (MAX_MESSAGES + MAX_TRANSACTIONS))
			fail_to_drain(&world->model);
		if (world->disk_failed)
			world_crash(world);
		drain_once(world);
	}
	check_history_ends(world);
	for (enum sim_place place = 0; place < PLACE_COUNT; place++) {
		const struct queue *queue = world_queue(world, place);

		expect(!queue || (!queue->reserved.messages && !queue->reserved.bytes &&
				  !queue->uncommitted),
		       "%s has room reserved for nothing", place_label(place));
	}
	expect(!world->broker->queues->entry_count && !world->broker->transaction_bytes &&
		       !world->broker->sessions->prepared_bytes,
	       "memory is counted for nothing");
	expect(!world->disk->count_messages(world->disk),
	       "the store keeps bodies that nothing needs");
}

void sim_run(uint64_t seed, unsigned steps, struct disk *disk)
{
	struct world *world = NEW(struct world);

	world_create(world, seed, disk);
	do {
		if (world->disk_failed)
			world_crash(world);
		if (!world_queue(world, DEAD))
			setup_run(&(struct setup){.broker = world->broker,
						  .model = &world->model,
						  .history = &world->store.rules,
						  .dice = &world->dice,
						  .may_limit = true,
						  .may_discard = true});
		world_run_until_idle(world);
	} while (world->disk_failed);
	memcpy(world->first_rules, world->model.destinations, sizeof(world->first_rules));
	for (unsigned step = 0; step < steps; step++)
		take_step(world);
	drain(world);
	world_free(world);
	free(world);
}
