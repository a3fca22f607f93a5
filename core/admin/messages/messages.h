/*
 * Operations that send, browse and edit messages, and that run jobs on them. Loop thread. A job
 * operation reports through its waiter, also when it is refused, and not through `op`.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/ingress/send_batch.h"
#include "broker/query/browse.h"
#include "broker/repair/edit_message.h"
#include "broker/repair/job/job.h"

/*
 * Sends all or none. With the `idempotency_key` of an earlier send, it only returns that send's
 * ids.
 */
void admin_send(struct admin_op *op, struct send_batch batch, struct slice idempotency_key);

bool admin_browse(const struct admin_op *op, struct queue_ref ref, const struct filter_spec *filter,
		  struct browse *browse, struct status *status);

void admin_start_job(const struct admin_op *op, const struct job_spec *spec,
		     struct slice idempotency_key, struct job_waiter *waiter);
void admin_await_job(const struct admin_op *op, uint64_t id, struct job_waiter *waiter);
void admin_cancel_job(const struct admin_op *op, uint64_t id, struct job_waiter *waiter);

/* Starts the job that undoes the job `id`. Only the options in `options` are used. */
void admin_undo_job(const struct admin_op *op, uint64_t id, struct job_spec options,
		    struct slice idempotency_key, struct job_waiter *waiter);

void admin_edit_message(struct admin_op *op, struct queue_ref ref,
			const struct message_edit *replacement);
