#include "broker/ingress/duplicate_detection.h"

#include <inttypes.h>

#include "base/fields.h"
#include "broker/queue/destination.h"

enum {
	/*
	 * Each refused or rolled-back send leaves a gap between ranges. This limit bounds the
	 * record that every commit rewrites.
	 */
	MAX_RANGES = 256,
	/* The estimated cost of malloc and the name map for each producer. */
	OVERHEAD_BYTES = 96,
	/* The minimum budget for pinned keys, since one of them may exceed the budget for sends. */
	MIN_PINNED_BYTES = MIB,
};

enum dedup_tag {
	TAG_PRODUCER = 1,
	TAG_RANGES, /* varint pairs: a range's first number, and how many follow it */
	TAG_ANSWER,
	TAG_DESTINATION_ID,
	TAG_IS_ARCHIVE,
	TAG_KEPT_UNTIL,
	TAG_COUNT,
};

struct range {
	uint64_t first;
	uint64_t last;
};

typedef ARRAY_OF(struct range) range_array;

/*
 * The accepted numbers of one producer. When it has too many ranges, the lowest move to an archive:
 * a `struct producer` of the same name that is in no map, never changes, and is stored and
 * forgotten independently.
 */
struct producer {
	struct named named;
	struct link by_use;
	struct link unsaved;
	struct fair_shares *budget;
	struct fair_share *share; /* within `budget` */
	struct link in_share;     /* in the share's members, the longest silent first */
	struct list archives;
	struct link among_archives;
	uint64_t archived_below; /* every number in the archives is lower than this */
	bool is_archive;
	uint64_t record_id; /* 0 until the producer is stored */
	int64_t used_ms;

	/* Wall clock; the producer is not forgotten for silence before this. */
	int64_t kept_until_ms;
	size_t counted_bytes;
	struct blob *answer;
	range_array ranges; /* ascending, and never adjacent */
	char name[];
};

struct send_id send_id_in_slot(const struct broker *broker, struct buffer *name,
			       struct send_id send_id, struct address address)
{
	if (broker->ownership.cluster)
		buffer_add_byte(name, (uint8_t)slot_of(address.type, address.name));
	return (struct send_id){.producer = buffer_slice(name), .number = send_id.number};
}

/*
 * A producer's slot is the last byte of its name. A name that was stored outside a cluster has no
 * such byte, so it lands in an arbitrary slot, where it expires as usual.
 */
static bool is_in(struct slice name, slot_set slots)
{
	return slots & slot_bit(name.length ? (uint8_t)name.data[name.length - 1] % SLOT_COUNT : 0);
}

static void producer_free(struct dedup *dedup, struct producer *producer)
{
	list_each(archive, &producer->archives, struct producer, among_archives)
		link_remove(&archive->among_archives);
	if (!producer->is_archive)
		name_map_remove(&dedup->producers, &producer->named);
	link_remove(&producer->among_archives);
	link_remove(&producer->by_use);
	link_remove(&producer->unsaved);
	link_remove(&producer->in_share);
	fair_share_resize(producer->budget, producer->share, producer->counted_bytes, 0);
	blob_release(producer->answer);
	array_free(&producer->ranges);
	free(producer);
}

/* Returns a budget that is over its limit, or NULL. */
static const struct fair_shares *exceeded_budget(const struct broker *broker)
{
	const struct dedup *dedup = broker->dedup;
	size_t limit = broker->options.resend_bytes;

	if (dedup->shares.bytes > limit)
		return &dedup->shares;
	if (dedup->pinned_shares.bytes > MAX(limit, (size_t)MIN_PINNED_BYTES))
		return &dedup->pinned_shares;
	return NULL;
}

static struct producer *choose_early_victim(struct broker *broker)
{
	struct dedup *dedup = broker->dedup;
	const struct fair_share *share = fair_shares_largest(exceeded_budget(broker));
	struct producer *victim = list_first(&share->members, struct producer, in_share);
	const struct destination *destination =
		registry_destination(broker->registry, share->destination_id);
	struct slice name = destination ? destination->name : SLICE("other destinations");
	struct slice user = fair_share_user(share);

	dedup->forgotten_early++;
	log_throttled(broker, &dedup->forgotten_log, 0, LOG_WARNING,
		      "A send of user \"%.*s\" to %.*s was forgotten after only %" PRId64
		      " ms, so a repeat of it would be stored twice; raise memory.resend_bytes, or "
		      "lower clients.resend_window_ms.",
		      SLICE_ARGS(user), SLICE_ARGS(name),
		      broker_steady_ms(broker) - victim->used_ms);
	return victim;
}

static void producer_delete(struct broker *broker, struct producer *producer)
{
	if (producer->record_id)
		journal_delete_record(&broker->journal, RECORD_DEDUP, producer->record_id);
	producer_free(broker->dedup, producer);
}

static void restart_window(struct broker *broker, struct producer *producer)
{
	producer->used_ms = broker_steady_ms(broker);
	list_move_last(&broker->dedup->by_use, &producer->by_use);
	list_move_last(&producer->share->members, &producer->in_share);
}

static size_t forget(struct task *task)
{
	struct broker *broker = CONTAINER_OF(task, struct dedup, forget)->broker;
	struct dedup *dedup = broker->dedup;
	size_t used = 0;

	for (struct producer *producer;
	     // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed producer has left the list
	     (producer = list_first(&dedup->by_use, struct producer, by_use));) {
		int64_t due_ms = producer->used_ms + broker->options.resend_window_ms;
		bool is_due = due_ms <= broker_steady_ms(broker);

		if (!is_due && !exceeded_budget(broker)) {
			scheduler_wake_at(&broker->scheduler, task, due_ms);
			break;
		}
		if (++used > SLICE_UNITS) {
			scheduler_wake(&broker->scheduler, task);
			break;
		}
		if (is_due && producer->kept_until_ms > broker_now_ms(broker))
			restart_window(broker, producer);
		else
			producer_delete(broker, is_due ? producer : choose_early_victim(broker));
	}
	return used;
}

void dedup_init(struct broker *broker)
{
	struct dedup *dedup = broker->dedup = NEW(struct dedup);

	dedup->broker = broker;
	dedup->forget.run = forget;
	list_init(&dedup->by_use);
	list_init(&dedup->unsaved);
}

void dedup_free(struct broker *broker)
{
	log_throttle_flush(&broker->dedup->forgotten_log);
	list_each(producer, &broker->dedup->by_use, struct producer, by_use)
		producer_free(broker->dedup, producer);
	scheduler_cancel(&broker->scheduler, &broker->dedup->forget);
	free(broker->dedup);
}

/* How many ranges start at or below the number. */
static size_t ranges_up_to(const struct producer *producer, uint64_t number)
{
	size_t low = 0;

	for (size_t high = producer->ranges.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (producer->ranges.items[middle].first <= number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool has_number(const struct producer *producer, uint64_t number)
{
	size_t count = ranges_up_to(producer, number);

	return count && producer->ranges.items[count - 1].last >= number;
}

bool dedup_has_seen(const struct broker *broker, struct send_id send_id, struct slice *answer)
{
	const struct producer *producer =
		name_map_find(&broker->dedup->producers, send_id.producer, struct producer);

	if (!producer)
		return false;
	if (answer)
		*answer = blob_slice(producer->answer);
	if (has_number(producer, send_id.number))
		return true;
	if (send_id.number < producer->archived_below)
		list_each(archive, &producer->archives, struct producer, among_archives)
			if (has_number(archive, send_id.number))
				return true;
	return false;
}

/* The caller must call note_use() next, which charges the producer to its share. */
static struct producer *producer_create(struct fair_shares *budget, struct slice name,
					uint64_t destination_id)
{
	struct producer *producer = memory_zeroed(1, sizeof(*producer) + name.length);
	struct reader user = reader_of(name);

	slice_copy(producer->name, name);
	producer->named.name = (struct slice){producer->name, name.length};
	producer->budget = budget;
	producer->share = fair_share_obtain(budget, reader_sized(&user), destination_id);
	list_init(&producer->archives);
	return producer;
}

static struct producer *obtain(struct dedup *dedup, struct slice name, uint64_t destination_id,
			       bool is_pinned)
{
	struct producer *producer = name_map_find(&dedup->producers, name, struct producer);

	if (producer)
		return producer;
	producer = producer_create(is_pinned ? &dedup->pinned_shares : &dedup->shares, name,
				   destination_id);
	name_map_put(&dedup->producers, &producer->named);
	return producer;
}

static void add_number(struct producer *producer, uint64_t number)
{
	size_t index = ranges_up_to(producer, number);
	struct range *ranges = producer->ranges.items;
	bool joins_lower = index && ranges[index - 1].last + 1 == number;
	bool joins_higher = index < producer->ranges.count && ranges[index].first == number + 1;

	if (joins_lower)
		ranges[index - 1].last = joins_higher ? ranges[index].last : number;
	else if (joins_higher)
		ranges[index].first = number;
	else
		array_insert(&producer->ranges, index,
			     (struct range){.first = number, .last = number});

	if (joins_lower && joins_higher)
		array_remove(&producer->ranges, index);
}

static void note_use(struct broker *broker, struct producer *producer, struct slice answer)
{
	struct dedup *dedup = broker->dedup;
	size_t bytes = OVERHEAD_BYTES + sizeof(*producer) + producer->named.name.length +
		       producer->ranges.capacity * sizeof(struct range) + answer.length;

	blob_release(producer->answer);
	producer->answer = answer.length ? blob_create(answer) : NULL;
	fair_share_resize(producer->budget, producer->share, producer->counted_bytes, bytes);
	producer->counted_bytes = bytes;
	restart_window(broker, producer);
	if (!dedup->forget.timer || exceeded_budget(broker))
		scheduler_wake(&broker->scheduler, &dedup->forget);
}

/* `ranges` must be ascending, and `count` at least 1. */
static struct producer *add_archive(struct broker *broker, struct producer *producer,
				    const struct range *ranges, size_t count)
{
	struct producer *archive = producer_create(producer->budget, producer->named.name,
						   producer->share->destination_id);

	archive->is_archive = true;
	for (size_t i = 0; i < count; i++)
		array_push(&archive->ranges, ranges[i]);
	list_append(&producer->archives, &archive->among_archives);
	producer->archived_below = MAX(producer->archived_below, ranges[count - 1].last + 1);
	note_use(broker, archive, (struct slice){0});
	return archive;
}

static void archive_lower_half(struct broker *broker, struct producer *producer)
{
	struct range *ranges = producer->ranges.items;
	size_t count = MAX_RANGES / 2;
	struct producer *archive = add_archive(broker, producer, ranges, count);

	producer->ranges.count -= count;
	memmove(ranges, ranges + count, producer->ranges.count * sizeof(*ranges));
	if (producer->record_id || link_listed(&producer->unsaved))
		list_append(&broker->dedup->unsaved, &archive->unsaved);
}

/*
 * All temporary destinations have one share. With a small share each, a flood of them would never
 * be chosen for eviction.
 */
static uint64_t share_id_of(const struct destination *destination)
{
	return destination && !destination->owner_session_id ? destination->id : 0;
}

void dedup_add(struct broker *broker, struct send_id send_id, const struct destination *destination,
	       struct slice answer, bool store)
{
	struct producer *producer =
		obtain(broker->dedup, send_id.producer, share_id_of(destination), false);

	add_number(producer, send_id.number);
	if (store)
		list_append_once(&broker->dedup->unsaved, &producer->unsaved);
	if (producer->ranges.count >= MAX_RANGES)
		archive_lower_half(broker, producer);
	note_use(broker, producer, answer);
}

static void save(struct journal *journal, struct producer *producer)
{
	struct buffer ranges = {0};
	struct buffer record = {0};

	array_each(range, &producer->ranges) {
		fields_add_varint(&ranges, range->first);
		fields_add_varint(&ranges, range->last - range->first);
	}
	fields_put_bytes(&record, TAG_PRODUCER, producer->named.name);
	fields_put_bytes(&record, TAG_RANGES, buffer_slice(&ranges));
	fields_put_bytes(&record, TAG_ANSWER, blob_slice(producer->answer));
	fields_put_number(&record, TAG_DESTINATION_ID, producer->share->destination_id);
	fields_put_number(&record, TAG_IS_ARCHIVE, producer->is_archive);
	fields_put_number(&record, TAG_KEPT_UNTIL, (uint64_t)producer->kept_until_ms);
	if (!producer->record_id)
		producer->record_id = journal_take_id(journal);
	journal_put_record(journal, RECORD_DEDUP, producer->record_id, buffer_slice(&record));
	buffer_free(&ranges);
	buffer_free(&record);
}

void dedup_put(struct broker *broker, struct send_id send_id, struct slice answer,
	       struct dedup_retention retention)
{
	struct producer *producer =
		obtain(broker->dedup, send_id.producer, share_id_of(retention.destination),
		       retention.until_ms != 0);

	if (!has_number(producer, send_id.number))
		add_number(producer, send_id.number);
	producer->kept_until_ms = retention.until_ms;
	note_use(broker, producer, answer);
	if (retention.store)
		save(&broker->journal, producer);
}

void dedup_forget(struct broker *broker, struct send_id send_id)
{
	struct producer *producer =
		name_map_find(&broker->dedup->producers, send_id.producer, struct producer);

	if (producer)
		producer_delete(broker, producer);
}

void dedup_save(struct broker *broker)
{
	for (struct producer *producer;
	     (producer = list_take(&broker->dedup->unsaved, struct producer, unsaved));)
		save(&broker->journal, producer);
}

/* No client could resend while the broker was down, so the resend window starts again. */
bool dedup_restore(struct broker *broker, const struct record *record, slot_set slots)
{
	struct field field[TAG_COUNT];

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return false;
	if (!is_in(field[TAG_PRODUCER].bytes, slots))
		return true;
	struct reader reader = reader_of(field[TAG_RANGES].bytes);
	struct producer *producer =
		obtain(broker->dedup, field[TAG_PRODUCER].bytes, field[TAG_DESTINATION_ID].number,
		       field[TAG_KEPT_UNTIL].number != 0);
	range_array ranges = {0};

	while (reader_has_more(&reader)) {
		uint64_t first = reader_varint(&reader);
		uint64_t last = first + reader_varint(&reader);

		array_push(&ranges, (struct range){.first = first, .last = last});
	}
	if (field[TAG_IS_ARCHIVE].number && ranges.count) {
		add_archive(broker, producer, ranges.items, ranges.count)->record_id = record->id;
		array_free(&ranges);
	} else {
		producer->record_id = record->id;
		producer->kept_until_ms = (int64_t)field[TAG_KEPT_UNTIL].number;
		array_free(&producer->ranges);
		producer->ranges = ranges;
	}
	note_use(broker, producer, field[TAG_ANSWER].bytes);
	return !reader.failed;
}

void dedup_release(struct broker *broker, slot_set slots)
{
	dedup_save(broker);
	list_each(producer, &broker->dedup->by_use, struct producer, by_use)
		if (is_in(producer->named.name, slots))
			producer_free(broker->dedup, producer);
}
