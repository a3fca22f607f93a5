#include "sim/world.h"

#include "broker/api/xa.h"
#include "broker/broker.h"
#include "format/timestamp.h"
#include "sim/roll.h"
#include "sim/situations.h"

unsigned world_roll(struct world *world, unsigned sides)
{
	return roll(&world->dice, sides);
}

enum sim_place world_pick(struct world *world)
{
	for (;;) {
		enum sim_place place = world_roll(world, TOPIC_WILDCARD);

		if (place_is_in(place, world->favourites) || !world_roll(world, 16))
			return place;
	}
}

static void on_answer(struct request *request, const struct status *refusal)
{
	struct tracked_request *asked = CONTAINER_OF(request, struct tracked_request, request);

	expect(!asked->answered, "a request was answered twice");
	sim_trace("answer %d to %u: %s", asked->kind, asked->number,
		  refusal ? refusal->detail : "yes");
	asked->answered = true;
	asked->refused = refusal;
	asked->durable_turn = asked->world->durable.turn;
}

struct request *world_request(struct world *world, struct tracked_request asked)
{
	struct tracked_request *kept = NEW(struct tracked_request);

	*kept = asked;
	kept->world = world;
	kept->request.done = on_answer;
	array_push(&world->requests, kept);
	return &kept->request;
}

/* Refusals are applied before the model takes its step, since they withdraw causes. */
static void check_refusal(struct world *world, const struct tracked_request *asked)
{
	struct model *model = &world->model;

	expect(asked->kind != REQUEST_ACKNOWLEDGE, "an acknowledgement of message %u was refused",
	       asked->number);
	if (asked->kind == REQUEST_SEND) {
		model_withdraw(model, asked->number);
		coverage_count(SITUATION_LIST_REFUSED,
			       place_set_is_list(model->sends[asked->number].destinations));
	}
	if (asked->kind == REQUEST_COMMIT || asked->kind == REQUEST_PREPARE) {
		expect(model->transactions[asked->number].stage != TX_COMMITTED,
		       "unit %u was refused, but had committed", asked->number);
		model_roll_back(model, (int)asked->number);
	}
}

static void check_confirmed_send(struct send_model *send, const struct tracked_request *asked)
{
	if (send->stage == SEND_OFFERED && send->may_pass_unseen)
		send->stage = SEND_ENQUEUED;
	expect(send->stage == SEND_ENQUEUED, "message %u was confirmed, and is nowhere",
	       asked->number);
	expect(!send->stored || send->enqueued_turn <= asked->durable_turn,
	       "message %u was confirmed before it was durable", asked->number);
}

static void check_confirm(struct world *world, const struct tracked_request *asked)
{
	struct model *model = &world->model;

	if (asked->kind == REQUEST_SEND && !model->sends[asked->number].tx)
		check_confirmed_send(&model->sends[asked->number], asked);
	expect(asked->stored_turn <= asked->durable_turn,
	       "the acknowledgement of %u was confirmed before it was durable", asked->number);
	if (asked->kind != REQUEST_COMMIT && asked->kind != REQUEST_PREPARE)
		return;

	struct tx_model *tx = &model->transactions[asked->number];

	if (tx->stage == TX_COMMITTING)
		*tx = (struct tx_model){.stage = TX_COMMITTED};
	expect(tx->changed_turn <= asked->durable_turn || !tx->stored ||
		       tx->stage != (asked->kind == REQUEST_COMMIT ? TX_COMMITTED : TX_PREPARED),
	       "unit %u was confirmed before it was durable", asked->number);
}

static void check_answers(struct world *world, bool refusals)
{
	for (size_t i = 0; i < world->requests.count;) {
		struct tracked_request *asked = world->requests.items[i];

		if (!asked->answered || asked->refused != refusals) {
			i++;
			continue;
		}
		(refusals ? check_refusal : check_confirm)(world, asked);
		if (asked->kind == REQUEST_COMMIT && asked->client->tx == (int)asked->number) {
			asked->client->tx = 0;
			asked->client->committing = false;
		}
		array_remove(&world->requests, i);
		free(asked);
	}
}

void world_check(struct world *world)
{
	check_answers(world, true);
	model_step(&world->model, world_observe(world));
	check_answers(world, false);
	if (world->job_end.came)
		model_end_job(&world->model, world->job_end.ran_to_its_end, world->job_end.done,
			      world->job_end.skipped);
	world->job_end.came = false;
}

void world_check_between_calls(struct world *world)
{
	for (struct client *client = world->clients; client < world->clients + CLIENT_COUNT;
	     client++)
		if (client->terminated)
			client_leave(client, ENDING_CLEAN);
	world_check(world);
}

static void on_job_end(struct job_waiter *watch, const struct job_report *report,
		       const struct status *refusal)
{
	struct world *world = CONTAINER_OF(watch, struct world, watch);

	sim_trace("the job ends: %s", refusal ? refusal->detail : job_state_names[report->state]);
	if (world->broker->phase != BROKER_SERVING)
		return;
	memset(&world->job_end, 0, sizeof(world->job_end));
	world->job_end.came = true;
	if (refusal)
		return;
	world->reported_job_id = report->id;
	world->job_end.ran_to_its_end = report->state == JOB_DONE;
	world->job_end.done = report->done;
	for (enum job_skip skip = 0; skip < SKIP_COUNT; skip++)
		world->job_end.skipped += report->skipped[skip];
}

void world_watch_job(struct world *world)
{
	world->watch = (struct job_waiter){.until_ms = NEVER_MS, .done = on_job_end};
}

static void hold_batch(struct store_port *port, struct batch *batch)
{
	struct world *world = CONTAINER_OF(port, struct world, port);

	expect(!world->batch_is_new, "one turn made two batches");
	list_append(&world->batches, &batch->link);
	world->batch_is_new = true;
}

static void hold_read(struct store_port *port, struct store_read *read)
{
	list_append(&CONTAINER_OF(port, struct world, port)->reads, &read->link);
}

static void close_turn(struct world *world)
{
	if (world->batch_is_new)
		array_push(&world->snapshots, model_copy(&world->model));
	world->batch_is_new = false;
	world->model.turn++;
}

void world_turn(struct world *world)
{
	broker_set_time(world->broker, (struct instant){world->now_ms, world->now_ms});
	broker_run(world->broker);
	world_check_between_calls(world);
	if (broker_is_idle(world->broker))
		model_check_idle(&world->model);
	close_turn(world);
}

void world_commit(struct world *world, size_t most_batches)
{
	size_t count = MIN(most_batches, world->snapshots.count);
	struct list group;

	if (!count || world->disk_failed)
		return;
	sim_trace("commit %zu", count);
	list_init(&group);
	for (size_t i = 0; i < count; i++)
		list_move_last(&group, world->batches.ends.next);
	world->disk_failed = !world->disk->commit(world->disk, &group);
	if (world->disk_failed) {
		world->batches_in_doubt = count;
		list_append_all(&group, &world->batches);
		list_append_all(&world->batches, &group);
		return;
	}
	for (struct batch *batch; (batch = list_take(&group, struct batch, link));) {
		model_free(&world->durable);
		world->durable = world->snapshots.items[0];
		array_remove(&world->snapshots, 0);
		batch->done(batch);
	}
}

/* The partial results of a failed read cannot be trusted, so the broker is given none. */
static void discard_results(struct store_read *read)
{
	for (; read->kind == READ_RECORDS && read->records.count; read->records.count--)
		blob_release(read->records.items[read->records.count - 1].bytes);
	for (; read->kind == READ_ENTRIES && read->rows.count; read->rows.count--)
		blob_release(read->rows.items[read->rows.count - 1].entry.provenance);
}

void world_read(struct world *world)
{
	struct store_read *read = list_first(&world->reads, struct store_read, link);

	if (!read || world->disk_failed)
		return;
	world->disk_failed = !world->disk->read(world->disk, read);
	if (world->disk_failed)
		return;
	link_remove(&read->link);
	read->done(read);
}

void world_run_until_idle(struct world *world)
{
	for (unsigned turns = 0; !world->disk_failed && !(turns && broker_is_idle(world->broker));
	     turns++) {
		expect(turns < 100 * MAX_MESSAGES, "the broker never comes to rest");
		world_commit(world, SIZE_MAX);
		world_read(world);
		world_turn(world);
	}
}

static void on_log(struct log *log, enum log_level level, struct slice line)
{
	expect(CONTAINER_OF(log, struct world, log)->disk_failed || level != LOG_ERROR,
	       "the broker logs: %.*s", SLICE_ARGS(line));
}

/* Frees the broker as a crash would. Its batches are reported as done, but never stored. */
static void discard_broker(struct world *world)
{
	world->disk_failed = world->discarding = true;
	do {
		broker_stop(world->broker);
		broker_run(world->broker);
		world->batch_is_new = false;
		for (struct batch *batch; (batch = list_take(&world->batches, struct batch, link));)
			batch->done(batch);
		for (struct store_read *read;
		     (read = list_take(&world->reads, struct store_read, link));) {
			discard_results(read);
			read->done(read);
		}
	} while (!broker_is_idle(world->broker) || world->broker->phase == BROKER_LOADING ||
		 world->broker->phase == BROKER_SERVING);
	for (struct client *client = world->clients; client < world->clients + CLIENT_COUNT;
	     client++) {
		session_free(client->session);
		*client = (struct client){.world = world};
	}
	broker_free(world->broker);
	array_each(asked, &world->requests)
		free(*asked);
	world->requests.count = 0;
	memset(world->plain, 0, sizeof(world->plain));
	world->job_end.came = world->disk_failed = world->discarding = false;
}

/* Loading changes no message, so after a disk fault during a load it is simply repeated. */
static void load_broker(struct world *world)
{
	for (;;) {
		world->broker = broker_create(&world->options, &world->port, &world->log,
					      (struct instant){world->now_ms, world->now_ms});
		/* With no leaf left expanded, a pointer to an entry that outlives its turn is
		 * caught. */
		world->broker->queues->entry_pool.leaves_per_index = 0;
		world->broker->queues->entry_pool.shared_leaves = 0;
		while (world->broker->phase == BROKER_LOADING && !world->disk_failed) {
			world_read(world);
			broker_run(world->broker);
			world->batch_is_new = false;
			if (!list_empty(&world->batches))
				world->disk_failed =
					!world->disk->commit(world->disk, &world->batches);
			for (struct batch *batch;
			     !world->disk_failed &&
			     (batch = list_take(&world->batches, struct batch, link));)
				batch->done(batch);
		}
		expect(world->broker->phase != BROKER_FAILED, "%s", world->broker->failure.detail);
		if (!world->disk_failed)
			return;
		discard_broker(world);
		world->disk->crash(world->disk);
	}
}

static void note_branch(void *prepared, struct xid xid)
{
	((bool *)prepared)[xid.format] = true;
}

static bool note_newest(void *newest, const struct job_report *report)
{
	*(const struct job_report **)newest = report;
	return false;
}

static const struct job_report *unreported_job(const struct world *world)
{
	const struct job_report *newest = NULL;

	jobs_list(world->broker, UINT64_MAX, note_newest, &newest);
	return newest && newest->id > world->reported_job_id ? newest : NULL;
}

static bool has_recovered_to(struct world *world, const struct model *snapshot)
{
	const struct job_report *job = unreported_job(world);
	struct model model = model_copy(snapshot);
	bool prepared[MAX_TRANSACTIONS + 1] = {0};
	bool agrees = true;

	model_crash(&model);
	client_connect(world->clients);
	xa_recover(world->clients->session, note_branch, prepared);
	client_leave(world->clients, ENDING_CLEAN);
	for (int tx = 1; tx <= MAX_TRANSACTIONS; tx++)
		agrees &= prepared[tx] == (model.transactions[tx].stage == TX_PREPARED);
	/* A job's slice that changed only non-persistent messages shows only in the job's count. */
	if (!agrees || !model_agrees(&model, world_observe(world)) ||
	    (job && (!model.job.action || job->done < model.job.changed))) {
		model_free(&model);
		return false;
	}
	model.turn = world->model.turn;
	model_free(&world->model);
	model_free(&world->durable);
	world->model = model;
	world->durable = model_copy(&model);
	return true;
}

static void forget_snapshots(struct world *world)
{
	array_each(snapshot, &world->snapshots)
		model_free(snapshot);
	world->batches_in_doubt = world->snapshots.count = 0;
}

static void recover(struct world *world)
{
	load_broker(world);
	expect((world->batches_in_doubt &&
		has_recovered_to(world, &world->snapshots.items[world->batches_in_doubt - 1])) ||
		       has_recovered_to(world, &world->durable),
	       "what came back is not what was durable");
	forget_snapshots(world);
	world->model.turn++;
	world_watch_job(world);
	if (unreported_job(world))
		job_await(world->broker, unreported_job(world)->id, &world->watch);
	else
		model_start_job(&world->model, (struct job_model){0});
}

void world_crash(struct world *world)
{
	sim_trace("crash");
	discard_broker(world);
	world->disk->crash(world->disk);
	recover(world);
}

void world_restart(struct world *world)
{
	sim_trace("restart");
	broker_stop(world->broker);
	world_run_until_idle(world);
	if (world->disk_failed)
		return;
	discard_broker(world);
	world->disk->restart(world->disk);
	recover(world);
}

void world_create(struct world *world, uint64_t seed, struct disk *disk)
{
	*world = (struct world){
		.dice = seed,
		.now_ms = YEAR_MS,
		.log = {LOG_ERROR, on_log},
		.principal = principal_create(SLICE("sim"), ROLE_APP),
		.port = {.commit = hold_batch, .read = hold_read},
		.disk = disk,
		.model.turn = 1,
	};
	world->options = (struct broker_options){
		.auto_create = true,
		.idle_destination_ms = 20 + world_roll(world, 300),
		.message_bytes = MIB,
		.cache_bytes = world_roll(world, 2) ? MIB : world_roll(world, 2000),
		.uncommitted_bytes = world_roll(world, 4) ? MIB : 4 * KIB,
		.parked_bytes = world_roll(world, 4) ? MIB : KIB,
		.transaction_bytes = world_roll(world, 8) ? MIB : KIB,
		.resend_window_ms = YEAR_MS,
		.resend_bytes = MIB,
		.fresh_identity = "sim",
	};
	world->model.idle_ms = world->durable.idle_ms = world->options.idle_destination_ms;
	for (unsigned count = 1 + world_roll(world, 6); count--;)
		world->favourites |= place_bit(world_roll(world, TOPIC_WILDCARD));
	list_init(&world->batches);
	list_init(&world->reads);
	for (size_t i = 0; i < CLIENT_COUNT; i++)
		world->clients[i].world = world;
	load_broker(world);
}

void world_free(struct world *world)
{
	discard_broker(world);
	world->disk->free(world->disk);
	principal_release(world->principal);
	forget_snapshots(world);
	model_free(&world->model);
	model_free(&world->durable);
	array_free(&world->snapshots);
	array_free(&world->requests);
	array_free(&world->observation.entries);
	array_free(&world->delivered);
}
