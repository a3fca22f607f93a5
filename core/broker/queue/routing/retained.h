/*
 * The retained message of each topic, which a new subscriber gets first. Loop thread, on the main
 * slot's owner.
 *
 * They are the entries of RETAINED_QUEUE, so they are stored, expire, and can be browsed, edited
 * and purged like any others. An entry names its topic in its provenance, so a topic needs no
 * destination to keep one, and a start reads no message.
 */
#pragma once

#include "message/entry.h"
#include "message/mqtt/qos.h"
#include "message/name_tree.h"

struct broker;
struct queue;

#define RETAINED_REPLACED "A newer message to its topic asked to be retained."

/* The zero value is empty. */
struct retained_index {
	struct name_tree positions; /* by topic */
	size_t counted_bytes;       /* in MEMORY_ENTRIES */
};

/* NULL if the queue does not exist, or is another node's. */
struct queue *retained_queue(const struct broker *broker);

/* Creates the queue if need be. */
struct queue *retained_obtain_queue(struct broker *broker);

/* The provenance of a new entry, for the caller to release. */
struct blob *retained_provenance(struct slice topic, enum qos qos);

/* The topic's retained message, or NULL. */
struct entry *retained_find(const struct broker *broker, struct slice topic);

/* Replaces `positions` with those in the queue of the messages whose topics match. */
void retained_match(const struct broker *broker, struct slice pattern, id_set *positions);

/* The entry at a position that retained_match() gave. NULL if it is no longer the current one. */
struct entry *retained_at(const struct broker *broker, uint64_t position);

/* Discards the topic's retained message, if it has one. The cause is for the trace. */
void retained_clear(struct broker *broker, struct slice topic, const char *cause);

/*
 * Makes a copy of the entry the topic's retained message, or without a body only clears that. This
 * is for a send that another node has admitted, and whose message it has stored.
 */
void retained_take_over(struct broker *broker, struct slice topic, const struct entry *entry,
			enum qos qos);

/* Steps of an entry's arrival in the queue and its departure, and of the queue's end. */
void retained_enter(struct queue *queue, const struct entry *entry);
void retained_leave(struct queue *queue, const struct entry *entry);
void retained_free_index(struct broker *broker);
