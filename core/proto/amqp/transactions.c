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
	amqp_answer_attach(&(struct amqp_answer){.link = link}, NULL);
	return true;
}

static uint64_t id_of(struct slice encoded)
{
	struct reader reader = reader_of(outline_payload(encoded));

	return reader.rest.length == ID_BYTES ? reader_big_endian(&reader, ID_BYTES) : 0;
}

static bool refuse_id(struct status *status)
{
	return status_fail(status, STATUS_INVALID,
			   "There is no such open transaction; declare one on this connection.");
}

bool amqp_read_work(struct amqp_client *client, pn_delivery_t *delivery, struct amqp_work *work,
		    struct status *status)
{
	struct slice fields[2]; /* txn-id, outcome */
	struct buffer state = {0};

	*work = (struct amqp_work){.outcome = pn_delivery_remote_state(delivery)};
	if (work->outcome != AMQP_TRANSACTIONAL_STATE)
		return true;
	amqp_add_data(&state, pn_disposition_data(pn_delivery_remote(delivery)));
	outline_fields(outline_described(buffer_slice(&state)).value, fields, COUNT_OF(fields));
	work->transaction_id = id_of(fields[0]);
	work->transaction = id_map_get(&client->transactions, work->transaction_id);
	work->outcome = outline_described(fields[1]).code;
	buffer_free(&state);
	return work->transaction || refuse_id(status);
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

static void answer_declare(const struct amqp_answer *answer, const struct status *refusal)
{
	if (refusal) {
		amqp_reject(answer->link, answer->delivery, NULL, refusal);
		return;
	}
	put_id(answer->delivery, answer->transaction_id);
	amqp_confirm(answer->link, answer->delivery, AMQP_DECLARED);
}

static void declare(struct amqp_link *link, pn_delivery_t *delivery)
{
	struct amqp_client *client = link->client;
	uint64_t id = ++client->last_transaction_id;
	struct transaction *transaction = client->ops->begin(
		client->session, amqp_expect((struct amqp_answer){.link = link,
								  .delivery = delivery,
								  .transaction_id = id,
								  .then = answer_declare}));

	if (!transaction)
		return;
	id_map_put(&client->transactions, id, transaction);
	id_set_add(&link->transaction_ids, id);
}

/* Qpid JMS reports amqp:transaction:rollback as in doubt, and any other condition as a rollback. */
static const char *rollback_condition(const struct amqp_client *client)
{
	pn_data_t *properties = pn_connection_remote_properties(client->engine.driver.connection);
	struct buffer encoded = {0};

	amqp_add_data(&encoded, properties);

	bool is_qpid_jms = slice_is(
		outline_payload(outline_find(buffer_slice(&encoded), "product")), "QpidJMS");

	buffer_free(&encoded);
	return is_qpid_jms ? "amqp:precondition-failed" : "amqp:transaction:rollback";
}

static void answer_discharge(const struct amqp_answer *answer, const struct status *refusal)
{
	if (refusal)
		amqp_reject(answer->link, answer->delivery,
			    rollback_condition(answer->link->client), refusal);
	else
		amqp_confirm(answer->link, answer->delivery, PN_ACCEPTED);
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
	(fails ? client->ops->rollback : client->ops->commit)(
		client->session, id_map_remove(&client->transactions, id),
		amqp_expect((struct amqp_answer){
			.link = link, .delivery = delivery, .then = answer_discharge}));
}

static void take_command(struct amqp_link *link, pn_delivery_t *delivery, struct slice encoded)
{
	static const struct status unknown = {
		STATUS_UNSUPPORTED,
		.detail = "A coordinator takes only the declare and discharge of a "
			  "local transaction; use OpenWire for XA."};
	struct amqp_sections sections;
	struct slice fields[2]; /* txn-id (or global-id), fail */
	struct status refusal;

	if (!amqp_read_sections(encoded, &sections, &refusal)) {
		amqp_reject(link, delivery, "amqp:decode-error", &refusal);
		return;
	}
	struct described command = outline_described(outline_described(sections.body).value);

	outline_fields(command.value, fields, COUNT_OF(fields));
	if (command.code == AMQP_DECLARE && outline_kind(fields[0]) == OUTLINE_NULL)
		declare(link, delivery);
	else if (command.code == AMQP_DISCHARGE)
		discharge(link, delivery, id_of(fields[0]), outline_is_true(fields[1]));
	else
		amqp_reject(link, delivery, NULL, &unknown);
}

static void stop(struct amqp_link *link, bool closes, struct request *request)
{
	struct amqp_client *client = link->client;

	(void)closes;
	array_each(id, &link->transaction_ids)
		client->ops->rollback(client->session, id_map_remove(&client->transactions, *id),
				      NULL);
	if (request)
		request->done(request, NULL);
}

const struct amqp_role amqp_coordinator = {.attach = attach, .message = take_command, .stop = stop};
