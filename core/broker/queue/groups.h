/*
 * Message groups (JMSXGroupID): each group goes to one consumer at a time, in order. Loop thread.
 *
 * A group changes consumer only while none of its entries is in flight or held, and none of them
 * overtakes one that is waiting out a redelivery delay. Entries without a group are unaffected.
 */
#pragma once

#include "base/list.h"
#include "base/name_map.h"
#include "message/entry.h"
#include "message/message.h"

struct queue;
struct queue_cursor;

struct groups {
	struct name_map by_hash;
	struct list busy;
	struct list idle; /* longest idle first */
	size_t idle_count;
};

void groups_init(struct groups *groups);
void groups_free(struct groups *groups);

/* Whether the entry's group allows delivery to the cursor. */
bool groups_admit(const struct queue *queue, const struct queue_cursor *cursor,
		  const struct entry *entry);

/* Whether the entry belongs to a group that any consumer may take. */
bool groups_is_opened_by(const struct queue *queue, const struct entry *entry);

/* The cursor of equal priority that has room and the fewest groups, if those are fewer; or NULL. */
struct queue_cursor *groups_lighter_peer(const struct queue_cursor *cursor);

/* Notes that a cursor skipped the entry, and must examine it again when its group changes. */
void groups_note_skipped(struct queue *queue, const struct queue_cursor *cursor,
			 const struct entry *entry);

/*
 * Tells the owner of the entry's group that the entry is offered again. The other cursors learn of
 * it when the group is freed. False if there is no owner, and nobody was told.
 */
bool groups_offer_to_owner(struct queue *queue, const struct entry *entry);

/*
 * Assigns the entry's group to the cursor that receives it. True if the group had no owner, or its
 * previous message closed it.
 */
bool groups_assign(struct queue *queue, struct queue_cursor *cursor, const struct entry *entry,
		   const struct message *message);

/* When an entry changes state, it enters the new state first, and then leaves the old. */
void groups_enter(struct queue *queue, const struct entry *entry, enum entry_state state);
void groups_leave(struct queue *queue, const struct entry *entry, enum entry_state state);

/* Frees the groups of a cursor that is closing or going on standby. */
void groups_unassign(struct queue *queue, struct queue_cursor *cursor);
