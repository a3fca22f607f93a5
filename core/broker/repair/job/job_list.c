/*
 * The broker's list of jobs: starts, finds, awaits and restores them. Loop thread. The list is
 * sorted by id, and keeps at most LIMIT_ENDED_JOBS that have ended.
 */

#include <inttypes.h>

#include "broker/repair/job/archive_job.h"
#include "broker/repair/job/job_targets.h"

const char *const job_action_names[] = {
	"move",    "reprioritize",       "purge",  "retry", "copy", "deliver",
	"restore", "restore_priorities", "replay", NULL};
const char *const job_state_names[] = {"running", "done", "cancelled", "failed", NULL};
const char *const job_skip_names[] = {
	"",        "in_flight", "held",  "retrying", "expired", "consumed", "no_subscriber",
	"damaged", "no_origin", "ready", "changed",  "dropped", "repeat",   NULL};

static const struct job_action_ops *const actions[] = {
	[JOB_MOVE] = &move_action,       [JOB_REPRIORITIZE] = &reprioritize_action,
	[JOB_PURGE] = &purge_action,     [JOB_RETRY] = &retry_action,
	[JOB_COPY] = &copy_action,       [JOB_DELIVER] = &deliver_action,
	[JOB_RESTORE] = &restore_action, [JOB_RESTORE_PRIORITIES] = &restore_priorities_action,
	[JOB_REPLAY] = &replay_action,
};

static struct job *job_create(struct broker *broker, uint64_t id)
{
	struct job *job = NEW(struct job);
	struct link *next = &broker->jobs->all.ends;

	job->broker = broker;
	job->report.id = id;
	list_init(&job->waiters);
	while (next->previous != &broker->jobs->all.ends &&
	       CONTAINER_OF(next->previous, struct job, link)->report.id > id)
		next = next->previous;
	link_insert_before(next, &job->link);
	return job;
}

static void job_free(struct job *job)
{
	assert(list_empty(&job->waiters));
	job_release_memory(job);
	link_remove(&job->link);
	array_free(&job->report.released_session_ids);
	blob_release(job->encoded_spec);
	blob_release(job->remote_record);
	free(job->report.user);
	free(job->report.peer);
	free(job->report.reason);
	free(job->report.token);
	free(job->report.failure);
	free(job->report.mark);
	free(job->idempotency_key);
	free(job->refusal);
	free(job);
}

void job_waiter_cancel(struct job_waiter *waiter)
{
	if (!waiter->job)
		return;
	scheduler_cancel(&waiter->job->broker->scheduler, &waiter->timeout);
	link_remove(&waiter->link);
	waiter->job = NULL;
}

static void answer(struct job_waiter *waiter, const struct status *refusal)
{
	const struct job *job = waiter->job;

	job_waiter_cancel(waiter);
	waiter->done(waiter, refusal ? NULL : &job->report, refusal);
}

static void answer_if_due(struct job_waiter *waiter)
{
	const struct job *job = waiter->job;

	if (job->phase == PHASE_ENDED ||
	    (job->accepted && waiter->until_ms <= broker_steady_ms(job->broker)))
		answer(waiter, job->refusal);
}

static size_t on_timeout(struct task *task)
{
	answer_if_due(CONTAINER_OF(task, struct job_waiter, timeout));
	return 0;
}

void job_notify_waiters(struct job *job)
{
	list_each(waiter, &job->waiters, struct job_waiter, link)
		answer_if_due(waiter);
}

static void add_waiter(struct job *job, struct job_waiter *waiter)
{
	waiter->job = job;
	waiter->timeout = (struct task){.run = on_timeout};
	list_append(&job->waiters, &waiter->link);
	scheduler_wake_at(&job->broker->scheduler, &waiter->timeout, waiter->until_ms);
	answer_if_due(waiter);
}

void job_move_to_history(struct job *job)
{
	struct broker *broker = job->broker;

	job_notify_waiters(job);
	if (!job->stored) {
		job_free(job);
		return;
	}
	job_release_memory(job);
	broker->jobs->ended_count++;
	list_each(oldest, &broker->jobs->all, struct job, link) {
		if (broker->jobs->ended_count <= LIMIT_ENDED_JOBS)
			break;
		if (oldest->phase != PHASE_ENDED || oldest == job)
			continue;
		journal_delete_record(&broker->journal, RECORD_JOB, oldest->report.id);
		job_free(oldest);
		broker->jobs->ended_count--;
	}
}

static bool restrict_to_mark(struct job *job, const struct queue *source, struct status *status)
{
	if (!match_set_from_mark(&job->allowed, job->broker, job->report.spec.mark, status))
		return false;
	if (job->allowed.queue_id != source->id)
		return status_fail(status, STATUS_CHANGED,
				   "%s is not the one that the dry run counted, or was deleted and "
				   "made again, so nothing was changed; do the dry run again.",
				   queue_label(source).text);
	job->last_position = MIN(job->last_position, match_set_last_position(&job->allowed));
	return true;
}

static struct filter *create_filter(const struct job *job, struct status *status)
{
	const struct filter_spec *spec = &job->report.spec.filter;

	return job->action->run_slice ? filter_create_for_archive(spec, status)
				      : filter_create(spec, status);
}

static bool prepare(struct job *job, struct status *status)
{
	const struct job_spec *spec = &job->report.spec;
	struct queue *source =
		job->action->find_source
			? job->action->find_source(job, status)
			: registry_require_queue(job->broker->registry, spec->source, status);

	if (!source)
		return false;
	job->filter = create_filter(job, status);
	if (!job->filter)
		return false;
	if (source->destination->job_id)
		return destination_refuse_busy(source->destination, status);
	if (!job->action->run_slice) {
		job->last_position = source->last_position;
		job->counted.queue_id = source->id;
		if (spec->mark.length && !restrict_to_mark(job, source, status))
			return false;
	}
	if (job->action->prepare && !job->action->prepare(job, source, status))
		return false;
	job->source_queue_id = source->id;
	job->report.counting = true;
	job_run_from_cursor(job, source);
	return true;
}

/*
 * An idempotency key is scoped to its user, so that nobody can discover or block another user's
 * job.
 */
static struct job *find_by_key(const struct broker *broker, const struct job_requester *requester)
{
	if (!requester->idempotency_key.length)
		return NULL;
	list_each(job, &broker->jobs->all, struct job, link)
		if (slice_is(requester->idempotency_key, job->idempotency_key) &&
		    slice_is(requester->user, job->report.user))
			return job;
	return NULL;
}

static void await_original(struct job *first, struct slice encoded_spec, struct job_waiter *waiter)
{
	struct status refusal;

	if (slice_equal(encoded_spec, blob_slice(first->encoded_spec))) {
		add_waiter(first, waiter);
		return;
	}
	status_set(&refusal, STATUS_INVALID,
		   "That Idempotency-Key belongs to job %" PRIu64
		   ", which was asked to do something else; use a new key.",
		   first->report.id);
	waiter->done(waiter, NULL, &refusal);
}

static void start_new(struct broker *broker, struct slice encoded_spec,
		      const struct job_requester *requester, struct job_waiter *waiter)
{
	struct job *job =
		job_create(broker, ownership_next_id(&broker->ownership, broker->jobs->last_id));
	struct status refusal;

	job->encoded_spec = blob_create(encoded_spec);
	job_spec_decode(blob_slice(job->encoded_spec), &job->report.spec);
	job->action = actions[job->report.spec.action];
	job->report.user = slice_to_string(requester->user);
	job->report.peer = slice_to_string(requester->peer);
	job->report.reason = slice_to_string(requester->reason);
	job->report.token = slice_to_string(requester->token);
	job->report.started_ms = broker_now_ms(broker);
	job->idempotency_key =
		slice_to_string(job->report.spec.dry_run ? SLICE("") : requester->idempotency_key);
	if (prepare(job, &refusal)) {
		broker->jobs->last_id = job->report.id;
		add_waiter(job, waiter);
	} else {
		job_free(job);
		waiter->done(waiter, NULL, &refusal);
	}
}

void job_start(struct broker *broker, const struct job_spec *spec,
	       const struct job_requester *requester, struct job_waiter *waiter)
{
	struct job *first = spec->dry_run ? NULL : find_by_key(broker, requester);
	struct buffer encoded = {0};

	assert(spec->action < JOB_ACTION_COUNT && spec->priority < PRIORITY_COUNT);
	job_spec_encode(spec, &encoded);
	if (first)
		await_original(first, buffer_slice(&encoded), waiter);
	else if (!job_preview_restore(broker, spec, requester, waiter))
		start_new(broker, buffer_slice(&encoded), requester, waiter);
	buffer_free(&encoded);
}

struct job *job_by_id(const struct broker *broker, uint64_t id)
{
	list_each(job, &broker->jobs->all, struct job, link)
		if (job->report.id == id)
			return job;
	return NULL;
}

static struct job *require(const struct broker *broker, uint64_t id, struct status *status)
{
	struct job *job = job_by_id(broker, id);

	if (job && !job->report.spec.dry_run)
		return job;
	status_set(status, STATUS_NOT_FOUND,
		   "There is no job %" PRIu64 "; the last %d that ended are listed under jobs.", id,
		   LIMIT_ENDED_JOBS);
	return NULL;
}

const struct job_report *job_require(const struct broker *broker, uint64_t id,
				     struct status *status)
{
	const struct job *job = require(broker, id, status);

	return job ? &job->report : NULL;
}

static struct job *find_or_refuse(const struct broker *broker, uint64_t id,
				  struct job_waiter *waiter)
{
	struct status refusal;
	struct job *job = require(broker, id, &refusal);

	if (!job)
		waiter->done(waiter, NULL, &refusal);
	return job;
}

void job_await(struct broker *broker, uint64_t id, struct job_waiter *waiter)
{
	struct job *job = find_or_refuse(broker, id, waiter);

	if (job)
		add_waiter(job, waiter);
}

void job_cancel(struct broker *broker, uint64_t id, struct job_waiter *waiter)
{
	struct job *job = find_or_refuse(broker, id, waiter);

	if (!job)
		return;
	if (job->phase <= PHASE_ACTING && !job->remote_record)
		job_stop(job, JOB_CANCELLED);
	waiter->until_ms = NEVER_MS;
	add_waiter(job, waiter);
}

void jobs_list(const struct broker *broker, uint64_t below_id, job_item *item, void *context)
{
	for (const struct link *link = broker->jobs->all.ends.previous;
	     link != &broker->jobs->all.ends; link = link->previous) {
		const struct job *job = CONTAINER_OF(link, struct job, link);

		if (job->report.id < below_id && !job->report.spec.dry_run &&
		    !item(context, &job->report))
			return;
	}
}

size_t jobs_running(const struct broker *broker)
{
	size_t count = 0;

	list_each(job, &broker->jobs->all, struct job, link)
		count += job->phase != PHASE_ENDED && !job->report.spec.dry_run &&
			 !job->remote_record;
	return count;
}

bool job_restore(struct broker *broker, const struct record *record)
{
	struct job *job = job_create(broker, record->id);
	struct status unused;
	struct slice reservations;

	broker->jobs->last_id = MAX(broker->jobs->last_id, record->id);
	if (!job_decode(job, blob_slice(record->bytes), &reservations))
		return false;
	job->action = actions[job->report.spec.action];
	if (job->report.state != JOB_RUNNING) {
		job->phase = PHASE_ENDED;
		broker->jobs->ended_count++;
		return true;
	}
	/*
	 * A temporary queue or a non-durable subscription is gone after a restart. The job then
	 * fails when it runs.
	 */
	struct queue *source = registry_queue(broker->registry, job->source_queue_id);
	bool resumed = (!job->action->resume || job->action->resume(job, source)) &&
		       job_targets_restore_reservations(job, reservations);

	if (!ownership_serves(&broker->ownership, job_slot(job))) {
		job->remote_record = blob_retain(record->bytes);
		job->phase = PHASE_ACTING;
		if (source) {
			job->locked_id = source->destination->id;
			source->destination->job_id = record->id;
		}
		return true;
	}
	job->filter = create_filter(job, &unused);
	/*
	 * In a cluster the target may have been deleted. That is no damage: the job fails when it
	 * runs.
	 */
	if (!job->filter || (!resumed && !broker->ownership.cluster))
		return false;
	job_run_from_cursor(job, source);
	return true;
}

void job_discard(struct job *job)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE, "Its source has moved to another node; try again.");
	list_each(waiter, &job->waiters, struct job_waiter, link)
		answer(waiter, job->accepted ? NULL : &reason);
	if (job->phase == PHASE_ENDED)
		job->broker->jobs->ended_count--;
	else
		job_unlock(job);
	job_free(job);
}

void jobs_suspend(struct broker *broker, const struct status *reason)
{
	list_each(job, &broker->jobs->all, struct job, link) {
		scheduler_cancel(&broker->scheduler, &job->task);
		scan_stop(&job->scan);
		archive_job_free(job);
		list_each(waiter, &job->waiters, struct job_waiter, link)
			answer(waiter, job->accepted ? NULL : reason);
	}
}

void jobs_init(struct broker *broker)
{
	broker->jobs = NEW(struct jobs);
	list_init(&broker->jobs->all);
}

void jobs_free(struct broker *broker)
{
	list_each(job, &broker->jobs->all, struct job, link) {
		if (job->phase != PHASE_ENDED && job->action && job->action->finish)
			job->action->finish(job, NULL);
		job_free(job);
	}
	match_set_cache_free(&broker->jobs->match_set_cache);
	free(broker->jobs);
}
