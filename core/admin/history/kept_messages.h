/*
 * Operations on the messages that the trash and retention keep: list, browse and empty. Loop
 * thread. Restoring and replaying are jobs.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/query/archive_scan.h"
#include "broker/repair/job/job.h"

/* The caller fills in the members up to `done`, and calls kept_browse_cancel() in the end. */
struct kept_browse {
	enum archive_walk walk;
	uint64_t from_number; /* 0 for the start */
	/* As the `visit` of an archive_scan. The message has its body. */
	bool (*visit)(struct kept_browse *browse, const struct kept_entry *kept,
		      const struct envelope *envelope);
	void (*done)(struct kept_browse *browse);

	bool lost_archive; /* result: it has moved to another node */

	struct broker *broker;
	struct task task;
	struct archive_scan scan;
	struct filter *filter;
	uint64_t archive_id;
	uint64_t visited;
	bool paused;
};

/*
 * Finds what has been retained under the queue's name, which may be NULL. False if there is neither
 * that nor such a queue.
 */
bool admin_find_retained(const struct admin_op *op, struct queue_ref ref, struct archive **archive,
			 struct status *status);

/* False if it is refused. Otherwise the callbacks follow in later turns. */
bool admin_browse_retained(const struct admin_op *op, struct queue_ref ref,
			   const struct filter_spec *filter, struct kept_browse *browse,
			   struct status *status);
bool admin_browse_trash(const struct admin_op *op, uint64_t id, const struct filter_spec *filter,
			struct kept_browse *browse, struct status *status);

/* As admin_browse_retained(), and audited, since messages leave the broker. */
bool admin_export_retained(const struct admin_op *op, struct queue_ref ref,
			   const struct filter_spec *filter, struct kept_browse *browse,
			   struct status *status);

/* A paused browse starts no further slice. Both are safe at any time. */
void kept_browse_set_paused(struct kept_browse *browse, bool paused);
void kept_browse_cancel(struct kept_browse *browse);

/* Visits the items of this node's trash that the requester may see, in no order. */
void admin_list_trash(const struct admin_op *op,
		      void (*item)(void *context, const struct archive *archive), void *context);

/* Starts the job that restores an item. Only the options in `options` are used. */
void admin_restore_trash(const struct admin_op *op, uint64_t id, struct job_spec options,
			 struct slice idempotency_key, struct job_waiter *waiter);

void admin_delete_from_trash(struct admin_op *op, uint64_t id);

/* Deletes all of this node's trash that the requester may manage. */
void admin_empty_trash(struct admin_op *op);

void admin_empty_retained(struct admin_op *op, struct queue_ref ref);
