/*
 * OpenWire responses, and the Java exception for each refusal. Loop thread. An XA refusal is sent
 * only once the state behind it is durable.
 */
#include "proto/openwire/client.h"

/* The codes of javax.transaction.xa. */
enum {
	XA_OK = 0,
	XA_RDONLY = 3,
	XA_HEURRB = 6,
	XA_HEURCOM = 7,
	XA_RBROLLBACK = 100,
	XAER_RMERR = -3,
	XAER_NOTA = -4,
	XAER_INVAL = -5,
	XAER_PROTO = -6,
	XAER_RMFAIL = -7,
};

static int xa_code_of(enum status_code code)
{
	static const int codes[STATUS_CODE_COUNT] = {
		[STATUS_INVALID] = XAER_INVAL,       [STATUS_NOT_FOUND] = XAER_NOTA,
		[STATUS_WRONG_STATE] = XAER_PROTO,   [STATUS_ROLLED_BACK] = XA_RBROLLBACK,
		[STATUS_FORCED_COMMIT] = XA_HEURCOM, [STATUS_FORCED_ROLLBACK] = XA_HEURRB,
		[STATUS_UNAVAILABLE] = XAER_RMFAIL,
	};

	return codes[code] ? codes[code] : XAER_RMERR;
}

static const char *jms_class_of(enum ow_operation operation, enum status_code code)
{
	static const char *const by_code[STATUS_CODE_COUNT] = {
		[STATUS_BAD_SELECTOR] = "InvalidSelectorException",
		[STATUS_UNAUTHORIZED] = "JMSSecurityException",
		[STATUS_FORBIDDEN] = "JMSSecurityException",
		[STATUS_NOT_FOUND] = "InvalidDestinationException",
		[STATUS_GONE] = "InvalidDestinationException",
		[STATUS_PAUSED] = "ResourceAllocationException",
		[STATUS_FULL] = "ResourceAllocationException",
		[STATUS_TOO_MANY_CONSUMERS] = "ResourceAllocationException",
		[STATUS_TOO_MANY_PRODUCERS] = "ResourceAllocationException",
		[STATUS_TOO_MANY_REQUESTS] = "ResourceAllocationException",
		[STATUS_TOO_LARGE] = "ResourceAllocationException",
		[STATUS_BUSY] = "IllegalStateException",
		[STATUS_WRONG_STATE] = "IllegalStateException",
		[STATUS_CLIENT_ID_IN_USE] = "InvalidClientIDException",
		[STATUS_ROLLED_BACK] = "TransactionRolledBackException",
	};
	static const char *const if_invalid[OW_OP_XA] = {
		[OW_OP_LOGIN] = "InvalidClientIDException",
		[OW_OP_DESTINATION] = "InvalidDestinationException",
		[OW_OP_MESSAGE] = "MessageFormatException",
	};

	if (operation == OW_OP_COMMIT)
		code = STATUS_ROLLED_BACK;

	const char *name = code == STATUS_INVALID ? if_invalid[operation] : by_code[code];

	return name ? name : "JMSException";
}

/* The class name and the message are built in `text`. */
static struct ow_throwable exception_of(const struct ow_client *client, enum ow_operation operation,
					const struct status *reason, struct buffer *text)
{
	if (operation >= OW_OP_XA)
		buffer_add_string(text, "javax.transaction.xa.XAException");
	else if (operation == OW_OP_LOGIN && reason->code == STATUS_UNAUTHORIZED)
		/* The client raises a JMSSecurityException, and stops reconnecting. */
		buffer_add_string(text, "java.lang.SecurityException");
	else
		buffer_printf(text, "%s.jms.%s", client->jakarta ? "jakarta" : "javax",
			      jms_class_of(operation, reason->code));

	size_t name_length = text->length;

	buffer_add_string(text, reason->detail);
	if (operation >= OW_OP_XA)
		buffer_printf(text, " xaErrorCode:%d", xa_code_of(reason->code));
	return (struct ow_throwable){
		.class_name = slice_prefix(buffer_slice(text), name_length),
		.message = slice_skip(buffer_slice(text), name_length),
	};
}

void ow_send_connection_error(struct ow_client *client, enum ow_operation operation,
			      const struct status *reason)
{
	struct buffer text = {0};

	ow_send(client,
		&(struct ow_connection_error){
			.base.type = OW_CONNECTION_ERROR,
			.exception = exception_of(client, operation, reason, &text),
		}
			 .base,
		NULL);
	buffer_free(&text);
}

static void send_refusal(struct ow_client *client, const struct ow_object *command,
			 enum ow_operation operation, const struct status *reason)
{
	struct buffer text = {0};

	/* A failover client repeats the command after it reconnects, unseen by the application. */
	if (client->phase >= OW_CLOSING && client->fault_tolerant)
		return;
	if (command->response_required) {
		ow_send(client,
			&(struct ow_exception_response){
				.base.type = OW_EXCEPTION_RESPONSE,
				.correlation_id = command->command_id,
				.exception = exception_of(client, operation, reason, &text),
			}
				 .base,
			NULL);
		buffer_free(&text);
		return;
	}
	/* A reply to a deleted temporary destination must not raise an error in the responder. */
	if (reason->code == STATUS_GONE || client->phase >= OW_CLOSING)
		return;
	log_event(client->options->log, LOG_WARNING,
		  "Refused what %s sent without asking for an answer: %s", client->transport->peer,
		  reason->detail);
	ow_send_connection_error(client, operation, reason);
}

bool ow_respond(struct ow_client *client, const struct ow_object *command,
		enum ow_operation operation, const struct status *refusal)
{
	if (refusal)
		send_refusal(client, command, operation, refusal);
	else if (command->response_required)
		ow_send(client,
			&(struct ow_response){
				.base.type = OW_RESPONSE,
				.correlation_id = command->command_id,
			}
				 .base,
			NULL);
	return true;
}

bool ow_respond_unsupported(struct ow_client *client, const struct ow_object *command,
			    const char *feature, const char *remedy)
{
	struct status refusal;

	status_set(&refusal, STATUS_UNSUPPORTED, "Penstock does not support %s; %s.", feature,
		   remedy);
	return ow_respond(client, command, OW_OP_OTHER, &refusal);
}

typedef ARRAY_OF(struct ow_xa_id) xa_id_array;

/* An OpenWire array holds at most INT16_MAX items. The rest appear once some have been decided. */
static void add_xid(void *context, struct xid xid)
{
	xa_id_array *ids = context;

	if (ids->count < INT16_MAX)
		array_push(ids, (struct ow_xa_id){.base.type = OW_XA_TRANSACTION_ID,
						  .format = xid.format,
						  .global = xid.global,
						  .branch = xid.branch});
}

static void send_xids(struct ow_client *client, int32_t command_id)
{
	xa_id_array ids = {0};

	client->ops->xa_recover(client->options->broker, client->session, add_xid, &ids);

	const struct ow_object **objects = memory_zeroed(ids.count + 1, sizeof(*objects));

	for (size_t i = 0; i < ids.count; i++)
		objects[i] = &ids.items[i].base;
	ow_send(client,
		&(struct ow_array_response){
			.base.type = OW_DATA_ARRAY_RESPONSE,
			.correlation_id = command_id,
			.objects = {objects, ids.count},
		}
			 .base,
		NULL);
	free(objects);
	array_free(&ids);
}

static void reopen_window(const struct ow_reply *reply)
{
	struct ow_producer_id id = {
		.base.type = OW_PRODUCER_ID,
		.connection = slice_of(reply->client->connection_id),
		.value = reply->producer.value,
		.session = reply->producer.session,
	};

	ow_send(reply->client,
		&(struct ow_producer_ack){
			.base.type = OW_PRODUCER_ACK,
			.producer = &id,
			.bytes = reply->window_bytes,
		}
			 .base,
		NULL);
}

static void reply_free(struct ow_reply *reply)
{
	reply->client->replies_awaiting_advisories -= reply->awaits_advisories;
	link_remove(&reply->link);
	free(reply->refusal);
	free(reply);
}

static void on_result(struct request *request, const struct status *refusal)
{
	struct ow_reply *reply = CONTAINER_OF(request, struct ow_reply, request);
	struct ow_client *client = reply->client;
	int32_t command_id = reply->command.command_id;

	/* A transaction manager acts on a refusal too, so the state behind it must be durable. */
	if (refusal && reply->operation >= OW_OP_XA) {
		reply->refusal = NEW(struct status);
		*reply->refusal = *refusal;
		client->ops->sync(client->options->broker, client->session, request);
		return;
	}
	refusal = reply->refusal ? reply->refusal : refusal;
	if (reply->window_bytes)
		reopen_window(reply);
	if (!refusal && reply->operation == OW_OP_XA_PREPARE)
		ow_send(client,
			&(struct ow_integer_response){
				.base.type = OW_INTEGER_RESPONSE,
				.correlation_id = command_id,
				.result = reply->read_only ? XA_RDONLY : XA_OK,
			}
				 .base,
			NULL);
	else if (!refusal && reply->operation == OW_OP_XA_RECOVER)
		send_xids(client, command_id);
	else
		ow_respond(client, &reply->command, reply->operation, refusal);
	reply_free(reply);
	if (client->phase == OW_CLOSING)
		client->transport->wake(client->transport);
}

struct ow_reply *ow_reply(struct ow_client *client, const struct ow_object *command,
			  enum ow_operation operation)
{
	struct ow_reply *reply = memory_allocate(sizeof(*reply));

	*reply = (struct ow_reply){.request.done = on_result,
				   .client = client,
				   .command = *command,
				   .operation = operation};
	list_append(&client->replies, &reply->link);
	return reply;
}

struct request *ow_request(struct ow_client *client, const struct ow_object *command,
			   enum ow_operation operation)
{
	return command->response_required ? &ow_reply(client, command, operation)->request : NULL;
}

void ow_abandon_replies(struct ow_client *client)
{
	list_each(reply, &client->replies, struct ow_reply, link) {
		request_abandon(&reply->request);
		reply_free(reply);
	}
}
