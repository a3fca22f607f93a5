/* Crashes or restarts the broker, and requires it to come back with exactly what was durable. */
#include "broker/api/xa.h"
#include "broker/broker.h"
#include "sim/faulty_vfs.h"
#include "sim/situations.h"
#include "sim/world.h"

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

/* A topic that has only been published to has no record, so it may be gone. */
static void allow_for_unstored_topics(struct model *model, const struct world *world)
{
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++)
		if (place_named(place).type == DESTINATION_TOPIC &&
		    !model->destinations[place].configured && !world_destination(world, place))
			model->destinations[place].id = 0;
}

static bool has_recovered(struct world *world)
{
	const struct job_report *job = unreported_job(world);
	struct model model = model_copy(&world->durable);
	bool prepared[MAX_TRANSACTIONS + 1] = {0};
	bool agrees = true;

	model_crash(&model);
	allow_for_unstored_topics(&model, world);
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

static void recover(struct world *world)
{
	world_load_broker(world);
	expect(has_recovered(world), "what came back is not what was durable");
	trace_check_restart(world);
	world_forget_snapshots(world);
	world->model.turn++;
	world_watch_job(world);

	const struct job_report *job = unreported_job(world);

	coverage_count(SITUATION_ARCHIVE_JOB_RESUMED,
		       job && job->state == JOB_RUNNING && is_archive_job_midway(job));
	if (job)
		job_await(world->broker, job->id, &world->watch);
	else
		model_start_job(&world->model, (struct job_model){0});
}

static bool is_last_commit_stored(const struct world *world)
{
	struct store_read read = {
		.kind = READ_PAGES, .stream = STREAM_COMMIT_COUNT, .last_id = 1, .max_pages = 1};
	struct slice count = {(const char *)&world->commit_count, sizeof(world->commit_count)};
	bool is_stored = false;

	expect(world->disk->read(world->disk, &read), "the store cannot be read");
	array_each(page, &read.records) {
		is_stored = slice_equal(blob_slice(page->bytes), count);
		blob_release(page->bytes);
	}
	array_free(&read.records);
	return is_stored;
}

/* Learns whether a commit that failed has been stored all the same, and checks the pages. */
static void inspect_disk(struct world *world)
{
	faulty_vfs_suspend_faults(true);
	if (world->batches_in_doubt && is_last_commit_stored(world)) {
		list_each(batch, &world->batches, struct batch, link) {
			world_note_stored(world, batch);
			if (!--world->batches_in_doubt)
				break;
		}
	}
	store_model_compare_pages(&world->store, world->disk);
	faulty_vfs_suspend_faults(false);
}

void world_crash(struct world *world)
{
	sim_trace("crash");
	world->disk->crash(world->disk);
	inspect_disk(world);
	world_discard_broker(world);
	recover(world);
}

void world_restart(struct world *world)
{
	sim_trace("restart");
	broker_stop(world->broker);
	world_run_until_idle(world);
	if (world->disk_failed)
		return;
	trace_check_complete(world);
	world->disk->restart(world->disk);
	inspect_disk(world);
	world_discard_broker(world);
	recover(world);
}
