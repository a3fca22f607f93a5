#include "broker/archive/archive.h"

#include <inttypes.h>

#include "base/limits.h"
#include "broker/archive/archive_record.h"

enum {
	PAGE_BYTES = 32 * KIB,
	/* Roughly what a store spends on a kept entry, and on its message besides the body. */
	ENTRY_BYTES = 40,
	MESSAGE_BYTES = 160,
};

void archives_init(struct broker *broker)
{
	broker->archives = NEW(struct archives);
	list_init(&broker->archives->all);
	list_init(&broker->archives->unsaved);
}

uint64_t archive_entry_bytes(const struct archive *archive, uint32_t body_bytes)
{
	return ENTRY_BYTES +
	       (archive->state.kind == ARCHIVE_PRIORITIES ? 0 : MESSAGE_BYTES + body_bytes);
}

/* Adds the archive to its pool's sums or, with a `sign` of -1, takes it from them. */
static void count_in_pool(struct archives *archives, const struct archive *archive, int sign)
{
	uint64_t entries = archive->state.end_number - archive->state.first_number;
	enum archive_pool pool = archive_pool(archive);

	archives->entries[pool] += (uint64_t)sign * entries;
	archives->bytes[pool] += (uint64_t)sign * (entries * archive_entry_bytes(archive, 0) +
						   archive->state.body_bytes);
}

static struct archive *insert(struct broker *broker, uint64_t id, struct slice encoded_ref,
			      struct archive_state state)
{
	struct archives *archives = broker->archives;
	struct archive *archive = memory_zeroed(1, sizeof(*archive) + encoded_ref.length);

	slice_copy(archive->name, encoded_ref);
	archive->named.name = (struct slice){archive->name, encoded_ref.length};

	struct reader name = reader_of(archive->named.name);

	archive->ref = queue_ref_read(&name);
	archive->id = id;
	archive->state = state;
	list_append(&archives->all, &archive->link);
	id_map_put(&archives->by_id, id, archive);
	if (state.kind == ARCHIVE_RETENTION)
		name_map_put(&archives->retention_by_ref, &archive->named);
	else
		archives->trash_count++;
	count_in_pool(archives, archive, 1);
	memory_budget_add(&broker->memory, MEMORY_OBJECTS, sizeof(*archive) + encoded_ref.length);
	return archive;
}

static void free_archive(struct broker *broker, struct archive *archive)
{
	struct archives *archives = broker->archives;

	memory_budget_remove(&broker->memory, MEMORY_OBJECTS,
			     sizeof(*archive) + archive->named.name.length);
	count_in_pool(archives, archive, -1);
	if (archive->state.kind == ARCHIVE_RETENTION)
		name_map_remove(&archives->retention_by_ref, &archive->named);
	else
		archives->trash_count--;
	id_map_remove(&archives->by_id, archive->id);
	link_remove(&archive->link);
	link_remove(&archive->among_unsaved);
	archive_page_writer_free(&archive->last_page);
	blob_release(archive->first_page);
	blob_release(archive->actor);
	blob_release(archive->definition);
	free(archive);
}

void archives_free(struct broker *broker)
{
	list_each(archive, &broker->archives->all, struct archive, link)
		free_archive(broker, archive);
	id_map_free(&broker->archives->by_id);
	free(broker->archives);
}

struct archive *archive_find(const struct broker *broker, uint64_t id)
{
	return id_map_get(&broker->archives->by_id, id);
}

struct archive *archive_find_retention(const struct broker *broker, struct queue_ref ref)
{
	struct buffer name = {0};

	if (!broker->archives->retention_by_ref.count)
		return NULL;
	queue_ref_add(&name, ref);

	struct archive *found = name_map_find(&broker->archives->retention_by_ref,
					      buffer_slice(&name), struct archive);

	buffer_free(&name);
	return found;
}

struct archive *archive_create(struct broker *broker, enum archive_kind kind, struct queue_ref ref,
			       uint64_t queue_id)
{
	uint64_t id = journal_take_id(&broker->journal) * SLOT_COUNT + slot_of(ref.type, ref.name);
	struct buffer name = {0};

	_Static_assert((int)STREAM_FIRST_ARCHIVE <= (int)SLOT_COUNT, "an id must be a free stream");
	queue_ref_add(&name, ref);

	struct archive *archive =
		insert(broker, id, buffer_slice(&name),
		       (struct archive_state){.kind = kind,
					      .queue_id = queue_id,
					      .first_number = 1,
					      .end_number = 1,
					      .oldest_ms = broker_now_ms(broker),
					      .newest_ms = broker_now_ms(broker)});

	archive_touch(broker, archive);
	buffer_free(&name);
	return archive;
}

struct archive *archive_restore(struct broker *broker, const struct record *record)
{
	struct archive_record decoded;

	if (!archive_record_decode(blob_slice(record->bytes), &decoded) ||
	    archive_find(broker, record->id) ||
	    (decoded.state.kind == ARCHIVE_RETENTION &&
	     name_map_get(&broker->archives->retention_by_ref, decoded.ref)))
		return NULL;

	struct archive *archive = insert(broker, record->id, decoded.ref, decoded.state);

	archive->actor = decoded.actor.length ? blob_create(decoded.actor) : NULL;
	archive->definition = decoded.definition.length ? blob_create(decoded.definition) : NULL;
	return archive;
}

void archive_delete(struct broker *broker, struct archive *archive)
{
	assert(archive->state.first_number == archive->state.end_number);
	journal_delete_record(&broker->journal, RECORD_ARCHIVE, archive->id);
	free_archive(broker, archive);
}

void archive_touch(struct broker *broker, struct archive *archive)
{
	if (!link_listed(&archive->among_unsaved))
		list_append(&broker->archives->unsaved, &archive->among_unsaved);
}

static void save_last_page(struct broker *broker, struct archive *archive)
{
	if (!archive->last_page.count)
		return;
	journal_put_page(&broker->journal, archive->id, archive->state.end_number - 1,
			 buffer_slice(&archive->last_page.bytes));
	archive_page_writer_free(&archive->last_page);
}

static void set_first_page(struct archive *archive, const struct record *page)
{
	struct blob *before = archive->first_page;

	archive->first_page = page ? blob_retain(page->bytes) : NULL;
	archive->first_page_id = page ? page->id : 0;
	blob_release(before);
}

void archive_save(struct broker *broker, struct archive *archive)
{
	struct buffer bytes = {0};

	if (!link_listed(&archive->among_unsaved))
		return;
	link_remove(&archive->among_unsaved);
	save_last_page(broker, archive);
	if (archive->first_page) {
		archive_page_add_tail(&bytes, blob_slice(archive->first_page),
				      archive->state.first_number);
		journal_put_page(&broker->journal, archive->id, archive->first_page_id,
				 buffer_slice(&bytes));
		set_first_page(archive, NULL);
		bytes.length = 0;
	}
	archive_record_encode(
		&(struct archive_record){.state = archive->state,
					 .ref = archive->named.name,
					 .actor = blob_slice(archive->actor),
					 .definition = blob_slice(archive->definition)},
		&bytes);
	journal_put_record(&broker->journal, RECORD_ARCHIVE, archive->id, buffer_slice(&bytes));
	buffer_free(&bytes);
}

void archives_save(struct broker *broker)
{
	list_each(archive, &broker->archives->unsaved, struct archive, among_unsaved)
		archive_save(broker, archive);
}

void archives_release(struct broker *broker, slot_set slots)
{
	archives_save(broker);
	list_each(archive, &broker->archives->all, struct archive, link)
		if (slots & slot_bit(archive_slot(archive->id)))
			free_archive(broker, archive);
}

void archive_add(struct broker *broker, struct archive *archive, const struct entry *entry,
		 enum left_by left_by, struct blob *consumer)
{
	struct archive_state *state = &archive->state;
	struct kept_entry kept = {.number = state->end_number,
				  .left_ms = broker_now_ms(broker),
				  .left_by = left_by,
				  .entry = *entry};

	assert((left_by == LEFT_BY_NOTHING) == (state->kind == ARCHIVE_PRIORITIES));
	kept.entry.position += state->position_base;
	if (left_by == LEFT_BY_NOTHING)
		kept.entry = (struct entry){.id = entry->id,
					    .message_id = entry->id,
					    .position = entry->position,
					    .priority = entry->priority};
	archive_page_add(&archive->last_page, &kept, consumer);
	if (state->first_number == state->end_number)
		state->oldest_ms = kept.left_ms;
	if (kept.left_ms < state->newest_ms)
		state->unordered_before = kept.number;
	state->newest_ms = kept.left_ms;
	state->highest_position = MAX(state->highest_position, kept.entry.position);
	state->end_number++;
	state->body_bytes += kept.entry.body_bytes;
	broker->archives->entries[archive_pool(archive)]++;
	broker->archives->bytes[archive_pool(archive)] +=
		archive_entry_bytes(archive, kept.entry.body_bytes);
	archive_touch(broker, archive);
	if (archive->last_page.count == ARCHIVE_PAGE_ENTRIES ||
	    archive->last_page.bytes.length >= PAGE_BYTES)
		save_last_page(broker, archive);
}

/* The bodies of damaged entries cannot be told, so their bytes stay until the archive is empty. */
static void advance_front(struct broker *broker, struct archive *archive, uint64_t first_number,
			  uint64_t body_bytes)
{
	struct archive_state *state = &archive->state;

	count_in_pool(broker->archives, archive, -1);
	state->first_number = first_number;
	state->body_bytes -= first_number == state->end_number ? state->body_bytes : body_bytes;
	count_in_pool(broker->archives, archive, 1);
	archive_touch(broker, archive);
}

void archive_remove_first(struct broker *broker, struct archive *archive,
			  const struct kept_entry *kept, const struct record *page)
{
	assert(kept->number == archive->state.first_number);
	advance_front(broker, archive, kept->number + 1, kept->entry.body_bytes);
	archive->state.oldest_ms = kept->left_ms;
	set_first_page(archive, kept->number == page->id ? NULL : page);
	if (kept->number == page->id)
		journal_delete_page(&broker->journal, archive->id, page->id);
}

void archive_skip_damaged(struct broker *broker, struct archive *archive, uint64_t end_number)
{
	log_event(broker->log, LOG_ERROR,
		  "%" PRIu64 " messages that were kept from \"%.*s\" are damaged in the store, and "
		  "are given up. \"penstock store check --repair\" frees their bodies.",
		  end_number - archive->state.first_number, SLICE_ARGS(archive->ref.name));
	set_first_page(archive, NULL);
	journal_delete_page(&broker->journal, archive->id, end_number - 1);
	advance_front(broker, archive, end_number, 0);
}
