/*
 * The XA part of the session interface. Loop thread. Requests are answered as in session.h.
 *
 * A session may prepare, commit or roll back any branch of its user. With the right to consume from
 * every destination, it may do so for other users too. A reconnected session (`resumes`) may repeat
 * steps that a branch has already taken, and they succeed.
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

/*
 * The transaction for a send or an acknowledgement in the branch. NULL if it is refused, or with
 * STATUS_OK if the step is a repeat that must be skipped.
 */
struct transaction *xa_transaction(struct session *session, struct xid xid, struct status *status);

/* Sets `*read_only` before the answer. If true, the branch did nothing and is already forgotten. */
void xa_prepare(struct session *session, struct xid xid, bool *read_only, struct request *request);
void xa_commit(struct session *session, struct xid xid, bool one_phase, struct request *request);
void xa_rollback(struct session *session, struct xid xid, struct request *request);
void xa_forget(struct session *session, struct xid xid, struct request *request);

/* Visits the prepared and heuristically completed branches that the session may decide. */
void xa_recover(const struct session *session, void (*visit)(void *context, struct xid xid),
		void *context);
