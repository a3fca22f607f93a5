/*
 * OpenWire consumers: ConsumerInfo, MessageAck, MessagePull and ConsumerControl. Loop thread. A
 * delivery's tag travels as the broker sequence of its message id.
 */
#include "base/limits.h"
#include "base/text.h"
#include "format/timestamp.h"
#include "proto/openwire/client.h"
#include "proto/openwire/openwire.h"

struct ow_consumer_id ow_id_of_consumer(const struct ow_consumer *consumer)
{
	return (struct ow_consumer_id){
		.base.type = OW_CONSUMER_ID,
		.connection = slice_of(consumer->client->connection_id),
		.session = consumer->resource.key.session,
		.value = consumer->resource.key.value,
	};
}

void ow_exhausted(void *context)
{
	struct ow_consumer *consumer = context;
	struct ow_consumer_id id = ow_id_of_consumer(consumer);

	ow_send(consumer->client,
		&(struct ow_message_dispatch){
			.base.type = OW_MESSAGE_DISPATCH,
			.consumer = &id,
		}
			 .base,
		NULL);
}

/*
 * The ConsumerControl ends a blocked receive(). The error is for a listener, which would go idle.
 */
static void notify_closed(const struct ow_consumer *consumer, const struct status *reason)
{
	struct ow_consumer_id id = ow_id_of_consumer(consumer);

	ow_send(consumer->client,
		&(struct ow_consumer_control){
			.base.type = OW_CONSUMER_CONTROL,
			.close = true,
			.consumer = &id,
		}
			 .base,
		NULL);
	ow_respond(consumer->client, &(struct ow_object){0}, OW_OP_DESTINATION, reason);
}

void ow_cancelled(void *context, const struct status *reason)
{
	struct ow_consumer *consumer = context;

	notify_closed(consumer, reason);
	consumer->client->consumer_count--;
	ow_free_resource(consumer->client, &consumer->resource);
}

void ow_close_consumer(struct ow_consumer *consumer, int64_t last_seen, bool exact)
{
	struct ow_client *client = consumer->client;

	/*
	 * An ended session has freed its consumers. Early versions send a `last_seen` of 0 for
	 * unknown.
	 */
	if (consumer->consumer && client->session) {
		if (last_seen > 0 || last_seen == OW_SAW_NOTHING)
			client->ops->note_last_seen(consumer->consumer, (uint64_t)MAX(last_seen, 0),
						    exact);
		client->ops->unsubscribe(client->session, consumer->consumer, NULL);
	}
	client->consumer_count -= consumer->consumer != NULL;
	if (link_listed(&consumer->in_advisory_consumers))
		ow_watch_temporaries(consumer, false);
	ow_browser_free(consumer->browser);
	ow_free_resource(client, &consumer->resource);
}

static bool subscribe(struct ow_consumer *consumer, const struct ow_consumer_info *info,
		      struct address address)
{
	struct ow_client *client = consumer->client;
	struct consumer_spec spec = {
		.address = address,
		.selector = info->selector,
		.durable_name = info->subscription,
		.ack_mode = ACK_RANGES,
		.prefetch = (uint32_t)MAX(info->prefetch, 0),
		.no_local = info->no_local,
		.retroactive = info->retroactive,
		.batches_acks = info->optimized_acks,
		.exclusive = info->exclusive,
		.priority = info->priority,
		.redelivery_delay_ms = -1,
		.context = consumer,
	};

	consumer->consumer = client->ops->subscribe(
		client->session, &spec, &ow_reply(client, &info->base, OW_OP_DESTINATION)->request);
	client->consumer_count += consumer->consumer != NULL;
	return consumer->consumer;
}

static bool check_consumer_info(const struct ow_consumer_info *info, struct address address,
				struct status *status)
{
	return (!info->network || idiom_check(&openwire_idioms, "Destination option",
					      SLICE("consumer.networkSubscription"), status)) &&
	       ow_check_address(address, status) &&
	       (!info->subscription.data ||
		name_check(info->subscription, "The subscription's name", status));
}

/* Responds to the ConsumerInfo. False if the consumer was refused. */
static bool start(struct ow_consumer *consumer, const struct ow_consumer_info *info,
		  struct address address)
{
	struct status refusal;
	bool started = true;

	if (ow_is_temporary_advisory(address))
		ow_watch_temporaries(consumer, true);
	else if (!check_consumer_info(info, address, &refusal))
		started = false;
	else if (info->browser)
		started = ow_open_browser(consumer, info, &refusal);
	else
		return subscribe(consumer, info, address);
	ow_respond(consumer->client, &info->base, OW_OP_DESTINATION, started ? NULL : &refusal);
	return started;
}

/* A replaying client ignores the refusal, so its consumer is closed to stop an endless wait. */
static void discard_refused(struct ow_consumer *consumer, const struct ow_consumer_info *info)
{
	struct ow_client *client = consumer->client;
	struct slice name = text_excerpt(info->destination->name);
	struct status reason;

	if (client->may_be_replaying) {
		status_set(&reason, STATUS_WRONG_STATE,
			   "The consumer of \"%.*s\" was refused after a reconnect; create it "
			   "again to learn why.",
			   SLICE_ARGS(name));
		notify_closed(consumer, &reason);
	}
	ow_free_resource(client, &consumer->resource);
}

bool ow_open_consumer(struct ow_client *client, const struct ow_object *command,
		      struct status *status)
{
	const struct ow_consumer_info *info = (const void *)command;
	struct buffer name = {0};
	struct ow_resource *resource;

	if (!ow_add_resource(client, command, &info->id->base, sizeof(struct ow_consumer),
			     &resource, status))
		return false;
	if (!resource)
		return true;
	struct ow_consumer *consumer = (void *)resource;

	consumer->client = client;
	if (!start(consumer, info, ow_read_address(info->destination, &name)))
		discard_refused(consumer, info);
	buffer_free(&name);
	return true;
}

static bool find_consumer(const struct ow_client *client, const struct ow_consumer_id *id,
			  struct ow_consumer **consumer, struct status *status)
{
	struct ow_resource *resource;
	bool known = ow_find_resource(client, &id->base, &resource, status);

	*consumer = (void *)resource;
	return known;
}

/* Parses the cause of a poison ack: "Delivery[n]", and at the end any application exception. */
static void read_poison(struct slice message, struct range_settlement *settlement,
			struct buffer *cause)
{
	struct slice rest = message;
	struct slice digits;
	uint64_t number;

	/* The client dropped the message as a duplicate. It is redelivered under a fresh id. */
	if (slice_take_prefix(&rest, "Suppressing duplicate") ||
	    slice_take_prefix(&rest, "Duplicate d")) {
		settlement->outcome = OUTCOME_UNWANTED;
		return;
	}
	if (slice_take_prefix(&rest, "Delivery[") && slice_cut(rest, ']', &digits, &rest) &&
	    slice_to_u64(digits, &number))
		settlement->delivery_number = (uint32_t)MIN(number, UINT16_MAX);
	/* A client that makes no redelivery of its own leaves them all to the broker. */
	if (slice_contains(message, SLICE("maximumRedeliveries = ")) &&
	    !slice_contains(message, SLICE("maximumRedeliveries = 0,")))
		settlement->outcome = OUTCOME_EXHAUSTED;
	while (rest.length && !slice_take_prefix(&rest, ", cause:"))
		rest = slice_skip(rest, 1);

	buffer_add_string(cause, "The consumer rolled it back or recovered it");
	if (rest.length && !slice_is(rest, "null")) {
		buffer_add_string(cause, ", after ");
		text_add_printable(cause, text_prefix(rest, LIMIT_REASON_BYTES));
	} else {
		buffer_add_byte(cause, '.');
	}
	settlement->cause = buffer_string(cause);
}

static void settle(struct ow_client *client, struct consumer *consumer,
		   const struct ow_message_ack *ack, struct transaction *transaction)
{
	static const enum outcome outcomes[OW_ACK_KIND_COUNT] = {
		[OW_ACK_DELIVERED] = OUTCOME_SEEN,      [OW_ACK_POISON] = OUTCOME_FAILED,
		[OW_ACK_STANDARD] = OUTCOME_ACCEPTED,   [OW_ACK_REDELIVERED] = OUTCOME_REPLAYED,
		[OW_ACK_INDIVIDUAL] = OUTCOME_ACCEPTED, [OW_ACK_UNMATCHED] = OUTCOME_UNWANTED,
		[OW_ACK_EXPIRED] = OUTCOME_EXPIRED,
	};
	struct range_settlement settlement = {
		.first_tag = ack->first ? (uint64_t)ack->first->broker_sequence : 0,
		.last_tag = (uint64_t)ack->last->broker_sequence,
		.count = ack->kind == OW_ACK_INDIVIDUAL ? 1 : (uint64_t)MAX(ack->count, 1),
		.outcome = outcomes[ack->kind],
		.transaction = transaction,
	};
	struct buffer cause = {0};

	if (ack->kind == OW_ACK_POISON)
		read_poison(ack->cause.message, &settlement, &cause);
	if (ack->kind == OW_ACK_POISON && settlement.outcome == OUTCOME_UNWANTED)
		ow_note_suppressed(client, ack->last);
	/* The ack's transaction has been rolled back already, so these deliveries fail too. */
	if (settlement.outcome == OUTCOME_ACCEPTED && ack->transaction && !transaction)
		settlement.outcome = OUTCOME_FAILED;
	client->ops->settle_range(consumer, &settlement,
				  ow_request(client, &ack->base, OW_OP_OTHER));
	buffer_free(&cause);
}

bool ow_handle_ack(struct ow_client *client, const struct ow_object *command, struct status *status)
{
	const struct ow_message_ack *ack = (const void *)command;
	struct transaction *transaction = NULL;
	struct ow_consumer *consumer;

	if (!find_consumer(client, ack->consumer, &consumer, status))
		return false;
	if (ack->kind < 0 || ack->kind >= OW_ACK_KIND_COUNT)
		return status_fail(
			status, STATUS_INVALID,
			"A MessageAck has the unknown kind %d; use a stock ActiveMQ client.",
			ack->kind);
	if (consumer && !consumer->consumer) {
		if (consumer->browser)
			ow_browser_seen(consumer->browser, ack->last->broker_sequence);
		return ow_respond(client, command, OW_OP_OTHER, NULL);
	}
	if (ack->transaction && (ack->kind == OW_ACK_STANDARD || ack->kind == OW_ACK_INDIVIDUAL)) {
		transaction = ow_transaction(client, ack->transaction, status);
		if (!transaction && status->code == STATUS_INVALID)
			return false;
	}
	if (consumer) {
		settle(client, consumer->consumer, ack, transaction);
		return true;
	}
	status_set(status, STATUS_ROLLED_BACK,
		   "It acknowledged a message of a consumer that had closed; receive that again.");
	if (transaction)
		client->ops->set_rollback_only(transaction, status);
	return ow_respond(client, command, OW_OP_OTHER, NULL);
}

bool ow_handle_pull(struct ow_client *client, const struct ow_object *command,
		    struct status *status)
{
	const struct ow_message_pull *pull = (const void *)command;
	struct ow_consumer *consumer;

	if (!find_consumer(client, pull->consumer, &consumer, status))
		return false;
	if (consumer && consumer->consumer)
		client->ops->pull(consumer->consumer,
				  pull->timeout_ms ? MAX(pull->timeout_ms, 0) : NEVER_MS);
	return ow_respond(client, command, OW_OP_OTHER, NULL);
}

/* A failover client reopens its consumers without prefetch, and restores it by ConsumerControl. */
bool ow_handle_consumer_control(struct ow_client *client, const struct ow_object *command,
				struct status *status)
{
	const struct ow_consumer_control *control = (const void *)command;
	struct ow_consumer *consumer;

	if (!find_consumer(client, control->consumer, &consumer, status))
		return false;
	if (consumer && consumer->consumer)
		client->ops->set_prefetch(consumer->consumer, (uint32_t)MAX(control->prefetch, 0));
	if (consumer && consumer->browser)
		ow_browser_set_prefetch(consumer->browser, control->prefetch);
	return ow_respond(client, command, OW_OP_OTHER, NULL);
}

bool ow_unsubscribe(struct ow_client *client, const struct ow_object *command,
		    struct status *status)
{
	const struct ow_unsubscribe_info *info = (const void *)command;

	(void)status;
	client->ops->delete_subscription(client->session, info->name, false,
					 &ow_reply(client, command, OW_OP_DESTINATION)->request);
	return true;
}
