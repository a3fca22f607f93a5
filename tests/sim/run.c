/* One run: random steps, and then the drain. */
#include "sim/world.h"

static void client_acts(struct client *client)
{
	struct world *world = client->world;
	unsigned choice = world_roll(world, 40);

	if (!client->session)
		client_connect(client);
	else if (choice == 0)
		client_leave(client, world_roll(world, 2) ? ENDING_CLEAN : ENDING_LOST);
	else if (client->concluding)
		return;
	else if (choice < 6 && !client->consumer)
		client_subscribe(client, world_roll(world, PLACE_COUNT), !world_roll(world, 3));
	else if (choice < 3)
		client_unsubscribe(client);
	else if (choice < 19)
		client_send(client);
	else if (choice < 32)
		client_settle(client, choice < 24);
	else if (choice < 34)
		client_decide(client);
	else if (client->unit)
		client_conclude(client);
	else if (choice < 37)
		client_begin(client);
}

static void operator_acts(struct world *world)
{
	unsigned choice = world_roll(world, 8);
	enum sim_place place = world_roll(world, PLACE_COUNT);

	if (choice < 4)
		operator_pause(world, place,
			       (struct pause_order){choice > 0,
						    PAUSE_PRODUCERS + world_roll(world, 3),
						    .by = SLICE("sim")});
	else if (!world->model.job.action)
		operator_start_job(world);
	else if (choice == 4)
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
	else if (choice < 112)
		operator_acts(world);
	else if (choice < 150)
		world_commit(world, 1 + world_roll(world, 4));
	else if (choice < 180)
		world_read(world);
	world_observe(world);
	if (choice >= 190)
		world->now_ms += world_roll(world, 100);
	if (choice >= 190 || world_roll(world, 3))
		world_turn(world);
}

static bool is_drained(struct world *world)
{
	each_item(item, &world->model)
		if (item->stage)
			return false;
	return !world->model.job.action && !world->wishes.count;
}

/* One round of what a sound system does once the faults have stopped. */
static void work_off(struct world *world)
{
	struct client *client = world->clients;

	for (size_t i = 0; i < CLIENT_COUNT; i++)
		if (world->clients[i].unit && !world->clients[i].concluding)
			client_conclude(&world->clients[i]);
	for (size_t i = 0; i < CLIENT_COUNT; i++)
		if (world->clients[i].consumer)
			client_unsubscribe(&world->clients[i]);
	world_settle(world);
	if (client->unit)
		client_leave(client, ENDING_CLEAN);
	if (!client->session)
		client_connect(client);
	if (client->consumer)
		client_unsubscribe(client);
	client_decide(client);
	for (enum sim_place place = 0; place < PLACE_COUNT && !world->disk_failed; place++) {
		operator_pause(world, place,
			       (struct pause_order){true, PAUSE_ALL, .by = SLICE("sim")});
		client_subscribe(client, place, false);
		for (world_settle(world);
		     client->consumer && world_queue(world, place)->counts[ENTRY_IN_FLIGHT] &&
		     !world->disk_failed;
		     world_settle(world))
			for (size_t i = 0; i < CLIENT_COUNT; i++)
				client_settle(&world->clients[i], false);
		if (client->consumer)
			client_unsubscribe(client);
		if (!client->session)
			client_connect(client);
	}
	world->now_ms += 1000;
	world_settle(world);
}

static void drain(struct world *world)
{
	for (unsigned rounds = 0; !rounds || world->disk_failed || !is_drained(world); rounds++) {
		expect(rounds < MOST_UNITS, "the work does not drain");
		if (world->disk_failed)
			world_crash(world);
		work_off(world);
	}
	for (enum sim_place place = 0; place < PLACE_COUNT; place++) {
		const struct queue *queue = world_queue(world, place);

		expect(!queue->reserved.messages && !queue->reserved.bytes && !queue->uncommitted,
		       "place %d has room reserved for nothing", place);
	}
	expect(!world->broker->entry_count && !world->broker->transaction_bytes &&
		       !world->broker->prepared_bytes,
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
			operator_furnish(world);
		world_settle(world);
	} while (world->disk_failed);
	for (unsigned step = 0; step < steps; step++)
		take_step(world);
	drain(world);
	world_free(world);
	free(world);
}
