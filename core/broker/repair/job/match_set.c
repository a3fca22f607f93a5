#include "broker/repair/job/match_set.h"

#include "base/fields.h"
#include "base/quick_hash.h"
#include "broker/queue/queue.h"
#include "broker/repair/job/state.h"
#include "format/base64.h"

enum {
	HASH_BYTES = 8,
	MAX_BYTES_IN_MARK = 112, /* with the hash, 160 characters of base64 */
	MAX_CACHED_BYTES = 16 * MIB,
};

static struct match_range *last_range(const struct match_set *match_set)
{
	return match_set->ranges.count ? &match_set->ranges.items[match_set->ranges.count - 1]
				       : NULL;
}

/* Adds the entry to `range` or, if that is NULL, to a new range. */
static void include(struct match_set *match_set, struct match_range *range,
		    const struct queue *queue, const struct entry *entry, unsigned outcome)
{
	match_set->queue_id = queue->id;
	match_set->highest_id = MAX(match_set->highest_id, entry->id);
	match_set->latest_arrival_ms = MAX(match_set->latest_arrival_ms, entry->arrived_ms);
	if (range)
		range->last_position = entry->position;
	else
		array_push(&match_set->ranges,
			   (struct match_range){.first_position = entry->position,
						.last_position = entry->position,
						.outcome = outcome});
}

/*
 * A range may span the positions of entries that have left, since one that is restored to its old
 * position arrives anew.
 */
void match_set_add(struct match_set *match_set, const struct queue *queue,
		   const struct entry *entry, unsigned outcome)
{
	struct match_range *range = last_range(match_set);
	bool continues =
		range && range->outcome == outcome &&
		entry_index_next(&queue->index, INDEX_PRESENT, range->last_position + 1) == entry;

	include(match_set, continues ? range : NULL, queue, entry, outcome);
}

void match_set_extend(struct match_set *match_set, const struct queue *queue,
		      const struct entry *entry)
{
	include(match_set, last_range(match_set), queue, entry, SKIP_NONE);
}

static int locate_position(const void *key, const void *item)
{
	uint64_t position = *(const uint64_t *)key;
	const struct match_range *range = item;

	return (position > range->last_position) - (position < range->first_position);
}

const struct match_range *match_set_find(const struct match_set *match_set,
					 const struct entry *entry)
{
	if (!match_set->ranges.count || entry->id > match_set->highest_id ||
	    entry->arrived_ms > match_set->latest_arrival_ms)
		return NULL;
	return bsearch(&entry->position, match_set->ranges.items, match_set->ranges.count,
		       sizeof(*match_set->ranges.items), locate_position);
}

void match_set_add_numbers(struct match_set *match_set, uint64_t first, uint64_t last)
{
	struct match_range *range = last_range(match_set);

	if (range && range->last_position + 1 == first)
		range->last_position = last;
	else
		array_push(&match_set->ranges,
			   (struct match_range){.first_position = first, .last_position = last});
}

bool match_set_has_number(const struct match_set *match_set, uint64_t number)
{
	return match_set_find(match_set, &(struct entry){.position = number});
}

uint64_t match_set_last_position(const struct match_set *match_set)
{
	const struct match_range *range = last_range(match_set);

	return range ? range->last_position : 0;
}

/*
 * Trims overlaps. Ranges overlap if a scan in delivery order met an entry twice, after its priority
 * changed.
 */
void match_set_encode(const struct match_set *match_set, struct buffer *out)
{
	uint64_t next_position = 0;

	fields_add_varint(out, match_set->queue_id);
	fields_add_varint(out, match_set->highest_id);
	fields_add_varint(out, (uint64_t)match_set->latest_arrival_ms);
	array_each(range, &match_set->ranges) {
		uint64_t first_position = MAX(range->first_position, next_position);

		if (first_position > range->last_position)
			continue;
		fields_add_varint(out, first_position - next_position);
		fields_add_varint(out, range->last_position - first_position);
		fields_add_varint(out, range->outcome);
		next_position = range->last_position + 1;
	}
}

bool match_set_decode(struct match_set *match_set, struct slice bytes)
{
	struct reader reader = reader_of(bytes);

	match_set_free(match_set);
	match_set->queue_id = reader_varint(&reader);
	match_set->highest_id = reader_varint(&reader);
	match_set->latest_arrival_ms = (int64_t)reader_varint(&reader);
	for (uint64_t next_position = 0; reader_has_more(&reader);) {
		struct match_range range = {.first_position =
						    next_position + reader_varint(&reader)};

		range.last_position = range.first_position + reader_varint(&reader);
		range.outcome = (unsigned)(reader_varint(&reader) % SKIP_COUNT);
		array_push(&match_set->ranges, range);
		next_position = range.last_position + 1;
	}
	return !reader.failed;
}

static struct cached_match_set *find_cached(const struct match_set_cache *cache, uint64_t hash)
{
	array_each(cached, &cache->cached)
		if (cached->hash == hash)
			return cached;
	return NULL;
}

static void cache_remove(struct match_set_cache *cache, size_t index)
{
	cache->bytes -= cache->cached.items[index].encoded->length;
	blob_release(cache->cached.items[index].encoded);
	array_remove(&cache->cached, index);
}

/* Evicts the oldest sets to make room. The new set is always cached, whatever its size. */
static void cache_put(struct match_set_cache *cache, uint64_t hash, struct slice encoded)
{
	const struct cached_match_set *same = find_cached(cache, hash);

	if (same)
		cache_remove(cache, (size_t)(same - cache->cached.items));
	while (cache->cached.count && (cache->cached.count == LIMIT_KEPT_MARKS ||
				       cache->bytes + encoded.length > MAX_CACHED_BYTES))
		cache_remove(cache, 0);
	array_push(&cache->cached,
		   (struct cached_match_set){.hash = hash, .encoded = blob_create(encoded)});
	cache->bytes += encoded.length;
}

/* The hash also detects a mark that was mistyped, or that another broker made. */
static uint64_t hash_of(const struct broker *broker, struct slice encoded)
{
	return quick_hash(encoded, quick_hash(slice_of(broker->identity), 0));
}

static int compare_ranges(const void *a, const void *b)
{
	uint64_t first = ((const struct match_range *)a)->first_position;
	uint64_t second = ((const struct match_range *)b)->first_position;

	return (first > second) - (first < second);
}

char *match_set_to_mark(struct match_set *match_set, struct broker *broker)
{
	struct buffer encoded = {0};
	struct buffer bytes = {0};
	struct buffer text = {0};

	if (match_set->ranges.count)
		qsort(match_set->ranges.items, match_set->ranges.count,
		      sizeof(*match_set->ranges.items), compare_ranges);
	match_set_encode(match_set, &encoded);

	uint64_t hash = hash_of(broker, buffer_slice(&encoded));

	buffer_add_big_endian(&bytes, hash, HASH_BYTES);
	if (encoded.length <= MAX_BYTES_IN_MARK)
		buffer_add(&bytes, buffer_slice(&encoded));
	else
		cache_put(&broker->jobs->match_set_cache, hash, buffer_slice(&encoded));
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

static bool read_mark(struct match_set *match_set, const struct broker *broker, struct slice bytes,
		      struct status *status)
{
	struct reader reader = reader_of(bytes);
	uint64_t hash = reader_big_endian(&reader, HASH_BYTES);
	const struct cached_match_set *cached = find_cached(&broker->jobs->match_set_cache, hash);

	if (reader.failed || (reader.rest.length && hash_of(broker, reader.rest) != hash))
		return refuse_malformed(status);
	if (!reader.rest.length && !cached)
		return status_fail(
			status, STATUS_CHANGED,
			"The broker no longer knows which messages that dry run counted, "
			"so nothing was changed; do the dry run again.");
	return match_set_decode(match_set, cached ? blob_slice(cached->encoded) : reader.rest) ||
	       refuse_malformed(status);
}

bool match_set_from_mark(struct match_set *match_set, const struct broker *broker,
			 struct slice mark, struct status *status)
{
	struct buffer bytes = {0};
	bool known = base64_decode(&bytes, mark)
			     ? read_mark(match_set, broker, buffer_slice(&bytes), status)
			     : refuse_malformed(status);

	buffer_free(&bytes);
	return known;
}

void match_set_free(struct match_set *match_set)
{
	array_free(&match_set->ranges);
}

void match_set_cache_free(struct match_set_cache *cache)
{
	array_each(cached, &cache->cached)
		blob_release(cached->encoded);
	array_free(&cache->cached);
}
