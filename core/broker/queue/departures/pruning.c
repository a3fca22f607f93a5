#include "broker/queue/departures/pruning.h"

#include "broker/archive/archive_cursor.h"
#include "broker/queue/departures/retention.h"
#include "broker/queue/departures/trash.h"
#include "broker/queue/resources.h"
#include "broker/trace/trace.h"

enum {
	REVIEW_MS = 1000,
	/* The store's figures show the room that was freed only after this long. */
	SETTLE_MS = 900,
	/* A round drops nothing that is younger than the oldest by more than this share of its age.
	 */
	AGE_STEPS = 16,
};

const char *const history_part_names[] = {"trash", "retention", "trace", NULL};

enum verdict {
	VERDICT_KEEP,
	VERDICT_DUE,
	VERDICT_OVER_BOUND,
	VERDICT_FOR_DISK,
};

struct pruning {
	struct broker *broker;
	struct task task;
	int64_t next_review_ms; /* steady clock */

	/* The present round. Entries up to these times may give way, while there is a need. */
	int64_t bound_cutoffs_ms[POOL_COUNT];
	int64_t disk_cutoff_ms;
	ARRAY_OF(uint64_t) archive_ids; /* that have something to prune */
	size_t pruned;                  /* of those */
	struct archive_cursor cursor;   /* in the next */
	bool has_dropped;

	uint64_t disk_need_bytes;
	int64_t disk_settled_ms; /* steady clock */

	struct history_usage usage[HISTORY_PART_COUNT];
	struct log_throttle log;
};

static uint64_t bytes_of(const struct broker *broker, enum history_part part)
{
	return part == HISTORY_TRACE ? broker->trace->directory.bytes
				     : broker->archives->bytes[part];
}

struct history_usage pruning_usage(const struct broker *broker, enum history_part part)
{
	struct history_usage usage = broker->pruning->usage[part];

	usage.bytes = bytes_of(broker, part);
	return usage;
}

uint64_t pruning_reclaimable_bytes(const struct broker *broker)
{
	return bytes_of(broker, HISTORY_TRASH) + bytes_of(broker, HISTORY_RETENTION) +
	       bytes_of(broker, HISTORY_TRACE);
}

static bool is_over_bound(const struct broker *broker, enum history_part part)
{
	const struct history_limits *limits = &broker->options.history;
	const uint64_t bounds[] = {[HISTORY_TRASH] = limits->trash_bytes,
				   [HISTORY_RETENTION] = limits->retention_bytes,
				   [HISTORY_TRACE] = limits->trace_bytes};

	return bytes_of(broker, part) > bounds[part];
}

static void count_drop(struct pruning *pruning, enum history_part part, enum verdict verdict,
		       uint64_t bytes)
{
	struct broker *broker = pruning->broker;
	struct history_usage *usage = &pruning->usage[part];
	bool is_for_disk = verdict == VERDICT_FOR_DISK;

	pruning->has_dropped = true;
	if (pruning->disk_need_bytes) {
		pruning->disk_need_bytes -= MIN(pruning->disk_need_bytes, bytes);
		pruning->disk_settled_ms = broker_steady_ms(broker) + SETTLE_MS;
	}
	if (verdict == VERDICT_DUE)
		return;
	usage->dropped_bytes += bytes;
	usage->gave_way_ms = broker_now_ms(broker);
	if (is_for_disk)
		usage->for_disk_ms = usage->gave_way_ms;
	if (id_set_has(&pruning->log.subjects, part * 2 + is_for_disk))
		return;
	if (is_for_disk)
		log_throttled(broker, &pruning->log, part * 2 + is_for_disk, LOG_WARNING,
			      "The disk is nearly at its limit, so the oldest of the %s gives way.",
			      history_part_names[part]);
	else
		log_throttled(broker, &pruning->log, part * 2 + is_for_disk,
			      part == HISTORY_TRACE ? LOG_INFO : LOG_WARNING,
			      "The %s is at %s.max_bytes, so its oldest part gives way.",
			      history_part_names[part], history_part_names[part]);
}

static enum verdict judge_page(const struct pruning *pruning, const struct listed_page *page)
{
	const struct broker *broker = pruning->broker;

	if (!trace_is_on(broker) ||
	    page->last_ms < broker_now_ms(broker) - broker->options.history.trace_ms)
		return VERDICT_DUE;
	if (is_over_bound(broker, HISTORY_TRACE))
		return VERDICT_OVER_BOUND;
	return pruning->disk_need_bytes && page->last_ms <= pruning->disk_cutoff_ms
		       ? VERDICT_FOR_DISK
		       : VERDICT_KEEP;
}

static size_t prune_trace(struct pruning *pruning)
{
	struct trace_directory *directory = &pruning->broker->trace->directory;
	size_t used = 0;

	for (const struct listed_page *page;
	     used < SLICE_UNITS && (page = trace_directory_oldest(directory));) {
		enum verdict verdict = judge_page(pruning, page);

		if (verdict == VERDICT_KEEP)
			break;
		count_drop(pruning, HISTORY_TRACE, verdict, page->bytes);
		used += trace_directory_delete(directory, page);
	}
	return used;
}

/* Entries that left up to this time have reached their age. */
static int64_t due_cutoff_ms(struct broker *broker, struct archive *archive)
{
	if (archive_pool(archive) == POOL_TRASH)
		return trash_has_expired(broker, archive) ? NEVER_MS : 0;

	int64_t keep_ms = retention_keep_ms(broker, archive);

	return keep_ms ? broker_now_ms(broker) - keep_ms : NEVER_MS;
}

static enum verdict judge_first(const struct pruning *pruning, const struct archive *archive,
				int64_t left_ms, int64_t due_ms)
{
	enum archive_pool pool = archive_pool(archive);

	if (left_ms <= due_ms || archive->state.first_number < archive->state.emptied_before)
		return VERDICT_DUE;
	if (left_ms <= pruning->bound_cutoffs_ms[pool] &&
	    is_over_bound(pruning->broker, (enum history_part)pool))
		return VERDICT_OVER_BOUND;
	return pruning->disk_need_bytes && left_ms <= pruning->disk_cutoff_ms ? VERDICT_FOR_DISK
									      : VERDICT_KEEP;
}

static void drop_first(struct pruning *pruning, struct archive *archive, struct kept_entry *kept,
		       enum verdict verdict)
{
	struct broker *broker = pruning->broker;

	count_drop(pruning, (enum history_part)archive_pool(archive), verdict,
		   archive_entry_bytes(archive, kept->entry.body_bytes));
	if (verdict != VERDICT_DUE) {
		archive->state.dropped++;
		archive->state.gave_way_ms = broker_now_ms(broker);
	}
	if (kept->number < archive->state.shared_before)
		kept->entry.flags |= ENTRY_SHARED;
	if (kept->left_by != LEFT_BY_NOTHING)
		cache_release(&broker->cache, &kept->entry);
	archive_cursor_remove(&pruning->cursor, archive, kept);
}

/* An empty archive stays while a job has it, and until its age if it has something to tell or
 * restore. */
static bool is_spent(struct broker *broker, struct archive *archive)
{
	const struct archive_state *state = &archive->state;

	if (state->first_number < state->end_number || archive->running_job_id ||
	    archive->is_filling)
		return false;
	return (!state->dropped && !trash_has_contents(archive)) ||
	       state->gave_way_ms < due_cutoff_ms(broker, archive);
}

/* Returns CURSOR_READY if the slice has ended before the archive's work has. */
static enum cursor_step prune_archive(struct pruning *pruning, struct archive *archive)
{
	int64_t due_ms = due_cutoff_ms(pruning->broker, archive);
	struct kept_entry *kept;

	if (!pruning->cursor.pages.task)
		archive_cursor_start(&pruning->cursor, pruning->broker, &pruning->task, archive,
				     WALK_REMOVING, 0, UINT64_MAX);
	for (size_t used = 0; used < SLICE_UNITS; used++) {
		enum cursor_step step = archive_cursor_peek(&pruning->cursor, &kept);

		if (step != CURSOR_READY)
			return step;

		enum verdict verdict = judge_first(pruning, archive, kept->left_ms, due_ms);

		if (verdict == VERDICT_KEEP) {
			pruning->has_dropped |= archive->state.oldest_ms != kept->left_ms;
			archive->state.oldest_ms = kept->left_ms;
			return CURSOR_ENDED;
		}
		drop_first(pruning, archive, kept, verdict);
	}
	return CURSOR_READY;
}

/* The archives of a slot that is still loading are left alone: its jobs are not restored yet. */
static bool is_served(const struct broker *broker, const struct archive *archive)
{
	return ownership_serves(&broker->ownership, archive_slot(archive->id));
}

static bool has_work(const struct pruning *pruning, struct archive *archive)
{
	return archive->state.first_number < archive->state.end_number &&
	       judge_first(pruning, archive, archive->state.oldest_ms,
			   due_cutoff_ms(pruning->broker, archive)) != VERDICT_KEEP;
}

static void prune_next_archive(struct pruning *pruning)
{
	struct broker *broker = pruning->broker;
	uint64_t id = pruning->archive_ids.items[pruning->pruned];
	struct archive *archive = archive_find(broker, id);
	bool is_ours = archive && is_served(broker, archive);
	enum cursor_step step = is_ours && has_work(pruning, archive)
					? prune_archive(pruning, archive)
					: CURSOR_ENDED;

	if (step == CURSOR_ENDED) {
		archive_cursor_free(&pruning->cursor);
		if (++pruning->pruned == pruning->archive_ids.count)
			pruning->archive_ids.count = pruning->pruned = 0;
		if (is_ours && is_spent(broker, archive))
			archive_delete(broker, archive);
	}
	if (step != CURSOR_WAITING)
		scheduler_wake(&broker->scheduler, &pruning->task);
}

static int64_t cutoff_after(int64_t oldest_ms, int64_t now_ms)
{
	return oldest_ms == NEVER_MS ? 0 : oldest_ms + MAX(now_ms - oldest_ms, 0) / AGE_STEPS;
}

static void set_cutoffs(struct pruning *pruning)
{
	const struct broker *broker = pruning->broker;
	const struct listed_page *page = trace_directory_oldest(&broker->trace->directory);
	int64_t oldest_ms[POOL_COUNT] = {NEVER_MS, NEVER_MS};
	int64_t oldest_of_all_ms = page ? page->last_ms : NEVER_MS;

	list_each(archive, &broker->archives->all, struct archive, link) {
		int64_t *oldest = &oldest_ms[archive_pool(archive)];

		if (archive->state.first_number < archive->state.end_number &&
		    is_served(broker, archive))
			*oldest = MIN(*oldest, archive->state.oldest_ms);
	}
	for (enum archive_pool pool = 0; pool < POOL_COUNT; pool++) {
		pruning->bound_cutoffs_ms[pool] =
			cutoff_after(oldest_ms[pool], broker_now_ms(broker));
		oldest_of_all_ms = MIN(oldest_of_all_ms, oldest_ms[pool]);
	}
	pruning->disk_cutoff_ms = cutoff_after(oldest_of_all_ms, broker_now_ms(broker));
}

/* Empties the oldest archives of the trash that are beyond the limit on their number. */
static void limit_trash(struct pruning *pruning)
{
	struct broker *broker = pruning->broker;
	size_t count = broker->archives->trash_count;

	list_each(archive, &broker->archives->all, struct archive, link) {
		if (count <= LIMIT_TRASH_ITEMS)
			return;
		if (archive_pool(archive) != POOL_TRASH || archive->running_job_id ||
		    !is_served(broker, archive))
			continue;
		count--;
		if (trash_has_expired(broker, archive))
			continue;
		log_throttled(broker, &pruning->log, UINT64_MAX, LOG_WARNING,
			      "The trash has more than %d items, so the oldest give way.",
			      LIMIT_TRASH_ITEMS);
		pruning->usage[HISTORY_TRASH].gave_way_ms = broker_now_ms(broker);
		pruning->usage[HISTORY_TRASH].dropped_bytes += archive->state.body_bytes;
		trash_empty(broker, archive);
	}
}

static void start_round(struct pruning *pruning)
{
	struct broker *broker = pruning->broker;

	limit_trash(pruning);
	if (broker_steady_ms(broker) >= pruning->disk_settled_ms)
		pruning->disk_need_bytes = resources_disk_need_bytes(broker);
	pruning->has_dropped = false;
	pruning->next_review_ms = broker_steady_ms(broker) + REVIEW_MS;
	set_cutoffs(pruning);
	list_each(archive, &broker->archives->all, struct archive, link) {
		if (!is_served(broker, archive))
			continue;
		if (has_work(pruning, archive))
			array_push(&pruning->archive_ids, archive->id);
		else if (is_spent(broker, archive))
			archive_delete(broker, archive);
	}
}

/* A round that has made progress is followed at once, while something is still in need of room. */
static bool is_round_due(const struct pruning *pruning)
{
	const struct broker *broker = pruning->broker;

	return broker_steady_ms(broker) >= pruning->next_review_ms ||
	       (pruning->has_dropped &&
		(pruning->disk_need_bytes || is_over_bound(broker, HISTORY_TRASH) ||
		 is_over_bound(broker, HISTORY_RETENTION)));
}

static size_t run(struct task *task)
{
	struct pruning *pruning = CONTAINER_OF(task, struct pruning, task);
	struct broker *broker = pruning->broker;

	if (broker->phase != BROKER_SERVING)
		return 0;
	if (journal_is_congested(&broker->journal) && !journal_is_durable(&broker->journal)) {
		journal_wake_at_commit(&broker->journal, task);
		return 0;
	}
	if (trace_directory_survey(&broker->trace->directory, task))
		return SLICE_UNITS;
	if (!pruning->archive_ids.count && is_round_due(pruning))
		start_round(pruning);

	size_t used = prune_trace(pruning);

	if (pruning->archive_ids.count) {
		prune_next_archive(pruning);
		return used + SLICE_UNITS;
	}
	if (used >= SLICE_UNITS || is_round_due(pruning))
		scheduler_wake(&broker->scheduler, task);
	else
		scheduler_wake_at(&broker->scheduler, task, pruning->next_review_ms);
	return used;
}

void pruning_wake(struct broker *broker)
{
	broker->pruning->next_review_ms = broker_steady_ms(broker);
	scheduler_wake(&broker->scheduler, &broker->pruning->task);
}

void pruning_init(struct broker *broker)
{
	broker->pruning = NEW(struct pruning);
	broker->pruning->broker = broker;
	broker->pruning->task.run = run;
}

void pruning_free(struct broker *broker)
{
	struct pruning *pruning = broker->pruning;

	scheduler_cancel(&broker->scheduler, &pruning->task);
	archive_cursor_free(&pruning->cursor);
	array_free(&pruning->archive_ids);
	log_throttle_flush(&pruning->log);
	free(pruning);
}
