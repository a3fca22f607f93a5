#include "broker/archive/archive_cursor.h"

enum {
	PAGES_PER_READ = 64,
};

void archive_cursor_start(struct archive_cursor *cursor, struct broker *broker, struct task *task,
			  struct archive *archive, enum archive_walk walk, uint64_t first_number,
			  uint64_t end_number)
{
	bool descending = walk == WALK_NEWEST_FIRST;

	archive_save(broker, archive);
	first_number = MAX(first_number, archive->state.first_number);
	end_number = MIN(end_number, archive->state.end_number);

	uint64_t last_id = MIN(end_number + ARCHIVE_PAGE_ENTRIES, archive->state.end_number) - 1;

	*cursor = (struct archive_cursor){
		.pages = {.broker = broker,
			  .task = task,
			  .stream = archive->id,
			  .beyond_id = descending ? last_id + 1 : first_number - 1,
			  .last_id = descending ? first_number : last_id,
			  .descending = descending,
			  .pages_per_read = PAGES_PER_READ,
			  .freshness = descending ? PAGES_CURRENT : PAGES_LAGGING},
		.walk = walk,
		.first_number = first_number,
		.end_number = end_number,
	};
}

static void decode_page(struct archive_cursor *cursor)
{
	struct archive_page_reader reader = archive_page_reader_of(blob_slice(cursor->page->bytes));

	cursor->entries.count = cursor->passed = 0;
	while (archive_page_next(&reader))
		array_push(&cursor->entries, reader.kept);
	if (reader.in.failed || reader.kept.number != cursor->page->id)
		cursor->entries.count = 0;
}

static void share(struct blob **last, struct slice bytes)
{
	if (slice_equal(bytes, blob_slice(*last)))
		return;
	blob_release(*last);
	*last = bytes.length ? blob_create(bytes) : NULL;
}

/* The next entry of the page that is in the cursor's range and still in the archive, or NULL. */
static struct kept_entry *next_in_page(struct archive_cursor *cursor)
{
	size_t count = cursor->entries.count;

	for (; cursor->passed < count; cursor->passed++) {
		size_t index =
			cursor->pages.descending ? count - 1 - cursor->passed : cursor->passed;
		struct kept_entry *kept = &cursor->entries.items[index];

		if (kept->number >= cursor->first_number && kept->number < cursor->end_number)
			return kept;
	}
	return NULL;
}

/* Whatever lies before that number and is still in the archive could not be read. */
static void give_up_before(const struct archive_cursor *cursor, struct archive *archive,
			   uint64_t number)
{
	if (cursor->walk == WALK_REMOVING && archive->state.first_number < number)
		archive_skip_damaged(cursor->pages.broker, archive, number);
}

enum cursor_step archive_cursor_peek(struct archive_cursor *cursor, struct kept_entry **kept)
{
	struct archive *archive = archive_find(cursor->pages.broker, cursor->pages.stream);

	if (!archive)
		return CURSOR_ENDED;
	cursor->first_number = MAX(cursor->first_number, cursor->walk == WALK_REMOVING
								 ? archive->state.first_number
								 : archive_first_shown(archive));
	while (!(*kept = next_in_page(cursor))) {
		if (cursor->first_number >= cursor->end_number)
			return CURSOR_ENDED;
		cursor->entries.count = cursor->passed = 0;

		enum cursor_step step = page_cursor_next(&cursor->pages, &cursor->page);

		if (step == CURSOR_ENDED)
			give_up_before(cursor, archive, cursor->end_number);
		if (step != CURSOR_READY)
			return step;
		decode_page(cursor);
		if (!cursor->entries.count)
			give_up_before(cursor, archive, cursor->page->id + 1);
	}
	give_up_before(cursor, archive, (*kept)->number);
	share(&cursor->provenance, (*kept)->provenance);
	share(&cursor->consumer, (*kept)->consumer);
	(*kept)->entry.provenance = cursor->provenance;
	return CURSOR_READY;
}

void archive_cursor_pass(struct archive_cursor *cursor)
{
	uint64_t number = next_in_page(cursor)->number;

	if (cursor->pages.descending)
		cursor->end_number = number;
	else
		cursor->first_number = number + 1;
}

void archive_cursor_remove(struct archive_cursor *cursor, struct archive *archive,
			   const struct kept_entry *kept)
{
	archive_remove_first(cursor->pages.broker, archive, kept, cursor->page);
}

void archive_cursor_free(struct archive_cursor *cursor)
{
	page_cursor_free(&cursor->pages);
	array_free(&cursor->entries);
	blob_release(cursor->provenance);
	blob_release(cursor->consumer);
	*cursor = (struct archive_cursor){0};
}
