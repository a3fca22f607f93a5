#include "broker/repair/job/coverage.h"

#include "base/fields.h"
#include "base/quick_hash.h"
#include "broker/queue/queue.h"
#include "broker/repair/job/state.h"
#include "format/base64.h"

enum {
	HASH_BYTES = 8,
	MOST_BYTES_IN_MARK = 112, /* with the hash, 160 characters */
	MOST_KEPT_BYTES = 16 * MIB,
};

static struct coverage_run *last_run(const struct coverage *coverage)
{
	return coverage->runs.count ? &coverage->runs.items[coverage->runs.count - 1] : NULL;
}

/* Adds the entry to `run` or, if that is NULL, to a new one. */
static void cover(struct coverage *coverage, struct coverage_run *run, const struct queue *queue,
		  const struct entry *entry, unsigned outcome)
{
	coverage->queue_id = queue->id;
	coverage->highest_id = MAX(coverage->highest_id, entry->id);
	coverage->latest_arrival_ms = MAX(coverage->latest_arrival_ms, entry->arrived_ms);
	if (run)
		run->last_position = entry->position;
	else
		array_push(&coverage->runs, (struct coverage_run){.first_position = entry->position,
								  .last_position = entry->position,
								  .outcome = outcome});
}

/* A run may span the positions of entries that have left, since those never return to them. */
void coverage_add(struct coverage *coverage, const struct queue *queue, const struct entry *entry,
		  unsigned outcome)
{
	struct coverage_run *run = last_run(coverage);
	bool continues =
		run && run->outcome == outcome &&
		entry_index_next(&queue->index, INDEX_PRESENT, run->last_position + 1) == entry;

	cover(coverage, continues ? run : NULL, queue, entry, outcome);
}

void coverage_extend(struct coverage *coverage, const struct queue *queue,
		     const struct entry *entry)
{
	cover(coverage, last_run(coverage), queue, entry, SKIP_NONE);
}

static int locate_position(const void *key, const void *item)
{
	uint64_t position = *(const uint64_t *)key;
	const struct coverage_run *run = item;

	return (position > run->last_position) - (position < run->first_position);
}

const struct coverage_run *coverage_find(const struct coverage *coverage, const struct entry *entry)
{
	if (!coverage->runs.count || entry->id > coverage->highest_id ||
	    entry->arrived_ms > coverage->latest_arrival_ms)
		return NULL;
	return bsearch(&entry->position, coverage->runs.items, coverage->runs.count,
		       sizeof(*coverage->runs.items), locate_position);
}

uint64_t coverage_last_position(const struct coverage *coverage)
{
	const struct coverage_run *run = last_run(coverage);

	return run ? run->last_position : 0;
}

/* Runs overlap where a preview in delivery order met an entry again, under a new priority. */
void coverage_encode(const struct coverage *coverage, struct buffer *out)
{
	uint64_t next_position = 0;

	fields_add_varint(out, coverage->queue_id);
	fields_add_varint(out, coverage->highest_id);
	fields_add_varint(out, (uint64_t)coverage->latest_arrival_ms);
	array_each(run, &coverage->runs) {
		uint64_t first_position = MAX(run->first_position, next_position);

		if (first_position > run->last_position)
			continue;
		fields_add_varint(out, first_position - next_position);
		fields_add_varint(out, run->last_position - first_position);
		fields_add_varint(out, run->outcome);
		next_position = run->last_position + 1;
	}
}

bool coverage_decode(struct coverage *coverage, struct slice bytes)
{
	struct reader reader = reader_of(bytes);

	coverage_free(coverage);
	coverage->queue_id = reader_varint(&reader);
	coverage->highest_id = reader_varint(&reader);
	coverage->latest_arrival_ms = (int64_t)reader_varint(&reader);
	for (uint64_t next_position = 0; reader_has_more(&reader);) {
		struct coverage_run run = {.first_position =
						   next_position + reader_varint(&reader)};

		run.last_position = run.first_position + reader_varint(&reader);
		run.outcome = (unsigned)(reader_varint(&reader) % SKIP_COUNT);
		array_push(&coverage->runs, run);
		next_position = run.last_position + 1;
	}
	return !reader.failed;
}

static struct kept_coverage *find_kept(const struct coverage_cache *cache, uint64_t hash)
{
	array_each(kept, &cache->kept)
		if (kept->hash == hash)
			return kept;
	return NULL;
}

static void forget(struct coverage_cache *cache, size_t index)
{
	cache->bytes -= cache->kept.items[index].encoded->length;
	blob_release(cache->kept.items[index].encoded);
	array_remove(&cache->kept, index);
}

/* The newest stays, whatever its size. */
static void keep(struct coverage_cache *cache, uint64_t hash, struct slice encoded)
{
	const struct kept_coverage *same = find_kept(cache, hash);

	if (same)
		forget(cache, (size_t)(same - cache->kept.items));
	while (cache->kept.count && (cache->kept.count == LIMIT_KEPT_MARKS ||
				     cache->bytes + encoded.length > MOST_KEPT_BYTES))
		forget(cache, 0);
	array_push(&cache->kept,
		   (struct kept_coverage){.hash = hash, .encoded = blob_create(encoded)});
	cache->bytes += encoded.length;
}

/* The hash also exposes a mark that was mistyped, or that another broker made. */
static uint64_t hash_of(const struct broker *broker, struct slice encoded)
{
	return quick_hash(encoded, quick_hash(slice_of(broker->identity), 0));
}

static int compare_runs(const void *a, const void *b)
{
	uint64_t first = ((const struct coverage_run *)a)->first_position;
	uint64_t second = ((const struct coverage_run *)b)->first_position;

	return (first > second) - (first < second);
}

char *coverage_to_mark(struct coverage *coverage, struct broker *broker)
{
	struct buffer encoded = {0};
	struct buffer bytes = {0};
	struct buffer text = {0};

	if (coverage->runs.count)
		qsort(coverage->runs.items, coverage->runs.count, sizeof(*coverage->runs.items),
		      compare_runs);
	coverage_encode(coverage, &encoded);

	uint64_t hash = hash_of(broker, buffer_slice(&encoded));

	buffer_add_big_endian(&bytes, hash, HASH_BYTES);
	if (encoded.length <= MOST_BYTES_IN_MARK)
		buffer_add(&bytes, buffer_slice(&encoded));
	else
		keep(&broker->jobs->coverage_cache, hash, buffer_slice(&encoded));
	base64_encode(&text, buffer_slice(&bytes));

	char *mark = slice_to_string(buffer_slice(&text));

	buffer_free(&encoded);
	buffer_free(&bytes);
	buffer_free(&text);
	return mark;
}

static bool refuse_malformed(struct status *status)
{
	return status_fail(status, STATUS_INVALID,
			   "That is no mark of this broker; give the `mark` of a dry run, whole.");
}

static bool read_mark(struct coverage *coverage, const struct broker *broker, struct slice bytes,
		      struct status *status)
{
	struct reader reader = reader_of(bytes);
	uint64_t hash = reader_big_endian(&reader, HASH_BYTES);
	const struct kept_coverage *kept = find_kept(&broker->jobs->coverage_cache, hash);

	if (reader.failed || (reader.rest.length && hash_of(broker, reader.rest) != hash))
		return refuse_malformed(status);
	if (!reader.rest.length && !kept)
		return status_fail(
			status, STATUS_CHANGED,
			"The broker no longer knows which messages that dry run counted, "
			"so nothing was changed; do the dry run again.");
	return coverage_decode(coverage, kept ? blob_slice(kept->encoded) : reader.rest) ||
	       refuse_malformed(status);
}

bool coverage_from_mark(struct coverage *coverage, const struct broker *broker, struct slice mark,
			struct status *status)
{
	struct buffer bytes = {0};
	bool known = base64_decode(&bytes, mark)
			     ? read_mark(coverage, broker, buffer_slice(&bytes), status)
			     : refuse_malformed(status);

	buffer_free(&bytes);
	return known;
}

void coverage_free(struct coverage *coverage)
{
	array_free(&coverage->runs);
}

void coverage_cache_free(struct coverage_cache *cache)
{
	array_each(kept, &cache->kept)
		blob_release(kept->encoded);
	array_free(&cache->kept);
}
