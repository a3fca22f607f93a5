/*
 * The broker: all of its state, and the turn that drives it. Loop thread.
 *
 * Nothing in core/broker does I/O or reads a clock. The owner tells it the time, passes on what
 * sessions and operators ask, polls the store, and calls broker_run() at the end of each turn.
 */
#pragma once

#include "base/log.h"
#include "broker/ingress/dedup.h"
#include "broker/ingress/route.h"
#include "broker/partition/partition.h"
#include "broker/queue/chart_store.h"
#include "broker/queue/discards.h"
#include "broker/queue/pause.h"
#include "broker/queue/registry.h"
#include "broker/repair/job/coverage.h"
#include "broker/runtime/cache.h"
#include "broker/runtime/meter.h"

struct job_report;

/* Durations are measured on the steady clock, so setting the wall clock changes none of them. */
struct instant {
	int64_t wall_ms;   /* since 1970 */
	int64_t steady_ms; /* since any start */
};

struct broker_options {
	bool auto_create;
	int64_t idle_destination_ms;
	int64_t patience_ms; /* a wait that is longer needs attention */
	size_t message_bytes;
	size_t cache_bytes;
	size_t uncommitted_bytes;
	size_t parked_bytes;      /* of one session's waiting sends */
	size_t transaction_bytes; /* of one session's uncommitted sends */
	size_t memory_bytes;      /* these four are not limits if they are 0 */
	uint64_t disk_bytes;
	uint64_t disk_free_bytes;
	size_t connections;
	int64_t resend_window_ms;
	size_t resend_bytes;
	int64_t chart_save_ms;         /* with 0, charts are not stored */
	const char *shared_client_ids; /* patterns with commas between, or NULL */
	const char *fresh_identity;    /* random; taken if the store has none yet */

	/* Gets each record that the broker keeps for others, while it loads those slots. False on
	 * damage. */
	bool (*restore_record)(void *context, const struct record *record, slot_set slots);
	/* Only in a cluster. The first gets another node's changes to such records. */
	bool (*follow_record)(void *context, const struct record *record, bool deleted);
	struct envoy *envoy;
	/* Is told, in the batch that stores it, that a job is accepted or has ended. May be NULL.
	 */
	void (*note_job)(void *context, const struct job_report *report);
	void *context;
};

enum broker_phase {
	BROKER_LOADING,
	BROKER_SERVING,
	BROKER_STOPPING,
	BROKER_FAILED, /* could not load; see `failure` */
};

struct broker {
	struct broker_options options;
	struct log *log;
	enum broker_phase phase;
	struct status failure;
	int64_t started_ms;
	char *identity; /* stays with the store */

	struct scheduler scheduler;
	int64_t wall_lead_ms;  /* of the wall clock over the steady one */
	int64_t armed_lead_ms; /* what it was when the queues last set their timers */
	struct journal journal;
	struct ownership ownership;
	struct cache cache;
	size_t reads_outstanding;

	struct registry registry;
	struct list deleted_queues; /* whose entries are still being removed */
	struct task drop_idle;
	struct route route; /* of the message being routed */
	struct pause pause;
	ARRAY_OF(struct policy *) policies; /* least specific first */
	struct blob *last_dead_provenance;  /* messages that die together share it */

	uint64_t entry_count;
	struct meter meter;
	struct chart_store charts;
	struct discards discards;
	struct log_throttle release_log; /* see releases.h */
	size_t transaction_bytes;        /* of all sends that are not committed */
	struct task break_deadlocks;
	struct task tidy;
	bool lacked_disk; /* for a send, since then */

	struct list sessions; /* by id */
	size_t session_count; /* of those with a client on this node */
	size_t orphaned_count;
	struct name_map sessions_by_client_id;
	struct name_map sessions_by_identity;
	struct list wildcard_consumers; /* of queues */
	struct list temporary_watchers;
	uint64_t last_tag;
	struct dedup dedup;

	struct list branches; /* by id */
	struct name_map branches_by_xid;
	struct id_map branches_by_id;
	size_t prepared_bytes;

	struct list jobs; /* by id */
	uint64_t last_job_id;
	size_t ended_jobs;
	struct coverage_cache coverage_cache;
};

/* Starts loading from the store. Turn the loop until the phase changes. */
struct broker *broker_create(const struct broker_options *options, struct store_port *store,
			     struct log *log, struct instant now);

/* For times that people and messages name. */
static inline int64_t broker_now_ms(const struct broker *broker)
{
	return broker->scheduler.now_ms + broker->wall_lead_ms;
}

/* For the scheduler, and for durations. */
static inline int64_t broker_steady_ms(const struct broker *broker)
{
	return broker->scheduler.now_ms;
}

void broker_set_time(struct broker *broker, struct instant now);
void broker_set_options(struct broker *broker, const struct broker_options *options);

/* Hands what has changed to the store. Only between calls, as at the end of a turn. */
void broker_close_batch(struct broker *broker);

/* Does a turn's work, and hands what changed to the store. */
void broker_run(struct broker *broker);

/* When, by the steady clock, broker_run() is next needed: now, later, or NEVER_MS. */
int64_t broker_next_ms(const struct broker *broker);

/* Nothing is left to run, and the store owes nothing. */
bool broker_is_idle(const struct broker *broker);

/* Ends every session, blaming no message, and suspends jobs. Turn the loop until it is idle. */
void broker_stop(struct broker *broker);

/* Every session must be freed, and the store must owe nothing. */
void broker_free(struct broker *broker);
