#include "sim/world.h"

#include "broker/broker.h"
#include "format/timestamp.h"
#include "sim/roll.h"
#include "sim/situations.h"

enum {
	LONGEST_HISTORY_MS = 16000,
};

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

bool is_archive_job_midway(const struct job_report *report)
{
	return report->spec.action >= JOB_RESTORE && report->done && report->done < report->matched;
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
	if (report->spec.dry_run) {
		world->preview.mark = report->mark ? slice_to_string(slice_of(report->mark)) : NULL;
		return;
	}
	coverage_count(SITUATION_ARCHIVE_JOB_CANCELLED,
		       is_archive_job_midway(report) && report->state == JOB_CANCELLED);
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

static void reclaim_nothing(struct store_port *port)
{
	(void)port;
}

static void close_turn(struct world *world)
{
	if (world->batch_is_new) {
		struct model snapshot = model_copy(&world->model);

		snapshot.expected = world->model.expected;
		world->model.expected = (expected_events){0};
		array_push(&world->snapshots, snapshot);
	}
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

static void add_commit_count(struct world *world, struct batch *batch)
{
	world->commit_count++;

	struct slice count = {(const char *)&world->commit_count, sizeof(world->commit_count)};

	array_push(&batch->changes, (struct change){.kind = CHANGE_PUT_RECORD,
						    .record = {RECORD_PAGE, 1, blob_create(count),
							       STREAM_COMMIT_COUNT}});
}

void world_note_stored(struct world *world, const struct batch *batch)
{
	model_free(&world->durable);
	world->durable = world->snapshots.items[0];
	array_remove(&world->snapshots, 0);
	store_model_commit(&world->store, batch, world->durable.now_ms);
	trace_check_batch(world, &world->durable);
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
	add_commit_count(world, list_first(&group, struct batch, link));
	world->disk_failed = !world->disk->commit(world->disk, &group);
	if (world->disk_failed) {
		world->batches_in_doubt = count;
		list_append_all(&group, &world->batches);
		list_append_all(&world->batches, &group);
		return;
	}
	for (struct batch *batch; (batch = list_take(&group, struct batch, link));) {
		world_note_stored(world, batch);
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

void world_discard_broker(struct world *world)
{
	world->disk_failed = world->discarding = true;
	search_check_cancel(&world->search);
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
	memset(world->latest_queue_ids, 0, sizeof(world->latest_queue_ids));
	world->job_end.came = world->disk_failed = world->discarding = false;
}

/* Loading changes no message, so after a disk fault during a load it is simply repeated. */
void world_load_broker(struct world *world)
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
		world_discard_broker(world);
		world->disk->crash(world->disk);
	}
}

void world_forget_snapshots(struct world *world)
{
	array_each(snapshot, &world->snapshots)
		model_free(snapshot);
	world->batches_in_doubt = world->snapshots.count = 0;
}

void world_create(struct world *world, uint64_t seed, struct disk *disk)
{
	*world = (struct world){
		.dice = seed,
		.now_ms = YEAR_MS,
		.log = {LOG_ERROR, on_log},
		.principal = principal_create(SLICE("sim"), ROLE_APP),
		.port = {.commit = hold_batch, .read = hold_read, .reclaim_space = reclaim_nothing},
		.disk = disk,
		.model.turn = 1,
	};
	world->store.sends = world->model.sends;
	world->store.rules = history_rules_roll(&world->dice, LONGEST_HISTORY_MS);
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
		.disk_bytes = DISK_BYTES,
		.history = world->store.rules.limits,
		.fresh_identity = "sim",
	};
	world->model.idle_ms = world->durable.idle_ms = world->options.idle_destination_ms;
	for (unsigned count = 1 + world_roll(world, 6); count--;)
		world->favourites |= place_bit(world_roll(world, TOPIC_WILDCARD));
	list_init(&world->batches);
	list_init(&world->reads);
	for (size_t i = 0; i < CLIENT_COUNT; i++)
		world->clients[i].world = world;
	world_load_broker(world);
}

void world_free(struct world *world)
{
	world_discard_broker(world);
	world->disk->free(world->disk);
	principal_release(world->principal);
	world_forget_snapshots(world);
	model_free(&world->model);
	model_free(&world->durable);
	array_free(&world->snapshots);
	array_free(&world->requests);
	array_free(&world->observation.entries);
	array_free(&world->delivered);
	array_free(&world->overdue);
	array_free(&world->configured_queue_ids);
	free(world->preview.mark);
	store_model_free(&world->store);
}
