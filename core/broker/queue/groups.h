/*
 * Message groups: keeps each with one consumer at a time, in order. Loop thread.
 *
 * A group changes hands only while none of its entries is out, and none of it passes an entry that
 * is waiting out a redelivery delay. An entry without a group is passed over by all of these.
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

bool groups_admit(const struct queue *queue, const struct queue_cursor *cursor,
		  const struct entry *entry);

/* A tap was not admitted, and must look at the entry again when its group changes. */
void groups_note_skipped(struct queue *queue, const struct entry *entry);

/* Gives the entry's group to the tap that is getting it. True if the group is new to that tap. */
bool groups_assign(struct queue *queue, struct queue_cursor *cursor, const struct entry *entry,
		   const struct message *message);

/* An entry changes state: it enters the new one first, and then leaves the old. */
void groups_enter(struct queue *queue, const struct entry *entry, enum entry_state state);
void groups_leave(struct queue *queue, const struct entry *entry, enum entry_state state);

/* The tap is going, or is to stand by. */
void groups_unassign(struct queue *queue, struct queue_cursor *cursor);
