#include "broker/delivery.h"

#include <inttypes.h>

#include "broker/transaction.h"

void delivery_start(struct consumer *consumer, struct queue *queue, struct entry *entry,
		    struct message *message)
{
	struct session *session = consumer->session;
	bool settled =
		consumer->ack_mode == ACK_NONE || queue->destination->attributes.no_acknowledge;
	struct envelope envelope;

	session->delivered++;
	session->highest_delivered_id = MAX(session->highest_delivered_id, entry->id);
	queue_envelope(queue, entry, message, &envelope);
	session->events->deliver(consumer->context, &envelope, settled);
	if (settled) {
		queue_remove(queue, entry, DEPARTURE_ACKNOWLEDGED);
		return;
	}
	struct delivery *delivery = memory_allocate(sizeof(*delivery));

	*delivery = (struct delivery){
		.consumer = consumer,
		.entry_id = entry->id,
		.entry = {queue->id, entry->position},
	};
	list_append(&consumer->deliveries, &delivery->link);
	id_map_put(&session->deliveries, entry->id, delivery);
	consumer->unsettled++;
	queue_set_state(queue, entry, ENTRY_IN_FLIGHT);
}

struct entry_reference delivery_finish(struct delivery *delivery)
{
	struct entry_reference reference = delivery->entry;

	id_map_remove(&delivery->consumer->session->deliveries, delivery->entry_id);
	delivery->consumer->unsettled--;
	link_remove(&delivery->link);
	free(delivery);
	return reference;
}

static struct entry *look_up(const struct broker *broker, struct entry_reference reference,
			     struct queue **queue)
{
	*queue = registry_queue(&broker->registry, reference.queue_id);
	return *queue ? entry_index_at(&(*queue)->index, reference.position) : NULL;
}

void delivery_acknowledge(struct broker *broker, struct entry_reference reference)
{
	struct queue *queue;
	struct entry *entry = look_up(broker, reference, &queue);

	if (entry)
		queue_remove(queue, entry, DEPARTURE_ACKNOWLEDGED);
}

void delivery_give_back(struct broker *broker, struct entry_reference reference,
			struct failure failure)
{
	struct queue *queue;
	struct entry *entry = look_up(broker, reference, &queue);

	if (entry && failure.cause)
		redelivery_fail(queue, entry, failure);
	else if (entry)
		redelivery_return(queue, entry);
}

static void settle_one(struct delivery *delivery, struct settlement settlement)
{
	struct broker *broker = delivery->consumer->session->broker;
	int64_t delay_ms = delivery->consumer->redelivery_delay_ms;
	struct entry_reference reference = delivery_finish(delivery);

	if (settlement.transaction) {
		struct queue *queue;
		struct entry *entry = look_up(broker, reference, &queue);

		if (!entry)
			return;
		queue_set_state(queue, entry, ENTRY_HELD);
		transaction_hold(
			settlement.transaction,
			(struct held_delivery){reference, delay_ms, settlement.failure != NULL});
	} else if (settlement.failure) {
		delivery_give_back(broker, reference,
				   (struct failure){settlement.failure, delay_ms});
	} else {
		delivery_acknowledge(broker, reference);
	}
}

static void settle(struct delivery *last, struct settlement settlement)
{
	struct consumer *consumer = last->consumer;

	if (consumer->ack_mode == ACK_CUMULATIVE) {
		list_each(delivery, &consumer->deliveries, struct delivery, link) {
			if (delivery == last)
				break;
			settle_one(delivery, settlement);
		}
	}
	settle_one(last, settlement);
	consumer_offer_room(consumer);
}

void session_settle(struct session *session, struct settlement settlement, struct request *request)
{
	struct delivery *delivery = id_map_get(&session->deliveries, settlement.entry_id);
	uint64_t step = session_step(session);
	struct status refusal;

	if (!settlement.entry_id || settlement.entry_id > session->highest_delivered_id) {
		status_set(&refusal, STATUS_INVALID,
			   "Message %" PRIu64 " was never delivered on this connection; "
			   "acknowledge with the id that came with the message.",
			   settlement.entry_id);
		session_refuse(session, request, &refusal);
		return;
	}
	if (settlement.transaction && !transaction_has_room(settlement.transaction, 0, &refusal)) {
		transaction_doom(settlement.transaction, &refusal);
		session_refuse(session, request, &refusal);
		return;
	}
	if (delivery)
		settle(delivery, settlement);
	session_answer(session, step, request);
}
