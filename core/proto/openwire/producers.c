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

static void declare(struct ow_client *client, struct ow_producer *producer,
		    const struct ow_producer_info *info)
{
	struct buffer name = {0};
	struct address address = ow_read_address(info->destination, &name);
	struct status refusal;

	if (!ow_check_address(address, &refusal)) {
		ow_respond(client, &info->base, OW_OP_DESTINATION, &refusal);
	} else if (address.temporary) {
		ow_accept_producer_for_temporaries(client, &info->base);
	} else {
		producer->number = ++client->last_producer_number;
		client->ops->declare(client->session, address, producer->number,
				     &ow_reply(client, &info->base, OW_OP_DESTINATION)->request);
	}
	buffer_free(&name);
}

/* A refused producer stays registered, because a failover client keeps using it. */
bool ow_open_producer(struct ow_client *client, const struct ow_object *command,
		      struct status *status)
{
	const struct ow_producer_info *info = (const void *)command;
	struct ow_resource *resource;

	if (!ow_add_resource(client, command, &info->id->base, sizeof(struct ow_producer),
			     &resource, status))
		return false;
	if (!resource)
		return true;
	((struct ow_producer *)(void *)resource)->has_window = info->window_bytes > 0;
	if (info->destination)
		declare(client, (void *)resource, info);
	else
		ow_accept_producer_for_temporaries(client, command);
	return true;
}

void ow_close_producer(struct ow_client *client, struct ow_producer *producer)
{
	if (producer->number && client->session)
		client->ops->close_producer(client->session, producer->number);
	ow_free_resource(client, &producer->resource);
}

static struct request *request_for(struct ow_client *client, const struct ow_message *sent,
				   const struct ow_producer *producer, enum ow_operation operation)
{
	if (sent->base.response_required || !producer || !producer->has_window)
		return ow_request(client, &sent->base, operation);

	struct ow_reply *reply = ow_reply(client, &sent->base, operation);

	reply->producer = producer->resource.key;
	reply->window_bytes = (int32_t)(WINDOW_BYTES_OF_MESSAGE + sent->properties.length +
					sent->content.bulk.length);
	return &reply->request;
}

/* Responds to a send that was refused or skipped before it reached the session. */
static void respond_unsent(struct ow_client *client, const struct ow_message *sent,
			   struct request *request, const struct send_spec *spec,
			   const struct status *refusal)
{
	bool reported_at_commit = sent->transaction && spec->refuse_at_commit;

	if (spec->transaction && reported_at_commit)
		client->ops->set_rollback_only(spec->transaction, refusal);
	if (refusal->code == STATUS_OK || reported_at_commit)
		refusal = NULL;
	if (request)
		request->done(request, refusal);
	else
		ow_respond(client, &sent->base, OW_OP_MESSAGE, refusal);
}

static struct send_id send_id_of(const struct ow_message *sent, struct buffer *name)
{
	fields_add_sized(name, SLICE("openwire"));
	fields_add_varint(name, (uint64_t)sent->producer->value);
	fields_add_varint(name, (uint64_t)sent->producer->session);
	buffer_add(name, sent->producer->connection);
	return (struct send_id){.producer = buffer_slice(name),
				.number = (uint64_t)sent->id->sequence};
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
	bool may_send = transaction || !sent->transaction;
	bool addressed = may_send && ow_check_address(spec.address, refusal);

	if (addressed)
		spec.message = ow_read_message(client, sent, refusal);

	struct request *request =
		request_for(client, sent, producer,
			    addressed && !spec.message ? OW_OP_MESSAGE : OW_OP_DESTINATION);

	/* Only a failover client resends, so the others skip the cost of duplicate detection. */
	if (client->fault_tolerant)
		spec.send_id = send_id_of(sent, &producer_name);
	if (spec.message)
		client->ops->send(client->session, &spec, request);
	else
		respond_unsent(client, sent, request, &spec, refusal);
	message_release(spec.message);
	buffer_free(&producer_name);
	buffer_free(&name);
}

bool ow_handle_message(struct ow_client *client, const struct ow_object *command,
		       struct status *status)
{
	const struct ow_message *sent = (const void *)command;
	struct transaction *transaction = NULL;
	struct ow_resource *producer;

	if (!ow_find_resource(client, &sent->producer->base, &producer, status))
		return false;
	if (sent->transaction)
		transaction = ow_transaction(client, sent->transaction, status);
	if (sent->transaction && !transaction && status->code == STATUS_INVALID)
		return false;
	send_message(client, sent, (void *)producer, transaction, status);
	return true;
}
