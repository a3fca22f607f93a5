/*
 * The state of a job, and the interface between the runner and the actions. Loop thread. Private to
 * this folder. At most one job that changes messages runs on a destination.
 */
#pragma once

#include "broker/query/scan.h"
#include "broker/repair/job/job.h"
#include "broker/repair/job/match_set.h"

/* All jobs that a broker knows, running or ended. */
struct jobs {
	struct list all; /* sorted by id */
	uint64_t last_id;
	size_t ended_count;
	struct match_set_cache match_set_cache;
};

enum job_phase {
	PHASE_SELECTING, /* flags the entries that match, and those that will change */
	PHASE_ACTING,
	PHASE_ENDING, /* stores the outcome, and clears the remaining index bits */
	PHASE_ENDED,
};

struct job {
	struct job_report report;
	struct link link;
	struct broker *broker;
	const struct job_action_ops *action;
	struct blob *encoded_spec; /* `report.spec` borrows from this */
	char *idempotency_key;
	struct list waiters;

	/* These members are stored with the report. */
	uint64_t source_queue_id;
	uint64_t target_destination_id;
	uint64_t target_queue_id; /* 0 if the target is a whole topic */
	uint64_t last_position;   /* the last position that the job covers */
	uint64_t cursor;          /* the last position that it has processed */

	enum job_phase phase;
	enum job_state outcome; /* reaches the report only once the job has ended */
	struct status *refusal; /* why the job was not accepted, or NULL */

	/* The destination of the source, which can outlive a source that is a subscription. */
	uint64_t locked_id;
	struct blob *remote_record; /* set while the job runs on another node */
	bool stored;
	bool accepted;  /* the first record is durable */
	uint64_t batch; /* the batch that holds the latest record */
	struct task task;

	struct filter *filter;
	struct scan scan;
	struct match_set allowed; /* decoded from the spec's mark, if it has one */
	struct match_set counted; /* built by a dry run */
	uint64_t matched;         /* running count; the report gets only the total */
	uint64_t chosen;
	id_set chosen_in_flight;
	struct id_map remembered_skips; /* entry id to a name in job_skip_names */
	struct buffer skips;            /* `remembered_skips`, encoded for the store */
	int64_t paced_from_ms;
	uint64_t paced_from_done;

	struct job_targets *targets;
	bool ignores_limits;              /* of its targets */
	struct archive_job *from_archive; /* see archive_job.h; else NULL */
	struct blob *actor;               /* see job_actor() */
};

/* The steps of one kind of job. It has either `apply` or `run_slice`; the rest may be NULL. */
struct job_action_ops {
	/* Finds the source, if that takes more than its name. NULL if the job is refused. */
	struct queue *(*find_source)(struct job *job, struct status *status);
	/* Before selecting: checks the spec, and locks what the job needs. */
	bool (*prepare)(struct job *job, struct queue *source, struct status *status);
	/*
	 * Takes those locks again after a restart, without the checks. False if the source or the
	 * target is gone.
	 */
	bool (*resume)(struct job *job, struct queue *source);
	/* Releases what `prepare` or `resume` took. `source` is NULL if it has been deleted. */
	void (*finish)(struct job *job, struct queue *source);

	/* How much of each message `assess` needs. */
	enum need (*need)(const struct job *job);

	/* Why the entry must be skipped, or SKIP_NONE. */
	enum job_skip (*assess)(struct job *job, const struct entry *entry,
				struct message *message);

	/* While selecting, directly after `assess`: counts an entry that will be changed. */
	void (*plan)(struct job *job, const struct entry *entry);
	/* After selecting: checks the plan against the targets' limits, and reserves room. */
	bool (*reserve)(struct job *job, struct status *status);

	/* While acting, directly after `assess`: changes the entry. */
	void (*apply)(struct job *job, struct queue *source, struct entry *entry);

	/* For a job that goes through an archive and not its source: selects, or acts. */
	void (*run_slice)(struct job *job, struct queue *source);
};

extern const struct job_action_ops move_action;
extern const struct job_action_ops copy_action;
extern const struct job_action_ops retry_action;
extern const struct job_action_ops reprioritize_action;
extern const struct job_action_ops purge_action;
extern const struct job_action_ops deliver_action;
extern const struct job_action_ops restore_action;
extern const struct job_action_ops restore_priorities_action;
extern const struct job_action_ops replay_action;

/* Defined in move.c, and shared by all actions that name a target. */

/* Checks the spec's target, and locks it. Without a name, the target is the source. */
bool job_prepare_target(struct job *job, struct queue *source, struct status *status);
bool job_lock_target(struct job *job, struct queue *source);
void job_unlock_target(struct job *job, struct queue *source);
enum need job_need_to_route(const struct job *job);
enum job_skip job_route(struct job *job, const struct entry *entry, struct message *message);

/* As job_targets_reserve(), for a job that makes new entries and so needs memory too. */
bool job_reserve_new_entries(struct job *job, struct status *status);
bool job_refuse_for_memory(uint64_t entries, struct status *status);

/* Defined in in_place.c. */

bool job_check_not_ordered(struct job *job, struct queue *source, struct status *status);

/* Defined in restore.c. */

/* Answers the dry run of a restore whose queue would have to be made again. False for any other. */
bool job_preview_restore(struct broker *broker, const struct job_spec *spec,
			 const struct job_requester *requester, struct job_waiter *waiter);

/* Defined in record.c. */

void job_spec_encode(const struct job_spec *spec, struct buffer *out);
bool job_spec_decode(struct slice bytes, struct job_spec *spec);
void job_encode(const struct job *job, struct buffer *out);
void job_save(struct job *job);

/* False if the record is damaged. `*reservations` borrows from it. */
bool job_decode(struct job *job, struct slice record, struct slice *reservations);

/*
 * Remembers a skip whose reason a restart would end, such as being in flight. The resumed job would
 * otherwise take more than it has reserved room for.
 */
void job_remember_skip(struct job *job, uint64_t entry_id, enum job_skip why);

/*
 * Stores the remembered skips and the allowed match set of a running job. Deletes them once it has
 * ended.
 */
void job_save_skips(const struct job *job);

/* Defined in runner.c. */

/* Locks the source, and starts selecting after the job's cursor. `source` may be NULL. */
void job_run_from_cursor(struct job *job, struct queue *source);

/* Ends the selection. The job is then refused, or ends as a dry run, or is stored and acts. */
void job_end_selection(struct job *job, const struct queue *source);

/* How many entries the job's rate allows now. If none, the job is woken when it allows more. */
size_t job_take_pace(struct job *job);

void job_wake(struct job *job);

/* Counts an entry as done, or as skipped. */
void job_count(struct job *job, enum job_skip skip);

/* The job and its operator, for the trace. Borrowed. */
struct blob *job_actor(struct job *job);

/* Marks the job's archive as in use, so that it does not expire, or clears that mark. */
void job_hold_archive(const struct job *job, bool held);

/* Stores the outcome, and enters PHASE_ENDING. */
void job_stop(struct job *job, enum job_state outcome);

/* Frees all that only a running job needs. */
void job_release_memory(struct job *job);

/* Releases the job's locks on its source and its targets. */
void job_unlock(struct job *job);

/* Defined in job_list.c. */

/* Answers the waiters that are due. */
void job_notify_waiters(struct job *job);

/*
 * Answers the waiters of a job that has ended, and drops the oldest ended jobs beyond the limit.
 * Frees the job itself if it was never stored.
 */
void job_move_to_history(struct job *job);

/* NULL if there is none. Also finds dry runs. */
struct job *job_by_id(const struct broker *broker, uint64_t id);

/* Frees a job in any phase, and changes nothing that is stored. */
void job_discard(struct job *job);

static inline unsigned job_slot(const struct job *job)
{
	return slot_of(job->report.spec.source.type, job->report.spec.source.name);
}
