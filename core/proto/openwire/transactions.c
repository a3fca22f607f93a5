/*
 * OpenWire's local and XA transactions. Loop thread.
 *
 * After a reconnect the client replays an open transaction without its acknowledgements, and does
 * not always notice the loss. A commit would keep the sends and yet redeliver the consumed
 * messages. Such a replay shows a gap in the command ids, and the transaction is made
 * rollback-only.
 */
#include <inttypes.h>

#include "proto/openwire/client.h"

/* A local transaction, or an XA branch between start and end that is watched for gaps. */
struct open_transaction {
	struct link link;
	struct transaction *local;
	int64_t number;

	int32_t format;
	struct buffer global;
	struct buffer branch;

	bool watched;
	int32_t last_command_id;
};

static struct xid xid_of(const struct ow_object *id)
{
	const struct ow_xa_id *xa = (const void *)id;

	/* Recovery returns the xid to a client, which cannot take null for either part. */
	return (struct xid){
		.format = xa->format,
		.global = xa->global.data ? xa->global : SLICE(""),
		.branch = xa->branch.data ? xa->branch : SLICE(""),
	};
}

static int64_t number_of(const struct ow_object *id)
{
	return ((const struct ow_local_id *)(const void *)id)->value;
}

static struct xid watched_xid(const struct open_transaction *open)
{
	return (struct xid){.format = open->format,
			    .global = buffer_slice(&open->global),
			    .branch = buffer_slice(&open->branch)};
}

static bool is_named(const struct open_transaction *open, const struct ow_object *id)
{
	if (id->type == OW_LOCAL_TRANSACTION_ID)
		return open->local && open->number == number_of(id);

	struct xid xid = xid_of(id);

	return !open->local && open->format == xid.format &&
	       slice_equal(buffer_slice(&open->global), xid.global) &&
	       slice_equal(buffer_slice(&open->branch), xid.branch);
}

static struct open_transaction *find(const struct ow_client *client, const struct ow_object *id)
{
	list_each(open, &client->transactions, struct open_transaction, link)
		if (is_named(open, id))
			return open;
	return NULL;
}

static bool needs_watching(const struct ow_client *client)
{
	return client->may_be_replaying && client->consumer_count;
}

static struct open_transaction *add(struct ow_client *client, const struct ow_object *begin)
{
	struct open_transaction *open = NEW(struct open_transaction);

	open->watched = needs_watching(client);
	open->last_command_id = begin->command_id;
	list_append(&client->transactions, &open->link);
	return open;
}

static void forget(struct open_transaction *open)
{
	if (!open)
		return;
	link_remove(&open->link);
	buffer_free(&open->global);
	buffer_free(&open->branch);
	free(open);
}

void ow_end_transactions(struct ow_client *client)
{
	list_each(open, &client->transactions, struct open_transaction, link) {
		if (open->local && client->session)
			client->ops->rollback(client->session, open->local, NULL);
		forget(open);
	}
}

static void roll_back_for_gap(const struct ow_client *client, struct open_transaction *open)
{
	struct status reason;
	struct transaction *transaction =
		open->local
			? open->local
			: client->ops->xa_transaction(client->session, watched_xid(open), &reason);

	status_set(&reason, STATUS_ROLLED_BACK,
		   "A reconnect may have lost a part of it; do the work again.");
	if (transaction)
		client->ops->set_rollback_only(transaction, &reason);
	open->watched = false;
	if (!open->local)
		forget(open);
}

static bool is_never_replayed(const struct ow_object *command)
{
	return command->type == OW_MESSAGE_ACK || command->type == OW_CONSUMER_CONTROL ||
	       command->type == OW_KEEP_ALIVE_INFO ||
	       (command->type == OW_TRANSACTION_INFO &&
		((const struct ow_transaction_info *)(const void *)command)->step ==
			OW_COMMIT_ONE_PHASE);
}

void ow_watch_for_gaps(struct ow_client *client, const struct ow_object *command)
{
	if (!client->resumed)
		return;
	client->may_be_replaying &= !is_never_replayed(command);
	list_each(open, &client->transactions, struct open_transaction, link) {
		int64_t ahead = (int64_t)command->command_id - open->last_command_id;

		if (ahead == 1)
			open->last_command_id++;
		else if (ahead > 1 && open->watched)
			roll_back_for_gap(client, open);
	}
}

static bool refuse_ended(const struct ow_client *client, const struct ow_object *id,
			 struct status *status)
{
	if (client->resumed || number_of(id) <= client->highest_transaction)
		return status_fail(status, STATUS_ROLLED_BACK,
				   "Transaction %" PRId64 " is not open; do the work again.",
				   number_of(id));
	return status_fail(status, STATUS_INVALID,
			   "A command names the transaction %" PRId64
			   ", which was never opened; begin it first.",
			   number_of(id));
}

struct transaction *ow_transaction(struct ow_client *client, const struct ow_object *id,
				   struct status *status)
{
	if (id->type == OW_XA_TRANSACTION_ID)
		return client->ops->xa_transaction(client->session, xid_of(id), status);

	const struct open_transaction *open = find(client, id);

	if (!open)
		refuse_ended(client, id, status);
	return open ? open->local : NULL;
}

static bool begin_local(struct ow_client *client, const struct ow_transaction_info *info)
{
	if (find(client, info->id))
		return ow_respond(client, &info->base, OW_OP_OTHER, NULL);

	struct transaction *transaction =
		client->ops->begin(client->session, ow_request(client, &info->base, OW_OP_OTHER));

	client->highest_transaction = MAX(client->highest_transaction, number_of(info->id));
	if (transaction) {
		struct open_transaction *open = add(client, &info->base);

		open->local = transaction;
		open->number = number_of(info->id);
	}
	return true;
}

static bool handle_local_step(struct ow_client *client, const struct ow_transaction_info *info,
			      struct status *status)
{
	bool commits = info->step == OW_COMMIT_ONE_PHASE;

	if (info->step == OW_BEGIN)
		return begin_local(client, info);
	if (!commits && info->step != OW_ROLLBACK)
		return status_fail(status, STATUS_INVALID,
				   "A local transaction has no step %d; use XA.", info->step);

	struct open_transaction *open = find(client, info->id);

	if (!open) {
		refuse_ended(client, info->id, status);
		return status->code != STATUS_INVALID &&
		       ow_respond(client, &info->base, OW_OP_COMMIT, commits ? status : NULL);
	}
	(commits ? client->ops->commit : client->ops->rollback)(
		client->session, open->local, ow_request(client, &info->base, OW_OP_COMMIT));
	forget(open);
	return true;
}

static void begin_branch(struct ow_client *client, const struct ow_transaction_info *info,
			 struct request *request)
{
	struct xid xid = xid_of(info->id);
	struct status unused;

	client->ops->xa_start(client->session, xid, request);
	if (!needs_watching(client) || !client->ops->xa_transaction(client->session, xid, &unused))
		return;
	struct open_transaction *open = add(client, &info->base);

	open->format = xid.format;
	buffer_add(&open->global, xid.global);
	buffer_add(&open->branch, xid.branch);
}

static bool handle_xa_step(struct ow_client *client, const struct ow_transaction_info *info,
			   struct status *status)
{
	struct session *session = client->session;
	struct xid xid = xid_of(info->id);

	if (info->step < OW_BEGIN || info->step > OW_END)
		return status_fail(status, STATUS_INVALID,
				   "An XA branch has no step %d; use a stock ActiveMQ client.",
				   info->step);

	struct ow_reply *reply = ow_reply(client, &info->base,
					  info->step == OW_PREPARE ? OW_OP_XA_PREPARE : OW_OP_XA);

	/* Acknowledgements come before the XA end, so a later gap cannot hide one. */
	forget(find(client, info->id));
	if (info->step == OW_BEGIN)
		begin_branch(client, info, &reply->request);
	else if (info->step == OW_END)
		client->ops->xa_end(session, xid, &reply->request);
	else if (info->step == OW_PREPARE)
		client->ops->xa_prepare(session, xid, &reply->read_only, &reply->request);
	else if (info->step == OW_ROLLBACK)
		client->ops->xa_rollback(session, xid, &reply->request);
	else if (info->step == OW_FORGET)
		client->ops->xa_forget(session, xid, &reply->request);
	else
		client->ops->xa_commit(session, xid, info->step == OW_COMMIT_ONE_PHASE,
				       &reply->request);
	return true;
}

bool ow_handle_transaction_info(struct ow_client *client, const struct ow_object *command,
				struct status *status)
{
	const struct ow_transaction_info *info = (const void *)command;

	if (info->step == OW_RECOVER) {
		client->ops->xa_collect(client->options->broker, client->session,
					&ow_reply(client, command, OW_OP_XA_RECOVER)->request);
		return true;
	}
	if (!info->id)
		return status_fail(status, STATUS_INVALID,
				   "A TransactionInfo lacks its id; name the transaction.");
	return info->id->type == OW_XA_TRANSACTION_ID ? handle_xa_step(client, info, status)
						      : handle_local_step(client, info, status);
}
