#include "broker/trace/trace.h"

#include "base/fields.h"
#include "base/limits.h"
#include "broker/trace/bloom.h"

enum {
	/* A search reads a page in one turn. */
	PAGE_BYTES = 128 * KIB,
	DICTIONARY_BYTES = 512 * KIB,
	/* Whole pages are pruned, so a page takes at most this share of the bounds. */
	PAGES_WITHIN_BOUNDS = 8,
	LEAST_PAGE_BYTES = KIB,
	UNSTORED_MS = 250,
	TAG_PAGE_ID = 1,
};

static size_t page_bytes(const struct broker *broker)
{
	uint64_t share = broker->options.history.trace_bytes / PAGES_WITHIN_BOUNDS;

	return MIN(MAX(share, (uint64_t)LEAST_PAGE_BYTES), (uint64_t)PAGE_BYTES);
}

static int64_t seal_due_ms(const struct trace *trace)
{
	return trace->opened_ms +
	       MIN(trace->broker->options.history.trace_ms / PAGES_WITHIN_BOUNDS, TRACE_PAGE_MS);
}

static bool has_unstored(const struct trace *trace)
{
	return trace->page.bytes.length > trace->stored_bytes;
}

static void put_part(struct trace *trace)
{
	journal_put_page(&trace->broker->journal, STREAM_TRACE_EVENTS,
			 trace->page_id * TRACE_PAGE_PARTS + trace->part_count++,
			 slice_skip(buffer_slice(&trace->page.bytes), trace->stored_bytes));
	trace->stored_bytes = trace->page.bytes.length;
	trace->unstored_since_ms = NEVER_MS;
}

/* Replaces all parts with one. */
static void put_whole(struct trace *trace)
{
	for (; trace->part_count > 1; trace->part_count--)
		journal_delete_page(&trace->broker->journal, STREAM_TRACE_EVENTS,
				    trace->page_id * TRACE_PAGE_PARTS + trace->part_count - 1);
	trace->part_count = 0;
	trace->stored_bytes = 0;
	put_part(trace);
}

static void put_summary(struct trace *trace, const struct trace_summary *summary)
{
	struct buffer bytes = {0};

	trace_summary_add(&bytes, summary, summary->is_sealed ? &trace->page.index : NULL);
	journal_put_page(&trace->broker->journal, STREAM_TRACE_SUMMARIES, trace->page_id,
			 buffer_slice(&bytes));
	buffer_free(&bytes);
}

/* Pages are numbered by the time, so that those of all nodes are roughly in order. */
static void take_page_id(struct trace *trace)
{
	struct broker *broker = trace->broker;
	unsigned node_index = broker->ownership.node_index;
	uint64_t by_time = (uint64_t)MAX(trace->page.index.first_ms, 0) * MAX_NODES;
	struct buffer record = {0};

	trace->page_id = node_next_id(node_index, MAX(trace->page_id, by_time));
	fields_put_number(&record, TAG_PAGE_ID, trace->page_id);
	journal_put_record(&broker->journal, RECORD_TRACE_WRITER, node_index,
			   buffer_slice(&record));
	buffer_free(&record);
}

/* Until the page is sealed, its index lets every search read it. */
static void announce_page(struct trace *trace)
{
	int64_t first_ms = trace->page.index.first_ms;

	take_page_id(trace);
	put_summary(trace, &(struct trace_summary){.first_ms = first_ms,
						   .last_ms = first_ms + TRACE_PAGE_MS});
	journal_put_page(&trace->broker->journal, STREAM_TRACE_FILTERS, trace->page_id,
			 BLOOM_OF_EVERYTHING);
}

void trace_flush(struct broker *broker)
{
	struct trace *trace = broker->trace;

	if (!has_unstored(trace))
		return;
	if (!trace->part_count)
		announce_page(trace);
	if (trace->part_count == TRACE_PAGE_PARTS)
		put_whole(trace);
	else
		put_part(trace);
}

void trace_save(struct broker *broker)
{
	if (broker->journal.open || broker->phase == BROKER_STOPPING)
		trace_flush(broker);
}

void trace_seal(struct broker *broker)
{
	struct trace *trace = broker->trace;
	struct buffer filter = {0};

	if (!trace->page.bytes.length)
		return;
	if (!trace->part_count)
		take_page_id(trace);
	put_whole(trace);
	trace_index_add_filter(&trace->page.index, &filter);
	if (filter.length)
		journal_put_page(&broker->journal, STREAM_TRACE_FILTERS, trace->page_id,
				 buffer_slice(&filter));
	else
		journal_delete_page(&broker->journal, STREAM_TRACE_FILTERS, trace->page_id);

	struct trace_summary summary = {.is_sealed = true,
					.first_ms = trace->page.index.first_ms,
					.last_ms = trace->page.index.last_ms,
					.bytes = trace->page.bytes.length + filter.length};

	put_summary(trace, &summary);
	trace_directory_note(&trace->directory, trace->page_id, &summary);
	buffer_free(&filter);
	trace_page_writer_free(&trace->page);
	trace->stored_bytes = trace->part_count = 0;
	scheduler_cancel(&broker->scheduler, &trace->store_or_seal);
}

static size_t store_or_seal(struct task *task)
{
	struct trace *trace = CONTAINER_OF(task, struct trace, store_or_seal);
	struct broker *broker = trace->broker;
	int64_t now_ms = broker_steady_ms(broker);

	if (now_ms >= seal_due_ms(trace)) {
		trace_seal(broker);
		return 0;
	}
	if (now_ms - UNSTORED_MS >= trace->unstored_since_ms)
		trace_flush(broker);
	scheduler_wake_at(&broker->scheduler, task,
			  MIN(seal_due_ms(trace), has_unstored(trace)
							  ? trace->unstored_since_ms + UNSTORED_MS
							  : NEVER_MS));
	return 0;
}

void trace_add(struct broker *broker, const struct trace_note *note)
{
	struct trace *trace = broker->trace;
	const struct trace_page_writer *page = &trace->page;

	if (!page->bytes.length)
		trace->opened_ms = broker_steady_ms(broker);
	if (!has_unstored(trace)) {
		trace->unstored_since_ms = broker_steady_ms(broker);
		scheduler_wake_at(&broker->scheduler, &trace->store_or_seal,
				  MIN(seal_due_ms(trace), trace->unstored_since_ms + UNSTORED_MS));
	}
	trace_page_add(&trace->page, note, broker_now_ms(broker));
	if (page->bytes.length - page->dictionary_bytes >= page_bytes(broker) ||
	    page->dictionary_bytes >= page_bytes(broker) * (DICTIONARY_BYTES / PAGE_BYTES))
		trace_seal(broker);
}

bool trace_restore(struct broker *broker, const struct record *record)
{
	struct trace *trace = broker->trace;
	struct field field[TAG_PAGE_ID + 1];

	if (!fields_read(blob_slice(record->bytes), field, COUNT_OF(field)))
		return false;
	trace->page_id = MAX(trace->page_id, field[TAG_PAGE_ID].number);
	return true;
}

void trace_init(struct broker *broker)
{
	broker->trace = NEW(struct trace);
	broker->trace->broker = broker->trace->directory.broker = broker;
	broker->trace->store_or_seal.run = store_or_seal;
}

void trace_free(struct broker *broker)
{
	scheduler_cancel(&broker->scheduler, &broker->trace->store_or_seal);
	trace_page_writer_free(&broker->trace->page);
	trace_directory_free(&broker->trace->directory);
	free(broker->trace);
}
