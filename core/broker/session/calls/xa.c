/*
 * The XA resource manager: implements api/xa.h on branches. Loop thread. A prepare, commit or
 * rollback is confirmed only once it is durable.
 */
#include "broker/api/xa.h"

#include "broker/session/branch.h"

/*
 * Another user's branch needs the right to consume everywhere, or a user could decide the fate of
 * messages outside its grants.
 */
static bool check_user(const struct session *session, const struct branch *branch,
		       struct status *status)
{
	return strcmp(branch->user, session->principal->name) == 0 ||
	       principal_require(session->principal, RIGHT_CONSUME, (struct queue_ref){0}, status);
}

static struct branch *require(const struct session *session, struct xid xid, struct status *status)
{
	struct branch *branch = branch_find(session->broker, xid);

	if (!branch)
		status_set(status, STATUS_NOT_FOUND,
			   "There is no such XA branch; it has ended, or was rolled back with its "
			   "connection.");
	return branch && check_user(session, branch, status) ? branch : NULL;
}

static void answer(struct session *session, bool succeeded, const struct status *refusal,
		   struct request *request)
{
	/* A success may rest on another session's change that is not yet durable. */
	if (succeeded)
		session_answer_when_durable(session, request);
	else
		session_refuse(session, request, refusal);
}

/*
 * After reconnecting, a client replays every branch whose end it has not seen, and ignores the
 * answers.
 */
static bool is_repeated(const struct session *session, const struct branch *branch)
{
	return session->failover.resumes && branch->state != BRANCH_ACTIVE;
}

static bool start(struct session *session, struct xid xid, struct status *status)
{
	struct branch *branch = branch_find(session->broker, xid);

	if (!branch)
		return branch_begin(session, xid, status);
	if (!check_user(session, branch, status))
		return false;
	if (branch->state != BRANCH_ACTIVE)
		return is_repeated(session, branch) || branch->state == BRANCH_ABORTED ||
		       branch_refuse(branch, status);
	/* On a start, the client drops its plan to redeliver what the branch has consumed. */
	if (branch_has_member(branch, session))
		branch->transaction->replayed_from = branch->transaction->held.count;
	branch_join(branch, session);
	return true;
}

void xa_start(struct session *session, struct xid xid, struct request *request)
{
	struct status refusal;

	answer(session, start(session, xid, &refusal), &refusal, request);
}

void xa_end(struct session *session, struct xid xid, struct request *request)
{
	struct status refusal;
	const struct branch *branch = require(session, xid, &refusal);

	if (branch && branch->state == BRANCH_ACTIVE && !branch->stored)
		session_answer(session, session_change_count(session), request);
	else
		answer(session, branch, &refusal, request);
}

struct transaction *xa_transaction(struct session *session, struct xid xid, struct status *status)
{
	struct branch *branch = require(session, xid, status);

	if (!branch)
		return NULL;
	if (branch->state == BRANCH_ACTIVE && !branch->transaction->completion.run) {
		branch_join(branch, session);
		return branch->transaction;
	}
	branch_refuse(branch, status);
	if (is_repeated(session, branch) && branch->state != BRANCH_ABORTED)
		status->code = STATUS_OK;
	return NULL;
}

static enum return_to return_to_for(const struct branch *branch, const struct session *session)
{
	return branch_has_member(branch, session) ? RETURN_TO_CLIENT : RETURN_TO_QUEUE;
}

static void refuse_completion(struct branch *branch, struct status *reason)
{
	struct tx_completion completion = branch->transaction->completion;

	branch->transaction->completion = (struct tx_completion){0};
	branch_roll_back(branch, NULL, return_to_for(branch, completion.session));
	branch_forget(branch);
	status_prefix(reason, "The XA branch was rolled back. ");
	reason->code = STATUS_ROLLED_BACK;
	session_refuse(completion.session, completion.request, reason);
}

static void commit_in_one_phase(struct transaction *transaction)
{
	struct tx_completion completion = transaction->completion;
	struct branch *branch = transaction->branch;
	struct status refusal;

	if (!transaction_can_commit(transaction, &refusal)) {
		refuse_completion(branch, &refusal);
		return;
	}
	branch_commit(branch, completion.session);
	branch_forget(branch);
	session_answer_when_durable(completion.session, completion.request);
}

static void prepare(struct transaction *transaction)
{
	struct tx_completion completion = transaction->completion;
	struct branch *branch = transaction->branch;
	struct status refusal;

	if (!transaction_can_commit(transaction, &refusal) || !branch_prepare(branch, &refusal)) {
		refuse_completion(branch, &refusal);
		return;
	}
	transaction->completion = (struct tx_completion){0};
	session_answer_when_durable(completion.session, completion.request);
}

static void request_completion(struct branch *branch, struct tx_completion completion)
{
	struct status refusal;

	if (branch->state == BRANCH_ACTIVE && !branch->transaction->completion.run) {
		branch->transaction->completion = completion;
		/*
		 * The completion has to wait. Join the branch, so that the end of the requesting
		 * session ends the wait.
		 */
		if (!list_empty(&branch->transaction->parked))
			branch_join(branch, completion.session);
		transaction_complete_if_ready(branch->transaction);
		return;
	}
	branch_refuse(branch, &refusal);
	if (branch->state == BRANCH_ABORTED)
		branch_forget(branch);
	session_refuse(completion.session, completion.request, &refusal);
}

static bool did_nothing(const struct branch *branch)
{
	const struct transaction *transaction = branch->transaction;

	return branch->state == BRANCH_ACTIVE && !transaction->enqueues.count &&
	       !transaction->held.count && !transaction->extension &&
	       list_empty(&transaction->parked);
}

void xa_prepare(struct session *session, struct xid xid, bool *read_only, struct request *request)
{
	struct status refusal;
	struct branch *branch = require(session, xid, &refusal);

	*read_only = branch && did_nothing(branch);
	if (!branch || (is_repeated(session, branch) && branch->state != BRANCH_ABORTED))
		answer(session, branch, &refusal, request);
	else
		request_completion(
			branch,
			(struct tx_completion){.run = *read_only ? commit_in_one_phase : prepare,
					       .session = session,
					       .request = request,
					       .prepares = !*read_only});
}

void xa_commit(struct session *session, struct xid xid, bool one_phase, struct request *request)
{
	struct status refusal;
	struct branch *branch = require(session, xid, &refusal);

	if (!branch) {
		/*
		 * A prepared branch ends only by a decision, so a reconnecting client is repeating
		 * a commit whose answer it lost.
		 */
		answer(session,
		       session->failover.resumes && !one_phase && refusal.code == STATUS_NOT_FOUND,
		       &refusal, request);
	} else if (one_phase) {
		request_completion(branch, (struct tx_completion){.run = commit_in_one_phase,
								  .session = session,
								  .request = request});
	} else if (branch->state == BRANCH_PREPARED) {
		branch_commit(branch, session);
		branch_forget(branch);
		session_answer_when_durable(session, request);
	} else {
		answer(session, branch_refuse(branch, &refusal), &refusal, request);
	}
}

void xa_rollback(struct session *session, struct xid xid, struct request *request)
{
	struct status refusal;
	struct branch *branch = require(session, xid, &refusal);
	bool allowed = branch && (!branch_is_forced(branch) || branch_refuse(branch, &refusal));

	if (allowed) {
		branch_roll_back(branch, "The transaction manager rolled back its transaction.",
				 return_to_for(branch, session));
		branch_forget(branch);
	}
	answer(session, allowed, &refusal, request);
}

void xa_forget(struct session *session, struct xid xid, struct request *request)
{
	struct status refusal;
	struct branch *branch = require(session, xid, &refusal);
	bool allowed = branch && (!branch->transaction || branch_refuse(branch, &refusal));

	if (allowed)
		branch_forget(branch);
	answer(session, allowed, &refusal, request);
}

void xa_recover(const struct session *session, void (*visit)(void *context, struct xid xid),
		void *context)
{
	struct status unused;

	list_each(branch, &session->broker->branches->all, struct branch, link)
		if (!branch->distributed_id &&
		    (branch->state == BRANCH_PREPARED || branch_is_forced(branch)) &&
		    check_user(session, branch, &unused))
			visit(context, branch->xid);
}
