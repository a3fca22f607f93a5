/* Checks that messages join the trash and retention, and leave them, exactly when the rules say. */
#include <inttypes.h>

#include "message/provenance.h"
#include "sim/stored/batch_check.h"

struct stored_archive *archives_find(const struct store_model *store, uint64_t id)
{
	array_each(archive, &store->archives)
		if (archive->id == id)
			return archive;
	return NULL;
}

struct stored_archive *archives_touch(struct store_model *store, uint64_t id)
{
	if (!archives_find(store, id))
		array_push(&store->archives,
			   (struct stored_archive){.id = id,
						   .place = NOWHERE,
						   .state = {.first_number = 1, .end_number = 1}});

	struct stored_archive *archive = archives_find(store, id);

	if (!archive->is_touched)
		archive->before = archive->state;
	archive->is_touched = true;
	return archive;
}

static enum archive_pool pool_of(const struct stored_archive *archive)
{
	return archive->state.kind == ARCHIVE_RETENTION ? POOL_RETENTION : POOL_TRASH;
}

uint64_t store_model_pool_bytes(const struct store_model *store, enum archive_pool pool)
{
	uint64_t bytes = 0;

	array_each(archive, &store->archives) {
		const struct archive like = {.state.kind = archive->state.kind};

		array_each(kept, &archive->kept)
			bytes += pool_of(archive) == pool
					 ? archive_entry_bytes(&like, kept->entry.body_bytes)
					 : 0;
	}
	return bytes;
}

static bool are_equal(const struct kept_message *a, const struct kept_message *b)
{
	return a->left_ms == b->left_ms && a->left_by == b->left_by && a->consumer == b->consumer &&
	       a->entry.id == b->entry.id && a->entry.message_id == b->entry.message_id &&
	       a->entry.position == b->entry.position && a->entry.priority == b->entry.priority;
}

static bool was_replayed(struct slice encoded)
{
	struct blob *bytes = blob_create(encoded);
	struct provenance provenance;

	provenance_decode(bytes, &provenance);

	bool is_copy = provenance_was_replayed(&provenance);

	blob_release(bytes);
	return is_copy;
}

static void adopt(struct stored_archive *archive, const struct kept_entry *read)
{
	struct kept_message kept = {.number = read->number,
				    .left_ms = read->left_ms,
				    .left_by = read->left_by,
				    .consumer = client_of_actor(read->consumer),
				    .entry = read->entry};
	size_t index = kept.number - archive->before.first_number;

	if (index == archive->kept.count) {
		kept.is_copy = was_replayed(read->provenance);
		array_push(&archive->kept, kept);
	}
	expect(index < archive->kept.count && are_equal(&kept, &archive->kept.items[index]),
	       "entry %" PRIu64 " of an archive has changed", kept.number);
}

static void read_archive(const struct store_model *store, struct stored_archive *archive)
{
	struct archive_state *state = &archive->state;
	size_t end = store_model_page_index(store, archive->id + 1, 0);
	uint64_t body_bytes = 0;

	if (archive->is_deleted)
		state->first_number = state->end_number;

	uint64_t next_number = state->first_number;

	for (size_t i = store_model_page_index(store, archive->id, 0); i < end; i++) {
		struct archive_page_reader reader =
			archive_page_reader_of(blob_slice(store->pages.items[i].bytes));

		for (; archive_page_next(&reader); next_number++) {
			expect(reader.kept.number == next_number,
			       "an archive has a gap or a repeat");
			adopt(archive, &reader.kept);
			body_bytes += reader.kept.entry.body_bytes;
		}
	}
	expect(next_number == state->end_number &&
		       (archive->is_deleted || body_bytes == state->body_bytes),
	       "the record of an archive disagrees with its pages");
	archive->removed_count = state->first_number - archive->before.first_number;
}

void archives_read_new(struct store_model *store)
{
	array_each(archive, &store->archives)
		if (archive->is_touched)
			read_archive(store, archive);
}

static bool is_new(const struct stored_archive *archive, const struct kept_message *kept)
{
	return archive->is_touched && kept->number >= archive->before.end_number;
}

/* The kind of archive that the event must add to, or else ARCHIVE_KIND_COUNT. */
static enum archive_kind archive_due(const struct store_model *store,
				     const struct stored_event *event)
{
	const struct history_rules *rules = &store->rules;
	bool is_undoable = event->role == BY_OPERATOR && history_rules_keep_trash(rules);

	switch (event->place < FIRST_PLAIN ? event->facts.kind : TRACE_KIND_COUNT) {
	case TRACE_ACKNOWLEDGED:
	case TRACE_EXPIRED:
	case TRACE_EVICTED:
		return rules->limits.retention_bytes &&
				       rules->retain_ms[place_destination(event->place)]
			       ? ARCHIVE_RETENTION
			       : ARCHIVE_KIND_COUNT;
	case TRACE_DELETED:
		if (!is_undoable)
			return ARCHIVE_KIND_COUNT;
		return event->job_id ? ARCHIVE_PURGE : ARCHIVE_DELETION;
	case TRACE_REPRIORITIZED:
		return is_undoable && store_model_job(store, event->job_id)->action ==
					       JOB_REPRIORITIZE
			       ? ARCHIVE_PRIORITIES
			       : ARCHIVE_KIND_COUNT;
	default:
		return ARCHIVE_KIND_COUNT;
	}
}

static bool tells_of(const struct stored_event *event, const struct kept_message *kept)
{
	static const enum trace_kind kinds[] = {[LEFT_BY_ACKNOWLEDGED] = TRACE_ACKNOWLEDGED,
						[LEFT_BY_EXPIRED] = TRACE_EXPIRED,
						[LEFT_BY_EVICTED] = TRACE_EVICTED,
						[LEFT_BY_FAILED] = TRACE_DELETED,
						[LEFT_BY_DELETED] = TRACE_DELETED};

	if (kept->entry.id != event->facts.entry_id)
		return false;
	if (kept->left_by == LEFT_BY_NOTHING)
		return kept->entry.priority == event->facts.previous_priority;
	return kinds[kept->left_by] == event->facts.kind && kept->consumer == event->client &&
	       kept->entry.message_id == event->facts.message_number &&
	       kept->left_ms >= event->at_ms;
}

/* An archive takes its entries in the order of their events. */
static bool take_kept(struct store_model *store, const struct stored_event *event,
		      enum archive_kind kind)
{
	array_each(archive, &store->archives) {
		if (!archive->is_touched || archive->place != event->place ||
		    archive->state.kind != kind || archive->state.job_id != event->job_id)
			continue;

		struct kept_message *found = NULL;

		array_each(kept, &archive->kept) {
			if (kept->is_traced)
				found = NULL;
			else if (!found && is_new(archive, kept) && tells_of(event, kept))
				found = kept;
		}
		if (found)
			return found->is_traced = true;
	}
	return false;
}

/* Whether the entry had a row in the archive's queue, which the batch has not changed. */
static bool has_stayed_put(const struct stored_archive *archive, const struct stored_entry *entry)
{
	return entry->before.place != NOWHERE &&
	       entry->before.queue_id == archive->state.queue_id && !entry->visited;
}

static void check_arrival(struct store_model *store, const struct stored_archive *archive,
			  const struct kept_message *kept)
{
	struct stored_entry *entry = store_model_touch(store, kept->entry.id);
	unsigned number = kept->entry.body_bytes;
	bool is_trashed = kept->left_by == LEFT_BY_DELETED;

	if (archive->state.kind == ARCHIVE_PRIORITIES)
		return;
	sim_trace("  %u (entry %" PRIu64 ") is kept as %" PRIu64 " of archive %" PRIu64, number,
		  entry->id, kept->number, archive->id);
	expect(kept->is_traced || !store_model_traces(store, archive->place, number),
	       "message %u is kept without a cause", number);
	expect(!is_trashed || stored_entry_row(entry)->place == NOWHERE,
	       "message %u is both in the trash and in a queue", number);
	expect(entry->is_persistent == !(kept->entry.flags & ENTRY_EXPORTED),
	       "message %u is kept with the wrong persistence", number);
	expect(!has_stayed_put(archive, entry) ||
		       (kept->entry.position ==
				entry->before.position + archive->state.position_base &&
			kept->entry.priority == entry->before.priority &&
			kept->entry.message_id == entry->before.message_id),
	       "message %u is not kept as it was", number);
	array_each(other, &archive->kept)
		expect(other == kept || other->entry.position != kept->entry.position,
		       "messages %u and %u are kept with one position", number,
		       other->entry.body_bytes);
	entry->is_trashed |= is_trashed;
	if (is_trashed)
		entry->trashed_number = number;
	coverage_count(is_trashed ? SITUATION_TRASHED : SITUATION_RETAINED, true);
}

void archives_check_arrivals(struct store_model *store)
{
	array_each(event, &store->new_events) {
		enum archive_kind kind = archive_due(store, event);

		expect(kind == ARCHIVE_KIND_COUNT || take_kept(store, event, kind),
		       "message %u is %s in %s, and is not kept", event->number,
		       trace_kind_names[event->facts.kind], place_label(event->place));
	}
	array_each(archive, &store->archives) {
		if (!archive->is_touched)
			continue;
		array_each(kept, &archive->kept)
			if (is_new(archive, kept))
				check_arrival(store, archive, kept);
	}
}

static bool is_used_by_job(const struct store_model *store, const struct stored_archive *archive)
{
	array_each(job, &store->jobs)
		if (job->is_stored && job->archive_id == archive->id && job->state == JOB_RUNNING)
			return true;
	return false;
}

static bool has_aged(const struct store_model *store, const struct stored_archive *archive,
		     const struct kept_message *kept)
{
	if (pool_of(archive) == POOL_RETENTION)
		return kept->left_ms + store->rules.retain_ms[place_destination(archive->place)] <=
		       store->now_ms;
	return archive->state.newest_ms + store->rules.limits.trash_ms <= store->now_ms &&
	       !is_used_by_job(store, archive);
}

/* `is_over_bound` says whether the archive's pool was, with all that the batch has added. */
static void check_removals(struct store_model *store, struct stored_archive *archive,
			   bool is_over_bound)
{
	const struct archive_state *state = &archive->state;
	uint64_t dropped = state->dropped - MIN(archive->before.dropped, state->dropped);
	uint64_t early = 0;

	for (size_t i = 0; i < archive->removed_count; i++) {
		const struct kept_message *kept = &archive->kept.items[i];
		bool is_emptied = kept->number < state->emptied_before;

		early += !is_emptied && !has_aged(store, archive, kept);
		coverage_count(SITUATION_EMPTIED, is_emptied);
		coverage_count(SITUATION_AGED, !is_emptied && has_aged(store, archive, kept));
	}
	expect(early <= dropped + restores_check(store, archive),
	       "a message is lost from an archive of %s", place_label(archive->place));
	expect(!dropped || is_over_bound || store->disk_has_been_short,
	       "an archive of %s gives way for no reason", place_label(archive->place));
	coverage_count(SITUATION_OVER_BOUND, dropped && is_over_bound);
}

void archives_check_removals(struct store_model *store)
{
	const uint64_t bounds[] = {[POOL_TRASH] = store->rules.limits.trash_bytes,
				   [POOL_RETENTION] = store->rules.limits.retention_bytes};

	array_each(archive, &store->archives)
		if (archive->is_touched && archive->removed_count)
			check_removals(store, archive,
				       store_model_pool_bytes(store, pool_of(archive)) >
					       bounds[pool_of(archive)]);
	for (size_t i = store->archives.count; i-- > 0;) {
		struct stored_archive *archive = &store->archives.items[i];

		for (; archive->removed_count; archive->removed_count--)
			array_remove(&archive->kept, 0);
		archive->is_touched = false;
		if (archive->is_deleted) {
			array_free(&archive->kept);
			array_remove(&store->archives, i);
		}
	}
}
