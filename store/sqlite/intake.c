#include "store/sqlite/intake.h"

#include <pthread.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/limits.h"
#include "store/sqlite/fold.h"
#include "store/sqlite/high_water.h"
#include "store/sqlite/leftovers.h"
#include "store/sqlite/schema.h"

enum {
	/* Until it is known that the disk has room for more. */
	FIRST_SEGMENT_BYTES = 512 * KIB,
	/* A change weighs at least this, which bounds the time and memory of a fold of small ones.
	 */
	CHANGE_BYTES = 128,
	BACKLOG_TURNS = 4, /* to a segment */
};

struct intake {
	struct intake_options options;
	struct segment segments[2];
	int high_water_fd;

	/* The committing thread's own. */
	struct commit_key last;
	struct buffer scratch;

	pthread_mutex_t tables_lock; /* guards these two; it is taken before `lock` */
	struct database database;
	struct writer *writer;

	pthread_mutex_t lock; /* guards the rest, and is never held over I/O */
	pthread_cond_t changed;
	pthread_cond_t pressed;
	struct extent extents[2];
	unsigned active;
	const struct segment *appending; /* to this, just now */
	uint64_t folded_bytes;           /* of the sealed one, so far */
	uint64_t segment_bytes;
	uint64_t changes;
	struct table_space tables;
	uint64_t free_bytes;
	bool backlog_builds;
	bool nudged;
	struct status failure;
};

static uint64_t weight_of(struct extent extent)
{
	return MAX(extent.bytes, extent.changes * CHANGE_BYTES);
}

static struct extent sealed_extent(const struct intake *intake)
{
	return intake->extents[!intake->active];
}

/* While a backlog builds, a fold has all to do, and short ones hold up commits less. */
static uint64_t turn_bytes(const struct intake *intake)
{
	return intake->segment_bytes / (intake->backlog_builds ? BACKLOG_TURNS : 1);
}

/* Waiting lets consumers take what is in the sealed segment, which is no use if they are away. */
static bool is_pressed(const struct intake *intake)
{
	return sealed_extent(intake).bytes &&
	       (intake->backlog_builds ||
		weight_of(intake->extents[intake->active]) >= turn_bytes(intake) / 2);
}

/* The end of a turn is handed out as the fold goes on, so that waits are many and short. */
static bool has_room(const struct intake *intake)
{
	uint64_t sealed_bytes = sealed_extent(intake).bytes;
	uint64_t eighth = turn_bytes(intake) / 8;

	return !sealed_bytes ||
	       weight_of(intake->extents[intake->active]) <
		       5 * eighth + 3 * eighth * intake->folded_bytes / sealed_bytes;
}

static void flip(struct intake *intake)
{
	struct extent extent = intake->extents[intake->active];

	if (sealed_extent(intake).bytes || !extent.bytes)
		return;
	intake->backlog_builds = extent.bytes > intake->segment_bytes / 32 &&
				 extent.growth_bytes > (int64_t)(extent.bytes / 4 * 3);
	intake->active = !intake->active;
}

static uint64_t measure_free_bytes(const struct intake *intake)
{
	struct statvfs disk;

	return fstatvfs(intake->high_water_fd, &disk) || !disk.f_blocks
		       ? UINT64_MAX
		       : (uint64_t)disk.f_bavail * disk.f_frsize;
}

/* Keeps the status if it is the first failure. Returns whether there has been none. */
static bool note_outcome(struct intake *intake, bool succeeded, const struct status *status)
{
	pthread_mutex_lock(&intake->lock);
	if (!succeeded && !intake->failure.code)
		intake->failure = *status;
	succeeded = !intake->failure.code;
	pthread_cond_broadcast(&intake->changed);
	pthread_mutex_unlock(&intake->lock);
	return succeeded;
}

static bool may_retry(const struct intake *intake, const struct status *status, unsigned retries)
{
	return status->code == STATUS_DISK_FULL && intake->options.make_room &&
	       intake->options.make_room(intake->options.context, retries);
}

static void on_progress(void *context, uint64_t bytes)
{
	struct intake *intake = context;

	pthread_mutex_lock(&intake->lock);
	intake->folded_bytes = bytes;
	pthread_cond_broadcast(&intake->changed);
	pthread_mutex_unlock(&intake->lock);
}

/* Ends a change to the tables. If that was a fold, the sealed segment is free again. */
static bool note_tables(struct intake *intake, bool folded)
{
	struct table_space tables = writer_measure(intake->writer);
	uint64_t free_bytes = measure_free_bytes(intake);

	pthread_mutex_lock(&intake->lock);
	intake->tables = tables;
	intake->free_bytes = free_bytes;
	if (folded) {
		intake->extents[!intake->active] = (struct extent){0};
		intake->folded_bytes = 0;
	}
	pthread_mutex_unlock(&intake->lock);
	return note_outcome(intake, !database_failed(&intake->database), &intake->database.failure);
}

/* With `tables_lock` held. */
static bool fold_sealed(struct intake *intake, bool looks_ahead)
{
	struct fold fold = {.progress = on_progress, .context = intake};
	struct status status;

	pthread_mutex_lock(&intake->lock);
	while (intake->appending == &intake->segments[!intake->active])
		pthread_cond_wait(&intake->changed, &intake->lock);

	unsigned active = intake->active;
	uint64_t most_bytes = 2 * intake->segment_bytes;
	bool failed = intake->failure.code;

	fold.due = (struct span){&intake->segments[!active], intake->extents[!active].bytes};
	if (looks_ahead)
		fold.later =
			(struct span){&intake->segments[active], intake->extents[active].bytes};
	pthread_mutex_unlock(&intake->lock);
	if (failed || !fold.due.bytes)
		return !failed;

	for (unsigned retries = 0; !fold_run(&fold, intake->writer, &status); retries++)
		if (!may_retry(intake, &status, retries) || !writer_retreat(intake->writer))
			return note_outcome(intake, false, &status);
	segment_trim(&intake->segments[!active], most_bytes);
	return note_tables(intake, true);
}

void intake_seal(struct intake *intake)
{
	pthread_mutex_lock(&intake->lock);
	flip(intake);
	pthread_mutex_unlock(&intake->lock);
}

void intake_fold(struct intake *intake)
{
	pthread_mutex_lock(&intake->tables_lock);
	fold_sealed(intake, true);
	pthread_mutex_unlock(&intake->tables_lock);
}

/*
 * With `tables_lock` held. It does not look ahead, so the tables then make sense by themselves.
 * Whichever segment is active at the start has been sealed by the second fold.
 */
static bool fold_all(struct intake *intake)
{
	fold_sealed(intake, false);
	intake_seal(intake);
	return fold_sealed(intake, false);
}

/* If there is no room to do it in, it is left undone. */
void intake_shrink(struct intake *intake)
{
	struct status status;

	pthread_mutex_lock(&intake->tables_lock);
	if (note_outcome(intake, true, NULL)) {
		if (!writer_shrink(intake->writer, &status) && may_retry(intake, &status, 0))
			writer_retreat(intake->writer);
		note_tables(intake, false);
	}
	pthread_mutex_unlock(&intake->tables_lock);
}

/* Gives the index of the segment to append to, and its extent. False after a failure. */
static bool begin_append(struct intake *intake, unsigned *index, struct extent *extent)
{
	pthread_mutex_lock(&intake->lock);
	while (!intake->failure.code && !has_room(intake))
		pthread_cond_wait(&intake->changed, &intake->lock);
	if (weight_of(intake->extents[intake->active]) >= turn_bytes(intake))
		flip(intake);
	*index = intake->active;
	*extent = intake->extents[*index];

	bool sound = !intake->failure.code;

	intake->appending = sound ? &intake->segments[*index] : NULL;
	pthread_mutex_unlock(&intake->lock);
	return sound;
}

static void end_append(struct intake *intake, unsigned index, struct extent extent)
{
	uint64_t free_bytes = measure_free_bytes(intake);

	pthread_mutex_lock(&intake->lock);
	intake->changes += extent.changes - intake->extents[index].changes;
	intake->extents[index] = extent;
	intake->free_bytes = free_bytes;
	intake->appending = NULL;
	pthread_cond_broadcast(&intake->changed);
	if (is_pressed(intake))
		pthread_cond_signal(&intake->pressed);
	pthread_mutex_unlock(&intake->lock);
}

/* On a full disk it catches up, after which it writes over room that a segment already has. */
bool intake_commit(struct intake *intake, struct list *batches)
{
	struct commit_key key = {intake->last.salt, intake->last.number + 1};
	struct extent extent;
	struct status status;
	unsigned index;

	for (unsigned retries = 0; begin_append(intake, &index, &extent); retries++) {
		bool written = commit_write(&intake->segments[index], &extent, key, batches,
					    &intake->scratch, &status);

		end_append(intake, index, extent);
		if (written) {
			intake->last = key;
			high_water_write(intake->high_water_fd, key.number);
			return true;
		}
		if (!may_retry(intake, &status, retries))
			return note_outcome(intake, false, &status);
		intake_catch_up(intake);
	}
	return false;
}

bool intake_await_pressure(struct intake *intake, int64_t until_ms)
{
	const struct timespec until = {until_ms / 1000, until_ms % 1000 * 1000000};

	pthread_mutex_lock(&intake->lock);
	while (!is_pressed(intake) && !intake->nudged &&
	       !pthread_cond_clockwait(&intake->pressed, &intake->lock, CLOCK_MONOTONIC, &until))
		continue;

	bool pressed = is_pressed(intake);

	intake->nudged = false;
	pthread_mutex_unlock(&intake->lock);
	return pressed;
}

void intake_nudge(struct intake *intake)
{
	pthread_mutex_lock(&intake->lock);
	intake->nudged = true;
	pthread_cond_signal(&intake->pressed);
	pthread_mutex_unlock(&intake->lock);
}

bool intake_look(struct intake *intake, struct intake_state *state, struct status *status)
{
	pthread_mutex_lock(&intake->lock);

	int64_t growth_bytes = intake->extents[0].growth_bytes + intake->extents[1].growth_bytes;
	/* Each byte goes to SQLite's log first, and from there to its place. */
	uint64_t needed_bytes = 2 * (uint64_t)MAX(growth_bytes, 0);
	bool sound = !intake->failure.code;

	*state = (struct intake_state){
		.space = {(uint64_t)MAX((int64_t)intake->tables.used_bytes + growth_bytes, 0),
			  intake->free_bytes == UINT64_MAX
				  ? UINT64_MAX
				  : intake->free_bytes - MIN(intake->free_bytes, needed_bytes)},
		.spare_bytes = intake->tables.spare_bytes,
		.changes = intake->changes,
		.unfolded = intake->extents[0].bytes || intake->extents[1].bytes,
	};
	if (!sound && status) {
		*status = intake->failure;
		status_prefix(status, "Cannot write to the store: ");
	}
	pthread_mutex_unlock(&intake->lock);
	return sound;
}

void intake_limit(struct intake *intake, uint64_t segment_bytes, uint64_t log_bytes)
{
	pthread_mutex_lock(&intake->tables_lock);
	if (log_bytes)
		writer_limit_log(intake->writer, log_bytes);
	pthread_mutex_lock(&intake->lock);
	intake->segment_bytes = segment_bytes;
	pthread_mutex_unlock(&intake->lock);
	pthread_mutex_unlock(&intake->tables_lock);
}

bool intake_with_tables(struct intake *intake,
			void (*use)(void *context, struct database *database), void *context)
{
	pthread_mutex_lock(&intake->tables_lock);

	bool folded = fold_all(intake);

	if (folded && use)
		use(context, &intake->database);
	pthread_mutex_unlock(&intake->tables_lock);
	return folded;
}

bool intake_catch_up(struct intake *intake)
{
	return intake_with_tables(intake, NULL, NULL);
}

/* Nothing is changed until all is known to be there. */
static void recover(struct intake *intake, uint64_t commits_seen)
{
	const char *directory = intake->options.directory;
	struct database *database = &intake->database;
	struct leftovers leftovers;

	leftovers_find(&leftovers, database, directory, commits_seen);
	leftovers_close(&leftovers);
	schema_open(database, directory);
	intake->writer = writer_create(database);
	for (unsigned i = 0; i < COUNT_OF(intake->segments) && !database_failed(database); i++) {
		segment_open(&intake->segments[i], segment_path(directory, i), true,
			     &database->failure);
		intake->extents[i].bytes = leftovers.bytes[i];
	}
	intake->active = !leftovers.first;
	if (note_outcome(intake, !database_failed(database), &database->failure) &&
	    intake_catch_up(intake)) {
		intake->last = schema_begin_run(database);
		note_tables(intake, false);
	}
}

struct intake *intake_open(const struct intake_options *options, struct status *status)
{
	struct path path = path_in(options->directory, DATABASE_FILE);
	uint64_t commits_seen;
	int high_water_fd = high_water_open(options->directory, &commits_seen, status);

	if (high_water_fd < 0)
		return NULL;
	struct intake *intake = NEW(struct intake);

	intake->options = *options;
	intake->high_water_fd = high_water_fd;
	intake->segment_bytes = FIRST_SEGMENT_BYTES;
	pthread_mutex_init(&intake->tables_lock, NULL);
	pthread_mutex_init(&intake->lock, NULL);
	pthread_cond_init(&intake->changed, NULL);
	pthread_cond_init(&intake->pressed, NULL);
	database_open(&intake->database, path.text, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	recover(intake, commits_seen);
	if (!intake->failure.code)
		return intake;
	*status = intake->failure;
	status_prefix(status, "Cannot open %s: ", path.text);
	intake_close(intake);
	return NULL;
}

void intake_close(struct intake *intake)
{
	if (!intake)
		return;
	bool folded = intake_catch_up(intake);

	if (!folded)
		intake->database.failure = intake->failure;
	database_close(&intake->database);
	for (unsigned i = 0; i < COUNT_OF(intake->segments); i++)
		(folded ? segment_delete : segment_close)(&intake->segments[i]);
	writer_free(intake->writer);
	close(intake->high_water_fd);
	buffer_free(&intake->scratch);
	pthread_cond_destroy(&intake->pressed);
	pthread_cond_destroy(&intake->changed);
	pthread_mutex_destroy(&intake->lock);
	pthread_mutex_destroy(&intake->tables_lock);
	free(intake);
}
