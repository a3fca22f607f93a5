/*
 * The inside of a job, and what each action supplies to the runner. Private to jobs.
 */
#pragma once

#include "broker/query/scan.h"
#include "broker/repair/job/job.h"
#include "broker/repair/job/match_set.h"

/* All jobs that a broker knows. */
struct jobs {
	struct list all; /* by id */
	uint64_t last_id;
	size_t ended_count;
	struct match_set_cache match_set_cache;
};

enum job_phase {
	PHASE_SELECTING, /* marks what matches, and what will change */
	PHASE_ACTING,
	PHASE_ENDING, /* stores its outcome, and clears the marks that are left */
	PHASE_ENDED,
};

struct job {
	struct job_report report;
	struct link link;
	struct broker *broker;
	const struct job_action_ops *action;
	struct blob *encoded_spec; /* the report's spec points into it */
	char *idempotency_key;
	struct list waiters;

	/* Stored with the report. */
	uint64_t source_queue_id;
	uint64_t target_destination_id;
	uint64_t target_queue_id; /* 0 if the target is a topic */
	uint64_t arrival_mark;    /* the last position that it covers */
	uint64_t cursor;          /* the last position that it has dealt with */

	enum job_phase phase;
	enum job_state outcome;
	struct status *refusal;
	uint64_t locked_id;         /* the source's destination, which can outlive a subscription */
	struct blob *remote_record; /* if it is running on another node */
	bool stored;
	bool accepted;  /* and that is durable */
	uint64_t batch; /* that holds its latest record */
	struct task task;

	struct filter *filter;
	struct scan scan;
	struct match_set allowed; /* by the spec's mark, if it has one */
	struct match_set counted; /* by a dry run */
	uint64_t matched;         /* so far; the report gets only the whole */
	uint64_t chosen;
	id_set chosen_in_flight;
	struct id_map remembered_skips; /* entry id to why, for reasons that may not last */
	struct buffer skips;            /* the same, encoded */
	int64_t paced_from_ms;
	uint64_t paced_from_done;

	struct job_targets *targets;
};

/* Any but `apply` may be NULL. */
struct job_action_ops {
	/* Checks what it can before selecting, and takes hold of what it needs. */
	bool (*prepare)(struct job *job, struct queue *source, struct status *status);
	/* The same after a restart, where nothing can be refused. False if the record is wrong. */
	bool (*resume)(struct job *job, struct queue *source);
	/* Lets go again. `source` is NULL if it has been deleted. */
	void (*finish)(struct job *job, struct queue *source);

	enum need (*need)(const struct job *job);
	enum job_skip (*assess)(struct job *job, const struct entry *entry,
				struct message *message);

	/* Directly after `assess`, while selecting: notes an entry that it will change. */
	void (*plan)(struct job *job, const struct entry *entry);
	/* Checks the plan against limits, and reserves room for it. */
	bool (*reserve)(struct job *job, struct status *status);

	/* Directly after `assess`, while acting. */
	void (*apply)(struct job *job, struct queue *source, struct entry *entry);
};

extern const struct job_action_ops move_action;
extern const struct job_action_ops copy_action;
extern const struct job_action_ops retry_action;
extern const struct job_action_ops reprioritize_action;
extern const struct job_action_ops purge_action;
extern const struct job_action_ops deliver_action;

/* record.c */
void job_spec_encode(const struct job_spec *spec, struct buffer *out);
bool job_spec_decode(struct slice bytes, struct job_spec *spec);
void job_encode(const struct job *job, struct buffer *out);
void job_save(struct job *job);
bool job_decode(struct job *job, struct slice record, struct slice *reservations);

/* A restart would end such a reason, and the job would then take more than it has room for. */
void job_remember_skip(struct job *job, uint64_t entry_id, enum job_skip why);

/* Stores those reasons and what its mark allows while the job runs, and deletes them at its end. */
void job_save_skips(const struct job *job);

/* runner.c */
void job_run_from_cursor(struct job *job, struct queue *source);
void job_stop(struct job *job, enum job_state outcome);
void job_release_memory(struct job *job);

/* Gives up its hold on its source and its targets. */
void job_unlock(struct job *job);

/* job_list.c */
void job_notify_waiters(struct job *job);
void job_move_to_history(struct job *job);
struct job *job_by_id(const struct broker *broker, uint64_t id);

/* Frees it, whatever its phase, and changes nothing that is stored. */
void job_discard(struct job *job);

static inline unsigned job_slot(const struct job *job)
{
	return slot_of(job->report.spec.source.type, job->report.spec.source.name);
}
