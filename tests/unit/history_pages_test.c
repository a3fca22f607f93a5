/* The stored forms of the trace and of archives, with seeded random contents, whole and damaged. */
#include "broker/ports/archive_page.h"
#include "broker/trace/bloom.h"
#include "broker/trace/trace_page.h"
#include "support/unit.h"

enum {
	SEEDS = 40,
	ITEMS = 60,
	DAMAGES = 50,
};

static const char *const texts[] = {"a", "order-7001", "ID:AMQP_ULONG:17", "注文", "with\nlines"};

static const char *roll_text(uint64_t *dice)
{
	return texts[dice_roll(dice, COUNT_OF(texts))];
}

static uint64_t roll_hash(uint64_t *dice)
{
	uint64_t high = dice_roll(dice, UINT64_C(1) << 32);

	return high << 32 | dice_roll(dice, UINT64_C(1) << 32);
}

/* Mostly near the number before, in either direction, and sometimes anywhere. */
static uint64_t roll_id(uint64_t *dice, uint64_t before)
{
	uint64_t id = dice_roll(dice, 8) ? before + dice_roll(dice, 7) - 2 : roll_hash(dice);

	return id ? id : 1;
}

/* A copy that ends where its allocation does, so that the sanitizer sees any read beyond it. */
static struct slice damaged_copy(uint64_t *dice, struct slice bytes, size_t length, unsigned flips)
{
	char *copy = memory_allocate(length);

	memcpy(copy, bytes.data, length);
	while (flips--)
		copy[dice_roll(dice, length)] = (char)dice_roll(dice, 256);
	return (struct slice){copy, length};
}

TEST(bloom_filter_has_all_its_hashes_and_claims_few_others)
{
	const size_t counts[] = {1, 16, 100, 5000};
	const unsigned probes = 100000;
	uint64_t dice = 1;

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		ARRAY_OF(uint64_t) hashes = {0};
		struct buffer filter = {0};
		unsigned claimed = 0;

		while (hashes.count < counts[i])
			array_push(&hashes, roll_hash(&dice));
		bloom_add(&filter, hashes.items, hashes.count);
		array_each(hash, &hashes)
			assert_true(bloom_may_have(buffer_slice(&filter), *hash));
		for (unsigned probe = 0; probe < probes; probe++)
			claimed += bloom_may_have(buffer_slice(&filter), roll_hash(&dice));
		assert_in_range(claimed, 0, probes / (counts[i] < 1000 ? 250 : 1000));
		assert_in_range(filter.length, 1, MAX(2 * counts[i], (size_t)32));
		array_free(&hashes);
		buffer_free(&filter);
	}
}

TEST(bloom_filter_of_nothing_claims_nothing_and_that_of_everything_all)
{
	struct buffer filter = {0};
	uint64_t dice = 1;

	bloom_add(&filter, NULL, 0);
	for (unsigned probe = 0; probe < 100; probe++) {
		assert_false(bloom_may_have(buffer_slice(&filter), roll_hash(&dice)));
		assert_true(bloom_may_have(BLOOM_OF_EVERYTHING, roll_hash(&dice)));
	}
}

/* Random events, and the page that they were written to. */
struct trace_sample {
	struct trace_note notes[ITEMS];
	struct message messages[ITEMS];
	int64_t times_ms[ITEMS];
	size_t ends[ITEMS]; /* of each event, in the page */
	struct blob *actors[3];
	struct trace_page_writer writer;
};

static struct trace_place roll_place(uint64_t *dice)
{
	uint64_t id = 1 + dice_roll(dice, COUNT_OF(texts));

	return (struct trace_place){id,
				    {.type = id % 2 ? DESTINATION_TOPIC : DESTINATION_QUEUE,
				     .name = slice_of(texts[id - 1]),
				     .subscription = slice_of(id == 3 ? "audit" : "")}};
}

static struct trace_facts roll_facts(uint64_t *dice, uint64_t last_id)
{
	struct trace_facts facts = {.kind = (enum trace_kind)dice_roll(dice, TRACE_KIND_COUNT)};

	facts.departs = dice_roll(dice, 2);
	facts.entry_id = roll_id(dice, last_id);
	facts.message_number = dice_roll(dice, 2) ? facts.entry_id : roll_id(dice, facts.entry_id);
	facts.source_id = dice_roll(dice, 4) ? 0 : roll_id(dice, facts.entry_id);
	if (facts.kind == TRACE_DELIVERED || facts.kind == TRACE_FAILED)
		facts.attempt =
			(uint16_t)(1 + dice_roll(dice, dice_roll(dice, 2) ? 2 : UINT16_MAX));
	if (facts.kind == TRACE_REPRIORITIZED) {
		facts.priority = (uint8_t)dice_roll(dice, 10);
		facts.previous_priority = (uint8_t)dice_roll(dice, 10);
	}
	return facts;
}

/* The wall clock may also go back. */
static struct trace_sample *trace_sample_create(uint64_t *dice)
{
	struct trace_sample *sample = NEW(struct trace_sample);
	int64_t now_ms = 1000000;

	for (size_t i = 1; i < COUNT_OF(sample->actors); i++)
		sample->actors[i] = blob_create(slice_of(texts[i]));
	for (size_t i = 0; i < ITEMS; i++) {
		struct trace_note *note = &sample->notes[i];

		note->facts = roll_facts(dice, i ? note[-1].facts.entry_id : 0);
		note->place = roll_place(dice);
		note->to = dice_roll(dice, 4) ? (struct trace_place){0} : roll_place(dice);
		note->actor = sample->actors[dice_roll(dice, COUNT_OF(sample->actors))];
		note->cause = dice_roll(dice, 2) ? NULL : roll_text(dice);
		note->message = dice_roll(dice, 2) ? NULL : &sample->messages[i];
		sample->messages[i].headers.message_id = slice_of(roll_text(dice));
		sample->messages[i].headers.correlation_id =
			slice_of(dice_roll(dice, 2) ? "" : roll_text(dice));
		now_ms += dice_roll(dice, 2) ? 0 : (int64_t)dice_roll(dice, 1000) - 100;
		sample->times_ms[i] = now_ms;
		trace_page_add(&sample->writer, note, now_ms);
		sample->ends[i] = sample->writer.bytes.length;
	}
	return sample;
}

static void trace_sample_free(struct trace_sample *sample)
{
	trace_page_writer_free(&sample->writer);
	for (size_t i = 0; i < COUNT_OF(sample->actors); i++)
		blob_release(sample->actors[i]);
	free(sample);
}

static void assert_same_ref(struct queue_ref found, struct queue_ref expected)
{
	assert_true(slice_equal(found.name, expected.name));
	assert_true(slice_equal(found.subscription, expected.subscription));
	assert_true(!expected.name.length || found.type == expected.type);
}

static void assert_same_event(const struct trace_event *event, const struct trace_note *note)
{
	assert_int_equal(event->facts.kind, note->facts.kind);
	assert_int_equal(event->facts.departs, note->facts.departs);
	assert_int_equal(event->facts.attempt, note->facts.attempt);
	assert_int_equal(event->facts.priority, note->facts.priority);
	assert_int_equal(event->facts.previous_priority, note->facts.previous_priority);
	assert_int_equal(event->facts.entry_id, note->facts.entry_id);
	assert_int_equal(event->facts.message_number, note->facts.message_number);
	assert_int_equal(event->facts.source_id, note->facts.source_id);
	assert_same_ref(event->place, note->place.ref);
	assert_same_ref(event->to, note->to.ref);
	assert_true(slice_equal(event->actor, blob_slice(note->actor)));
	assert_slice(event->cause, note->cause ? note->cause : "");
	assert_true(!event->has_ids ||
		    (note->message &&
		     slice_equal(event->message_id, note->message->headers.message_id) &&
		     slice_equal(event->correlation_id, note->message->headers.correlation_id)));
}

/* Returns how many events the bytes have. Ids that the last event with ids had are left out. */
static size_t assert_starts_like(struct slice bytes, const struct trace_sample *sample)
{
	struct trace_page_reader reader = {.in = reader_of(bytes)};
	uint64_t last_with_ids = 0;
	size_t count = 0;

	for (; trace_page_next(&reader); count++) {
		struct trace_event event = trace_page_event(&reader);
		const struct trace_note *note = &sample->notes[count];

		assert_same_event(&event, note);
		assert_int_equal(event.at_ms, sample->times_ms[count]);
		assert_int_equal(event.has_ids,
				 note->message && note->facts.message_number != last_with_ids);
		last_with_ids = event.has_ids ? note->facts.message_number : last_with_ids;
	}
	trace_page_reader_free(&reader);
	return count;
}

TEST(trace_page_gives_back_the_whole_events_before_any_cut)
{
	for (uint64_t seed = 0, dice = 1; seed < SEEDS; seed++) {
		struct trace_sample *sample = trace_sample_create(&dice);
		struct slice page = buffer_slice(&sample->writer.bytes);

		assert_int_equal(assert_starts_like(page, sample), ITEMS);
		for (unsigned i = 0; i < DAMAGES; i++) {
			struct slice cut =
				damaged_copy(&dice, page, 1 + dice_roll(&dice, page.length), 0);
			size_t whole = 0;

			while (whole < ITEMS && sample->ends[whole] <= cut.length)
				whole++;
			assert_int_equal(assert_starts_like(cut, sample), whole);
			free((char *)cut.data);
		}
		trace_sample_free(sample);
	}
}

static void assert_indexed(const struct trace_summary *summary, uint64_t number)
{
	id_set numbers = {.items = &number, .count = 1};

	assert_true(!number || trace_summary_may_have_any(summary, &numbers));
}

static bool filter_may_have(struct slice filter, struct slice id)
{
	struct wanted_spellings spellings = message_id_spellings(id);
	id_set hashes = {0};

	trace_hash_wanted(&spellings, &hashes);

	bool may_have = trace_filter_may_have(filter, &hashes);

	array_free(&hashes);
	return may_have;
}

static void assert_index_finds(struct slice filter, const struct trace_summary *summary,
			       const struct trace_page_reader *reader)
{
	const struct trace_event *event = &reader->event;

	assert_indexed(summary, event->facts.entry_id);
	assert_indexed(summary, event->facts.message_number);
	assert_indexed(summary, event->facts.source_id);
	assert_in_range(event->at_ms, summary->first_ms, summary->last_ms);
	assert_true(!event->facts.departs ||
		    trace_summary_may_have_place(summary, trace_hash_place(reader->place)));
	assert_true(!event->has_ids || filter_may_have(filter, event->message_id));
	assert_true(!event->correlation_id.length ||
		    filter_may_have(filter, event->correlation_id));
}

TEST(trace_page_has_an_index_that_misses_none_of_its_events)
{
	for (uint64_t seed = 0, dice = 2; seed < SEEDS; seed++) {
		struct trace_sample *sample = trace_sample_create(&dice);
		const struct trace_index *index = &sample->writer.index;
		struct trace_page_reader reader = {
			.in = reader_of(buffer_slice(&sample->writer.bytes))};
		struct buffer filter = {0};
		struct buffer encoded = {0};

		trace_index_add_filter(index, &filter);
		trace_summary_add(&encoded,
				  &(struct trace_summary){.is_sealed = true,
							  .first_ms = index->first_ms,
							  .last_ms = index->last_ms},
				  index);

		struct trace_summary summary = trace_summary_decode(buffer_slice(&encoded));

		assert_true(summary.is_sealed);
		while (trace_page_next(&reader))
			assert_index_finds(buffer_slice(&filter), &summary, &reader);
		trace_page_reader_free(&reader);
		buffer_free(&filter);
		buffer_free(&encoded);
		trace_sample_free(sample);
	}
}

static void assert_within(struct slice part, struct slice bytes)
{
	assert_true(!part.length || (part.data >= bytes.data &&
				     part.data + part.length <= bytes.data + bytes.length));
}

TEST(trace_page_that_is_damaged_yields_only_events_that_are_safe_to_use)
{
	for (uint64_t seed = 0, dice = 3; seed < SEEDS; seed++) {
		struct trace_sample *sample = trace_sample_create(&dice);
		struct slice page = buffer_slice(&sample->writer.bytes);

		for (unsigned i = 0; i < DAMAGES; i++) {
			struct slice bytes = damaged_copy(&dice, page, page.length, 1 + i % 4);
			struct trace_page_reader reader = {.in = reader_of(bytes)};

			while (trace_page_next(&reader)) {
				struct trace_event event = trace_page_event(&reader);

				assert_in_range(event.facts.kind, 0, TRACE_KIND_COUNT - 1);
				assert_in_range(event.place.type, DESTINATION_QUEUE,
						DESTINATION_TOPIC);
				assert_within(event.place.name, bytes);
				assert_within(event.to.subscription, bytes);
				assert_within(event.actor, bytes);
				assert_within(event.cause, bytes);
				assert_within(event.correlation_id, bytes);
			}
			trace_page_reader_free(&reader);
			free((char *)bytes.data);
		}
		trace_sample_free(sample);
	}
}

/* Random kept entries, and the page that they were written to. */
struct archive_sample {
	struct kept_entry kept[ITEMS];
	size_t ends[ITEMS]; /* of each entry, in the page */
	struct blob *blobs[3];
	struct archive_page_writer writer;
};

static struct entry roll_entry(uint64_t *dice, uint64_t last_id)
{
	struct entry entry = {.id = roll_id(dice, last_id)};

	entry.position = roll_id(dice, 0);
	entry.message_id = roll_id(dice, entry.id);
	entry.arrived_ms = (int64_t)dice_roll(dice, INT32_MAX);
	entry.expires_ms = (int64_t)dice_roll(dice, 2);
	entry.body_bytes = (uint32_t)dice_roll(dice, UINT32_MAX);
	entry.failures = (uint16_t)dice_roll(dice, 3);
	entry.flags = (uint8_t)(dice_roll(dice, ENTRY_STORED_FLAGS + 1) | ENTRY_DURABLE);
	entry.priority = dice_roll(dice, 10) & 0xf;
	return entry;
}

static struct archive_sample *archive_sample_create(uint64_t *dice)
{
	struct archive_sample *sample = NEW(struct archive_sample);
	uint64_t first_number = 1 + dice_roll(dice, UINT32_MAX);
	int64_t now_ms = 1000000;

	for (size_t i = 1; i < COUNT_OF(sample->blobs); i++)
		sample->blobs[i] = blob_create(slice_of(texts[i]));
	for (size_t i = 0; i < ITEMS; i++) {
		struct kept_entry *kept = &sample->kept[i];
		struct blob *consumer = sample->blobs[dice_roll(dice, COUNT_OF(sample->blobs))];

		now_ms += (int64_t)dice_roll(dice, 4) - 1;
		*kept = (struct kept_entry){.number = first_number + i,
					    .left_ms = now_ms,
					    .consumer = blob_slice(consumer)};
		kept->left_by = dice_roll(dice, 8) ? (enum left_by)dice_roll(dice, LEFT_BY_COUNT)
						   : LEFT_BY_NOTHING;
		kept->entry = roll_entry(dice, i ? kept[-1].entry.id : 0);
		kept->entry.provenance = sample->blobs[dice_roll(dice, COUNT_OF(sample->blobs))];
		archive_page_add(&sample->writer, kept, consumer);
		sample->ends[i] = sample->writer.bytes.length;
	}
	return sample;
}

static void archive_sample_free(struct archive_sample *sample)
{
	archive_page_writer_free(&sample->writer);
	for (size_t i = 0; i < COUNT_OF(sample->blobs); i++)
		blob_release(sample->blobs[i]);
	free(sample);
}

/* Returns how many entries the bytes have. */
static size_t assert_has_entries(struct slice bytes, const struct kept_entry *first)
{
	struct archive_page_reader reader = archive_page_reader_of(bytes);
	const struct kept_entry *expected = first;

	for (; archive_page_next(&reader); expected++) {
		struct entry entry = reader.kept.entry;

		assert_int_equal(reader.kept.number, expected->number);
		assert_int_equal(reader.kept.left_ms, expected->left_ms);
		assert_int_equal(reader.kept.left_by, expected->left_by);
		assert_true(slice_equal(reader.kept.consumer, expected->consumer));
		assert_true(slice_equal(reader.kept.provenance,
					blob_slice(expected->entry.provenance)));
		entry.provenance = expected->entry.provenance;
		assert_memory_equal(&entry, &expected->entry, offsetof(struct entry, flags) + 1);
		assert_int_equal(entry.priority, expected->entry.priority);
	}
	return (size_t)(expected - first);
}

TEST(archive_page_gives_back_its_entries_as_it_loses_them_from_the_front)
{
	for (uint64_t seed = 0, dice = 4; seed < SEEDS; seed++) {
		struct archive_sample *sample = archive_sample_create(&dice);
		struct buffer page = {0};

		buffer_add(&page, buffer_slice(&sample->writer.bytes));
		assert_int_equal(assert_has_entries(buffer_slice(&page), sample->kept), ITEMS);
		for (size_t first = 1; first < ITEMS; first += 1 + dice_roll(&dice, 9)) {
			struct buffer tail = {0};

			archive_page_add_tail(&tail, buffer_slice(&page),
					      sample->kept[first].number);
			assert_int_equal(
				assert_has_entries(buffer_slice(&tail), &sample->kept[first]),
				ITEMS - first);
			buffer_free(&page);
			page = tail;
		}
		buffer_free(&page);
		archive_sample_free(sample);
	}
}

TEST(archive_page_gives_back_the_whole_entries_before_any_cut)
{
	for (uint64_t seed = 0, dice = 5; seed < SEEDS; seed++) {
		struct archive_sample *sample = archive_sample_create(&dice);
		struct slice page = buffer_slice(&sample->writer.bytes);

		for (unsigned i = 0; i < DAMAGES; i++) {
			struct slice cut =
				damaged_copy(&dice, page, 1 + dice_roll(&dice, page.length), 0);
			size_t whole = 0;

			while (whole < ITEMS && sample->ends[whole] <= cut.length)
				whole++;
			assert_int_equal(assert_has_entries(cut, sample->kept), whole);
			free((char *)cut.data);
		}
		archive_sample_free(sample);
	}
}

TEST(archive_page_that_is_damaged_yields_only_entries_that_are_safe_to_use)
{
	for (uint64_t seed = 0, dice = 6; seed < SEEDS; seed++) {
		struct archive_sample *sample = archive_sample_create(&dice);
		struct slice page = buffer_slice(&sample->writer.bytes);

		for (unsigned i = 0; i < DAMAGES; i++) {
			struct slice bytes = damaged_copy(&dice, page, page.length, 1 + i % 4);
			struct archive_page_reader reader = archive_page_reader_of(bytes);

			while (archive_page_next(&reader)) {
				assert_true(reader.kept.left_by < LEFT_BY_COUNT ||
					    reader.kept.left_by == LEFT_BY_NOTHING);
				assert_in_range(reader.kept.entry.priority, 0, PRIORITY_COUNT - 1);
				assert_within(reader.kept.consumer, bytes);
				assert_within(reader.kept.provenance, bytes);
			}
			free((char *)bytes.data);
		}
		archive_sample_free(sample);
	}
}
