#include "broker/runtime/page_cursor.h"

/* Apart from its cursor, so that it can outlive one that is freed during the read. */
struct page_read {
	struct store_read read;
	struct request durable;
	struct broker *broker;
	struct task *task; /* NULL once the cursor is freed */
	bool outstanding;
};

static void free_read(struct page_read *read)
{
	array_each(page, &read->read.records)
		blob_release(page->bytes);
	array_free(&read->read.records);
	free(read);
}

static void on_read(struct store_read *store_read)
{
	struct page_read *read = CONTAINER_OF(store_read, struct page_read, read);

	read->broker->reads_outstanding--;
	read->outstanding = false;
	if (read->task)
		scheduler_wake(&read->broker->scheduler, read->task);
	else
		free_read(read);
}

static void submit(struct request *request, const struct status *refusal)
{
	struct page_read *read = CONTAINER_OF(request, struct page_read, durable);
	struct store_port *store = read->broker->journal.store;

	(void)refusal;
	store->read(store, &read->read);
}

static void start_read(struct page_cursor *cursor)
{
	bool is_first = !cursor->read;

	page_cursor_free(cursor);
	cursor->next = 0;
	cursor->read = NEW(struct page_read);
	*cursor->read = (struct page_read){
		.read = {.kind = READ_PAGES,
			 .done = on_read,
			 .stream = cursor->stream,
			 .beyond_id = cursor->beyond_id,
			 .last_id = cursor->last_id,
			 .descending = cursor->descending,
			 .max_pages = cursor->pages_per_read,
			 .is_later_page = !is_first || cursor->freshness != PAGES_CURRENT},
		.durable.done = submit,
		.broker = cursor->broker,
		.task = cursor->task,
		.outstanding = true,
	};
	cursor->broker->reads_outstanding++;
	if (is_first && cursor->freshness != PAGES_AS_READ)
		journal_await(&cursor->broker->journal, &cursor->read->durable);
	else
		submit(&cursor->read->durable, NULL);
}

static bool has_ended(const struct page_cursor *cursor)
{
	size_t count = cursor->read->read.records.count;

	if (!count || cursor->is_damaged || cursor->beyond_id == cursor->last_id)
		return true;
	return count < cursor->pages_per_read && cursor->freshness != PAGES_LAGGING;
}

enum cursor_step page_cursor_next(struct page_cursor *cursor, const struct record **page)
{
	const struct page_read *read = cursor->read;

	if (read && read->outstanding)
		return CURSOR_WAITING;
	if (read && cursor->next < read->read.records.count) {
		*page = &read->read.records.items[cursor->next++];
		cursor->beyond_id = (*page)->id;
		return CURSOR_READY;
	}
	cursor->is_damaged |= read && read->read.truncated;
	if (read && has_ended(cursor))
		return CURSOR_ENDED;
	start_read(cursor);
	return CURSOR_WAITING;
}

void page_cursor_free(struct page_cursor *cursor)
{
	if (cursor->read && cursor->read->outstanding)
		cursor->read->task = NULL;
	else if (cursor->read)
		free_read(cursor->read);
	cursor->read = NULL;
}
