#include "broker/ports/archive_page.h"

#include "base/fields.h"
#include "message/message.h"

/*
 * A page is the number of its first entry, and then the entries. Each has these flags, how it left,
 * the time since the one before, its id, its row, and then whichever parts the flags announce.
 */
enum kept_flag {
	HAS_OTHER_CONSUMER = 1 << 0,
	HAS_OTHER_PROVENANCE = 1 << 1,
};

const char *const left_by_names[] = {"acknowledged", "expired", "evicted",
				     "failed",       "deleted", NULL};

static void add_entry(struct buffer *out, struct buffer *scratch, const struct kept_entry *kept,
		      unsigned flags, int64_t previous_ms)
{
	struct entry_row row = {.entry = kept->entry};

	row.entry.provenance = NULL;
	scratch->length = 0;
	entry_row_encode(&row, scratch);
	fields_add_varint(out, flags);
	fields_add_varint(out, kept->left_by);
	fields_add_varint(out, (uint64_t)kept->left_ms - (uint64_t)previous_ms);
	fields_add_varint(out, kept->entry.id);
	fields_add_sized(out, buffer_slice(scratch));
	if (flags & HAS_OTHER_CONSUMER)
		fields_add_sized(out, kept->consumer);
	if (flags & HAS_OTHER_PROVENANCE)
		fields_add_sized(out, kept->provenance);
}

/* Returns whether `*last` was another blob. */
static bool replace(struct blob **last, struct blob *blob)
{
	if (*last == blob)
		return false;
	blob_release(*last);
	*last = blob_retain(blob);
	return true;
}

void archive_page_add(struct archive_page_writer *writer, const struct kept_entry *kept,
		      struct blob *consumer)
{
	struct kept_entry whole = *kept;
	unsigned flags = 0;

	if (replace(&writer->last_consumer, consumer))
		flags |= HAS_OTHER_CONSUMER;
	if (replace(&writer->last_provenance, kept->entry.provenance))
		flags |= HAS_OTHER_PROVENANCE;
	whole.consumer = blob_slice(consumer);
	whole.provenance = blob_slice(kept->entry.provenance);
	if (!writer->count++)
		fields_add_varint(&writer->bytes, kept->number);
	add_entry(&writer->bytes, &writer->row, &whole, flags, writer->last_ms);
	writer->last_ms = kept->left_ms;
}

void archive_page_writer_free(struct archive_page_writer *writer)
{
	buffer_free(&writer->bytes);
	buffer_free(&writer->row);
	blob_release(writer->last_consumer);
	blob_release(writer->last_provenance);
	*writer = (struct archive_page_writer){0};
}

struct archive_page_reader archive_page_reader_of(struct slice page)
{
	struct archive_page_reader reader = {.in = reader_of(page)};

	reader.kept.number = reader_varint(&reader.in) - 1;
	return reader;
}

bool archive_page_next(struct archive_page_reader *reader)
{
	struct reader *in = &reader->in;
	struct kept_entry *kept = &reader->kept;
	struct entry_row row = {0};
	struct slice unused;

	if (!reader_has_more(in))
		return false;

	uint64_t flags = reader_varint(in);
	uint64_t left_by = reader_varint(in);

	kept->number++;
	kept->left_by = (enum left_by)left_by;
	kept->left_ms = (int64_t)((uint64_t)kept->left_ms + reader_varint(in));
	row.entry.id = reader_varint(in);
	if (!entry_row_decode(reader_sized(in), &row, &unused) ||
	    row.entry.priority >= PRIORITY_COUNT ||
	    (left_by >= LEFT_BY_COUNT && left_by != LEFT_BY_NOTHING))
		reader_fail(in);
	kept->entry = row.entry;
	kept->entry.flags |= ENTRY_DURABLE;
	if (flags & HAS_OTHER_CONSUMER)
		kept->consumer = reader_sized(in);
	if (flags & HAS_OTHER_PROVENANCE)
		kept->provenance = reader_sized(in);
	return !in->failed;
}

void archive_page_add_tail(struct buffer *out, struct slice page, uint64_t first_number)
{
	struct archive_page_reader reader = archive_page_reader_of(page);
	struct buffer scratch = {0};

	while (archive_page_next(&reader) && reader.kept.number < first_number)
		continue;
	fields_add_varint(out, first_number);
	add_entry(out, &scratch, &reader.kept, HAS_OTHER_CONSUMER | HAS_OTHER_PROVENANCE, 0);
	buffer_add(out, reader.in.rest);
	buffer_free(&scratch);
}
