/*
 * The frames that send, settle and make transactions, as session calls. Loop thread.
 */

#include "base/text.h"
#include "proto/stomp/client.h"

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

	if (!stomp_require_header(frame, "transaction", &name, status) ||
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

	if (!stomp_require_header(frame, "transaction", &name, status))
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
	struct slice key = stomp_either_header(frame, "Idempotency-Key", "idempotency-key");

	if (!key.data)
		return true;
	spec->send_id = send_id_of_key(name, "stomp", spec->address, key);
	return name_check(key, "The Idempotency-Key", status);
}

/* Beside a prefix, Artemis's destination-type is only a property, as it is in ActiveMQ. */
static bool read_target(struct stomp_client *client, const struct stomp_frame *frame,
			struct stomp_destination *target, struct status *status)
{
	struct slice text;

	return stomp_require_header(frame, "destination", &text, status) &&
	       stomp_read_destination(client, text, target, status) &&
	       (target->has_prefix ||
		stomp_apply_routing_type(frame, "destination-type", target, status));
}

static bool send_message(struct stomp_client *client, const struct stomp_frame *frame,
			 struct status *status)
{
	struct stomp_destination target = {0};
	bool has_target = read_target(client, frame, &target, status);
	struct send_spec spec = {.address = target.address};
	struct buffer key = {0};

	if (has_target && read_transaction(client, frame, &spec.transaction, status) &&
	    read_send_id(frame, &key, &spec, status) &&
	    (spec.message = stomp_read_message(client, frame, status)))
		client->ops->send(client->session, &spec, stomp_receipt(client, frame));

	bool sent = spec.message;

	message_release(spec.message);
	buffer_free(&target.storage);
	buffer_free(&key);
	return sent;
}

static bool settles_browsed(const struct stomp_client *client, const struct stomp_frame *frame,
			    struct slice id)
{
	const struct stomp_subscription *subscription =
		client->browser_count
			? stomp_find_subscription(client, stomp_header(frame, "subscription"))
			: NULL;

	return slice_is(id, STOMP_BROWSED_ACK) || (subscription && subscription->browser);
}

/* The oldest unsettled delivery with that JMS id, in the frame's subscription if it names one. */
static const struct unsettled_delivery *
find_by_jms_id(const struct stomp_client *client, const struct stomp_frame *frame, struct slice id)
{
	const struct stomp_subscription *named =
		stomp_find_subscription(client, stomp_header(frame, "subscription"));
	const struct unsettled_delivery *oldest = NULL;

	if (named)
		return unsettled_find(&named->unsettled, id);
	list_each(subscription, &client->subscriptions, struct stomp_subscription, link) {
		const struct unsettled_delivery *found =
			unsettled_find(&subscription->unsettled, id);

		if (found && (!oldest || found->sequence < oldest->sequence))
			oldest = found;
	}
	return oldest;
}

/* False if the id was never delivered. Sets `*entry_id` to 0 if there is nothing left to settle. */
static bool resolve_id(const struct stomp_client *client, const struct stomp_frame *frame,
		       struct slice id, uint64_t *entry_id)
{
	if (slice_to_u64(id, entry_id))
		return *entry_id && *entry_id <= client->unsettled.highest_entry_id;
	const struct unsettled_delivery *delivery = find_by_jms_id(client, frame, id);

	*entry_id = delivery ? delivery->entry_id : 0;
	return delivery || unsettled_may_have_seen(&client->unsettled, id);
}

static bool read_outcome(const struct stomp_client *client, const struct stomp_frame *frame,
			 struct settlement *settlement, struct status *status)
{
	bool requeues = true;

	if (!read_transaction(client, frame, &settlement->transaction, status))
		return false;
	if (frame->command == STOMP_ACK)
		return true;
	if (!stomp_read_bool(frame, "requeue", &requeues, status))
		return false;
	settlement->outcome = requeues ? OUTCOME_FAILED : OUTCOME_REJECTED;
	settlement->cause = "The consumer refused it with NACK.";
	return requeues || !settlement->transaction ||
	       status_fail(status, STATUS_UNSUPPORTED,
			   "Penstock does not support requeue:false in a transaction; send that "
			   "NACK outside it.");
}

/*
 * Handles ACK and NACK. STOMP 1.2 names the message in `id`, and earlier versions in `message-id`.
 * Either header may hold the entry's id or the JMS id.
 */
static bool settle(struct stomp_client *client, const struct stomp_frame *frame,
		   struct status *status)
{
	struct settlement settlement = {.outcome = OUTCOME_ACCEPTED};
	const char *name = client->parser.version == STOMP_1_2 ? "id" : "message-id";
	struct slice id = stomp_either_header(
		frame, name, client->parser.version == STOMP_1_2 ? "message-id" : "id");

	if (!id.length)
		return stomp_require_header(frame, name, &id, status);
	if (settles_browsed(client, frame, id)) {
		if (frame->command == STOMP_NACK)
			return status_fail(status, STATUS_INVALID,
					   "A browser takes no message, so it cannot NACK one; "
					   "subscribe without browser:true.");
		stomp_confirm(client, stomp_receipt(client, frame));
		return true;
	}
	if (!read_outcome(client, frame, &settlement, status))
		return false;
	if (!resolve_id(client, frame, id, &settlement.entry_id)) {
		status_set(status, STATUS_INVALID,
			   "\"%.*s\" is no message's id; acknowledge with the id that came "
			   "with the message.",
			   SLICE_ARGS(text_excerpt(id)));
		stomp_refuse(client, frame, status);
	} else if (settlement.entry_id) {
		unsettled_settle(&client->unsettled, settlement.entry_id);
		client->ops->settle(client->session, settlement, stomp_receipt(client, frame));
	} else {
		stomp_confirm(client, stomp_receipt(client, frame));
	}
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
		[STOMP_SUBSCRIBE] = stomp_subscribe,
		[STOMP_UNSUBSCRIBE] = stomp_unsubscribe,
	};

	assert(frame->command < COUNT_OF(handlers));
	return handlers[frame->command](client, frame, status);
}
