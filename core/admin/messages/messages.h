/*
 * x
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/ingress/send_batch.h"
#include "broker/query/browse.h"
#include "broker/repair/edit_message.h"
#include "broker/repair/job/job.h"

/* Messages and jobs. */

/* All or none. With the `idempotency_key` of an earlier send, it only gives that one's ids. */
void admin_send(struct admin_op *op, struct send_batch batch, struct slice idempotency_key);

bool admin_browse(const struct admin_op *op, struct queue_ref ref, const struct filter_spec *filter,
		  struct browse *browse, struct status *status);

void admin_start_job(const struct admin_op *op, const struct job_spec *spec,
		     struct slice idempotency_key, struct job_waiter *waiter);
void admin_watch_job(const struct admin_op *op, uint64_t id, struct job_waiter *waiter);
void admin_cancel_job(const struct admin_op *op, uint64_t id, struct job_waiter *waiter);

/* Starts the move that takes back what that one moved. Of `manner`, only the options count. */
void admin_undo_job(const struct admin_op *op, uint64_t id, struct job_spec manner,
		    struct slice idempotency_key, struct job_waiter *waiter);

void admin_replace_message(struct admin_op *op, struct queue_ref ref,
			   const struct message_edit *replacement);
