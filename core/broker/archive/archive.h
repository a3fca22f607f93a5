/*
 * Archives: entries that have left a queue, and are kept on disk with their references to their
 * messages. Loop thread. The trash has an archive for each purge, deletion and change of priority,
 * and each queue with `retain_ms` has one.
 *
 * Entries join at the back and leave at the front, so memory holds only two numbers and some sums.
 * They join and leave in the batch that takes them from, or returns them to, their queue. So an
 * entry is always in exactly one place. An archive belongs to the owner of its queue's slot.
 */
#pragma once

#include "base/id_map.h"
#include "base/name_map.h"
#include "broker/ports/archive_page.h"
#include "broker/runtime/broker_state.h"

/* Stored: never renumber. */
enum archive_kind {
	ARCHIVE_PURGE,
	ARCHIVE_DELETION,
	ARCHIVE_PRIORITIES, /* notes the old priorities of entries that stay in their queue */
	ARCHIVE_RETENTION,
	ARCHIVE_KIND_COUNT,
};

/* The archives that share a bound on their size. */
enum archive_pool {
	POOL_TRASH,
	POOL_RETENTION,
	POOL_COUNT,
};

/* What is stored of an archive. */
struct archive_state {
	enum archive_kind kind;
	uint64_t queue_id; /* of the queue that entries last came from */
	uint64_t job_id;   /* that filled it, or 0 */

	uint64_t first_number;
	uint64_t end_number;
	uint64_t emptied_before; /* lower numbers are hidden, and are being deleted */
	uint64_t shared_before;  /* the messages of lower numbers may have been replayed */
	uint64_t body_bytes;
	int64_t oldest_ms; /* when the first entry left its queue, or one that came before it */
	int64_t newest_ms; /* when the last did */
	uint64_t unordered_before; /* the clock was set back just before the entry with this number
				    */
	int64_t keep_ms;           /* for retention: the `retain_ms` that its queue last had */

	/*
	 * An entry is kept with its position plus this base, which rises when a queue is made again
	 * under the same name. So positions are unique, and give the order of arrival.
	 */
	uint64_t position_base;
	uint64_t highest_position;

	uint64_t dropped; /* entries that gave way before their time */
	int64_t gave_way_ms;
};

struct archive {
	struct link link;
	struct named named; /* `ref`, encoded; only a retention archive is found by it */
	struct queue_ref ref;
	uint64_t id; /* also its stream; see archive_slot() */
	struct archive_state state;
	struct blob *actor;      /* who filled the trash, or NULL */
	struct blob *definition; /* of a deleted queue; see queue/departures/trash.h */

	uint64_t running_job_id; /* while either is set, the trash does not expire */
	bool is_filling;         /* its deleted queue still has entries */

	struct link among_unsaved;
	struct archive_page_writer last_page;
	struct blob *first_page; /* if entries have left it since it was stored; else NULL */
	uint64_t first_page_id;
	char name[];
};

struct archives {
	struct list all; /* the trash of one node is in order of age */
	struct list unsaved;
	struct id_map by_id;
	struct name_map retention_by_ref;
	size_t trash_count;
	uint64_t bytes[POOL_COUNT];
	uint64_t entries[POOL_COUNT];
};

void archives_init(struct broker *broker);
void archives_free(struct broker *broker);

/* Restores a RECORD_ARCHIVE. NULL if it is damaged. */
struct archive *archive_restore(struct broker *broker, const struct record *record);

/* Call just before a batch closes. */
void archives_save(struct broker *broker);

/* Drops the archives of those slots from memory, for another node to load. */
void archives_release(struct broker *broker, slot_set slots);

static inline unsigned archive_slot(uint64_t archive_id)
{
	return (unsigned)(archive_id % SLOT_COUNT);
}

static inline enum archive_pool archive_pool(const struct archive *archive)
{
	return archive->state.kind == ARCHIVE_RETENTION ? POOL_RETENTION : POOL_TRASH;
}

/* The number of the first entry that is not hidden, or else the end. */
static inline uint64_t archive_first_shown(const struct archive *archive)
{
	const struct archive_state *state = &archive->state;

	return MIN(MAX(state->first_number, state->emptied_before), state->end_number);
}

static inline uint64_t archive_count(const struct archive *archive)
{
	return archive->state.end_number - archive_first_shown(archive);
}

/* An estimate of the room that one entry takes in the store. */
uint64_t archive_entry_bytes(const struct archive *archive, uint32_t body_bytes);

/* Each returns NULL if this node has no such archive. */
struct archive *archive_find(const struct broker *broker, uint64_t id);
struct archive *archive_find_retention(const struct broker *broker, struct queue_ref ref);

struct archive *archive_create(struct broker *broker, enum archive_kind kind, struct queue_ref ref,
			       uint64_t queue_id);

/* The archive must have no entry left, not even a hidden one. */
void archive_delete(struct broker *broker, struct archive *archive);

/* Has the archive stored with the open batch. Call after changing its state. */
void archive_touch(struct broker *broker, struct archive *archive);

/* Adds its changes to the open batch now, so that a read can find them. */
void archive_save(struct broker *broker, struct archive *archive);

/*
 * Adds a copy of the entry. Unless `left_by` is LEFT_BY_NOTHING, the archive takes over one durable
 * reference to its message. `consumer` may be NULL.
 */
void archive_add(struct broker *broker, struct archive *archive, const struct entry *entry,
		 enum left_by left_by, struct blob *consumer);

/* Takes the first entry out of `page`. The caller takes over its reference to its message. */
void archive_remove_first(struct broker *broker, struct archive *archive,
			  const struct kept_entry *kept, const struct record *page);

/* Gives up the entries before that number, which damage to the store has made unreadable. */
void archive_skip_damaged(struct broker *broker, struct archive *archive, uint64_t end_number);
