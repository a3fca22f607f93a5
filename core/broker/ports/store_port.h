/*
 * What the broker asks of a store: batches of changes, and reads. Each is answered later.
 *
 * Every call and every `done` runs on the loop thread. From the call until its `done`, a batch or
 * read belongs to the store, which may hand it to another thread but counts no reference in it.
 */
#pragma once

#include "base/id_set.h"
#include "base/list.h"
#include "base/request.h"
#include "base/status.h"
#include "message/entry_row.h"
#include "message/message.h"

#define DAMAGE_REMEDY "restore a backup, or run \"penstock store check --salvage DIR\""

/* Stored: never renumber. Records are read back in this order. */
enum record_kind {
	RECORD_IDS = 1,
	RECORD_BROKER,
	RECORD_DESTINATION,
	RECORD_SUBSCRIPTION,
	RECORD_DELETED_QUEUE,
	RECORD_DISPATCH_WATERMARKS,
	RECORD_JOB,
	RECORD_DEDUP,
	RECORD_BRANCH,
	RECORD_BRANCH_SEND,
	RECORD_POLICY,
	RECORD_STRICT_ORDER,
	RECORD_JOB_SKIPS,
	RECORD_SALVAGED, /* anything may be missing; its id is above every id in the store */

	RECORD_OUTBOX,       /* entries on their way to another node's queues */
	RECORD_DECISION,     /* on one node's part of a transaction */
	RECORD_CHART,        /* of the queue or topic with its id */
	RECORD_BROKER_CHART, /* its id is the node's seat */
	/* From here on the broker keeps them for others, and does not look inside. */
	RECORD_USER = 100,
	RECORD_FACTORY,
	RECORD_AUDIT,
	RECORD_TOKEN,
	RECORD_BACKUP, /* only in a backup; its id is when that was taken */
	RECORD_BRIDGE,
	RECORD_BRIDGE_SEEN,
	RECORD_SETTINGS,
	RECORD_BRIDGE_TOTALS, /* it has its bridge's id */
	RECORD_SESSION,       /* of the console or of REST */
	RECORD_KIND_END,
};

/* In a cluster, every node holds these, and hears of each change. The rest only their owner reads.
 */
static inline bool record_is_shared(enum record_kind kind)
{
	switch (kind) {
	case RECORD_BROKER:
	case RECORD_DESTINATION:
	case RECORD_SUBSCRIPTION:
	case RECORD_JOB:
	case RECORD_POLICY:
	case RECORD_OUTBOX:
	case RECORD_DECISION:
	case RECORD_USER:
	case RECORD_FACTORY:
	case RECORD_AUDIT:
	case RECORD_TOKEN:
	case RECORD_BRIDGE:
	case RECORD_SETTINGS:
		return true;
	default:
		return false;
	}
}

/* Everything but messages and entries is a record, whose bytes mean nothing to the store. */
struct record {
	enum record_kind kind;
	uint64_t id;
	struct blob *bytes;
};

/*
 * Claims on a stored message. The store deletes it with its last claim. Durable entries hold `kept`
 * claims. Entries that a restart forgets hold `lent` ones, which are void once the store reopens.
 */
struct message_refs {
	uint64_t message_id;
	struct message *message; /* CHANGE_PUT_MESSAGE only */
	uint32_t durable;
	uint32_t transient;

	/* CHANGE_DROP_REFS only: hints that no other claim was ever made, and what that frees. */
	bool sole;
	uint32_t body_bytes;
};

/* Stored: never renumber. */
enum change_kind {
	CHANGE_PUT_MESSAGE, /* adds the claims, and the message unless it is there */
	CHANGE_ADD_REFS,
	CHANGE_DROP_REFS,
	CHANGE_PUT_ENTRY, /* adds or replaces, by the entry's id */
	CHANGE_DELETE_ENTRY,
	CHANGE_PUT_RECORD,
	CHANGE_DELETE_RECORD,
};

struct change {
	enum change_kind kind;
	union {
		struct message_refs refs;
		struct entry_row row;
		uint64_t entry_id;
		struct record record;
	};
};

struct store_space {
	uint64_t used_bytes;
	uint64_t free_bytes; /* on its disk; UINT64_MAX if that is unknown */
};

/* Another node, as it was when it handed in its part of a transaction. See lease_port.h. */
struct fence {
	uint64_t epoch;
	uint64_t fence_counter;
};

/* Becomes durable whole or not at all, and after every batch before it. */
struct batch {
	struct link link; /* for the store's use */
	ARRAY_OF(struct change) changes;
	void (*done)(struct batch *batch);

	/* Only in a cluster. */
	ARRAY_OF(struct fence) fences; /* it is stored only if each is still as it was */
	bool raises_fence_counter;
	void *cluster_context; /* for the use of whoever stands between the journal and the store */
	bool refused;          /* result: a witness was not, so none of it is stored */
	uint64_t changelog_number; /* result: of its shared records or its gate; else 0 */
};

enum read_kind {
	READ_RECORDS,
	READ_ENTRIES,
	READ_MESSAGES,
	READ_AUDIT,
};

enum {
	AUDIT_PAGE_RECORDS = 512
};

struct wanted_message {
	uint64_t id;
	struct message *message; /* read if NULL; stays NULL if it is missing or damaged */
};

/*
 * Sees every batch that was done when it was asked for, though it may still find a message that one
 * of them deleted. The results belong to the asker.
 */
struct store_read {
	struct link link; /* for the store's use */
	enum read_kind kind;
	void (*done)(struct store_read *read);

	/* READ_RECORDS: all but those of the audit trail, by kind and id. */
	ARRAY_OF(struct record) records;
	bool unshared_only;        /* for a node that has the others already */
	uint64_t changelog_number; /* result: the last that they reflect */

	/* READ_ENTRIES: a page of those queues' entries, or with NULL of all, by id. An empty page
	 * is the last. */
	const id_set *queue_ids;
	uint64_t after_entry_id;
	ARRAY_OF(struct entry_row) rows;

	/*
	 * READ_AUDIT: a page of the audit trail's `records` beyond that id, rising or falling. One
	 * that fails its checksum has no bytes. A page that is not full is the last.
	 */
	uint64_t beyond_id;
	bool descending;
	bool is_later_page; /* of one scan, so it need not see what was done since the first */
	bool truncated;     /* result: damage to the store hides the rest */

	/* READ_MESSAGES */
	struct wanted_message *wanted;
	size_t wanted_count;
	bool with_bodies;
};

/* A copy of all that is stored when it ends, plus a RECORD_BACKUP. Its request may be abandoned. */
struct store_backup {
	struct request request;
	uint64_t keep_free_bytes; /* on the store's disk, where the copy is made */

	/* On success, the asker takes the file, which has no name. */
	int fd;
	uint64_t bytes;
};

enum store_state {
	STORE_UP,
	STORE_SLOW, /* it reports no fault, but has left a commit or a read unanswered for long */
	STORE_AWAY,
};

struct store_health {
	enum store_state state;
	const char *detail; /* the cause and the remedy, unless it is up */
	uint64_t outages;   /* how often it has ceased to be up */
};

struct store_port {
	void (*commit)(struct store_port *store, struct batch *batch);
	void (*read)(struct store_port *store, struct store_read *read);
	void (*back_up)(struct store_port *store, struct store_backup *backup);

	/*
	 * Calls `done` for what has finished. False if the store has failed: the outcome of what is
	 * outstanding is then unknown, and the process must exit so that recovery can decide.
	 */
	bool (*poll)(struct store_port *store, struct status *status);

	/* Nothing may be outstanding, but for a backup that was abandoned. */
	void (*close)(struct store_port *store);

	/* Room is short: it is to give back what it can spare, and look at the disk again. */
	void (*reclaim_space)(struct store_port *store);

	/*
	 * Overwrites what deleted and replaced records have left behind, so that no backup has it.
	 * It blocks. It is NULL if a backup never would.
	 */
	void (*erase_old_records)(struct store_port *store);

	/* For each turn of the loop, with the steady time. It may be NULL. */
	void (*tick)(struct store_port *store, int64_t now_ms);

	/* The steady time since which a commit or a read has made no progress, or INT64_MAX. */
	int64_t (*busy_since_ms)(struct store_port *store);

	struct slice secret;           /* known to its brokers, and in no backup; may be empty */
	struct lease_port *lease_port; /* NULL unless this is a node of a cluster */
	const char *outage;            /* why it is waiting for its database, or NULL */
	const char *slowness;          /* what to say when it is slow */
	const char *safety_warning;    /* what could cost messages or cause an outage, or NULL */
	struct store_space space;   /* as of the last poll, and so with every batch that is done */
	struct store_health health; /* kept by the loop, from `outage` and `busy_since_ms` */
};
