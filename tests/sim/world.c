#include "sim/world.h"

#include "broker/api/xa.h"
#include "broker/broker.h"
#include "format/timestamp.h"
#include "sim/coverage.h"
#include "support/dice.h"

unsigned world_roll(struct world *world, unsigned sides)
{
	return (unsigned)dice_roll(&world->dice, sides);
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
	struct wish *wish = CONTAINER_OF(request, struct wish, request);

	expect(!wish->answered, "a request was answered twice");
	sim_trace("answer %d to %u: %s", wish->kind, wish->number,
		  refusal ? refusal->detail : "yes");
	wish->answered = true;
	wish->refused = refusal;
	wish->durable_turn = wish->world->durable.turn;
}

struct request *world_wish(struct world *world, struct wish wish)
{
	struct wish *kept = NEW(struct wish);

	*kept = wish;
	kept->world = world;
	kept->request.done = on_answer;
	array_push(&world->wishes, kept);
	return &kept->request;
}

/* These have to be known before the step is, since they take away causes. */
static void judge_refusal(struct world *world, const struct wish *wish)
{
	struct model *model = &world->model;

	expect(wish->kind != TO_ACKNOWLEDGE, "an acknowledgement of message %u was refused",
	       wish->number);
	if (wish->kind == TO_SEND) {
		model_withdraw(model, wish->number);
		coverage_count(SITUATION_LIST_REFUSED,
			       place_set_is_list(model->sends[wish->number].destinations));
	}
	if (wish->kind == TO_COMMIT || wish->kind == TO_PREPARE) {
		expect(model->units[wish->number].stage != UNIT_COMMITTED,
		       "unit %u was refused, but had committed", wish->number);
		model_roll_back(model, (int)wish->number);
	}
}

static void judge_sent(struct send_model *send, const struct wish *wish)
{
	if (send->stage == SEND_OFFERED && send->may_land_unseen)
		send->stage = SEND_LANDED;
	expect(send->stage == SEND_LANDED, "message %u was confirmed, and is nowhere",
	       wish->number);
	expect(!send->stored || send->landed_turn <= wish->durable_turn,
	       "message %u was confirmed before it was durable", wish->number);
}

static void judge_confirm(struct world *world, const struct wish *wish)
{
	struct model *model = &world->model;

	if (wish->kind == TO_SEND && !model->sends[wish->number].unit)
		judge_sent(&model->sends[wish->number], wish);
	expect(wish->stored_turn <= wish->durable_turn,
	       "the acknowledgement of %u was confirmed before it was durable", wish->number);
	if (wish->kind != TO_COMMIT && wish->kind != TO_PREPARE)
		return;

	struct unit *unit = &model->units[wish->number];

	if (unit->stage == UNIT_COMMITTING)
		*unit = (struct unit){.stage = UNIT_COMMITTED};
	expect(unit->changed_turn <= wish->durable_turn || !unit->stored ||
		       unit->stage != (wish->kind == TO_COMMIT ? UNIT_COMMITTED : UNIT_PREPARED),
	       "unit %u was confirmed before it was durable", wish->number);
}

static void judge_answers(struct world *world, bool refusals)
{
	for (size_t i = 0; i < world->wishes.count;) {
		struct wish *wish = world->wishes.items[i];

		if (!wish->answered || wish->refused != refusals) {
			i++;
			continue;
		}
		(refusals ? judge_refusal : judge_confirm)(world, wish);
		if (wish->kind == TO_COMMIT && wish->client->unit == (int)wish->number) {
			wish->client->unit = 0;
			wish->client->concluding = false;
		}
		array_remove(&world->wishes, i);
		free(wish);
	}
}

void world_follow(struct world *world)
{
	judge_answers(world, true);
	model_follow(&world->model, world_survey(world));
	judge_answers(world, false);
	if (world->job_end.came)
		model_end_job(&world->model, world->job_end.ran_to_its_end, world->job_end.done,
			      world->job_end.skipped);
	world->job_end.came = false;
}

void world_observe(struct world *world)
{
	for (struct client *client = world->clients; client < world->clients + CLIENT_COUNT;
	     client++)
		if (client->terminated)
			client_leave(client, ENDING_CLEAN);
	world_follow(world);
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
	world_observe(world);
	if (broker_is_idle(world->broker))
		model_check_rest(&world->model);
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
		world->doubtful = count;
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

/* What a failed read has gathered is not to be trusted, so the dying broker is given none of it. */
static void empty_out(struct store_read *read)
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

void world_settle(struct world *world)
{
	for (unsigned turns = 0; !world->disk_failed && !(turns && broker_is_idle(world->broker));
	     turns++) {
		expect(turns < 100 * MOST_MESSAGES, "the broker never comes to rest");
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

/* It is told that its batches are done, only so that it can be freed. */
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
			empty_out(read);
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
	array_each(wish, &world->wishes)
		free(*wish);
	world->wishes.count = 0;
	memset(world->plain, 0, sizeof(world->plain));
	world->job_end.came = world->disk_failed = world->discarding = false;
}

/* Loading changes no message, so a mishap in it only means starting again. */
static void load_broker(struct world *world)
{
	for (;;) {
		world->broker = broker_create(&world->options, &world->port, &world->log,
					      (struct instant){world->now_ms, world->now_ms});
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

static bool has_come_back_to(struct world *world, const struct model *snapshot)
{
	const struct job_report *job = unreported_job(world);
	struct model model = model_copy(snapshot);
	bool prepared[MOST_UNITS + 1] = {0};
	bool agrees = true;

	model_crash(&model);
	client_connect(world->clients);
	xa_recover(world->clients->session, note_branch, prepared);
	client_leave(world->clients, ENDING_CLEAN);
	for (int unit = 1; unit <= MOST_UNITS; unit++)
		agrees &= prepared[unit] == (model.units[unit].stage == UNIT_PREPARED);
	/* A slice that took only messages which are not persistent shows in the job alone. */
	if (!agrees || !model_agrees(&model, world_survey(world)) ||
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
	world->doubtful = world->snapshots.count = 0;
}

static void recover(struct world *world)
{
	load_broker(world);
	expect((world->doubtful &&
		has_come_back_to(world, &world->snapshots.items[world->doubtful - 1])) ||
		       has_come_back_to(world, &world->durable),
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
	world_settle(world);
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
	array_free(&world->wishes);
	array_free(&world->survey.entries);
	array_free(&world->delivered);
}
