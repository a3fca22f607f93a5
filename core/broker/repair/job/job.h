/*
 * Jobs: bulk repairs that apply one action to the messages that match a filter. Loop thread.
 *
 * A job notes the last position of its source queue, selects, and checks limits before it changes
 * anything. Only then is it stored and accepted. Each slice of work commits together with the job's
 * cursor and counts, so every message is always in exactly one place, and the job resumes after a
 * crash.
 */
#pragma once

#include "broker/query/filter.h"
#include "broker/runtime/broker_state.h"

/* The values of the next three enums are stored: never renumber. */
enum job_action {
	JOB_MOVE,
	JOB_REPRIORITIZE,
	JOB_PURGE,
	JOB_RETRY,
	JOB_COPY,
	JOB_DELIVER,
	JOB_RESTORE,
	JOB_RESTORE_PRIORITIES,
	JOB_REPLAY,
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
	SKIP_CHANGED,
	SKIP_DROPPED,
	SKIP_REPEAT,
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
	struct slice mark; /* restricts the job to a dry run's matches; may be empty */
	bool dry_run;
	bool release;
	uint32_t rate; /* at most this many messages a second; 0 for no limit */

	struct queue_ref target; /* for a move, a copy or a replay */
	bool auto_pause;
	unsigned priority; /* that a reprioritize gives, or that the one to be undone gave */
	bool permanent;    /* for a purge: keep nothing in the trash */
	uint64_t trash_id; /* for either restore */
};

/* Who requests a job, and why. Borrows its slices. */
struct job_requester {
	struct slice user;
	struct slice peer;
	struct slice reason;
	struct slice idempotency_key; /* may be empty */
	struct slice token;           /* the name of the API token used; may be empty */
};

/* A job as operators see it. */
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
	bool counting; /* the first selection is running, so `matched` is not known yet */
	uint64_t matched;
	uint64_t done;
	uint64_t skipped[SKIP_COUNT];
	uint64_t archive_id; /* that the job fills or takes from, or 0 */

	/* The sessions that `release` closed or, in a dry run, would close. */
	id_set released_session_ids;
	char *mark; /* set when a dry run has ended; see match_set.h */
};

/* Waits for a job. The caller owns it, and fills in `until_ms` and `done`. */
struct job_waiter {
	struct link link;
	struct task timeout;
	struct job *job;

	/*
	 * Steady clock. The waiter is answered when the job ends, or at this time if the job has
	 * been accepted.
	 */
	int64_t until_ms;
	/*
	 * Gets either a report, which is valid only during the call, or a refusal. May free the
	 * waiter.
	 */
	void (*done)(struct job_waiter *waiter, const struct job_report *report,
		     const struct status *refusal);
};

/* Starts a job. With the `idempotency_key` of an earlier job, waits for that job instead. */
void job_start(struct broker *broker, const struct job_spec *spec,
	       const struct job_requester *requester, struct job_waiter *waiter);

/* Returns NULL and fills in `status` if there is no such job. Dry runs are never found. */
const struct job_report *job_require(const struct broker *broker, uint64_t id,
				     struct status *status);

/*
 * Turns `spec` into the job that undoes an ended move, purge or change of priority. The spec
 * borrows from `report`.
 */
bool job_spec_to_undo(const struct job_report *report, struct job_spec *spec,
		      struct status *status);

/* Turns `spec` into the job that restores an item of this node's trash. It borrows its source. */
bool job_spec_to_restore(const struct broker *broker, uint64_t trash_id, struct job_spec *spec,
			 struct status *status);

/* Waits for an existing job. The waiter gets a refusal if there is none. */
void job_await(struct broker *broker, uint64_t id, struct job_waiter *waiter);

/* Stops a job, and answers the waiter once it has ended. Work already done is not undone. */
void job_cancel(struct broker *broker, uint64_t id, struct job_waiter *waiter);

/* Stops waiting, without a call to `done`. Does nothing if the waiter has been answered. */
void job_waiter_cancel(struct job_waiter *waiter);

/* Returns false to end the listing. */
typedef bool job_item(void *context, const struct job_report *report);

/* Lists the jobs with an id below `below_id`, newest first. Dry runs are left out. */
void jobs_list(const struct broker *broker, uint64_t below_id, job_item *item, void *context);

/* Counts the jobs that are running on this node, other than dry runs. */
size_t jobs_running(const struct broker *broker);

/* The rest is for the broker's start, stop and recovery. A false result means a damaged record. */
void jobs_init(struct broker *broker);
bool job_restore(struct broker *broker, const struct record *record);
bool job_restore_skips(struct broker *broker, const struct record *record, slot_set slots);
/*
 * In a cluster, the owner of a job's source runs the job, and the other nodes mirror its record.
 * See takeover.c.
 */
bool job_apply_remote(struct broker *broker, const struct record *record, bool deleted);
bool jobs_take_over(struct broker *broker);
void jobs_release(struct broker *broker, slot_set slots);

/* Stops all work for a shutdown. A waiter gets the report of an accepted job, or else `reason`. */
void jobs_suspend(struct broker *broker, const struct status *reason);
void jobs_free(struct broker *broker);
