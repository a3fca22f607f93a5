/*
 * What a protocol calls for XA. Loop thread. Requests are answered as session.h says.
 *
 * A session may prepare or decide any branch of its user, and with the right to consume everywhere
 * also those of others. A session that resumes may repeat the steps of a branch that is past them,
 * and is told that they succeeded.
 */
#pragma once

#include "broker/api/session.h"

struct xid {
	int32_t format;
	struct slice global;
	struct slice branch;
};

/* Starts the branch, or joins or resumes it. */
void xa_start(struct session *session, struct xid xid, struct request *request);
void xa_end(struct session *session, struct xid xid, struct request *request);

/* The transaction for a send or an acknowledgement. NULL with STATUS_OK if that is a repeat. */
struct transaction *xa_transaction(struct session *session, struct xid xid, struct status *status);

/* `*read_only` is set before the answer: the branch did nothing, and is already forgotten. */
void xa_prepare(struct session *session, struct xid xid, bool *read_only, struct request *request);
void xa_commit(struct session *session, struct xid xid, bool one_phase, struct request *request);
void xa_rollback(struct session *session, struct xid xid, struct request *request);
void xa_forget(struct session *session, struct xid xid, struct request *request);

/* Visits the branches that are prepared or that an operator has forced, if it may decide them. */
void xa_recover(const struct session *session, void (*visit)(void *context, struct xid xid),
		void *context);
