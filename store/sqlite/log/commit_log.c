#include "store/sqlite/log/commit_log.h"

#include <pthread.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/limits.h"
#include "store/sqlite/log/apply.h"
#include "store/sqlite/log/commit_counter.h"
#include "store/sqlite/log/replay.h"
#include "store/sqlite/tables/schema.h"

enum {
	/* The size of a segment until the reserve shows that the disk has room for more. */
	FIRST_SEGMENT_BYTES = 512 * KIB,
	/*
	 * The least that a change counts towards a segment's size. This bounds the time and memory
	 * of applying many small changes.
	 */
	CHANGE_BYTES = 128,
	BACKLOG_SEAL_DIVISOR = 4, /* segments are this many times smaller while a backlog grows */
};

struct commit_log {
	struct commit_log_options options;
	struct segment segments[2];
	int counter_fd;

	/* Used only by the thread that appends. */
	struct commit_key last;
	struct buffer scratch;

	pthread_mutex_t tables_lock; /* guards the next two; taken before `lock` */
	struct database database;
	struct table_writer *writer;

	pthread_mutex_t lock; /* guards the rest, and is never held over I/O */
	pthread_cond_t changed;
	pthread_cond_t apply_due;
	struct segment_usage usage[2];
	unsigned active;
	const struct segment *appending; /* the segment being written, or NULL */
	uint64_t applied_bytes;          /* of the sealed segment, so far */
	uint64_t segment_bytes;
	uint64_t changes;
	struct table_space tables;
	uint64_t free_bytes;
	bool backlog_growing;
	bool interrupted;
	struct status failure;
};

static uint64_t weight_of(struct segment_usage usage)
{
	return MAX(usage.bytes, usage.changes * CHANGE_BYTES);
}

static struct segment_usage sealed_usage(const struct commit_log *log)
{
	return log->usage[!log->active];
}

/*
 * While a backlog grows, every message has to be inserted, so applying is slow. Smaller segments
 * then keep the stalls of commits short.
 */
static uint64_t seal_threshold_bytes(const struct commit_log *log)
{
	return log->segment_bytes / (log->backlog_growing ? BACKLOG_SEAL_DIVISOR : 1);
}

/* Delay lets consumers delete the sealed segment's messages, unless a backlog is growing. */
static bool is_apply_due(const struct commit_log *log)
{
	return sealed_usage(log).bytes &&
	       (log->backlog_growing ||
		weight_of(log->usage[log->active]) >= seal_threshold_bytes(log) / 2);
}

/*
 * Back-pressure on commits. The last three eighths of the active segment open up in step with
 * applying the sealed one, so that commits see many short waits rather than a long one.
 */
static bool has_room(const struct commit_log *log)
{
	uint64_t sealed_bytes = sealed_usage(log).bytes;
	uint64_t eighth = seal_threshold_bytes(log) / 8;

	return !sealed_bytes || weight_of(log->usage[log->active]) <
					5 * eighth + 3 * eighth * log->applied_bytes / sealed_bytes;
}

static void seal_active(struct commit_log *log)
{
	struct segment_usage usage = log->usage[log->active];

	if (sealed_usage(log).bytes || !usage.bytes)
		return;
	log->backlog_growing = usage.bytes > log->segment_bytes / 32 &&
			       usage.growth_bytes > (int64_t)(usage.bytes / 4 * 3);
	log->active = !log->active;
}

static uint64_t measure_free_bytes(const struct commit_log *log)
{
	struct statvfs disk;

	return fstatvfs(log->counter_fd, &disk) || !disk.f_blocks
		       ? UINT64_MAX
		       : (uint64_t)disk.f_bavail * disk.f_frsize;
}

/* Records `status` if it is the first failure. Returns true if the log has never failed. */
static bool note_result(struct commit_log *log, bool succeeded, const struct status *status)
{
	pthread_mutex_lock(&log->lock);
	if (!succeeded && !log->failure.code)
		log->failure = *status;
	succeeded = !log->failure.code;
	pthread_cond_broadcast(&log->changed);
	pthread_mutex_unlock(&log->lock);
	return succeeded;
}

static bool may_retry(const struct commit_log *log, const struct status *status, unsigned retries)
{
	return status->code == STATUS_DISK_FULL && log->options.make_room &&
	       log->options.make_room(log->options.context, retries);
}

static void on_progress(void *context, uint64_t bytes)
{
	struct commit_log *log = context;

	pthread_mutex_lock(&log->lock);
	log->applied_bytes = bytes;
	pthread_cond_broadcast(&log->changed);
	pthread_mutex_unlock(&log->lock);
}

/* Publishes the sizes after a change to the tables. With `applied`, frees the sealed segment. */
static bool note_tables(struct commit_log *log, bool applied)
{
	struct table_space tables = table_writer_measure(log->writer);
	uint64_t free_bytes = measure_free_bytes(log);

	pthread_mutex_lock(&log->lock);
	log->tables = tables;
	log->free_bytes = free_bytes;
	if (applied) {
		log->usage[!log->active] = (struct segment_usage){0};
		log->applied_bytes = 0;
	}
	pthread_mutex_unlock(&log->lock);
	return note_result(log, !database_failed(&log->database), &log->database.failure);
}

/* Call with `tables_lock` held. */
static bool apply_sealed(struct commit_log *log, bool looks_ahead)
{
	struct apply_spec spec = {.progress = on_progress, .context = log};
	struct status status;

	pthread_mutex_lock(&log->lock);
	while (log->appending == &log->segments[!log->active])
		pthread_cond_wait(&log->changed, &log->lock);

	unsigned active = log->active;
	uint64_t most_bytes = 2 * log->segment_bytes;
	bool failed = log->failure.code;

	spec.sealed = (struct segment_range){.segment = &log->segments[!active],
					     .bytes = log->usage[!active].bytes};
	if (looks_ahead)
		spec.lookahead = (struct segment_range){.segment = &log->segments[active],
							.bytes = log->usage[active].bytes};
	pthread_mutex_unlock(&log->lock);
	if (failed || !spec.sealed.bytes)
		return !failed;

	for (unsigned retries = 0; !apply_segment(&spec, log->writer, &status); retries++)
		if (!may_retry(log, &status, retries) || !table_writer_roll_back(log->writer))
			return note_result(log, false, &status);
	segment_trim(&log->segments[!active], most_bytes);
	return note_tables(log, true);
}

void commit_log_seal(struct commit_log *log)
{
	pthread_mutex_lock(&log->lock);
	seal_active(log);
	pthread_mutex_unlock(&log->lock);
}

void commit_log_apply_sealed(struct commit_log *log)
{
	pthread_mutex_lock(&log->tables_lock);
	apply_sealed(log, true);
	pthread_mutex_unlock(&log->tables_lock);
}

/*
 * Call with `tables_lock` held. Applies both segments without lookahead, so the tables are then
 * consistent by themselves.
 */
static bool apply_all(struct commit_log *log)
{
	apply_sealed(log, false);
	commit_log_seal(log);
	return apply_sealed(log, false);
}

/* Shrinking is optional, so on a full disk it is rolled back and not retried. */
void commit_log_shrink(struct commit_log *log)
{
	struct status status;

	pthread_mutex_lock(&log->tables_lock);
	if (note_result(log, true, NULL)) {
		if (!table_writer_shrink(log->writer, &status) && may_retry(log, &status, 0))
			table_writer_roll_back(log->writer);
		note_tables(log, false);
	}
	pthread_mutex_unlock(&log->tables_lock);
}

/* Waits for room, and yields the segment to append to and its usage. False after a failure. */
static bool begin_append(struct commit_log *log, unsigned *index, struct segment_usage *usage)
{
	pthread_mutex_lock(&log->lock);
	while (!log->failure.code && !has_room(log))
		pthread_cond_wait(&log->changed, &log->lock);
	if (weight_of(log->usage[log->active]) >= seal_threshold_bytes(log))
		seal_active(log);
	*index = log->active;
	*usage = log->usage[*index];

	bool sound = !log->failure.code;

	log->appending = sound ? &log->segments[*index] : NULL;
	pthread_mutex_unlock(&log->lock);
	return sound;
}

static void end_append(struct commit_log *log, unsigned index, struct segment_usage usage)
{
	uint64_t free_bytes = measure_free_bytes(log);

	pthread_mutex_lock(&log->lock);
	log->changes += usage.changes - log->usage[index].changes;
	log->usage[index] = usage;
	log->free_bytes = free_bytes;
	log->appending = NULL;
	pthread_cond_broadcast(&log->changed);
	if (is_apply_due(log))
		pthread_cond_signal(&log->apply_due);
	pthread_mutex_unlock(&log->lock);
}

/* On a full disk, applying everything lets the retry overwrite space that a segment already has. */
bool commit_log_append(struct commit_log *log, struct list *batches)
{
	struct commit_key key = {.salt = log->last.salt, .number = log->last.number + 1};
	struct segment_usage usage;
	struct status status;
	unsigned index;

	for (unsigned retries = 0; begin_append(log, &index, &usage); retries++) {
		bool written = commit_write(&log->segments[index], &usage, key, batches,
					    &log->scratch, &status);

		end_append(log, index, usage);
		if (written) {
			log->last = key;
			commit_counter_write(log->counter_fd, key.number);
			return true;
		}
		if (!may_retry(log, &status, retries))
			return note_result(log, false, &status);
		commit_log_apply_all(log);
	}
	return false;
}

bool commit_log_await_apply_due(struct commit_log *log, int64_t until_ms)
{
	const struct timespec until = {until_ms / 1000, until_ms % 1000 * 1000000};

	pthread_mutex_lock(&log->lock);
	while (!is_apply_due(log) && !log->interrupted &&
	       !pthread_cond_clockwait(&log->apply_due, &log->lock, CLOCK_MONOTONIC, &until))
		continue;

	bool apply_due = is_apply_due(log);

	log->interrupted = false;
	pthread_mutex_unlock(&log->lock);
	return apply_due;
}

void commit_log_interrupt_wait(struct commit_log *log)
{
	pthread_mutex_lock(&log->lock);
	log->interrupted = true;
	pthread_cond_signal(&log->apply_due);
	pthread_mutex_unlock(&log->lock);
}

bool commit_log_get_state(struct commit_log *log, struct commit_log_state *state,
			  struct status *status)
{
	pthread_mutex_lock(&log->lock);

	int64_t growth_bytes = log->usage[0].growth_bytes + log->usage[1].growth_bytes;
	/* Each byte is written twice: to SQLite's WAL, and then to the database. */
	uint64_t needed_bytes = 2 * (uint64_t)MAX(growth_bytes, 0);
	bool sound = !log->failure.code;

	*state = (struct commit_log_state){
		.space = {(uint64_t)MAX((int64_t)log->tables.used_bytes + growth_bytes, 0),
			  log->free_bytes == UINT64_MAX
				  ? UINT64_MAX
				  : log->free_bytes - MIN(log->free_bytes, needed_bytes),
			  log->tables.spare_bytes},
		.changes = log->changes,
		.has_unapplied = log->usage[0].bytes || log->usage[1].bytes,
	};
	if (!sound && status) {
		*status = log->failure;
		status_prefix(status, "Cannot write to the store: ");
	}
	pthread_mutex_unlock(&log->lock);
	return sound;
}

void commit_log_set_limits(struct commit_log *log, uint64_t segment_bytes, uint64_t wal_bytes)
{
	pthread_mutex_lock(&log->tables_lock);
	if (wal_bytes)
		table_writer_limit_wal(log->writer, wal_bytes);
	pthread_mutex_lock(&log->lock);
	log->segment_bytes = segment_bytes;
	pthread_mutex_unlock(&log->lock);
	pthread_mutex_unlock(&log->tables_lock);
}

bool commit_log_with_tables(struct commit_log *log,
			    void (*use)(void *context, struct database *database), void *context)
{
	pthread_mutex_lock(&log->tables_lock);

	bool applied = apply_all(log);

	if (applied && use)
		use(context, &log->database);
	pthread_mutex_unlock(&log->tables_lock);
	return applied;
}

bool commit_log_apply_all(struct commit_log *log)
{
	return commit_log_with_tables(log, NULL, NULL);
}

/* Replays the log. Nothing is written until it is known that no commit is missing. */
static void recover(struct commit_log *log, uint64_t commits_seen)
{
	const char *directory = log->options.directory;
	struct database *database = &log->database;
	struct replay replay;

	replay_find(&replay, database, directory, commits_seen);
	replay_close(&replay);
	schema_open(database, directory);
	log->writer = table_writer_create(database);
	for (unsigned i = 0; i < COUNT_OF(log->segments) && !database_failed(database); i++) {
		segment_open(&log->segments[i], segment_path(directory, i), true,
			     &database->failure);
		log->usage[i].bytes = replay.bytes[i];
	}
	log->active = !replay.first_index;
	if (note_result(log, !database_failed(database), &database->failure) &&
	    commit_log_apply_all(log)) {
		log->last = schema_begin_run(database);
		note_tables(log, false);
	}
}

struct commit_log *commit_log_open(const struct commit_log_options *options, struct status *status)
{
	struct path path = path_in(options->directory, DATABASE_FILE);
	uint64_t commits_seen;
	int counter_fd = commit_counter_open(options->directory, &commits_seen, status);

	if (counter_fd < 0)
		return NULL;
	struct commit_log *log = NEW(struct commit_log);

	log->options = *options;
	log->counter_fd = counter_fd;
	log->segment_bytes = FIRST_SEGMENT_BYTES;
	pthread_mutex_init(&log->tables_lock, NULL);
	pthread_mutex_init(&log->lock, NULL);
	pthread_cond_init(&log->changed, NULL);
	pthread_cond_init(&log->apply_due, NULL);
	database_open(&log->database, path.text, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	recover(log, commits_seen);
	if (!log->failure.code)
		return log;
	*status = log->failure;
	status_prefix(status, "Cannot open %s: ", path.text);
	commit_log_close(log);
	return NULL;
}

void commit_log_close(struct commit_log *log)
{
	if (!log)
		return;
	bool applied = commit_log_apply_all(log);

	if (!applied)
		log->database.failure = log->failure;
	database_close(&log->database);
	for (unsigned i = 0; i < COUNT_OF(log->segments); i++)
		(applied ? segment_delete : segment_close)(&log->segments[i]);
	table_writer_free(log->writer);
	close(log->counter_fd);
	buffer_free(&log->scratch);
	pthread_cond_destroy(&log->apply_due);
	pthread_cond_destroy(&log->changed);
	pthread_mutex_destroy(&log->lock);
	pthread_mutex_destroy(&log->tables_lock);
	free(log);
}
