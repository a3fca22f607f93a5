/*
 * The client frames of an open STOMP connection, as session calls. Loop thread. Receipts are sent
 * in the order in which the session confirms them.
 */

#include "base/text.h"
#include "format/keywords.h"
#include "format/timestamp.h"
#include "proto/stomp/client.h"

enum {
	DEFAULT_PREFETCH = 1000
};

static bool require_header(const struct stomp_frame *frame, const char *name, struct slice *value,
			   struct status *status)
{
	*value = stomp_header(frame, name);
	return value->length ||
	       status_fail(status, STATUS_INVALID, "%s lacks the header \"%s\"; add it.",
			   stomp_command_names[frame->command], name);
}

/* Returns the header `name`, or `other` if that is absent. */
static struct slice either_header(const struct stomp_frame *frame, const char *name,
				  const char *other)
{
	struct slice value = stomp_header(frame, name);

	return value.data ? value : stomp_header(frame, other);
}

static struct stomp_transaction *find_transaction(const struct stomp_client *client,
						  struct slice name)
{
	list_each(open, &client->transactions, struct stomp_transaction, link)
		if (slice_is(name, open->name))
			return open;
	return NULL;
}

static struct stomp_transaction *require_transaction(const struct stomp_client *client,
						     struct slice name, struct status *status)
{
	struct stomp_transaction *open = find_transaction(client, name);

	if (!open)
		status_set(status, STATUS_INVALID,
			   "There is no open transaction \"%.*s\"; BEGIN it first.",
			   SLICE_ARGS(text_excerpt(name)));
	return open;
}

/* Sets `*transaction` to NULL if the frame has no transaction header. */
static bool read_transaction(const struct stomp_client *client, const struct stomp_frame *frame,
			     struct transaction **transaction, struct status *status)
{
	struct slice name = stomp_header(frame, "transaction");
	struct stomp_transaction *open =
		name.data ? require_transaction(client, name, status) : NULL;

	*transaction = open ? open->transaction : NULL;
	return open || !name.data;
}

void stomp_forget_transaction(struct stomp_transaction *transaction)
{
	link_remove(&transaction->link);
	free(transaction->name);
	free(transaction);
}

static bool begin(struct stomp_client *client, const struct stomp_frame *frame,
		  struct status *status)
{
	struct slice name;

	if (!require_header(frame, "transaction", &name, status) ||
	    !name_check(name, "The transaction's name", status))
		return false;
	if (find_transaction(client, name))
		return status_fail(
			status, STATUS_INVALID,
			"The transaction \"%.*s\" is open already; end it, or use another name.",
			SLICE_ARGS(name));
	struct transaction *transaction =
		client->ops->begin(client->session, stomp_receipt(client, frame));

	if (transaction) {
		struct stomp_transaction *open = NEW(struct stomp_transaction);

		open->transaction = transaction;
		open->name = slice_to_string(name);
		list_append(&client->transactions, &open->link);
	}
	return true;
}

static bool end_transaction(struct stomp_client *client, const struct stomp_frame *frame,
			    struct status *status)
{
	struct slice name;

	if (!require_header(frame, "transaction", &name, status))
		return false;
	struct stomp_transaction *open = require_transaction(client, name, status);

	if (!open)
		return false;
	if (frame->command == STOMP_COMMIT)
		client->ops->commit(client->session, open->transaction,
				    stomp_receipt(client, frame));
	else
		client->ops->rollback(client->session, open->transaction,
				      stomp_receipt(client, frame));
	stomp_forget_transaction(open);
	return true;
}

static bool read_send_id(const struct stomp_frame *frame, struct buffer *name,
			 struct send_spec *spec, struct status *status)
{
	struct slice key = either_header(frame, "Idempotency-Key", "idempotency-key");

	if (!key.data)
		return true;
	spec->send_id = send_id_of_key(name, "stomp", spec->address, key);
	return name_check(key, "The Idempotency-Key", status);
}

static bool send_message(struct stomp_client *client, const struct stomp_frame *frame,
			 struct status *status)
{
	struct send_spec spec = {0};
	struct buffer name = {0};
	struct buffer key = {0};
	struct slice destination;

	if (require_header(frame, "destination", &destination, status) &&
	    read_transaction(client, frame, &spec.transaction, status) &&
	    stomp_read_address(client, destination, &name, &spec.address, status) &&
	    read_send_id(frame, &key, &spec, status) &&
	    (spec.message = stomp_read_message(client, frame, status)))
		client->ops->send(client->session, &spec, stomp_receipt(client, frame));

	bool sent = spec.message;

	message_release(spec.message);
	buffer_free(&name);
	buffer_free(&key);
	return sent;
}

static struct stomp_subscription *find_subscription(const struct stomp_client *client,
						    struct slice id)
{
	list_each(subscription, &client->subscriptions, struct stomp_subscription, link)
		if (slice_is(id, subscription->id))
			return subscription;
	return NULL;
}

/* Confirms a frame that changes nothing, after the earlier receipts. `request` may be NULL. */
static void confirm(struct stomp_client *client, struct request *request)
{
	if (request)
		client->ops->sync(client->options->broker, client->session, request);
}

static bool settles_browsed(const struct stomp_client *client, const struct stomp_frame *frame,
			    struct slice id)
{
	const struct stomp_subscription *subscription =
		client->browser_count
			? find_subscription(client, stomp_header(frame, "subscription"))
			: NULL;

	return slice_is(id, STOMP_BROWSED_ACK) || (subscription && subscription->browser);
}

/*
 * Handles ACK and NACK. STOMP 1.2 names the message in `id`, and earlier versions in `message-id`.
 * Both hold the entry id, so either is accepted.
 */
static bool settle(struct stomp_client *client, const struct stomp_frame *frame,
		   struct status *status)
{
	struct settlement settlement = {
		.outcome = frame->command == STOMP_NACK ? OUTCOME_FAILED : OUTCOME_ACCEPTED,
		.cause = "The consumer refused it with NACK.",
	};
	const char *name = client->parser.version == STOMP_1_2 ? "id" : "message-id";
	struct slice id = either_header(frame, name,
					client->parser.version == STOMP_1_2 ? "message-id" : "id");

	if (!id.length)
		return require_header(frame, name, &id, status);
	if (settles_browsed(client, frame, id)) {
		if (frame->command == STOMP_NACK)
			return status_fail(status, STATUS_INVALID,
					   "A browser takes no message, so it cannot NACK one; "
					   "subscribe without browser:true.");
		confirm(client, stomp_receipt(client, frame));
		return true;
	}
	if (!slice_to_u64(id, &settlement.entry_id))
		return status_fail(status, STATUS_INVALID,
				   "\"%.*s\" is no message's id; acknowledge with the id that came "
				   "with the message.",
				   SLICE_ARGS(text_excerpt(id)));
	if (!read_transaction(client, frame, &settlement.transaction, status))
		return false;
	client->ops->settle(client->session, settlement, stomp_receipt(client, frame));
	return true;
}

void stomp_forget_subscription(struct stomp_subscription *subscription)
{
	link_remove(&subscription->link);
	stomp_close_browser(subscription);
	free(subscription->id);
	free(subscription->destination);
	free(subscription);
}

void stomp_close_subscription(struct stomp_subscription *subscription, struct request *request)
{
	struct stomp_client *client = subscription->client;

	if (subscription->browser)
		confirm(client, request);
	else
		client->ops->unsubscribe(client->session, subscription->consumer, request);
	stomp_forget_subscription(subscription);
}

static struct slice durable_name_of(const struct stomp_frame *frame)
{
	return either_header(frame, "activemq.subscriptionName", "durable-subscription-name");
}

/* Reads ActiveMQ's headers for the options of a JMS consumer. */
static bool read_jms_options(const struct stomp_frame *frame, struct consumer_spec *spec,
			     struct status *status)
{
	bool retroactive = false;
	int64_t priority = 0;

	if (!stomp_read_bool(frame, "activemq.exclusive", &spec->exclusive, status) ||
	    !stomp_read_bool(frame, "activemq.noLocal", &spec->no_local, status) ||
	    !stomp_read_bool(frame, "activemq.retroactive", &retroactive, status) ||
	    !stomp_read_number(frame, "activemq.priority", INT8_MIN, INT8_MAX, &priority, status))
		return false;
	spec->priority = (int8_t)priority;
	return !retroactive ||
	       status_fail(status, STATUS_UNSUPPORTED,
			   "Penstock does not support activemq.retroactive; use a durable "
			   "subscription.");
}

static bool read_consumer(const struct stomp_frame *frame, struct consumer_spec *spec,
			  struct status *status)
{
	static const char *const ack_modes[] = {[ACK_NONE] = "auto",
						[ACK_CUMULATIVE] = "client",
						[ACK_INDIVIDUAL] = "client-individual",
						NULL};
	struct slice ack = stomp_header(frame, "ack");
	int64_t prefetch = DEFAULT_PREFETCH;
	int ack_mode = ACK_NONE;

	spec->redelivery_delay_ms = -1;
	if ((ack.data && !keywords_choose(ack_modes, slice_trim(ack), "ack", &ack_mode, status)) ||
	    !stomp_read_number(frame, "prefetch-count", 0, INT32_MAX, &prefetch, status) ||
	    !stomp_read_number(frame, "activemq.prefetchSize", 1, INT32_MAX, &prefetch, status) ||
	    !stomp_read_number(frame, "penstock.redeliveryDelay", 0, YEAR_MS,
			       &spec->redelivery_delay_ms, status))
		return false;
	spec->ack_mode = (enum ack_mode)ack_mode;
	/* As in RabbitMQ, a prefetch-count of 0 means unlimited. */
	spec->prefetch = prefetch ? (uint32_t)prefetch : LIMIT_PREFETCH;
	spec->selector = stomp_header(frame, "selector");
	spec->durable_name = durable_name_of(frame);
	spec->shared_name = stomp_header(frame, "penstock.sharedSubscription");
	return read_jms_options(frame, spec, status);
}

static bool open_subscription(struct stomp_client *client, const struct stomp_frame *frame,
			      struct slice id, struct consumer_spec *spec, struct status *status)
{
	bool browses = false;

	if (!stomp_read_bool(frame, "browser", &browses, status) ||
	    !stomp_read_bool(frame, "activemq.browser", &browses, status))
		return false;
	struct stomp_subscription *subscription = NEW(struct stomp_subscription);

	subscription->client = client;
	subscription->ack_mode = spec->ack_mode;
	subscription->id = slice_to_string(id);
	subscription->destination = slice_to_string(stomp_header(frame, "destination"));
	list_append(&client->subscriptions, &subscription->link);
	spec->context = subscription;
	if (browses && stomp_open_browser(subscription, spec, status)) {
		confirm(client, stomp_receipt(client, frame));
		return true;
	}
	if (!browses)
		subscription->consumer =
			client->ops->subscribe(client->session, spec, stomp_receipt(client, frame));
	if (!subscription->consumer)
		stomp_forget_subscription(subscription);
	/* If the broker refused a consumer, it has already reported that itself. */
	return !browses;
}

static bool subscribe(struct stomp_client *client, const struct stomp_frame *frame,
		      struct status *status)
{
	struct slice id = either_header(frame, "id", "destination");
	struct consumer_spec spec = {0};
	struct buffer name = {0};
	struct slice destination;

	if (!require_header(frame, "destination", &destination, status) ||
	    (client->parser.version > STOMP_1_0 && !require_header(frame, "id", &id, status)))
		return false;
	if (find_subscription(client, id))
		return status_fail(status, STATUS_INVALID,
				   "The subscription id \"%.*s\" is in use; give each its own.",
				   SLICE_ARGS(text_excerpt(id)));
	bool valid = read_consumer(frame, &spec, status) &&
		     stomp_read_address(client, destination, &name, &spec.address, status) &&
		     open_subscription(client, frame, id, &spec, status);

	buffer_free(&name);
	return valid;
}

static struct stomp_subscription *subscription_named_by(const struct stomp_client *client,
							const struct stomp_frame *frame)
{
	struct slice id = stomp_header(frame, "id");

	if (id.data)
		return find_subscription(client, id);
	list_each(subscription, &client->subscriptions, struct stomp_subscription, link)
		if (slice_is(stomp_header(frame, "destination"), subscription->destination))
			return subscription;
	return NULL;
}

/* As in ActiveMQ, an UNSUBSCRIBE that names a durable subscription deletes it. */
static bool unsubscribe(struct stomp_client *client, const struct stomp_frame *frame,
			struct status *status)
{
	struct stomp_subscription *subscription = subscription_named_by(client, frame);
	struct slice durable_name = durable_name_of(frame);
	struct slice shown = text_excerpt(either_header(frame, "id", "destination"));

	if (!subscription && !durable_name.length)
		return status_fail(
			status, STATUS_INVALID,
			"There is no subscription \"%.*s\"; give the id that SUBSCRIBE had.",
			SLICE_ARGS(shown));
	if (subscription)
		stomp_close_subscription(subscription,
					 durable_name.length ? NULL : stomp_receipt(client, frame));
	if (durable_name.length)
		client->ops->delete_subscription(client->session, durable_name, false,
						 stomp_receipt(client, frame));
	return true;
}

bool stomp_handle_frame(struct stomp_client *client, const struct stomp_frame *frame,
			struct status *status)
{
	static bool (*const handlers[])(struct stomp_client *, const struct stomp_frame *,
					struct status *) = {
		[STOMP_SEND] = send_message,
		[STOMP_ACK] = settle,
		[STOMP_NACK] = settle,
		[STOMP_BEGIN] = begin,
		[STOMP_COMMIT] = end_transaction,
		[STOMP_ABORT] = end_transaction,
		[STOMP_SUBSCRIBE] = subscribe,
		[STOMP_UNSUBSCRIBE] = unsubscribe,
	};

	assert(frame->command < COUNT_OF(handlers));
	return handlers[frame->command](client, frame, status);
}
