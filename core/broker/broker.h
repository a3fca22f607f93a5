/*
 * The broker: all of its state, and the turn that drives it. Loop thread.
 *
 * Nothing in core/broker does I/O or reads a clock. The owner tells it the time, passes on what
 * sessions and operators ask, polls the store, and calls broker_run() at the end of each turn.
 */
#pragma once

#include "base/log.h"
#include "broker/cache.h"
#include "broker/pause.h"
#include "broker/registry.h"
#include "broker/route.h"
#include "broker/sequences.h"

struct broker_options {
	bool auto_create;
	int64_t idle_destination_ms;
	size_t message_bytes;
	size_t cache_bytes;
	size_t uncommitted_bytes;
	size_t parked_bytes;      /* of one session's waiting sends */
	size_t transaction_bytes; /* of one session's uncommitted sends */
	int64_t resend_window_ms;
	size_t resend_bytes;
	const char *shared_client_ids; /* patterns with commas between, or NULL */
	const char *fresh_identity;    /* random; taken if the store has none yet */

	/* Gets, while loading, each record that the broker keeps for others. False on damage. */
	bool (*restore_record)(void *context, const struct record *record);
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
	struct journal journal;
	struct cache cache;
	size_t reads_outstanding;

	struct registry registry;
	struct list deleted_queues; /* whose entries are still being removed */
	struct task drop_idle;
	struct route route; /* of the message being routed */
	struct pause pause;

	struct list sessions; /* by id */
	uint64_t last_session_id;
	struct list wildcard_consumers; /* of queues */
	struct list temporary_watchers;
	uint64_t last_tag;
	struct sequences sequences;

	struct list branches; /* by id */
	struct name_map branches_by_xid;
	size_t prepared_bytes;

	struct list jobs; /* by id */
	uint64_t last_job_id;
	size_t ended_jobs;
};

/* Starts loading from the store. Turn the loop until the phase changes. */
struct broker *broker_create(const struct broker_options *options, struct store_port *store,
			     struct log *log, int64_t now_ms);

static inline int64_t broker_now_ms(const struct broker *broker)
{
	return broker->scheduler.now_ms;
}

void broker_set_time(struct broker *broker, int64_t now_ms);

/* Does a turn's work, and hands what changed to the store. */
void broker_run(struct broker *broker);

/* When broker_run() is next needed if nothing else happens: now, later, or NEVER_MS. */
int64_t broker_next_ms(const struct broker *broker);

/* Nothing is left to run, and the store owes nothing. */
bool broker_is_idle(const struct broker *broker);

/* Ends every session, blaming no message, and suspends jobs. Turn the loop until it is idle. */
void broker_stop(struct broker *broker);

/* Every session must be freed, and the store must owe nothing. */
void broker_free(struct broker *broker);
