/*
 * The life of a received message: prefetched, delivered to the application, and then acknowledged
 * or redelivered. Any thread, with the connection's lock held. A dispatch is in its consumer's
 * `prefetched` list or in its session's `unacknowledged` list.
 */
#include "client/client.h"
#include "os/clock.h"

enum {
	DUPS_OK_BATCH = 10,
	/* A broker may exceed the prefetch by the acknowledgements that are in flight. */
	SURPLUS_MESSAGES = 1024,
	/* Redeliveries before a message is dead-lettered, as in ActiveMQ's own client. */
	MAX_REPLAYS = 6,
};

/* A dispatch's frame, decoded again. That cannot fail, since it was decoded on arrival. */
struct decoded_dispatch {
	struct ow_decoder decoder;
	struct ow_arena arena;
	const struct ow_message *message;
};

static void decode_dispatch(const struct dispatch *dispatch, struct decoded_dispatch *opened)
{
	struct status unused;

	opened->decoder = (struct ow_decoder){
		.format = dispatch->consumer->session->connection->encoder.format};

	const struct ow_message_dispatch *decoded = (const void *)ow_decode(
		&opened->decoder, (struct slice){dispatch->frame, dispatch->bytes}, &opened->arena,
		&unused);

	opened->message = decoded->message;
}

static penstock_status acknowledge(const struct dispatch *dispatch, enum ow_ack_kind kind,
				   bool waits)
{
	penstock_connection *connection = dispatch->consumer->session->connection;
	struct ow_consumer_id consumer = consumer_id_of(dispatch->consumer);
	struct ow_connection_id owner;
	bool in_tx = dispatch->tx && kind == OW_ACK_INDIVIDUAL;
	union transaction_id transaction =
		in_tx ? client_tx_id(connection, dispatch->tx, &owner) : (union transaction_id){0};
	penstock_status status = PENSTOCK_OK;
	struct decoded_dispatch opened;
	struct client_call call;

	decode_dispatch(dispatch, &opened);

	struct ow_message_ack ack = {.base.type = OW_MESSAGE_ACK,
				     .destination = opened.message->destination,
				     .transaction = in_tx ? &transaction.base : NULL,
				     .consumer = &consumer,
				     .kind = (int8_t)kind,
				     .first = opened.message->id,
				     .last = opened.message->id,
				     .count = 1};

	if (waits)
		status = client_request(connection, &ack.base, client_deadline(connection), &call);
	else
		client_send(connection, &ack.base);
	ow_decoder_free(&opened.decoder);
	return status;
}

void dispatch_drop(struct dispatch *dispatch)
{
	link_remove(&dispatch->link);
	free(dispatch);
}

bool dispatch_arrive(penstock_consumer *consumer, const struct ow_message *sent, struct slice frame)
{
	if (consumer->prefetched_count >
	    2 * (size_t)consumer->prefetch + SURPLUS_MESSAGES + consumer->replayed_count)
		return false;

	struct dispatch *dispatch = memory_allocate(sizeof(*dispatch) + frame.length);

	*dispatch = (struct dispatch){.consumer = consumer,
				      .number = ++consumer->session->connection->last_number,
				      .broker_sequence = sent->id->broker_sequence,
				      .expires_ms = sent->expires_ms,
				      .bytes = frame.length};
	slice_copy(dispatch->frame, frame);
	list_append(&consumer->prefetched, &dispatch->link);
	consumer->prefetched_count++;
	return true;
}

/* Tells the broker that the application has the message, which makes room in the prefetch. */
static void mark_delivered(struct dispatch *dispatch)
{
	penstock_consumer *consumer = dispatch->consumer;
	penstock_session *session = consumer->session;

	consumer->last_seen = MAX(consumer->last_seen, dispatch->broker_sequence);
	if (consumer->browses || session->mode == PENSTOCK_NO_ACKNOWLEDGE) {
		acknowledge(dispatch, OW_ACK_INDIVIDUAL, false);
		dispatch_drop(dispatch);
		return;
	}
	list_append(&session->unacknowledged, &dispatch->link);
	dispatch->tx = session->tx;
	if (session->tx && !client_tx_must_roll_back(session->connection, session->tx))
		acknowledge(dispatch, OW_ACK_INDIVIDUAL, false);
	else if (session->mode != PENSTOCK_AUTO_ACKNOWLEDGE)
		acknowledge(dispatch, OW_ACK_DELIVERED, false);
}

static penstock_status read_message(const struct dispatch *dispatch, penstock_message **message)
{
	const penstock_connection *connection = dispatch->consumer->session->connection;
	struct decoded_dispatch opened;

	decode_dispatch(dispatch, &opened);

	penstock_status status =
		unmarshal(opened.message,
			  (size_t)connection->factory->options[PENSTOCK_MESSAGE_BYTES], message);

	ow_decoder_free(&opened.decoder);
	if (status)
		return status;
	(*message)->delivery_count += dispatch->replays;
	(*message)->dispatch_number = dispatch->number;
	(*message)->generation = connection->generation;
	return PENSTOCK_OK;
}

static struct dispatch *next_unexpired(penstock_consumer *consumer)
{
	for (struct dispatch *dispatch;
	     (dispatch = list_take(&consumer->prefetched, struct dispatch, link));) {
		consumer->prefetched_count--;
		if (consumer->browses || dispatch->expires_ms <= 0 ||
		    dispatch->expires_ms > clock_wall_ms())
			return dispatch;
		acknowledge(dispatch, OW_ACK_EXPIRED, false);
		dispatch_drop(dispatch);
	}
	return NULL;
}

penstock_status dispatch_take(penstock_consumer *consumer, penstock_message **message)
{
	bool joins = consumer->prefetched_count && !consumer->browses;
	penstock_status status = joins ? client_tx_ensure(consumer->session) : PENSTOCK_OK;
	struct dispatch *dispatch = status ? NULL : next_unexpired(consumer);

	if (!dispatch)
		return status ? status : PENSTOCK_NO_MESSAGE;
	status = read_message(dispatch, message);
	if (!status) {
		mark_delivered(dispatch);
		return PENSTOCK_OK;
	}
	acknowledge(dispatch, consumer->browses ? OW_ACK_INDIVIDUAL : OW_ACK_POISON, false);
	dispatch_drop(dispatch);
	return status;
}

static struct dispatch *take_numbered(penstock_session *session, int64_t number)
{
	list_each(dispatch, &session->unacknowledged, struct dispatch, link) {
		if (dispatch->number == number) {
			link_remove(&dispatch->link);
			return dispatch;
		}
	}
	return NULL;
}

penstock_status dispatch_acknowledge(penstock_session *session, int64_t number, bool waits)
{
	struct dispatch *last = NULL;

	if (number) {
		last = take_numbered(session, number);
	} else {
		for (struct dispatch *next;
		     (next = list_take(&session->unacknowledged, struct dispatch, link));
		     last = next) {
			if (last)
				acknowledge(last, OW_ACK_INDIVIDUAL, false);
			free(last);
		}
	}
	penstock_status status = last ? acknowledge(last, OW_ACK_INDIVIDUAL, waits) : PENSTOCK_OK;

	free(last);
	return status;
}

/*
 * Handles a failed delivery. Penstock answers a poison acknowledgement by applying the
 * destination's redelivery policy. ActiveMQ would dead-letter the message at once, so with ActiveMQ
 * the library redelivers it by itself, ahead of the prefetched messages.
 */
static void fail(struct dispatch *dispatch)
{
	penstock_consumer *consumer = dispatch->consumer;

	if (consumer->session->connection->is_penstock || dispatch->replays == MAX_REPLAYS) {
		acknowledge(dispatch, OW_ACK_POISON, false);
		dispatch_drop(dispatch);
		return;
	}
	acknowledge(dispatch, OW_ACK_REDELIVERED, false);
	dispatch->replays++;
	dispatch->tx = NULL;
	link_remove(&dispatch->link);
	link_insert_before(consumer->prefetched.ends.next, &dispatch->link);
	consumer->prefetched_count++;
	consumer->replayed_count = MAX(consumer->replayed_count, consumer->prefetched_count);
}

void dispatch_fail_all(penstock_session *session, const struct client_tx *tx)
{
	const struct link *end = &session->unacknowledged.ends;
	bool oldest_first = session->connection->is_penstock;

	for (struct link *link = oldest_first ? end->next : end->previous, *next; link != end;
	     link = next) {
		struct dispatch *dispatch = CONTAINER_OF(link, struct dispatch, link);

		next = oldest_first ? link->next : link->previous;
		if (dispatch->tx == tx)
			fail(dispatch);
	}
	pthread_cond_broadcast(&session->connection->changed);
}

static size_t count_unacknowledged(const penstock_session *session)
{
	size_t count = 0;

	list_each(dispatch, &session->unacknowledged, struct dispatch, link)
		count++;
	return count;
}

void dispatch_finish(penstock_consumer *consumer, const penstock_message *message, bool succeeded)
{
	penstock_session *session = consumer->session;
	bool batches = session->mode == PENSTOCK_DUPS_OK_ACKNOWLEDGE;

	if (!batches && session->mode != PENSTOCK_AUTO_ACKNOWLEDGE)
		return;
	list_each(dispatch, &session->unacknowledged, struct dispatch, link)
		if (!succeeded && dispatch->number == message->dispatch_number)
			fail(dispatch);
	if (!batches || !consumer->prefetched_count ||
	    count_unacknowledged(session) >= DUPS_OK_BATCH)
		dispatch_acknowledge(session, 0, false);
}
