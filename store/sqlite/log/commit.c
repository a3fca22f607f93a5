#include "store/sqlite/log/commit.h"

#include "base/fields.h"
#include "base/limits.h"
#include "store/common/codec.h"

enum {
	WORD = 8,
	AT_SALT = WORD,
	AT_NUMBER = 2 * WORD,
	AT_CHANGE_BYTES = 3 * WORD,
	AT_BODY_BYTES = 4 * WORD,
	HEADER_BYTES = 5 * WORD,

	/* Bodies up to this size are gathered into writes and reads of about this size. */
	GATHERED_BYTES = 64 * KIB,
	/* Estimate of the space that a message takes in the tables, besides its body. */
	ROW_BYTES = 100,
};

static void add_refs(struct buffer *out, const struct message_refs *refs)
{
	fields_add_varint(out, refs->message_id);
	fields_add_varint(out, refs->durable);
	fields_add_varint(out, (uint64_t)refs->transient * 2 + refs->sole);
}

static void add_message(struct buffer *out, uint64_t id, const struct message *message)
{
	fields_add_sized(out, message->head);
	fields_add_varint(out, message->content.length);
	buffer_add_big_endian(out, (uint64_t)codec_checksum(id, message->content), WORD);
}

static void add_entry(struct buffer *out, const struct entry_row *row)
{
	fields_add_varint(out, row->entry.id);
	buffer_add_big_endian(out, 0, sizeof(uint32_t));

	size_t start = out->length;

	entry_row_encode(row, out);
	buffer_set_big_endian(out, start - sizeof(uint32_t), out->length - start, sizeof(uint32_t));
}

static void add_change(struct buffer *out, const struct change *change)
{
	buffer_add_byte(out, (uint8_t)change->kind);
	switch (change->kind) {
	case CHANGE_PUT_MESSAGE:
		add_refs(out, &change->refs);
		add_message(out, change->refs.message_id, change->refs.message);
		break;
	case CHANGE_ADD_REFS:
	case CHANGE_DROP_REFS:
		add_refs(out, &change->refs);
		break;
	case CHANGE_PUT_ENTRY:
		add_entry(out, &change->row);
		break;
	case CHANGE_DELETE_ENTRY:
		fields_add_varint(out, change->entry_id);
		break;
	case CHANGE_PUT_RECORD:
	case CHANGE_DELETE_RECORD:
		fields_add_varint(out, change->record.id);
		fields_add_varint(out, change->record.kind);
		if (change->record.kind == RECORD_PAGE)
			fields_add_varint(out, change->record.stream);
		fields_add_sized(out, blob_slice(change->record.bytes));
		break;
	}
}

static struct slice body_of(const struct change *change)
{
	return change->kind == CHANGE_PUT_MESSAGE ? change->refs.message->content
						  : (struct slice){0};
}

static int64_t growth_of(const struct change *change)
{
	if (change->kind == CHANGE_PUT_MESSAGE)
		return (int64_t)body_of(change).length + ROW_BYTES;
	if (change->kind == CHANGE_DROP_REFS && change->refs.sole)
		return -((int64_t)change->refs.body_bytes + ROW_BYTES);
	return change->kind == CHANGE_PUT_RECORD ? (int64_t)blob_slice(change->record.bytes).length
						 : 0;
}

static uint64_t checksum_of(const struct buffer *commit)
{
	return (uint64_t)codec_checksum(0, slice_skip(buffer_slice(commit), WORD));
}

static void encode(struct buffer *out, struct segment_usage *usage, struct commit_key key,
		   struct list *batches)
{
	uint64_t body_bytes = 0;

	out->length = 0;
	memset(buffer_reserve(out, HEADER_BYTES), 0, HEADER_BYTES);
	out->length = HEADER_BYTES;
	list_each(batch, batches, struct batch, link) {
		array_each(change, &batch->changes) {
			add_change(out, change);
			body_bytes += body_of(change).length;
			usage->growth_bytes += growth_of(change);
		}
		usage->changes += batch->changes.count;
	}
	buffer_set_big_endian(out, AT_SALT, key.salt, WORD);
	buffer_set_big_endian(out, AT_NUMBER, key.number, WORD);
	buffer_set_big_endian(out, AT_CHANGE_BYTES, out->length - HEADER_BYTES, WORD);
	buffer_set_big_endian(out, AT_BODY_BYTES, body_bytes, WORD);
	buffer_set_big_endian(out, 0, checksum_of(out), WORD);
}

static bool append(struct segment *segment, struct segment_usage *usage, struct slice bytes,
		   struct status *status)
{
	usage->bytes += bytes.length;
	return segment_write(segment, usage->bytes - bytes.length, bytes, status);
}

bool commit_write(struct segment *segment, struct segment_usage *usage, struct commit_key key,
		  struct list *batches, struct buffer *scratch, struct status *status)
{
	struct segment_usage after = *usage;

	encode(scratch, &after, key, batches);
	list_each(batch, batches, struct batch, link) {
		array_each(change, &batch->changes) {
			struct slice body = body_of(change);

			if (scratch->length + body.length > GATHERED_BYTES) {
				if (!append(segment, &after, buffer_slice(scratch), status))
					return false;
				scratch->length = 0;
			}
			if (body.length <= GATHERED_BYTES)
				buffer_add(scratch, body);
			else if (!append(segment, &after, body, status))
				return false;
		}
	}
	if (!append(segment, &after, buffer_slice(scratch), status) ||
	    !segment_sync(segment, status))
		return false;
	if (scratch->capacity > MIB)
		buffer_free(scratch);
	*usage = after;
	return true;
}

static bool read_into(struct commit_cursor *cursor, uint64_t offset, size_t bytes,
		      struct buffer *out)
{
	if (cursor->failure.code || !segment_read(cursor->segment, offset, bytes,
						  buffer_reserve(out, bytes), &cursor->failure))
		return false;
	out->length += bytes;
	return true;
}

enum commit_found commit_cursor_next(struct commit_cursor *cursor)
{
	uint64_t start = cursor->end;
	uint64_t left = cursor->limit - start;

	cursor->commit.length = 0;
	cursor->changes = reader_of((struct slice){0});
	if (left < HEADER_BYTES || !read_into(cursor, start, HEADER_BYTES, &cursor->commit))
		return COMMIT_NONE;

	struct reader header = reader_of(buffer_slice(&cursor->commit));
	uint64_t checksum = reader_big_endian(&header, WORD);
	uint64_t salt = reader_big_endian(&header, WORD);
	uint64_t number = reader_big_endian(&header, WORD);
	uint64_t change_bytes = reader_big_endian(&header, WORD);
	uint64_t body_bytes = reader_big_endian(&header, WORD);

	left -= HEADER_BYTES;
	if (!number || (start && (salt != cursor->key.salt || number != cursor->key.number + 1)) ||
	    change_bytes > left || body_bytes > left - change_bytes ||
	    !read_into(cursor, start + HEADER_BYTES, change_bytes, &cursor->commit))
		return COMMIT_NONE;
	cursor->key = (struct commit_key){.salt = salt, .number = number};
	cursor->body_offset = start + HEADER_BYTES + change_bytes;
	cursor->end = cursor->body_offset + body_bytes;
	if (checksum != checksum_of(&cursor->commit))
		return COMMIT_DAMAGED;
	cursor->changes = reader_of(slice_skip(buffer_slice(&cursor->commit), HEADER_BYTES));
	return COMMIT_SOUND;
}

bool commit_cursor_next_change(struct commit_cursor *cursor, struct stored_change *change)
{
	struct reader *in = &cursor->changes;

	if (!reader_has_more(in) || cursor->failure.code)
		return false;
	*change = (struct stored_change){.kind = reader_byte(in)};
	change->id = reader_varint(in);
	if (change->kind <= CHANGE_DROP_REFS) {
		change->durable = (uint32_t)reader_varint(in);

		uint64_t transient_and_sole = reader_varint(in);

		change->transient = (uint32_t)(transient_and_sole / 2);
		change->sole = transient_and_sole % 2;
	}
	if (change->kind == CHANGE_PUT_MESSAGE) {
		change->bytes = reader_sized(in);
		change->body.length = reader_varint(in);
		change->body_checksum = (int64_t)reader_big_endian(in, WORD);
		change->body_offset = cursor->body_offset;
		cursor->body_offset += change->body.length;
	} else if (change->kind == CHANGE_PUT_ENTRY) {
		change->bytes = reader_bytes(in, reader_big_endian(in, sizeof(uint32_t)));
	} else if (change->kind == CHANGE_PUT_RECORD || change->kind == CHANGE_DELETE_RECORD) {
		change->record_kind = (enum record_kind)reader_varint(in);
		if (change->record_kind == RECORD_PAGE)
			change->stream = reader_varint(in);
		change->bytes = reader_sized(in);
	}
	return (!in->failed && change->kind <= CHANGE_DELETE_RECORD &&
		change->body.length <= cursor->end - change->body_offset) ||
	       status_fail(&cursor->failure, STATUS_DAMAGED,
			   "%s has a commit that makes no sense; " DAMAGE_REMEDY ".",
			   cursor->segment->path.text);
}

/* Returns that part of the current commit's bodies, or an empty slice on failure. */
static struct slice read_bodies(struct commit_cursor *cursor, uint64_t offset, size_t bytes)
{
	struct buffer *window = &cursor->window;

	if (offset < cursor->window_offset ||
	    offset + bytes > cursor->window_offset + window->length) {
		window->length = 0;
		cursor->window_offset = offset;
		if (!read_into(cursor, offset,
			       MAX(bytes, MIN(cursor->end - offset, GATHERED_BYTES)), window))
			return (struct slice){0};
	}
	return (struct slice){window->data + (offset - cursor->window_offset), bytes};
}

bool commit_cursor_read_body(struct commit_cursor *cursor, struct stored_change *change)
{
	if (change->body.length)
		change->body = read_bodies(cursor, change->body_offset, change->body.length);
	return !cursor->failure.code;
}

struct slice commit_cursor_read_piece(struct commit_cursor *cursor,
				      const struct stored_change *change, size_t offset)
{
	return read_bodies(cursor, change->body_offset + offset,
			   MIN(change->body.length - offset, GATHERED_BYTES));
}

void commit_cursor_free(struct commit_cursor *cursor)
{
	buffer_free(&cursor->commit);
	buffer_free(&cursor->window);
}
