#include "broker/trace/trace_index.h"

#include <ctype.h>

#include "base/fields.h"
#include "base/quick_hash.h"
#include "base/text.h"
#include "broker/trace/bloom.h"

enum {
	ID_BYTES = 512,
	RUN_NUMBERS = 1024,
};

enum summary_tag {
	TAG_IS_SEALED = 1,
	TAG_FIRST,
	TAG_LAST,
	TAG_BYTES,
	TAG_RUNS, /* each as its difference from the one before */
	TAG_PLACES,
	TAG_COUNT,
};

struct slice trace_cut_id(struct slice id)
{
	return id.length > ID_BYTES ? text_prefix(id, ID_BYTES) : id;
}

uint64_t trace_hash_place(struct slice encoded)
{
	return quick_hash(encoded, 0);
}

static uint64_t hash_in_lower_case(struct slice id)
{
	char lower[ID_BYTES];

	for (size_t i = 0; i < id.length; i++)
		lower[i] = (char)tolower((unsigned char)id.data[i]);
	return quick_hash((struct slice){lower, id.length}, 0);
}

void trace_index_add_time(struct trace_index *index, int64_t at_ms)
{
	index->first_ms = index->first_ms ? MIN(index->first_ms, at_ms) : at_ms;
	index->last_ms = MAX(index->last_ms, at_ms);
}

void trace_index_add_id(struct trace_index *index, struct slice id)
{
	if (!id.length)
		return;

	struct slice amqp_value = message_id_amqp_value(id);

	array_push(&index->id_hashes, quick_hash(id, 0));
	if (amqp_value.length)
		array_push(&index->id_hashes, hash_in_lower_case(amqp_value));
}

void trace_index_add_number(struct trace_index *index, uint64_t number)
{
	uint64_t run = number / RUN_NUMBERS;
	uint64_t *recent = &index->recent_runs[run % TRACE_RECENT_RUNS];

	if (*recent == run + 1)
		return;
	*recent = run + 1;
	id_set_add(&index->runs, run);
}

void trace_index_free(struct trace_index *index)
{
	array_free(&index->id_hashes);
	array_free(&index->place_hashes);
	array_free(&index->runs);
}

void trace_index_add_filter(const struct trace_index *index, struct buffer *out)
{
	bloom_add(out, index->id_hashes.items, index->id_hashes.count);
}

void trace_hash_wanted(const struct wanted_spellings *wanted, id_set *hashes)
{
	for (size_t i = 0; i < wanted->count; i++) {
		id_set_add(hashes, quick_hash(wanted->items[i], 0));
		id_set_add(hashes, hash_in_lower_case(wanted->items[i]));
	}
}

bool trace_filter_may_have(struct slice filter, const id_set *hashes)
{
	array_each(hash, hashes)
		if (bloom_may_have(filter, *hash))
			return true;
	return false;
}

void trace_summary_add(struct buffer *out, const struct trace_summary *summary,
		       const struct trace_index *index)
{
	struct buffer part = {0};
	uint64_t previous = 0;

	fields_put_number(out, TAG_IS_SEALED, summary->is_sealed);
	fields_put_number(out, TAG_FIRST, (uint64_t)summary->first_ms);
	fields_put_number(out, TAG_LAST, (uint64_t)summary->last_ms);
	fields_put_number(out, TAG_BYTES, summary->bytes);
	if (!index)
		return;
	array_each(run, &index->runs) {
		fields_add_varint(&part, *run - previous);
		previous = *run;
	}
	fields_put_bytes(out, TAG_RUNS, buffer_slice(&part));
	part.length = 0;
	bloom_add(&part, index->place_hashes.items, index->place_hashes.count);
	fields_put_bytes(out, TAG_PLACES, buffer_slice(&part));
	buffer_free(&part);
}

struct trace_summary trace_summary_decode(struct slice bytes)
{
	struct field field[TAG_COUNT];

	if (!fields_read(bytes, field, TAG_COUNT))
		return (struct trace_summary){0};
	return (struct trace_summary){.is_sealed = field[TAG_IS_SEALED].number,
				      .first_ms = (int64_t)field[TAG_FIRST].number,
				      .last_ms = (int64_t)field[TAG_LAST].number,
				      .bytes = field[TAG_BYTES].number,
				      .runs = field[TAG_RUNS].bytes,
				      .places = field[TAG_PLACES].bytes};
}

bool trace_summary_may_have_any(const struct trace_summary *summary, const id_set *numbers)
{
	uint64_t run = 0;

	for (struct reader runs = reader_of(summary->runs); reader_has_more(&runs);) {
		run += reader_varint(&runs);
		if (id_set_overlaps(numbers, run * RUN_NUMBERS, (run + 1) * RUN_NUMBERS - 1))
			return true;
	}
	return !summary->is_sealed;
}

bool trace_summary_may_have_place(const struct trace_summary *summary, uint64_t place_hash)
{
	return !summary->is_sealed || bloom_may_have(summary->places, place_hash);
}
