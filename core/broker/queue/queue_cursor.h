/*
 * A cursor: a consumer's attachment to one queue, and how far it has scanned there. Loop thread.
 *
 * For each priority, the consumer has skipped every offered entry before the cursor's position,
 * except those in `offered_again`. So no entry is examined twice unless it has changed.
 */
#pragma once

#include "base/heap.h"
#include "base/list.h"
#include "broker/queue/matching/id_index.h"
#include "broker/queue/matching/rotation.h"
#include "message/entry_index.h"

struct queue;
struct queue_cursor;

/* What a queue knows of a consumer. The session layer embeds it, and fills in the two functions. */
struct recipient {
	/* How many messages the consumer can take at once. */
	size_t (*room)(const struct recipient *recipient);
	/* Sends the entry, which is ready, and changes its state. */
	void (*deliver)(struct queue_cursor *cursor, struct queue *queue, struct entry *entry,
			struct message *message);

	struct selector *selector; /* on a topic, the subscription has it instead */
	int8_t priority;
	bool exclusive;
	bool pulling;                /* it has no prefetch, and has asked for one message */
	bool by_wildcard;            /* it reaches its queues by a pattern */
	bool remote;                 /* its client is on another node */
	struct list starved_cursors; /* cursors taken out of rotation for lack of room */
};

struct queue_cursor {
	struct link in_queue;
	struct link in_consumer;
	struct link in_rotation; /* in the queue's rotation, or in `starved_cursors` */
	struct link in_skipping;
	struct rotation_rank *rank;
	struct recipient *recipient;
	uint64_t queue_id;
	bool stands_by;     /* on standby, and so `in_rotation` is in no list */
	struct list groups; /* the message groups that it owns */
	struct rotation_load load;

	uint64_t positions[PRIORITY_COUNT];
	struct heap offered_again; /* entries behind `positions`, in delivery order */
	/* The position of an ordered queue's next entry, if the selector has rejected it. */
	uint64_t unselected_position;

	struct wanted_id wanted_id; /* by the selector */
	uint64_t rejections;        /* how many entries the selector has rejected */

	/* From `positions` up to `until`, only the entries of this group need to be examined. */
	struct {
		uint32_t group;
		uint64_t until[PRIORITY_COUNT];
	} revisit;
};

/* Notes an entry that has just become offered. */
void cursor_offer(struct queue_cursor *cursor, const struct entry *entry);

/* The first offered entry of that priority which the consumer has not skipped, or NULL. */
struct entry *cursor_candidate(struct queue_cursor *cursor, const struct entry_index *index,
			       unsigned priority);

/* A position before which the consumer has skipped every offered entry of that priority. */
uint64_t cursor_skipped_until(struct queue_cursor *cursor, const struct entry_index *index,
			      unsigned priority);

/* Skips the entry that cursor_candidate() returned. */
void cursor_skip(struct queue_cursor *cursor, const struct entry *entry);

/* As cursor_skip(). May also skip the later entries of that priority before the position. */
void cursor_skip_until(struct queue_cursor *cursor, const struct entry *entry, uint64_t position);

/* As cursor_skip(), for an entry whose whole group the consumer may not have at present. */
void cursor_skip_group(struct queue_cursor *cursor, const struct entry *entry);

/*
 * Goes back to the position for the sake of one group. If the group is blocked again,
 * cursor_skip_group() returns in one step to where the cursor was.
 */
void cursor_revisit_group(struct queue_cursor *cursor, uint32_t group, uint64_t position);

/* Forgets which entries were skipped, so that all are examined again. */
void cursor_rewind(struct queue_cursor *cursor);

/* As cursor_rewind(), but only for entries from that position on. */
void cursor_rewind_to(struct queue_cursor *cursor, uint64_t position);
