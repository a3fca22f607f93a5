#include "broker/trace/trace_page.h"

#include "base/fields.h"
#include "base/limits.h"
#include "base/text.h"

/*
 * Each item of a page starts with a byte: one of these, or an enum trace_kind. An event then has
 * its flags, its entry's id, its place, its actor, and the parts that the flags announce. Places
 * and actors are given as the numbers of terms, from 1.
 */
enum item_type {
	ITEM_TERM = 0x80,
	ITEM_TIME,
};

enum event_flag {
	DEPARTS = 1 << 0,
	HAS_IDS = 1 << 1,
	HAS_MESSAGE_NUMBER = 1 << 2, /* that differs from the entry's id */
	HAS_ATTEMPT = 1 << 3,
	HAS_TO = 1 << 4,
	HAS_CAUSE = 1 << 5,
	REPEATS_CAUSE = 1 << 6,
	HAS_SOURCE = 1 << 7,
	HAS_PRIORITIES = 1 << 8,
};

const char *const trace_kind_names[] = {
	"sent",          "delivered",     "failed",   "acknowledged", "expired",
	"evicted",       "dead_lettered", "moved",    "copied",       "edited",
	"reprioritized", "deleted",       "restored", "replayed",     NULL};

struct page_term {
	uint64_t number;
	struct blob *actor;  /* retained, so that no other actor gets its address */
	uint64_t place_hash; /* of a place, until the index has it */
};

/* Small differences of either sign become small numbers. */
static void add_difference(struct buffer *out, uint64_t value, uint64_t base)
{
	uint64_t difference = value - base;

	fields_add_varint(out, difference << 1 ^ -(difference >> 63));
}

static uint64_t read_difference(struct reader *in, uint64_t base)
{
	uint64_t folded = reader_varint(in);

	return base + (folded >> 1 ^ -(folded & 1));
}

static struct page_term *add_term(struct trace_page_writer *writer, struct slice bytes)
{
	struct page_term *term = NEW(struct page_term);

	array_push(&writer->terms, term);
	term->number = writer->terms.count;
	buffer_add_byte(&writer->bytes, ITEM_TERM);
	fields_add_sized(&writer->bytes, bytes);
	writer->dictionary_bytes += bytes.length;
	return term;
}

static struct page_term *term_of_place(struct trace_page_writer *writer,
				       const struct trace_place *place)
{
	struct page_term *term = id_map_get(&writer->places, place->id);
	struct buffer encoded = {0};

	if (term)
		return term;
	queue_ref_add(&encoded, place->ref);
	term = add_term(writer, buffer_slice(&encoded));
	term->place_hash = trace_hash_place(buffer_slice(&encoded));
	id_map_put(&writer->places, place->id, term);
	buffer_free(&encoded);
	return term;
}

static uint64_t number_of_actor(struct trace_page_writer *writer, struct blob *actor)
{
	if (!actor)
		return 0;

	struct page_term *term = id_map_get(&writer->actors, (uintptr_t)actor);

	if (!term) {
		term = add_term(writer, blob_slice(actor));
		term->actor = blob_retain(actor);
		id_map_put(&writer->actors, (uintptr_t)actor, term);
	}
	return term->number;
}

static unsigned flags_of_cause(struct trace_page_writer *writer, const char *cause)
{
	if (!cause)
		return 0;

	struct slice text = text_prefix(slice_of(cause), LIMIT_REASON_BYTES);

	if (slice_equal(text, buffer_slice(&writer->last_cause)))
		return REPEATS_CAUSE;
	writer->last_cause.length = 0;
	buffer_add(&writer->last_cause, text);
	return HAS_CAUSE;
}

static unsigned flags_of(struct trace_page_writer *writer, const struct trace_note *note)
{
	const struct trace_facts *facts = &note->facts;

	return (facts->departs ? DEPARTS : 0) |
	       (note->message && facts->message_number != writer->last_with_ids ? HAS_IDS : 0) |
	       (facts->message_number != facts->entry_id ? HAS_MESSAGE_NUMBER : 0) |
	       (facts->attempt > 1 ? HAS_ATTEMPT : 0) | (note->to.id ? HAS_TO : 0) |
	       (facts->source_id ? HAS_SOURCE : 0) |
	       (facts->kind == TRACE_REPRIORITIZED ? HAS_PRIORITIES : 0) |
	       flags_of_cause(writer, note->cause);
}

static void add_id(struct trace_page_writer *writer, struct slice id)
{
	id = trace_cut_id(id);
	fields_add_sized(&writer->bytes, id);
	trace_index_add_id(&writer->index, id);
}

static void add_parts(struct trace_page_writer *writer, const struct trace_note *note,
		      unsigned flags, uint64_t to_number)
{
	const struct trace_facts *facts = &note->facts;
	struct buffer *out = &writer->bytes;

	if (flags & HAS_IDS) {
		const struct headers *headers = &note->message->headers;
		struct slice id =
			headers->message_id.length ? headers->message_id : headers->assigned_id;

		add_id(writer, note->given_id.length ? note->given_id : id);
		add_id(writer, headers->correlation_id);
		writer->last_with_ids = facts->message_number;
	}
	if (flags & HAS_MESSAGE_NUMBER) {
		add_difference(out, facts->message_number, facts->entry_id);
		trace_index_add_number(&writer->index, facts->message_number);
	}
	if (flags & HAS_ATTEMPT)
		fields_add_varint(out, facts->attempt);
	if (flags & HAS_TO)
		fields_add_varint(out, to_number);
	if (flags & HAS_CAUSE)
		fields_add_sized(out, buffer_slice(&writer->last_cause));
	if (flags & HAS_SOURCE) {
		add_difference(out, facts->source_id, facts->entry_id);
		trace_index_add_number(&writer->index, facts->source_id);
	}
	if (flags & HAS_PRIORITIES) {
		buffer_add_byte(out, facts->priority);
		buffer_add_byte(out, facts->previous_priority);
	}
}

void trace_page_add(struct trace_page_writer *writer, const struct trace_note *note, int64_t at_ms)
{
	struct buffer *out = &writer->bytes;
	struct page_term *place = term_of_place(writer, &note->place);
	uint64_t to_number = note->to.id ? term_of_place(writer, &note->to)->number : 0;
	uint64_t actor_number = number_of_actor(writer, note->actor);
	unsigned flags = flags_of(writer, note);

	if (at_ms != writer->last_ms) {
		buffer_add_byte(out, ITEM_TIME);
		add_difference(out, (uint64_t)at_ms, (uint64_t)writer->last_ms);
		writer->last_ms = at_ms;
		trace_index_add_time(&writer->index, at_ms);
	}
	buffer_add_byte(out, (uint8_t)note->facts.kind);
	fields_add_varint(out, flags);
	add_difference(out, note->facts.entry_id, writer->last_entry_id);
	fields_add_varint(out, place->number);
	fields_add_varint(out, actor_number);
	add_parts(writer, note, flags, to_number);
	writer->last_entry_id = note->facts.entry_id;
	trace_index_add_number(&writer->index, note->facts.entry_id);
	if (note->facts.departs && place->place_hash) {
		array_push(&writer->index.place_hashes, place->place_hash);
		place->place_hash = 0;
	}
}

void trace_page_writer_free(struct trace_page_writer *writer)
{
	array_each(term, &writer->terms) {
		blob_release((*term)->actor);
		free(*term);
	}
	array_free(&writer->terms);
	id_map_free(&writer->places);
	id_map_free(&writer->actors);
	buffer_free(&writer->bytes);
	buffer_free(&writer->last_cause);
	trace_index_free(&writer->index);
	*writer = (struct trace_page_writer){0};
}

static struct slice read_term(struct trace_page_reader *reader)
{
	uint64_t number = reader_varint(&reader->in);

	if (number > reader->terms.count)
		reader_fail(&reader->in);
	else if (number)
		return reader->terms.items[number - 1];
	return (struct slice){0};
}

static void read_parts(struct trace_page_reader *reader, uint64_t flags)
{
	struct reader *in = &reader->in;
	struct trace_event *event = &reader->event;
	struct trace_facts *facts = &event->facts;

	event->has_ids = flags & HAS_IDS;
	event->message_id = event->has_ids ? reader_sized(in) : (struct slice){0};
	event->correlation_id = event->has_ids ? reader_sized(in) : (struct slice){0};
	if (flags & HAS_MESSAGE_NUMBER)
		facts->message_number = read_difference(in, facts->entry_id);
	if (flags & HAS_ATTEMPT)
		facts->attempt = (uint16_t)reader_varint(in);
	reader->to = flags & HAS_TO ? read_term(reader) : (struct slice){0};
	if (flags & HAS_CAUSE)
		reader->last_cause = reader_sized(in);
	event->cause = flags & (HAS_CAUSE | REPEATS_CAUSE) ? reader->last_cause : (struct slice){0};
	if (flags & HAS_SOURCE)
		facts->source_id = read_difference(in, facts->entry_id);
	if (flags & HAS_PRIORITIES) {
		facts->priority = reader_byte(in);
		facts->previous_priority = reader_byte(in);
	}
}

static void read_event(struct trace_page_reader *reader, enum trace_kind kind)
{
	uint64_t flags = reader_varint(&reader->in);

	reader->last_entry_id = read_difference(&reader->in, reader->last_entry_id);
	reader->event.at_ms = reader->last_ms;
	reader->event.facts = (struct trace_facts){
		.kind = kind,
		.departs = flags & DEPARTS,
		.attempt = kind == TRACE_DELIVERED || kind == TRACE_FAILED,
		.entry_id = reader->last_entry_id,
		.message_number = reader->last_entry_id,
	};
	reader->place = read_term(reader);
	reader->event.actor = read_term(reader);
	read_parts(reader, flags);
}

bool trace_page_next(struct trace_page_reader *reader)
{
	struct reader *in = &reader->in;

	while (reader_has_more(in)) {
		uint8_t type = reader_byte(in);

		if (type < TRACE_KIND_COUNT) {
			read_event(reader, type);
			return !in->failed;
		}
		if (type == ITEM_TERM)
			array_push(&reader->terms, reader_sized(in));
		else if (type == ITEM_TIME)
			reader->last_ms = (int64_t)read_difference(in, (uint64_t)reader->last_ms);
		else
			reader_fail(in);
	}
	return false;
}

struct trace_event trace_page_event(const struct trace_page_reader *reader)
{
	struct trace_event event = reader->event;
	struct reader place = reader_of(reader->place);
	struct reader to = reader_of(reader->to);

	event.place = queue_ref_read(&place);
	event.to = queue_ref_read(&to);
	return event;
}

void trace_page_reader_free(struct trace_page_reader *reader)
{
	array_free(&reader->terms);
}
