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
	struct sender no_local; /* JMS's noLocal */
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

/* How a queue hands entries to its consumers; see dispatch.h and standby.h. */
struct queue_dispatch {
	struct task task;
	struct list cursors;  /* one for each consumer, in the order that they attached */
	struct list rotation; /* the cursors that may have room, in round-robin order */
	size_t ranked_count;  /* cursors that are exclusive or have a priority */
	size_t standby_count;
	struct fetch *fetch;          /* the read-ahead in progress, or NULL */
	struct watermark *watermarks; /* one for each priority, or NULL; see dispatch.c */

	/* Entries in this range were reprioritised or made due, and wait until `batch` is durable.
	 */
	struct {
		uint64_t batch;
		uint64_t first_position;
		uint64_t last_position;
	} promoted;
};

/* Lets every node of a cluster enforce a queue's limits. Unused by a broker that runs alone. */
struct queue_cluster {
	struct load owner_load;       /* of a remote queue: what its owner last advertised */
	struct load advertised_load;  /* of a local queue: what this node last advertised */
	uint64_t advertised_arrivals; /* `meter.total.in` at that time */
};

struct queue {
	struct link link; /* in its destination's `queues`, or in the list of deleted queues */
	struct broker *broker;
	struct destination *destination; /* NULL once the queue is deleted */
	uint64_t id;
	bool durable;                     /* survives a restart */
	unsigned slot;                    /* see ports/slots.h */
	struct subscription subscription; /* zero for a queue destination */
	struct pause pause;               /* only a subscription has its own */
	bool paused_by_move;

	/* The entries. */
	struct entry_index index;
	uint64_t last_position;
	ARRAY_OF(struct arrival) unstored; /* oldest first; the first few may be durable by now */
	struct task remove_entries;        /* runs once the queue is deleted */

	/* Sums over the entries. */
	struct load load;
	struct load out;                  /* the part of `load` that is in flight or held */
	struct load waiting_dead_letters; /* the part of `load` that is dead letters and not out */
	uint64_t counts[ENTRY_STATE_COUNT];
	uint64_t dead_letters;
	struct meter meter;

	/* What transactions and moves have yet to commit. */
	struct load reserved; /* room that counts against the limits already */
	uint64_t uncommitted; /* the messages of `reserved` that transactions have sent */
	id_set prepared_ids;  /* of the prepared XA branches that send to or consume from the queue
			       */

	/* The waiting entries that will come due or expire, by wall-clock time. */
	struct heap deadlines;
	struct task deadline_task;

	struct queue_dispatch dispatch;
	struct groups groups;
	struct strict_order strict_order;
	struct job_selection selection;
	struct queue_cluster cluster;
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
