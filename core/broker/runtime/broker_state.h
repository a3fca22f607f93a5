/*
 * The state that every layer of the broker shares: its options, its clocks, and its access to the
 * store. Loop thread.
 */
#pragma once

#include "base/log.h"
#include "broker/runtime/cache.h"
#include "broker/runtime/memory_budget.h"
#include "broker/runtime/ownership.h"
#include "broker/runtime/send_budget.h"
#include "format/cron.h"

struct destination;
struct job_report;

/* Durations are measured on the steady clock, so setting the wall clock changes none of them. */
struct instant {
	int64_t wall_ms;   /* since 1970 */
	int64_t steady_ms; /* since an arbitrary origin */
};

/* The bounds on what is kept of messages that have left. A bound of 0 turns its part off. */
struct history_limits {
	int64_t trace_ms;
	uint64_t trace_bytes;
	int64_t trash_ms;
	uint64_t trash_bytes;
	uint64_t retention_bytes;
};

struct broker_options {
	bool auto_create;
	int64_t idle_destination_ms;
	int64_t attention_after_ms; /* a diagnosis flags any longer wait */
	size_t message_bytes;
	size_t cache_bytes;
	size_t uncommitted_bytes;
	size_t parked_bytes;      /* of one session's parked sends */
	size_t transaction_bytes; /* of one session's uncommitted sends */
	size_t memory_bytes;      /* for this and the next three, 0 means no limit */
	uint64_t disk_bytes;
	uint64_t disk_free_bytes;
	size_t connections;
	size_t turn_send_units; /* see send_budget.h; with 0, a turn takes any number of sends */
	int64_t resend_window_ms;
	size_t resend_bytes;
	struct history_limits history;
	int64_t chart_save_ms;         /* with 0, charts are not stored */
	const char *shared_client_ids; /* comma-separated patterns, or NULL */
	const char *fresh_identity;    /* random; used if the store has no identity yet */
	utc_offset_at *utc_offset_at;  /* the time zone of cron lines; NULL means UTC */

	/*
	 * Called, while `slots` are loading, for each record that the broker stores for another
	 * module. Returns false if the record is damaged.
	 */
	bool (*restore_record)(void *context, const struct record *record, slot_set slots);
	/* Only in a cluster. The function gets another node's changes to those records. */
	bool (*apply_remote_record)(void *context, const struct record *record, bool deleted);
	const struct cluster_ops *cluster_ops;
	struct cluster *cluster;
	/* Called when a job is accepted or ends, within the batch that stores that. May be NULL. */
	void (*note_job)(void *context, const struct job_report *report);
	/* Called just before a messaging client deletes a destination. May be NULL. */
	void (*note_deletion)(void *context, const struct destination *destination,
			      const char *user, const char *peer);
	/*
	 * Called now and then in the middle of a long operation, so it must not touch the broker.
	 * May be NULL.
	 */
	void (*note_progress)(void *context);
	void *context;
};

enum broker_phase {
	BROKER_LOADING,
	BROKER_SERVING,
	BROKER_STOPPING,
	BROKER_FAILED, /* could not load; see `failure` */
};

/* Relates the wall clock to the steady clock, whose time the scheduler holds. */
struct broker_clock {
	int64_t wall_offset_ms;  /* wall-clock time minus steady time */
	int64_t armed_offset_ms; /* `wall_offset_ms` when the queues last set their timers */
};

struct broker {
	struct broker_options options;
	struct log *log;
	char *identity; /* is stored, so it survives restarts */

	enum broker_phase phase;
	struct status failure; /* why the phase is BROKER_FAILED */
	int64_t started_ms;

	struct scheduler scheduler;
	struct send_budget send_budget;
	size_t unreported_units; /* see broker_note_progress() */
	struct broker_clock clock;

	struct journal journal;
	struct cache cache;
	struct memory_budget memory;
	struct ownership ownership;
	size_t reads_outstanding; /* that the store has yet to answer */
	size_t transaction_bytes; /* of all sends in open transactions */

	/* The state of the layers above this one, each defined in its own folder. */
	struct registry *registry;
	struct trace *trace;
	struct archives *archives;
	struct pruning *pruning;
	struct queues *queues;
	struct route *route; /* of the message that is being routed */
	struct dedup *dedup;
	struct sessions *sessions;
	struct firings *firings;
	struct advisories *advisories;
	struct services *services;
	struct branches *branches;
	struct jobs *jobs;
	struct partition *partition;
};

/* The wall-clock time, for timestamps that are stored or shown. */
static inline int64_t broker_now_ms(const struct broker *broker)
{
	return broker->scheduler.now_ms + broker->clock.wall_offset_ms;
}

/* The steady time, for the scheduler and for durations. */
static inline int64_t broker_steady_ms(const struct broker *broker)
{
	return broker->scheduler.now_ms;
}

/*
 * Call at each step of an operation that cannot be sliced. It shows that the loop is busy and not
 * hung, so that a node keeps its lease.
 */
static inline void broker_note_progress(struct broker *broker, size_t units)
{
	broker->unreported_units += units;
	if (broker->unreported_units < TURN_UNITS)
		return;
	broker->unreported_units = 0;
	if (broker->options.note_progress)
		broker->options.note_progress(broker->options.context);
}
