#include "admin/messages/import_progress.h"

#include "base/fields.h"

enum progress_tag {
	TAG_LINE = 1,
	TAG_DIGEST,
	TAG_FINISHED,
	TAG_SKIPPED,
	TAG_BAD_LINES,
	TAG_IMPORTED,
	TAG_UNROUTED,
	TAG_EVICTED,
	TAG_DISPLACED,
	TAG_MESSAGE_IDS, /* varints: the first and the last of each range */
	TAG_DESTINATION_IDS,
	TAG_COUNT,
};

uint64_t import_progress_kept(const struct import_progress *progress)
{
	uint64_t routed = progress->imported - progress->unrouted;

	return routed - MIN(routed, progress->evicted);
}

static int compare_id_with_range(const void *id, const void *range)
{
	uint64_t wanted = *(const uint64_t *)id;
	const struct id_range *ids = range;

	return (wanted > ids->last) - (wanted < ids->first);
}

bool import_progress_has(const struct import_progress *progress, uint64_t message_id)
{
	return progress->message_ids.count &&
	       bsearch(&message_id, progress->message_ids.items, progress->message_ids.count,
		       sizeof(struct id_range), compare_id_with_range);
}

void import_progress_encode(const struct import_progress *progress, struct buffer *out)
{
	struct buffer ids = {0};

	array_each(range, &progress->message_ids) {
		fields_add_varint(&ids, range->first);
		fields_add_varint(&ids, range->last);
	}
	fields_put_number(out, TAG_LINE, progress->line);
	fields_put_bytes(out, TAG_DIGEST, digest_slice(&progress->digest));
	fields_put_number(out, TAG_FINISHED, progress->finished);
	fields_put_number(out, TAG_SKIPPED, progress->skipped);
	fields_put_bytes(out, TAG_BAD_LINES, buffer_slice(&progress->bad_lines));
	fields_put_number(out, TAG_IMPORTED, progress->imported);
	fields_put_number(out, TAG_UNROUTED, progress->unrouted);
	fields_put_number(out, TAG_EVICTED, progress->evicted);
	fields_put_number(out, TAG_DISPLACED, progress->displaced);
	fields_put_bytes(out, TAG_MESSAGE_IDS, buffer_slice(&ids));
	fields_put_bytes(out, TAG_DESTINATION_IDS, buffer_slice(&progress->destination_ids));
	buffer_free(&ids);
}

struct import_progress import_progress_decode(struct slice bytes)
{
	struct field field[TAG_COUNT];

	fields_read(bytes, field, TAG_COUNT);

	struct import_progress progress = {
		.line = field[TAG_LINE].number,
		.finished = field[TAG_FINISHED].number,
		.skipped = field[TAG_SKIPPED].number,
		.imported = field[TAG_IMPORTED].number,
		.unrouted = field[TAG_UNROUTED].number,
		.evicted = field[TAG_EVICTED].number,
		.displaced = field[TAG_DISPLACED].number,
	};

	slice_copy((char *)progress.digest.bytes,
		   slice_prefix(field[TAG_DIGEST].bytes, DIGEST_BYTES));
	buffer_add(&progress.bad_lines, field[TAG_BAD_LINES].bytes);
	buffer_add(&progress.destination_ids, field[TAG_DESTINATION_IDS].bytes);
	for (struct reader ids = reader_of(field[TAG_MESSAGE_IDS].bytes); reader_has_more(&ids);) {
		uint64_t first = reader_varint(&ids);

		array_push(&progress.message_ids,
			   (struct id_range){.first = first, .last = reader_varint(&ids)});
	}
	return progress;
}

void import_progress_free(struct import_progress *progress)
{
	buffer_free(&progress->bad_lines);
	buffer_free(&progress->destination_ids);
	array_free(&progress->message_ids);
}
