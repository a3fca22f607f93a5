/*
 * Jobs: one filter, one runner, several actions. Loop thread.
 *
 * A job fixes an arrival mark, selects, and checks limits before it changes anything. Only then is
 * it accepted and stored. Each slice then commits with the job's cursor and counts, so at every
 * instant each message is in one place, and after a crash the job goes on by itself.
 */
#pragma once

#include "broker/query/filter.h"
#include "broker/runtime/broker_state.h"

/* All three are stored: never renumber. */
enum job_action {
	JOB_MOVE,
	JOB_REPRIORITIZE,
	JOB_PURGE,
	JOB_RETRY,
	JOB_COPY,
	JOB_DELIVER,
	JOB_ACTION_COUNT,
};

enum job_state {
	JOB_RUNNING,
	JOB_DONE,
	JOB_CANCELLED,
	JOB_FAILED,
};

enum job_skip {
	SKIP_NONE,
	SKIP_IN_FLIGHT,
	SKIP_HELD,
	SKIP_RETRYING,
	SKIP_EXPIRED,
	SKIP_CONSUMED,
	SKIP_NO_SUBSCRIBER,
	SKIP_DAMAGED,
	SKIP_NO_ORIGIN,
	SKIP_READY,
	SKIP_COUNT,
};

extern const char *const job_action_names[];
extern const char *const job_state_names[];
extern const char *const job_skip_names[];

/* Borrows its slices. */
struct job_spec {
	enum job_action action;
	struct queue_ref source;
	struct filter_spec filter;
	struct slice mark; /* of a preview, to which the job keeps; may be empty */
	bool dry_run;
	bool release;
	uint32_t rate; /* most messages a second; 0: no limit */

	struct queue_ref target; /* of a move or a copy */
	bool auto_pause;
	unsigned priority; /* of a reprioritize */
};

/* Who asks for a job. Borrows its slices. */
struct job_requester {
	struct slice user;
	struct slice peer;
	struct slice reason;
	struct slice idempotency_key; /* may be empty */
	struct slice token;           /* the name of the one that it asks with; may be empty */
};

/* What operators see. */
struct job_report {
	uint64_t id;
	struct job_spec spec;
	char *user;
	char *peer;
	char *reason;
	char *token;
	enum job_state state;
	char *failure;
	int64_t started_ms;
	int64_t ended_ms;
	bool counting; /* it is selecting for the first time, so `matched` is not known yet */
	uint64_t matched;
	uint64_t done;
	uint64_t skipped[SKIP_COUNT];
	id_set released_session_ids; /* for a dry run, those that would be */
	char *mark;                  /* of a dry run that has ended; see match_set.h */
};

/* A wait for a job. The asker owns it, and fills in the last two members. */
struct job_waiter {
	struct link link;
	struct task timeout;
	struct job *job;

	/* It is answered when the job ends, or once the job is accepted and this steady time has
	 * come. */
	int64_t until_ms;
	/* Gets a report that lasts for the call, or else a refusal. It may free the watch. */
	void (*done)(struct job_waiter *waiter, const struct job_report *report,
		     const struct status *refusal);
};

/* With the `idempotency_key` of an earlier job, it watches that job instead. */
void job_start(struct broker *broker, const struct job_spec *spec,
	       const struct job_requester *requester, struct job_waiter *waiter);

/* NULL, and a refusal, if there is none. Dry runs are not found. */
const struct job_report *job_require(const struct broker *broker, uint64_t id,
				     struct status *status);

/* The move that takes back what an ended move has brought, as far as that still waits there. */
bool job_spec_to_undo(const struct job_report *report, struct job_spec *spec,
		      struct status *status);

void job_await(struct broker *broker, uint64_t id, struct job_waiter *waiter);

/* The watch is answered once the job has ended. What was done stays done. */
void job_cancel(struct broker *broker, uint64_t id, struct job_waiter *waiter);

/* Harmless if it has been answered. */
void job_waiter_cancel(struct job_waiter *waiter);

/* Returns false to end the list. */
typedef bool job_item(void *context, const struct job_report *report);

/* Those with an id below that one, newest first. Dry runs are not listed. */
void jobs_list(const struct broker *broker, uint64_t below_id, job_item *item, void *context);
size_t jobs_running(const struct broker *broker);

/* For the broker itself. */
void jobs_init(struct broker *broker);
bool job_restore(struct broker *broker, const struct record *record);
bool job_restore_skips(struct broker *broker, const struct record *record, slot_set slots);
/* In a cluster, the owner of a job's source runs it, and the other nodes follow its record. */
bool job_follow(struct broker *broker, const struct record *record, bool deleted);
bool jobs_take_over(struct broker *broker);
void jobs_release(struct broker *broker, slot_set slots);

void jobs_suspend(struct broker *broker, const struct status *reason);
void jobs_free(struct broker *broker);
