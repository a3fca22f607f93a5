#include "broker/queue/matching/id_index.h"

#include "base/quick_hash.h"

/* The index is split by position into small sorted segments, so no step handles all of it. */
enum {
	SEGMENT_RECORDS = 1020
};

struct id_record {
	uint32_t hash;
	uint32_t offset; /* from the segment's first position */
};

struct id_segment {
	uint64_t first_position;
	ARRAY_OF(struct id_record) records; /* by hash, and then by offset */
};

static const char *const header_names[ID_HEADER_COUNT] = {
	[ID_HEADER_CORRELATION] = "JMSCorrelationID",
	[ID_HEADER_MESSAGE] = "JMSMessageID",
};

static uint32_t hash_of(struct slice id)
{
	return (uint32_t)quick_hash(id, 0);
}

struct wanted_id wanted_id_of(const struct selector *selector)
{
	struct slice id;

	for (enum id_header header = 0; header < ID_HEADER_COUNT; header++)
		if (selector_requires(selector, slice_of(header_names[header]), &id))
			return (struct wanted_id){
				.exists = true, .header = header, .hash = hash_of(id)};
	return (struct wanted_id){0};
}

static void count_memory(struct id_index *index)
{
	memory_budget_update(&index->broker->memory, MEMORY_ENTRIES, &index->counted_bytes,
			     sizeof(*index) + index->record_bytes +
				     index->segments.capacity * sizeof(struct id_segment));
}

static size_t free_if_idle(struct task *task)
{
	struct id_index *index = CONTAINER_OF(task, struct id_index, free_if_idle);
	int64_t idle_at_ms = index->used_ms + ID_INDEX_IDLE_MS;

	if (idle_at_ms <= broker_steady_ms(index->broker))
		id_index_free(index);
	else
		scheduler_wake_at(&index->broker->scheduler, task, idle_at_ms);
	return 0;
}

void id_index_create(struct id_index **owner, struct broker *broker, enum id_header header)
{
	struct id_index *index = NEW(struct id_index);

	*index = (struct id_index){.broker = broker,
				   .owner = owner,
				   .header = header,
				   .used_ms = broker_steady_ms(broker),
				   .free_if_idle.run = free_if_idle};
	*owner = index;
	count_memory(index);
	scheduler_wake_at(&broker->scheduler, &index->free_if_idle,
			  index->used_ms + ID_INDEX_IDLE_MS);
}

void id_index_free(struct id_index *index)
{
	if (!index)
		return;
	scheduler_cancel(&index->broker->scheduler, &index->free_if_idle);
	memory_budget_remove(&index->broker->memory, MEMORY_ENTRIES, index->counted_bytes);
	array_each(segment, &index->segments)
		array_free(&segment->records);
	array_free(&index->segments);
	*index->owner = NULL;
	free(index);
}

/* Where the segment has, or would have, the first record with the hash from the position on. */
static size_t lower_bound(const struct id_segment *segment, uint32_t hash, uint64_t position)
{
	size_t low = 0;

	for (size_t high = segment->records.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		struct id_record record = segment->records.items[middle];

		if (record.hash < hash ||
		    (record.hash == hash && segment->first_position + record.offset < position))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool has_room(const struct id_segment *segment, size_t records, uint64_t last_position)
{
	return segment->records.count + records <= SEGMENT_RECORDS &&
	       last_position - segment->first_position <= UINT32_MAX;
}

static void insert(struct id_index *index, struct id_segment *segment, uint32_t hash,
		   uint64_t position)
{
	struct id_record record = {.hash = hash,
				   .offset = (uint32_t)(position - segment->first_position)};
	size_t old_capacity = segment->records.capacity;

	array_insert(&segment->records, lower_bound(segment, hash, position), record);
	index->record_bytes += (segment->records.capacity - old_capacity) * sizeof(record);
	index->record_count++;
}

void id_index_add(struct id_index *index, const struct envelope *envelope)
{
	uint64_t position = envelope->entry->position;

	assert(position >= index->end_position);
	index->end_position = position + 1;
	index->used_ms = broker_steady_ms(index->broker);
	if (!envelope->message)
		return;
	struct value id = envelope_value(envelope, slice_of(header_names[index->header]));
	size_t count = index->segments.count;

	if (id.type != VALUE_STRING)
		return;
	if (!count || !has_room(&index->segments.items[count - 1], 1, position))
		array_push(&index->segments, (struct id_segment){.first_position = position});
	insert(index, &index->segments.items[index->segments.count - 1], hash_of(id.text),
	       position);
	count_memory(index);
}

/* The last segment that starts at or before the position, or else the first. */
static size_t segment_at(const struct id_index *index, uint64_t position)
{
	size_t low = 0;

	for (size_t high = index->segments.count; low + 1 < high;) {
		size_t middle = low + (high - low) / 2;

		if (index->segments.items[middle].first_position <= position)
			low = middle;
		else
			high = middle;
	}
	return low;
}

uint64_t id_index_seek(struct id_index *index, uint32_t hash, uint64_t position)
{
	index->used_ms = broker_steady_ms(index->broker);
	if (position >= index->end_position)
		return position;
	for (size_t i = segment_at(index, position); i < index->segments.count; i++) {
		const struct id_segment *segment = &index->segments.items[i];
		size_t at = lower_bound(segment, hash, position);

		if (at < segment->records.count && segment->records.items[at].hash == hash)
			return segment->first_position + segment->records.items[at].offset;
	}
	return index->end_position;
}

/* Rebuilds a segment from the records whose entries remain, inside the one before it if they fit.
 */
static void prune_segment(struct id_index *index, size_t at, const struct entry_index *entries)
{
	struct id_segment *segment = &index->segments.items[at];
	struct id_segment old = *segment;
	uint64_t last_position = old.first_position;
	size_t kept = 0;

	*segment = (struct id_segment){.first_position = old.first_position};
	index->record_count -= old.records.count;
	index->record_bytes -= old.records.capacity * sizeof(struct id_record);
	array_each(record, &old.records) {
		const struct entry probe = {.position = old.first_position + record->offset};

		if (!entry_index_has_bit(entries, &probe, INDEX_PRESENT))
			continue;
		old.records.items[kept++] = *record;
		last_position = MAX(last_position, probe.position);
	}
	struct id_segment *target =
		at && has_room(segment - 1, kept, last_position) ? segment - 1 : segment;

	for (size_t i = 0; i < kept; i++)
		insert(index, target, old.records.items[i].hash,
		       old.first_position + old.records.items[i].offset);
	array_free(&old.records);
	index->next_to_prune = segment->records.count ? at + 1 : at;
	if (!segment->records.count)
		array_remove(&index->segments, at);
}

void id_index_prune(struct id_index *index, const struct entry_index *entries, uint64_t entry_count)
{
	if (index->record_count <= 2 * entry_count + SEGMENT_RECORDS)
		return;
	prune_segment(index, index->next_to_prune % index->segments.count, entries);
	count_memory(index);
}
