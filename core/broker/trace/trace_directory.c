#include "broker/trace/trace_directory.h"

#include "broker/trace/trace.h"

enum {
	SUMMARIES_PER_READ = 512,
	/* What a store spends on the rows of a page and its index, besides their contents. */
	ROWS_BYTES = 200,
	/* A survey reads every summary, so it comes the more seldom the more there are. */
	LEAST_SURVEY_MS = 2000,
	SURVEY_MS_PER_PAGE = 5,
	DELETE_UNITS = 16,
};

static bool is_responsible(const struct trace_directory *directory)
{
	return ownership_serves(&directory->broker->ownership, MAIN_SLOT);
}

static size_t index_for(const struct trace_directory *directory, uint64_t page_id)
{
	size_t low = 0;

	for (size_t high = directory->pages.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (directory->pages.items[middle].id < page_id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void trace_directory_note(struct trace_directory *directory, uint64_t page_id,
			  const struct trace_summary *summary)
{
	size_t index = index_for(directory, page_id);

	if (!is_responsible(directory))
		return;
	if (index == directory->pages.count || directory->pages.items[index].id != page_id)
		array_insert(&directory->pages, index, (struct listed_page){.id = page_id});

	struct listed_page *page = &directory->pages.items[index];

	if (page->is_sealed)
		return;
	directory->bytes += summary->bytes + ROWS_BYTES - page->bytes;
	*page = (struct listed_page){.id = page_id,
				     .last_ms = summary->last_ms,
				     .bytes = summary->bytes + ROWS_BYTES,
				     .is_sealed = summary->is_sealed};
}

static void end_survey(struct trace_directory *directory)
{
	const struct broker *broker = directory->broker;
	int64_t wait_ms = LEAST_SURVEY_MS + (int64_t)directory->pages.count * SURVEY_MS_PER_PAGE;

	page_cursor_free(&directory->survey);
	directory->survey.task = NULL;
	directory->next_survey_ms =
		broker->ownership.cluster ? broker_steady_ms(broker) + wait_ms : NEVER_MS;
}

bool trace_directory_survey(struct trace_directory *directory, struct task *task)
{
	const struct record *page;
	enum cursor_step step;

	if (!is_responsible(directory)) {
		trace_directory_free(directory);
		return false;
	}
	if (broker_steady_ms(directory->broker) < directory->next_survey_ms)
		return false;
	if (!directory->survey.task)
		directory->survey = (struct page_cursor){.broker = directory->broker,
							 .task = task,
							 .stream = STREAM_TRACE_SUMMARIES,
							 .last_id = INT64_MAX,
							 .pages_per_read = SUMMARIES_PER_READ};
	while ((step = page_cursor_next(&directory->survey, &page)) == CURSOR_READY) {
		struct trace_summary summary = trace_summary_decode(blob_slice(page->bytes));

		trace_directory_note(directory, page->id, &summary);
	}
	if (step == CURSOR_ENDED)
		end_survey(directory);
	return step == CURSOR_WAITING;
}

/* A page that is not sealed was left by a crash, or is some node's open one. */
static bool may_be_open(const struct broker *broker, const struct listed_page *page)
{
	if (page->is_sealed)
		return false;
	if (page->id % MAX_NODES == broker->ownership.node_index)
		return page->id == broker->trace->page_id && broker->trace->part_count;
	return broker->ownership.cluster && broker_now_ms(broker) < page->last_ms + TRACE_PAGE_MS;
}

const struct listed_page *trace_directory_oldest(const struct trace_directory *directory)
{
	array_each(page, &directory->pages)
		if (!may_be_open(directory->broker, page))
			return page;
	return NULL;
}

size_t trace_directory_delete(struct trace_directory *directory, const struct listed_page *page)
{
	struct journal *journal = &directory->broker->journal;
	unsigned parts = page->is_sealed ? 1 : TRACE_PAGE_PARTS;

	for (unsigned part = 0; part < parts; part++)
		journal_delete_page(journal, STREAM_TRACE_EVENTS,
				    page->id * TRACE_PAGE_PARTS + part);
	journal_delete_page(journal, STREAM_TRACE_FILTERS, page->id);
	journal_delete_page(journal, STREAM_TRACE_SUMMARIES, page->id);
	directory->bytes -= page->bytes;
	array_remove(&directory->pages, (size_t)(page - directory->pages.items));
	return DELETE_UNITS + parts;
}

void trace_directory_free(struct trace_directory *directory)
{
	page_cursor_free(&directory->survey);
	array_free(&directory->pages);
	*directory = (struct trace_directory){.broker = directory->broker};
}
