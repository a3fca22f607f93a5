#include "broker/sequences.h"

#include "base/fields.h"
#include "broker/broker.h"

enum {
	/* Each refused or rolled-back send leaves a gap. Past this many, the oldest range goes. */
	MAX_RANGES = 256,
	/* What malloc and the tree add for each producer. */
	OVERHEAD_BYTES = 96,
};

enum sequences_tag {
	TAG_PRODUCER = 1,
	TAG_RANGES, /* varints: the first number, and how many follow it */
	TAG_ANSWER,
	TAG_COUNT,
};

struct range {
	uint64_t first;
	uint64_t last;
};

struct producer {
	struct named named;
	struct link by_use;
	struct link unsaved;
	uint64_t record_id; /* 0 until it is stored */
	int64_t used_ms;
	size_t counted_bytes;
	struct blob *answer;
	ARRAY_OF(struct range) ranges; /* rising, with gaps between */
	char name[];
};

struct sequence sequence_of_user(struct buffer *name, struct slice user, struct sequence sequence)
{
	fields_add_sized(name, user);
	buffer_add(name, sequence.producer);
	return (struct sequence){buffer_slice(name), sequence.number};
}

struct sequence sequence_in_slot(const struct broker *broker, struct buffer *name,
				 struct sequence sequence, struct address address)
{
	if (broker->territory.envoy)
		buffer_add_byte(name, (uint8_t)slot_of(address.type, address.name));
	return (struct sequence){buffer_slice(name), sequence.number};
}

/* A name from before the store had a cluster falls in some slot, and is forgotten there in time. */
static bool is_in(struct slice name, slot_set slots)
{
	return slots & slot_bit(name.length ? (uint8_t)name.data[name.length - 1] % SLOT_COUNT : 0);
}

struct sequence sequence_of_key(struct buffer *name, const char *protocol, struct address address,
				struct slice key)
{
	fields_add_sized(name, slice_of(protocol));
	fields_add_varint(name, address.type);
	fields_add_sized(name, address.name);
	buffer_add(name, key);
	return (struct sequence){buffer_slice(name), 0};
}

static void producer_free(struct sequences *sequences, struct producer *producer)
{
	sequences->bytes -= producer->counted_bytes;
	name_map_remove(&sequences->producers, &producer->named);
	link_remove(&producer->by_use);
	link_remove(&producer->unsaved);
	blob_release(producer->answer);
	array_free(&producer->ranges);
	free(producer);
}

static size_t forget(struct task *task)
{
	struct broker *broker = CONTAINER_OF(task, struct broker, sequences.forget);
	struct sequences *sequences = &broker->sequences;
	size_t used = 0;

	list_each(producer, &sequences->by_use, struct producer, by_use) {
		int64_t due_ms = sequences->bytes > broker->options.resend_bytes
					 ? broker_steady_ms(broker)
					 : producer->used_ms + broker->options.resend_window_ms;

		if (due_ms > broker_steady_ms(broker) || ++used > SLICE_UNITS) {
			scheduler_wake_at(&broker->scheduler, task, due_ms);
			break;
		}
		if (producer->record_id)
			journal_delete_record(&broker->journal, RECORD_SEQUENCES,
					      producer->record_id);
		producer_free(sequences, producer);
	}
	return used;
}

void sequences_init(struct sequences *sequences)
{
	*sequences = (struct sequences){.forget.run = forget};
	list_init(&sequences->by_use);
	list_init(&sequences->unsaved);
}

void sequences_free(struct broker *broker)
{
	list_each(producer, &broker->sequences.by_use, struct producer, by_use)
		producer_free(&broker->sequences, producer);
}

/* How many ranges start at or below the number. Numbers mostly rise, so it looks from the end. */
static size_t ranges_up_to(const struct producer *producer, uint64_t number)
{
	size_t count = producer->ranges.count;

	while (count && producer->ranges.items[count - 1].first > number)
		count--;
	return count;
}

bool sequences_have(const struct broker *broker, struct sequence sequence, struct slice *answer)
{
	const struct producer *producer =
		name_map_find(&broker->sequences.producers, sequence.producer, struct producer);
	size_t count = producer ? ranges_up_to(producer, sequence.number) : 0;

	if (count && answer)
		*answer = blob_slice(producer->answer);
	return count && producer->ranges.items[count - 1].last >= sequence.number;
}

static struct producer *obtain(struct sequences *sequences, struct slice name)
{
	struct producer *producer = name_map_find(&sequences->producers, name, struct producer);

	if (producer)
		return producer;
	producer = memory_zeroed(1, sizeof(*producer) + name.length);
	slice_copy(producer->name, name);
	producer->named.name = (struct slice){producer->name, name.length};
	name_map_put(&sequences->producers, &producer->named);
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
		array_insert(&producer->ranges, index, (struct range){number, number});

	if (joins_lower && joins_higher)
		array_remove(&producer->ranges, index);
	if (producer->ranges.count > MAX_RANGES)
		array_remove(&producer->ranges, 0);
}

static void note_use(struct broker *broker, struct producer *producer, struct slice answer)
{
	struct sequences *sequences = &broker->sequences;

	blob_release(producer->answer);
	producer->answer = answer.length ? blob_create(answer) : NULL;
	sequences->bytes -= producer->counted_bytes;
	producer->counted_bytes = OVERHEAD_BYTES + sizeof(*producer) + producer->named.name.length +
				  producer->ranges.capacity * sizeof(struct range) + answer.length;
	sequences->bytes += producer->counted_bytes;
	producer->used_ms = broker_steady_ms(broker);
	list_move_last(&sequences->by_use, &producer->by_use);
	if (!sequences->forget.timer || sequences->bytes > broker->options.resend_bytes)
		scheduler_wake(&broker->scheduler, &sequences->forget);
}

void sequences_add(struct broker *broker, struct sequence sequence, struct slice answer, bool store)
{
	struct producer *producer = obtain(&broker->sequences, sequence.producer);

	add_number(producer, sequence.number);
	note_use(broker, producer, answer);
	if (store)
		list_append_once(&broker->sequences.unsaved, &producer->unsaved);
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
	if (!producer->record_id)
		producer->record_id = journal_take_id(journal);
	journal_put_record(journal, RECORD_SEQUENCES, producer->record_id, buffer_slice(&record));
	buffer_free(&ranges);
	buffer_free(&record);
}

void sequences_save(struct broker *broker)
{
	for (struct producer *producer;
	     (producer = list_take(&broker->sequences.unsaved, struct producer, unsaved));)
		save(&broker->journal, producer);
}

/* No one could resend while the broker was down, so the window starts again. */
bool sequences_restore(struct broker *broker, const struct record *record, slot_set slots)
{
	struct field field[TAG_COUNT];

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return false;
	if (!is_in(field[TAG_PRODUCER].bytes, slots))
		return true;
	struct producer *producer = obtain(&broker->sequences, field[TAG_PRODUCER].bytes);
	struct reader ranges = reader_of(field[TAG_RANGES].bytes);

	producer->record_id = record->id;
	producer->ranges.count = 0;
	while (reader_has_more(&ranges)) {
		uint64_t first = reader_varint(&ranges);
		uint64_t last = first + reader_varint(&ranges);

		array_push(&producer->ranges, (struct range){first, last});
	}
	note_use(broker, producer, field[TAG_ANSWER].bytes);
	return !ranges.failed;
}

void sequences_release(struct broker *broker, slot_set slots)
{
	sequences_save(broker);
	list_each(producer, &broker->sequences.by_use, struct producer, by_use)
		if (is_in(producer->named.name, slots))
			producer_free(&broker->sequences, producer);
}
