/*
 * Where entries wait: a queue destination's one queue, or one subscription of a topic. Loop thread.
 *
 * Every change to an entry goes through here, which keeps the counts, the index's marks, the
 * deadlines and the store in step with it.
 */
#pragma once

#include "broker/queue/destination.h"
#include "broker/queue/groups.h"
#include "broker/queue/strict_order.h"
#include "broker/runtime/meter.h"
#include "message/entry_index.h"
#include "message/selector/selector.h"

struct load {
	uint64_t messages;
	uint64_t bytes; /* of bodies */
};

/* Who sent a message, as far as a subscription may leave it out for that. 0 stands for no one. */
struct sender {
	uint64_t session_id;
	uint64_t client_hash; /* of its client id */
};

struct subscription {
	char *id;
	char *client_id; /* empty if it belongs to no client */
	struct selector *selector;
	struct sender unwanted; /* JMS's noLocal */
};

/* What the queue does for the job that has it as its source. */
struct job_selection {
	bool blocks_chosen; /* entries with INDEX_CHOSEN are offered to no consumer */
	uint64_t expired;   /* entries with INDEX_MATCHED that left by themselves */
	uint64_t consumed;
};

/* The first durable entry that a batch brings to a queue. */
struct arrival {
	uint64_t batch;
	uint64_t position;
};

struct queue {
	struct link link; /* in its destination, or among the deleted */
	struct broker *broker;
	struct destination *destination; /* NULL once deleted */
	uint64_t id;
	bool durable;
	unsigned slot;
	struct subscription subscription; /* zero for a queue destination */
	struct pause pause;               /* a subscription's own */
	bool paused_by_move;
	struct job_selection selection;

	struct entry_index index;
	uint64_t last_position;
	ARRAY_OF(struct arrival) unstored; /* oldest first; the first few may be durable by now */
	struct load load;
	struct load out;                  /* the part of that which is in flight or held */
	struct load waiting_dead_letters; /* the part which is dead letters, and is not out */
	struct load reserved;             /* by open transactions and moves */
	struct load remote_load; /* of a foreign one with a limit: what its owner holds, as far as
				    known */
	struct load advertised_load;  /* what the other nodes were last told of that */
	uint64_t advertised_arrivals; /* and how many had entered it by then */
	uint64_t uncommitted;         /* the transactions' part of what is reserved */
	uint64_t counts[ENTRY_STATE_COUNT];
	uint64_t dead_letters;
	id_set prepared_ids; /* of the prepared branches that send to it or take from it */
	struct meter meter;

	struct heap deadlines; /* of waiting entries that will come due or expire */
	struct task meet_deadlines;
	struct task remove_entries; /* once deleted */

	/* See dispatch.c. */
	struct list cursors;
	struct list willing_cursors;
	struct task dispatch;
	struct fetch *fetch;
	struct watermark *dispatch_marks; /* one for each priority, or NULL */
	struct {
		uint64_t batch;
		uint64_t first_position;
		uint64_t last_position;
	} promoted; /* entries that were given another priority or time in a batch that may not be
		       durable */
	struct groups groups;
	struct strict_order strict_order;

	/* See standby.c. */
	size_t ranked_cursors; /* that are exclusive, or have a priority */
	size_t standby_cursors;
};

/* Why an entry leaves its queue. */
enum departure {
	DEPARTURE_ACKNOWLEDGED,
	DEPARTURE_EXPIRED,
	DEPARTURE_UNDELIVERABLE,
	DEPARTURE_EVICTED,
	DEPARTURE_BY_JOB,
};

/* `destination` is NULL for a queue that was deleted before a restart. */
struct queue *queue_create(struct broker *broker, struct destination *destination, uint64_t id,
			   bool durable);

/* For such a one, once its entries are loaded. */
void queue_start_removing(struct queue *queue);

/* It must have no consumer. Its entries are removed in slices, also after a crash. */
void queue_delete(struct queue *queue);

/* Frees it and its entries, and changes nothing that is stored. */
void queue_free(struct queue *queue);

/* Forgets its entries, for another node to load. It must have no consumer. */
void queue_unload(struct queue *queue);

/* NULL unless it is there, and this node has its entries. */
struct queue *queue_find_local(const struct broker *broker, uint64_t id);

struct label queue_label(const struct queue *queue);
struct queue_ref queue_ref_of(const struct queue *queue);
void queue_envelope(const struct queue *queue, const struct entry *entry, struct message *message,
		    struct envelope *envelope);

/* Takes an entry that is in no queue, and puts it last in order of arrival. */
void queue_append(struct queue *queue, struct entry *entry);

/* The position of the first entry that still waits for its commit, or UINT64_MAX. */
uint64_t queue_first_unstored(struct queue *queue);

/* Takes an entry from the store, at the position that it has. */
void queue_restore(struct queue *queue, struct entry *entry);

/* Gives up the entry, which the caller must append elsewhere in the same turn. */
void queue_extract(struct queue *queue, struct entry *entry, enum departure departure);

/* Ends the entry for good. */
void queue_remove(struct queue *queue, struct entry *entry, enum departure departure);

void queue_set_state(struct queue *queue, struct entry *entry, enum entry_state state);
void queue_set_priority(struct queue *queue, struct entry *entry, unsigned priority);

/* Ends the wait of an entry that is scheduled or retrying. */
void queue_make_due(struct queue *queue, struct entry *entry);

/* An entry that is ready or scheduled keeps its id and place, and gets this new message. */
void queue_replace_message(struct queue *queue, struct entry *entry, struct message *message);

/* After a change to its stored fields. */
void queue_save(struct queue *queue, const struct entry *entry);

/* After a change to anything else that decides whether it is offered. */
void queue_refresh(struct queue *queue, struct entry *entry);

/* Which limit a further load would pass. */
struct limit_violation {
	const char *attribute; /* NULL if it fits */
	uint64_t limit;
	uint64_t used;
	uint64_t wanted;
};

struct limit_violation queue_check_limits(const struct queue *queue, struct load used,
					  struct load wanted);

/* What counts against the limits: its entries and its reservations. */
struct load queue_load_with_reserved(const struct queue *queue);

void queue_reserve(struct queue *queue, struct load load);
void queue_unreserve(struct queue *queue, struct load load);

static inline struct load load_of(const struct entry *entry)
{
	return (struct load){1, entry->body_bytes};
}

static inline void load_add(struct load *load, struct load more)
{
	load->messages += more.messages;
	load->bytes += more.bytes;
}

static inline void load_subtract(struct load *load, struct load less)
{
	assert(load->messages >= less.messages && load->bytes >= less.bytes);
	load->messages -= less.messages;
	load->bytes -= less.bytes;
}
