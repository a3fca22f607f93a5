#include "sim/world.h"

#include <inttypes.h>

#include "base/timestamp.h"
#include "broker/xa.h"
#include "support/dice.h"

unsigned world_roll(struct world *world, unsigned sides)
{
	return (unsigned)dice_roll(&world->dice, sides);
}

struct place world_place(enum sim_place place)
{
	static const char *const names[] = {"a", "b", "c", "all", "odd", "DLQ"};

	if (place == TAKES_ALL || place == TAKES_ODD)
		return (struct place){DESTINATION_TOPIC, SLICE("t"), slice_of(names[place])};
	return (struct place){DESTINATION_QUEUE, .name = slice_of(names[place])};
}

struct queue *world_queue(const struct world *world, enum sim_place place)
{
	return registry_find_queue(&world->broker->registry, world_place(place));
}

static void count_queue(const struct queue *queue, enum sim_place place, struct census *census)
{
	static const unsigned seen_as[] = {[ENTRY_READY] = SEEN_READY,
					   [ENTRY_SCHEDULED] = SEEN_WAITING,
					   [ENTRY_IN_FLIGHT] = SEEN_IN_FLIGHT,
					   [ENTRY_RETRYING] = SEEN_WAITING,
					   [ENTRY_HELD] = SEEN_HELD};
	uint64_t counts[ENTRY_STATE_COUNT] = {0};
	struct load load = {0};

	for (const struct entry *entry = entry_index_next(&queue->index, MARK_PRESENT, 0); entry;
	     entry = entry_index_next(&queue->index, MARK_PRESENT, entry->position + 1)) {
		expect(census->count < COUNT_OF(census->entries), "messages multiply");
		census->entries[census->count++] = (struct sighting){
			entry->body_bytes, entry->id,       place,
			entry->position,   entry->priority, seen_as[entry->state]};
		counts[entry->state]++;
		load_add(&load, load_of(entry));
	}
	expect(load.messages == queue->load.messages && load.bytes == queue->load.bytes &&
		       !memcmp(counts, queue->counts, sizeof(counts)),
	       "the counts of place %d are wrong", place);
}

static void take_census(const struct world *world, struct census *census)
{
	census->count = 0;
	for (enum sim_place place = 0; place < PLACE_COUNT; place++)
		if (world_queue(world, place))
			count_queue(world_queue(world, place), place, census);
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
	if (wish->kind == TO_SEND)
		model_withdraw(model, wish->number);
	if (wish->kind == TO_COMMIT || wish->kind == TO_PREPARE) {
		expect(model->units[wish->number].stage != UNIT_COMMITTED,
		       "unit %u was refused, but had committed", wish->number);
		model_roll_back(model, (int)wish->number);
	}
}

/* A send that has been refused since is no part of the unit. */
static bool touches_disk(struct world *world, int unit)
{
	each_item(item, &world->durable) {
		const struct item *now = world->model.items[model_number_of(&world->durable, item)];

		if (item->persistent && item->stage &&
		    (item->acked_in == unit ||
		     (item->sent_in == unit && (now->stage || now->landed_turn))))
			return true;
	}
	return false;
}

static void judge_confirm(struct world *world, const struct wish *wish)
{
	struct model *model = &world->model;
	const struct item *item = wish->item;

	if (wish->kind == TO_SEND && item)
		expect(item->landed_turn &&
			       (!item->persistent || item->landed_turn <= wish->durable_turn),
		       "message %u was confirmed before it was durable", wish->number);
	if (wish->kind == TO_ACKNOWLEDGE && item)
		expect(item->changed_turn <= wish->durable_turn,
		       "the acknowledgement of %u was confirmed before it was durable",
		       wish->number);
	if (wish->kind != TO_COMMIT && wish->kind != TO_PREPARE)
		return;

	struct unit *unit = &model->units[wish->number];

	if (unit->stage == UNIT_COMMITTING)
		*unit = (struct unit){UNIT_COMMITTED, 0};
	expect(unit->changed_turn <= wish->durable_turn ||
		       !touches_disk(world, (int)wish->number) ||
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

void world_observe(struct world *world)
{
	struct census census;

	for (struct client *client = world->clients; client < world->clients + CLIENT_COUNT;
	     client++)
		if (client->expelled)
			client_leave(client, ENDING_CLEAN);
	judge_answers(world, true);
	take_census(world, &census);
	model_follow(&world->model, &census, world->handings.items, world->handings.count,
		     world->now_ms);
	world->handings.count = 0;
	judge_answers(world, false);
	if (world->job_end.came)
		model_end_job(&world->model, world->job_end.ran_to_its_end, world->job_end.done,
			      world->job_end.skipped);
	world->job_end.came = false;
}

static void on_job_end(struct job_watch *watch, const struct job_report *report,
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
	world->watch = (struct job_watch){.until_ms = NEVER_MS, .done = on_job_end};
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
		array_push(&world->snapshots, world->model);
	world->batch_is_new = false;
	world->model.turn++;
}

void world_turn(struct world *world)
{
	broker_set_time(world->broker, (struct instant){world->now_ms, world->now_ms});
	broker_run(world->broker);
	world_observe(world);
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
		blob_release(read->rows.items[read->rows.count - 1].entry.trail);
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
	world->disk_failed = true;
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
	world->wishes.count = world->handings.count = 0;
	world->job_end.came = world->disk_failed = false;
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

static bool has_come_back_to(struct world *world, struct model model)
{
	const struct job_report *job = unreported_job(world);
	bool prepared[MOST_UNITS + 1] = {0};
	struct census census;
	bool agrees = true;

	model_crash(&model);
	take_census(world, &census);
	xa_recover(world->broker, note_branch, prepared);
	for (int unit = 1; unit <= MOST_UNITS; unit++)
		agrees &= prepared[unit] == (model.units[unit].stage == UNIT_PREPARED);
	for (enum sim_place place = 0; place < PLACE_COUNT; place++) {
		const struct queue *queue = world_queue(world, place);
		enum pause_scope scope = queue ? queue->destination->pause.scope : PAUSE_NONE;

		agrees &= !!(scope & PAUSE_PRODUCERS) == model.rules[place].stops_producers &&
			  !!(scope & PAUSE_CONSUMERS) == model.rules[place].stops_consumers;
	}
	/* A slice that took only messages which are not persistent shows in the job alone. */
	if (!agrees || !model_agrees(&model, &census) ||
	    (job && (!model.job.action || job->done < model.job.changed)))
		return false;
	model.turn = world->model.turn;
	world->model = world->durable = model;
	return true;
}

static void recover(struct world *world)
{
	load_broker(world);
	expect((world->doubtful &&
		has_come_back_to(world, world->snapshots.items[world->doubtful - 1])) ||
		       has_come_back_to(world, world->durable),
	       "what came back is not what was durable");
	world->doubtful = world->snapshots.count = 0;
	world->model.turn++;
	world_watch_job(world);
	if (unreported_job(world))
		job_watch(world->broker, unreported_job(world)->id, &world->watch);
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
		.idle_destination_ms = YEAR_MS,
		.message_bytes = MIB,
		.cache_bytes = world_roll(world, 2) ? MIB : world_roll(world, 2000),
		.uncommitted_bytes = world_roll(world, 4) ? MIB : 4 * KIB,
		.parked_bytes = world_roll(world, 4) ? MIB : KIB,
		.transaction_bytes = world_roll(world, 8) ? MIB : KIB,
		.resend_window_ms = YEAR_MS,
		.resend_bytes = MIB,
		.fresh_identity = "sim",
	};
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
	array_free(&world->snapshots);
	array_free(&world->wishes);
	array_free(&world->handings);
	array_free(&world->delivered);
}
