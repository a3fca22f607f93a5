/*
 * AMQP local transactions: the coordinator link, and transactional delivery states. Loop thread. A
 * transaction is rolled back if the link that declared it detaches.
 */
#include "proto/amqp/client.h"

enum {
	ID_BYTES = 8
};

static bool attach(struct amqp_link *link, struct status *status)
{
	(void)status;
	amqp_put_symbols(pn_terminus_capabilities(pn_link_target(link->proton)),
			 "amqp:local-transactions amqp:multi-txns-per-ssn amqp:multi-ssns-per-txn");
	amqp_complete_attach(&(struct amqp_reply){.link = link}, NULL);
	return true;
}

static uint64_t id_of(struct slice encoded)
{
	struct reader reader = reader_of(encoding_payload(encoded));

	return reader.rest.length == ID_BYTES ? reader_big_endian(&reader, ID_BYTES) : 0;
}

static bool refuse_id(struct status *status)
{
	return status_fail(status, STATUS_INVALID,
			   "There is no such open transaction; declare one on this connection.");
}

bool amqp_read_delivery_state(struct amqp_client *client, pn_delivery_t *delivery,
			      struct amqp_delivery_state *delivery_state, struct status *status)
{
	struct slice fields[2]; /* txn-id, outcome */
	struct buffer state = {0};

	*delivery_state =
		(struct amqp_delivery_state){.outcome = pn_delivery_remote_state(delivery)};
	if (delivery_state->outcome != AMQP_TRANSACTIONAL_STATE)
		return true;
	amqp_add_data(&state, pn_disposition_data(pn_delivery_remote(delivery)));
	encoding_fields(encoding_described(buffer_slice(&state)).value, fields, COUNT_OF(fields));
	delivery_state->transaction_id = id_of(fields[0]);
	delivery_state->outcome = encoding_described(fields[1]).code;
	buffer_free(&state);

	struct amqp_transaction *record =
		id_map_get(&client->transactions, delivery_state->transaction_id);

	if (!record)
		return refuse_id(status);
	delivery_state->transaction = record->transaction;
	delivery_state->acceptances = &record->acceptances;
	return true;
}

/* Starts the local state as a list that holds the txn-id, and leaves the list open. */
static pn_data_t *put_id(pn_delivery_t *delivery, uint64_t id)
{
	pn_data_t *state = pn_disposition_data(pn_delivery_local(delivery));
	char bytes[ID_BYTES];

	buffer_set_big_endian(&(struct buffer){.data = bytes}, 0, id, ID_BYTES);
	pn_data_clear(state);
	pn_data_put_list(state);
	pn_data_enter(state);
	pn_data_put_binary(state, pn_bytes(ID_BYTES, bytes));
	return state;
}

uint64_t amqp_accept_in(pn_delivery_t *delivery, uint64_t transaction_id)
{
	if (!transaction_id)
		return PN_ACCEPTED;

	pn_data_t *state = put_id(delivery, transaction_id);

	pn_data_put_described(state);
	pn_data_enter(state);
	pn_data_put_ulong(state, PN_ACCEPTED);
	pn_data_put_list(state);
	return AMQP_TRANSACTIONAL_STATE;
}

static void reply_to_declare(const struct amqp_reply *reply, const struct status *refusal)
{
	if (refusal) {
		amqp_reject(reply->link, reply->delivery, NULL, refusal);
		return;
	}
	put_id(reply->delivery, reply->transaction_id);
	amqp_confirm(reply->link, reply->delivery, AMQP_DECLARED);
}

static void declare(struct amqp_link *link, pn_delivery_t *delivery)
{
	struct amqp_client *client = link->client;
	uint64_t id = ++client->last_transaction_id;
	struct transaction *transaction = client->ops->begin(
		client->session, amqp_defer_reply((struct amqp_reply){.link = link,
								      .delivery = delivery,
								      .transaction_id = id,
								      .send = reply_to_declare}));

	if (!transaction)
		return;

	struct amqp_transaction *record = NEW(struct amqp_transaction);

	record->transaction = transaction;
	list_init(&record->acceptances);
	id_map_put(&client->transactions, id, record);
	id_set_add(&link->transaction_ids, id);
}

/* Qpid JMS reports amqp:transaction:rollback as in doubt, and any other condition as a rollback. */
static const char *rollback_condition(const struct amqp_client *client)
{
	return client->is_qpid_jms ? "amqp:precondition-failed" : "amqp:transaction:rollback";
}

static void reply_to_discharge(const struct amqp_reply *reply, const struct status *refusal)
{
	if (refusal)
		amqp_reject(reply->link, reply->delivery, rollback_condition(reply->link->client),
			    refusal);
	else
		amqp_confirm(reply->link, reply->delivery, PN_ACCEPTED);
}

void amqp_transaction_free(struct amqp_transaction *record)
{
	if (!record)
		return;
	list_each(acceptance, &record->acceptances, struct amqp_acceptance, in_transaction)
		amqp_acceptance_free(acceptance);
	free(record);
}

void amqp_forget_transactions(struct amqp_link *link)
{
	array_each(id, &link->transaction_ids)
		amqp_transaction_free(id_map_remove(&link->client->transactions, *id));
}

static void roll_back(struct amqp_client *client, uint64_t id, struct request *request)
{
	struct amqp_transaction *record = id_map_remove(&client->transactions, id);

	client->ops->rollback(client->session, record->transaction, request);
	amqp_revert_acceptances(&record->acceptances);
	amqp_transaction_free(record);
}

static void discharge(struct amqp_link *link, pn_delivery_t *delivery, uint64_t id, bool fails)
{
	struct amqp_client *client = link->client;
	struct status refusal;

	if (!id_set_has(&link->transaction_ids, id)) {
		refuse_id(&refusal);
		amqp_reject(link, delivery, AMQP_UNKNOWN_TRANSACTION, &refusal);
		return;
	}
	id_set_remove(&link->transaction_ids, id);

	struct amqp_reply reply = {.link = link, .delivery = delivery, .send = reply_to_discharge};

	if (fails) {
		roll_back(client, id, amqp_defer_reply(reply));
		return;
	}
	reply.committing = id_map_remove(&client->transactions, id);
	client->ops->commit(client->session, reply.committing->transaction,
			    amqp_defer_reply(reply));
}

static void handle_control_message(struct amqp_link *link, pn_delivery_t *delivery,
				   struct slice encoded)
{
	static const struct status unknown = {
		.code = STATUS_UNSUPPORTED,
		.detail = "A coordinator takes only the declare and discharge of a "
			  "local transaction; use OpenWire for XA."};
	struct amqp_sections sections;
	struct slice fields[2]; /* txn-id (or global-id), fail */
	struct status refusal;

	if (!amqp_read_sections(encoded, &sections, &refusal)) {
		amqp_reject(link, delivery, "amqp:decode-error", &refusal);
		return;
	}
	struct described command = encoding_described(encoding_described(sections.body).value);

	encoding_fields(command.value, fields, COUNT_OF(fields));
	if (command.code == AMQP_DECLARE && encoding_kind(fields[0]) == ENCODING_NULL)
		declare(link, delivery);
	else if (command.code == AMQP_DISCHARGE)
		discharge(link, delivery, id_of(fields[0]), encoding_is_true(fields[1]));
	else
		amqp_reject(link, delivery, NULL, &unknown);
}

static void stop(struct amqp_link *link, bool closes, struct request *request)
{
	(void)closes;
	array_each(id, &link->transaction_ids)
		roll_back(link->client, *id, NULL);
	if (request)
		request->done(request, NULL);
}

const struct amqp_link_handler amqp_coordinator = {
	.attach = attach, .message = handle_control_message, .stop = stop};
