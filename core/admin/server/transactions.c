#include "admin/server/transactions.h"

#include <inttypes.h>

#include "broker/partition/two_phase_commit.h"
#include "broker/session/branch.h"

static struct branch *require(const struct admin_op *op, uint64_t id, struct status *status)
{
	struct branch *branch = branch_by_id(op->admin->broker, id);

	if (branch && !branch->distributed_id)
		return branch;
	status_set(status, STATUS_NOT_FOUND,
		   "There is no transaction %" PRIu64 "; it may have ended.", id);
	return NULL;
}

void admin_force_transaction(struct admin_op *op, uint64_t id, bool commit)
{
	struct status status;
	struct branch *branch = require(op, id, &status);
	bool forced =
		branch && branch_force(branch, commit, slice_of(op->principal->name), &status);

	if (forced)
		admin_op_audit(op, commit ? "commit" : "rollback",
			       (struct audit_subject){.kind = "transaction", .id = id},
			       "Transaction %" PRIu64 " was forced to %s", id,
			       commit ? "commit" : "roll back");
	admin_op_finish(op, forced, &status);
}

void admin_forget_transaction(struct admin_op *op, uint64_t id)
{
	struct status status;
	struct branch *branch = require(op, id, &status);
	bool allowed = branch && (!branch->transaction ||
				  status_fail(&status, STATUS_WRONG_STATE,
					      "Transaction %" PRIu64
					      " is %s; force its commit or rollback first.",
					      id, branch_state_names[branch->state]));

	if (allowed) {
		admin_op_audit(op, "forget",
			       (struct audit_subject){.kind = "transaction", .id = id},
			       "Transaction %" PRIu64 " was forgotten", id);
		branch_forget(branch);
	}
	admin_op_finish(op, allowed, &status);
}

static bool show(const struct branch *branch, transaction_item *item, void *context)
{
	struct branch_summary summary = branch_summarize(branch);
	struct reader destinations = reader_of(buffer_slice(&summary.destinations));
	struct transaction_view view = {
		.id = branch->id,
		.xid = branch->xid,
		.state = branch_state_names[branch->state],
		.user = branch->user,
		.client_id = branch->client_id,
		.forced_by = branch->forced_by,
		.started_ms = branch->started_ms,
		.prepared_ms = branch->prepared_ms,
		.sends = summary.sends,
		.acknowledgements = summary.acknowledgements,
	};

	for (struct queue_ref ref; branch_next_destination(&destinations, &ref);)
		array_push(&view.destinations, ref);

	bool wants_more = item(context, &view);

	array_free(&view.destinations);
	buffer_free(&summary.destinations);
	return wants_more;
}

void admin_list_transactions(const struct admin_op *op, uint64_t first_id, transaction_item *item,
			     void *context)
{
	list_each(branch, &op->admin->broker->branches->all, struct branch, link)
		if (branch->id >= first_id && !branch->distributed_id &&
		    !show(branch, item, context))
			return;
}

bool admin_view_transaction(const struct admin_op *op, uint64_t id, transaction_item *item,
			    void *context, struct status *status)
{
	const struct branch *branch = require(op, id, status);

	if (branch)
		show(branch, item, context);
	return branch;
}
