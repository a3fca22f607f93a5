/*
 * What the broker asks of a store: to commit batches of changes, and to read. Both are
 * asynchronous.
 *
 * Every call and every `done` runs on the loop thread. From the call until its `done`, a batch or
 * read belongs to the store, which may pass it to another thread but must not retain or release
 * anything in it.
 *
 * A cluster's nodes share one store. lease_port.h describes their leases and the changelog, and
 * fencing.h how the store refuses the commits of a node that has lost its lease.
 */
#pragma once

#include "base/id_set.h"
#include "base/list.h"
#include "base/request.h"
#include "base/status.h"
#include "broker/ports/fencing.h"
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
	RECORD_UNAPPLIED_SEND, /* of a prepared branch or a pending commit */
	RECORD_POLICY,
	RECORD_STRICT_ORDER,
	RECORD_JOB_SKIPS,
	RECORD_SALVAGED, /* anything may be missing; its id exceeds every stored id */

	RECORD_OUTBOX,       /* entries being forwarded to another node */
	RECORD_DECISION,     /* a two-phase commit's decision, for one participant */
	RECORD_CHART,        /* has the id of its queue or topic */
	RECORD_BROKER_CHART, /* its id is the node index */
	RECORD_COMMIT,       /* a transaction that has committed, and is not wholly applied */
	RECORD_ARCHIVE,      /* see archive/archive.h */
	RECORD_TRACE_WRITER, /* its id is the node index */
	RECORD_PAGE,         /* a part of a stream, which only READ_PAGES reads */
	RECORD_MQTT_BACKLOG, /* a lasting session's expiry and packet ids; has its queue's id */
	RECORD_MQTT_FILTER,
	RECORD_MQTT_RECEIVED, /* the packet ids that await PUBREL; has the id of the backlog's queue
			       */
	RECORD_MQTT_WILL,
	/* The broker stores the rest for other modules, and does not parse them. */
	RECORD_USER = 100,
	RECORD_FACTORY,
	RECORD_AUDIT,
	RECORD_TOKEN,
	RECORD_BACKUP, /* only in a backup; its id is when that was taken */
	RECORD_BRIDGE,
	RECORD_BRIDGE_ID_CACHE,
	RECORD_SETTINGS,
	RECORD_BRIDGE_TOTALS, /* has the id of its bridge */
	RECORD_LOGIN_SESSION, /* a login session of the console or of REST */
	RECORD_BACKUP_STATE,  /* of the scheduled backups */
	RECORD_ALERT,
	RECORD_ALERT_INCIDENT,
	RECORD_NODE_WARNINGS, /* its id is the node index */
	RECORD_GROUP,         /* the rights of a directory's or an identity provider's group */
	RECORD_KIND_END,
};

/*
 * Whether changes to such a record go to the changelog, and so reach every node of a cluster. Only
 * its owner reads any other record.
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
	case RECORD_GROUP:
	case RECORD_BRIDGE:
	case RECORD_ALERT:
	case RECORD_NODE_WARNINGS:
	case RECORD_SETTINGS:
	case RECORD_BACKUP_STATE:
		return true;
	default:
		return false;
	}
}

/*
 * Everything stored, except messages and entries, is a record. Its bytes are opaque to the store.
 */
struct record {
	enum record_kind kind;
	uint64_t id;
	struct blob *bytes;
	uint64_t stream; /* only of a RECORD_PAGE, whose id is unique within it */
};

/* Stored: never renumber. Each archive has a stream too, which is its id. */
enum page_stream {
	STREAM_TRACE_EVENTS = 1,
	STREAM_TRACE_SUMMARIES,
	STREAM_TRACE_FILTERS,
	STREAM_FIRST_ARCHIVE = 64,
};

/*
 * References to a stored message, which the store deletes with the last of them. Durable entries
 * hold `durable` references. Entries that a restart forgets hold `transient` ones, which are void
 * once the store reopens.
 */
struct message_refs {
	uint64_t message_id;
	struct message *message; /* CHANGE_PUT_MESSAGE only */
	uint32_t durable;
	uint32_t transient;

	/*
	 * Hints, for CHANGE_DROP_REFS only: the message never had another reference, and its size.
	 */
	bool sole;
	uint32_t body_bytes;
};

/* Stored: never renumber. */
enum change_kind {
	CHANGE_PUT_MESSAGE, /* adds the references, and the message unless it is stored */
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
	uint64_t
		spare_bytes; /* that the store holds unused, and gives back when asked to reclaim */
};

/* An atomic set of changes. Batches become durable in the order that they were committed. */
struct batch {
	struct link link; /* for the store's use */
	ARRAY_OF(struct change) changes;
	void (*done)(struct batch *batch);

	/* Only in a cluster; see fencing.h. */
	ARRAY_OF(struct fence) fences; /* the batch is stored only if all of them hold */
	bool raises_fence_counter;
	void *cluster_context;     /* for the cluster, while it holds the batch */
	bool refused;              /* result: a fence did not hold, so nothing was stored */
	uint64_t changelog_number; /* result: its number in the changelog, or 0 if it has none */
};

enum read_kind {
	READ_RECORDS,
	READ_ENTRIES,
	READ_MESSAGES,
	READ_AUDIT,
	READ_PAGES,
};

enum {
	AUDIT_PAGE_RECORDS = 512
};

struct wanted_message {
	uint64_t id;
	struct message *message; /* is read if NULL; stays NULL if it is missing or damaged */
};

/*
 * A read reflects every batch that was done when it was requested, though it may still find a
 * message that one of them deleted. The caller owns the results.
 */
struct store_read {
	struct link link; /* for the store's use */
	enum read_kind kind;
	void (*done)(struct store_read *read);

	/* READ_RECORDS: all records but pages and the audit trail, sorted by kind and id. */
	ARRAY_OF(struct record) records;
	bool unshared_only;        /* for a node that has the shared records already */
	uint64_t changelog_number; /* result: the last change that the records reflect */

	/*
	 * READ_ENTRIES: a page of entries, sorted by id, of those queues or, with NULL, of all. An
	 * empty page is the last.
	 */
	const id_set *queue_ids;
	uint64_t after_entry_id;
	ARRAY_OF(struct entry_row) rows;

	/*
	 * READ_AUDIT: a page of the audit trail beyond that id, in `records`. A record that fails
	 * its checksum has no bytes. A page that is not full is the last.
	 */
	uint64_t beyond_id;
	bool descending;
	bool is_later_page; /* of a scan, so it may miss batches done since the first page */
	bool truncated;     /* result: damage to the store hides the rest */

	/*
	 * READ_PAGES: as READ_AUDIT, for at most `max_pages` of a stream, up to and including
	 * `last_id`. With `is_later_page`, a read that finds any page may miss later ones.
	 */
	uint64_t stream;
	uint64_t last_id;
	size_t max_pages;

	/* READ_MESSAGES */
	struct wanted_message *wanted;
	size_t wanted_count;
	bool with_bodies;
};

/*
 * A request for a copy of the store as it is when the copy ends, plus a RECORD_BACKUP. The request
 * may be abandoned.
 */
struct store_backup {
	struct request request;
	uint64_t keep_free_bytes; /* on the store's disk, where the copy is made */

	/* On success, the caller takes ownership of the file, which is unlinked. */
	int fd;
	uint64_t bytes;
};

enum store_state {
	STORE_UP,
	STORE_SLOW, /* no error is reported, but a commit or a read is overdue */
	STORE_AWAY, /* it has lost its database, and is waiting for it */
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
	 * Calls `done` for what has finished. False if the store has failed: the fate of
	 * outstanding batches is then unknown, and the process must exit so that recovery can find
	 * out.
	 */
	bool (*poll)(struct store_port *store, struct status *status);

	/* Nothing may be outstanding, except an abandoned backup. */
	void (*close)(struct store_port *store);

	/* Called when disk space is short: frees what the store can spare, and updates `space`. */
	void (*reclaim_space)(struct store_port *store);

	/*
	 * Overwrites the remains of deleted and replaced records, so that no backup has them.
	 * Blocks. NULL if this store's backups never include such remains.
	 */
	void (*erase_old_records)(struct store_port *store);

	/* Called in each turn of the loop, with the steady time. May be NULL. */
	void (*tick)(struct store_port *store, int64_t now_ms);

	/* The steady time since which a commit or a read has made no progress, or INT64_MAX. */
	int64_t (*busy_since_ms)(struct store_port *store);

	/* A secret that the store's brokers share, and that no backup has. May be empty. */
	struct slice secret;
	struct lease_port *lease_port; /* NULL unless this is a node of a cluster */
	const char *outage;            /* why it is waiting for its database, or NULL */
	const char *slowness;          /* the detail to report in STORE_SLOW */
	const char *safety_warning;    /* what could lose messages or cause an outage, or NULL */
	struct store_space space;      /* as of the last poll, so it covers every done batch */
	struct store_health health;    /* kept by the loop, from `outage` and `busy_since_ms` */
};
