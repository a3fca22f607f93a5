/* Operations on XA branches, and their views. */
#include <inttypes.h>

#include "admin/call.h"
#include "admin/views.h"
#include "broker/branch.h"
#include "broker/pact.h"

static struct branch *require(const struct admin_call *call, uint64_t id, struct status *status)
{
	struct branch *branch = branch_by_id(call->admin->broker, id);

	if (branch && !branch->pact_id)
		return branch;
	status_set(status, STATUS_NOT_FOUND,
		   "There is no transaction %" PRIu64 "; it may have ended.", id);
	return NULL;
}

void admin_force_transaction(struct admin_call *call, uint64_t id, bool commit)
{
	struct status status;
	struct branch *branch = require(call, id, &status);
	bool forced =
		branch && branch_force(branch, commit, slice_of(call->principal->name), &status);

	if (forced)
		call_record(call, commit ? "commit" : "rollback",
			    (struct subject){"transaction", .id = id},
			    "Transaction %" PRIu64 " was forced to %s", id,
			    commit ? "commit" : "roll back");
	call_finish(call, forced, &status);
}

void admin_forget_transaction(struct admin_call *call, uint64_t id)
{
	struct status status;
	struct branch *branch = require(call, id, &status);
	bool allowed = branch && (!branch->transaction ||
				  status_fail(&status, STATUS_WRONG_STATE,
					      "Transaction %" PRIu64
					      " is %s; force its commit or rollback first.",
					      id, branch_state_names[branch->state]));

	if (allowed) {
		call_record(call, "forget", (struct subject){"transaction", .id = id},
			    "Transaction %" PRIu64 " was forgotten", id);
		branch_forget(branch);
	}
	call_finish(call, allowed, &status);
}

static bool show(const struct branch *branch, transaction_item *item, void *context)
{
	struct transaction_view view = {
		.id = branch->id,
		.xid = branch->xid,
		.state = branch_state_names[branch->state],
		.user = branch->user,
		.client_id = branch->client_id,
		.forced_by = branch->forced_by,
		.started_ms = branch->started_ms,
		.prepared_ms = branch->prepared_ms,
		.sends = branch->transaction ? branch->transaction->postings.count : 0,
		.acknowledgements = branch->transaction ? branch->transaction->held.count : 0,
	};
	id_set used_ids = {0};

	if (branch->transaction && branch->transaction->pact) {
		view.sends = branch->transaction->pact->sends;
		view.acknowledgements = branch->transaction->pact->acknowledgements;
	}
	branch_add_used_ids(branch, &used_ids);
	array_each(id, &used_ids) {
		const struct destination *destination =
			registry_destination(&branch->broker->registry, *id);

		if (destination)
			array_push(&view.destinations,
				   (struct place){destination->type, .name = destination->name});
	}
	bool wants_more = item(context, &view);

	array_free(&view.destinations);
	array_free(&used_ids);
	return wants_more;
}

void admin_list_transactions(const struct admin_call *call, uint64_t first_id,
			     transaction_item *item, void *context)
{
	list_each(branch, &call->admin->broker->branches, struct branch, link)
		if (branch->id >= first_id && !branch->pact_id && !show(branch, item, context))
			return;
}

bool admin_view_transaction(const struct admin_call *call, uint64_t id, transaction_item *item,
			    void *context, struct status *status)
{
	const struct branch *branch = require(call, id, status);

	if (branch)
		show(branch, item, context);
	return branch;
}
