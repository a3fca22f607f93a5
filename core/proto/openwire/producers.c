/*
 * OpenWire producers and their sends. Loop thread. An asynchronous send gives its bytes back to the
 * producer window even if it is refused.
 */
#include "base/fields.h"
#include "proto/openwire/client.h"

/* What the client charges to its producer window for a message, besides body and properties. */
enum {
	WINDOW_BYTES_OF_MESSAGE = 1024
};

static void declare(struct ow_client *client, const struct ow_producer_info *info)
{
	struct buffer name = {0};
	struct address address = ow_read_address(info->destination, &name);
	struct status refusal;

	if (!ow_check_address(address, &refusal))
		ow_answer(client, &info->base, OW_ABOUT_DESTINATION, &refusal);
	else if (address.temporary)
		ow_answer(client, &info->base, OW_ABOUT_DESTINATION, NULL);
	else
		client->ops->declare(client->session, address,
				     &ow_reply(client, &info->base, OW_ABOUT_DESTINATION)->request);
	buffer_free(&name);
}

/* A refused producer stays registered, because a failover client keeps using it. */
bool ow_open_producer(struct ow_client *client, const struct ow_object *command,
		      struct status *status)
{
	const struct ow_producer_info *info = (const void *)command;
	struct ow_member *member;

	if (!ow_add_member(client, command, &info->id->base, sizeof(struct ow_producer), &member,
			   status))
		return false;
	if (!member)
		return true;
	((struct ow_producer *)(void *)member)->has_window = info->window_bytes > 0;
	if (!info->destination)
		return ow_answer(client, command, OW_ABOUT_DESTINATION, NULL);
	declare(client, info);
	return true;
}

static struct request *request_for(struct ow_client *client, const struct ow_message *sent,
				   const struct ow_producer *producer, enum ow_matter matter)
{
	if (sent->base.response_required || !producer || !producer->has_window)
		return ow_request(client, &sent->base, matter);

	struct ow_reply *reply = ow_reply(client, &sent->base, matter);

	reply->producer = producer->member.key;
	reply->window_bytes = (int32_t)(WINDOW_BYTES_OF_MESSAGE + sent->properties.length +
					sent->content.bulk.length);
	return &reply->request;
}

/* Responds to a send that was refused or skipped before it reached the session. */
static void pass_by(struct ow_client *client, const struct ow_message *sent,
		    struct request *request, const struct send_spec *spec,
		    const struct status *refusal)
{
	bool commit_tells = sent->transaction && spec->refuse_at_commit;

	if (spec->transaction && commit_tells)
		client->ops->set_rollback_only(spec->transaction, refusal);
	if (refusal->code == STATUS_OK || commit_tells)
		refusal = NULL;
	if (request)
		request->done(request, refusal);
	else
		ow_answer(client, &sent->base, OW_ABOUT_MESSAGE, refusal);
}

static struct send_id send_id_of(const struct ow_message *sent, struct buffer *name)
{
	fields_add_sized(name, SLICE("openwire"));
	fields_add_varint(name, (uint64_t)sent->producer->value);
	fields_add_varint(name, (uint64_t)sent->producer->session);
	buffer_add(name, sent->producer->connection);
	return (struct send_id){buffer_slice(name), (uint64_t)sent->id->sequence};
}

static void send_message(struct ow_client *client, const struct ow_message *sent,
			 const struct ow_producer *producer, struct transaction *transaction,
			 struct status *refusal)
{
	struct buffer producer_name = {0};
	struct buffer name = {0};
	struct send_spec spec = {
		.address = ow_read_address(sent->destination, &name),
		.transaction = transaction,
		.refuse_at_commit = !sent->base.response_required,
		.unconfirmed = !sent->base.response_required,
	};
	bool may_go = transaction || !sent->transaction;
	bool addressed = may_go && ow_check_address(spec.address, refusal);

	if (addressed)
		spec.message = ow_read_message(client, sent, refusal);

	struct request *request =
		request_for(client, sent, producer,
			    addressed && !spec.message ? OW_ABOUT_MESSAGE : OW_ABOUT_DESTINATION);

	/* Only a failover client resends, so the others skip the cost of duplicate detection. */
	if (client->fault_tolerant)
		spec.send_id = send_id_of(sent, &producer_name);
	if (spec.message)
		client->ops->send(client->session, &spec, request);
	else
		pass_by(client, sent, request, &spec, refusal);
	message_release(spec.message);
	buffer_free(&producer_name);
	buffer_free(&name);
}

bool ow_take_message(struct ow_client *client, const struct ow_object *command,
		     struct status *status)
{
	const struct ow_message *sent = (const void *)command;
	struct transaction *transaction = NULL;
	struct ow_member *producer;

	if (!ow_find_member(client, &sent->producer->base, &producer, status))
		return false;
	if (sent->transaction)
		transaction = ow_transaction(client, sent->transaction, status);
	if (sent->transaction && !transaction && status->code == STATUS_INVALID)
		return false;
	send_message(client, sent, (void *)producer, transaction, status);
	return true;
}
