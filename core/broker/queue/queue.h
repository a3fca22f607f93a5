/*
 * A queue of entries: a queue destination's one queue, or one subscription of a topic. Loop thread.
 *
 * Every change to an entry goes through these functions, which keep the counts, the index bits, the
 * deadlines and the store in step with it.
 */
#pragma once

#include "broker/queue/destination.h"
#include "broker/queue/groups.h"
#include "broker/queue/matching/id_index.h"
#include "broker/queue/matching/rotation.h"
#include "broker/queue/routing/last_value.h"
#include "broker/queue/strict_order.h"
#include "broker/runtime/meter.h"
#include "message/entry_index.h"
#include "message/selector/selector.h"

/* An amount of messages, as the limits count it. */
struct load {
	uint64_t messages;
	uint64_t bytes; /* of bodies */
};

/* A message's sender, as JMS's noLocal compares it. A member that is 0 matches no sender. */
struct sender {
	uint64_t session_id;
	uint64_t client_hash; /* of its client id */
};

struct subscription {
	char *id;
	char *client_id; /* empty if it belongs to no client */
	struct selector *selector;
	struct sender no_local; /* the sender whose messages are left out */
	int64_t progress_ms;    /* steady clock, if not durable; see ingress/backlog.h */

	/* See session/mqtt. */
	struct lasting_backlog *lasting; /* NULL unless it is such a backlog, and this node's */
	bool is_mqtt_group;
	uint32_t member_count; /* of a group */
};

/* The queue's state for the job whose source it is. */
struct job_selection {
	bool blocks_chosen; /* entries with INDEX_CHOSEN are offered to no consumer */
	uint64_t expired;   /* entries with INDEX_MATCHED that expired before the job came */
	uint64_t consumed;  /* those that left in any other way before the job came */
};

/* The position of the first durable entry that a batch appends to a queue. */
struct arrival {
	uint64_t batch;
	uint64_t position;
};

/* Positions that a pending commit has reserved for its entries; see session/pending_commit.h. */
struct reserved_range {
	struct link link;
	uint64_t first_position;
	uint64_t next_position; /* for the next entry */
	uint64_t end_position;
};

/*
 * What pending commits have done to a queue and not published. Nothing from the first range on is
 * delivered or scanned. Only that range holds entries from one turn to the next.
 */
struct queue_pending {
	struct list ranges;  /* lowest first */
	struct list waiters; /* tasks that are woken when a range is published */
	struct load added;   /* the entries in the first range */
	uint64_t added_counts[ENTRY_STATE_COUNT];
	struct load acknowledged; /* held entries that have been removed */
};

/* How a queue hands entries to its consumers; see dispatch.h and standby.h. */
struct queue_dispatch {
	struct task task;
	struct list cursors;      /* one for each consumer, in the order that they attached */
	struct list skipping;     /* the cursors that have skipped an entry */
	struct rotation rotation; /* the cursors that may have room */
	size_t exclusive_count;
	size_t standby_count;
	struct fetch *fetch; /* the read-ahead in progress, or NULL */
	struct read_share share;
	struct id_index *id_indexes[ID_HEADER_COUNT]; /* each NULL until a selector needs it */
	struct watermark *watermarks; /* one for each priority, or NULL; see dispatch.c */

	/* Entries here got a new priority or due time, and wait until `batch` is durable. */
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
	struct buffer deletion;            /* see departures/deleted_queue.h */
	uint64_t retention_id;             /* of the archive that it last added to, or 0 */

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
	id_set prepared_ids;  /* of the prepared XA branches that use the queue */
	struct queue_pending pending;

	struct task deadline_task; /* runs when a waiting entry comes due or expires */

	struct queue_dispatch dispatch;
	struct groups groups;
	struct last_values last_values;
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
	DEPARTURE_DISCARDED, /* it was replaced or cancelled, or was a schedule that has ended */
	DEPARTURE_BY_JOB,
};

/* `destination` is NULL for a queue that was deleted before a restart. */
struct queue *queue_create(struct broker *broker, struct destination *destination, uint64_t id,
			   bool durable);

/* The queue must have no consumer. Its entries go later; see departures/deleted_queue.h. */
void queue_delete(struct queue *queue);

/* Takes ownership of a subscription's selector, in place of the one it had. */
void queue_set_selector(struct queue *queue, struct selector *selector);

/* Frees the queue and its entries, and changes nothing that is stored. */
void queue_free(struct queue *queue);

/*
 * Makes all entries durable and drops them from memory, for another node to load. The queue must
 * have no consumer.
 */
void queue_unload(struct queue *queue);

/* The queue with that id, or NULL if it does not exist or another node owns it. */
struct queue *queue_find_local(const struct broker *broker, uint64_t id);

struct label queue_label(const struct queue *queue);

/* The label of a permanent queue or a subscription, which need not exist. */
struct label queue_ref_label(struct queue_ref ref);

struct queue_ref queue_ref_of(const struct queue *queue);
void queue_envelope(const struct queue *queue, const struct entry *entry, struct message *message,
		    struct envelope *envelope);

/* Takes ownership of an entry that is in no queue, and appends it, or forwards it to the owner. */
void queue_append(struct queue *queue, struct entry *entry);

/* As queue_append() on the queue's owner, but at its old position if the entry came from here. */
void queue_put_back(struct queue *queue, struct entry *entry, uint64_t old_queue_id);

/*
 * Keeps consumers from the entries from that position on until the open batch is durable, even from
 * those without a row. It is for entries that a job would add again after a crash. The caller must
 * change the journal before it returns to the scheduler.
 */
void queue_await_open_batch(struct queue *queue, uint64_t position);

/* Reserves that many positions from `first_position`, which lies beyond every earlier range. */
void queue_reserve_range(struct queue *queue, struct reserved_range *range, uint64_t first_position,
			 uint64_t count);

/* Counts the entries that the first range was given before a restart, and continues after them. */
void queue_resume_range(struct queue *queue, struct reserved_range *range);

/* As queue_append(), at the range's next position. */
void queue_fill_range(struct queue *queue, struct reserved_range *range, struct entry *entry);

/* Ends the reservation. The range's entries are delivered once the open batch is durable. */
void queue_publish_range(struct queue *queue, struct reserved_range *range);

/* The first position that is reserved, or UINT64_MAX. */
static inline uint64_t queue_first_reserved(const struct queue *queue)
{
	const struct reserved_range *range =
		list_first(&queue->pending.ranges, struct reserved_range, link);

	return range ? range->first_position : UINT64_MAX;
}

/* The queue's load, and its count of entries in a state, as if no pending commit had begun. */
struct load queue_published_load(const struct queue *queue);
uint64_t queue_published_count(const struct queue *queue, enum entry_state state);

/* The position of the first entry that still waits for its commit, or UINT64_MAX. */
uint64_t queue_first_unstored(struct queue *queue);

/* Takes ownership of an entry that was loaded from the store, and keeps its position. */
void queue_restore(struct queue *queue, struct entry *entry);

/* Takes the entry out. The caller must append it to a queue, or end it, in the same turn. */
void queue_extract(struct queue *queue, struct entry *entry, enum departure departure);

/* Takes the entry out, deletes it from the store, and frees it. */
void queue_remove(struct queue *queue, struct entry *entry, enum departure departure);

/* As queue_remove() with DEPARTURE_DISCARDED, and traces why. `actor` may be NULL. */
void queue_discard(struct queue *queue, struct entry *entry, struct blob *actor, const char *cause);

/* Takes the entry out of a queue that has been deleted. The caller must end it. */
void queue_extract_deleted(struct queue *queue, struct entry *entry);

void queue_set_state(struct queue *queue, struct entry *entry, enum entry_state state);
void queue_set_priority(struct queue *queue, struct entry *entry, unsigned priority);

/* Ends the wait of an entry that is scheduled or retrying. */
void queue_make_due(struct queue *queue, struct entry *entry);

/* Makes a ready entry wait until that time: as `scheduled` or, if it is put off, as `retrying`. */
void queue_defer(struct queue *queue, struct entry *entry, int64_t due_ms, enum entry_state state);

/* Gives a ready or scheduled entry a new message. The entry keeps its id and position. */
void queue_replace_message(struct queue *queue, struct entry *entry, struct message *message);

/* Stores the entry, if it is durable. Call after changing a stored field. */
void queue_save(struct queue *queue, const struct entry *entry);

/* Updates the entry's index bits and deadline. Call after changing what they depend on. */
void queue_refresh(struct queue *queue, struct entry *entry);

static inline struct load load_of(const struct entry *entry)
{
	return (struct load){.messages = 1, .bytes = entry->body_bytes};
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
