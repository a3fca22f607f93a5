/*
 * SUBSCRIBE and UNSUBSCRIBE, with the headers of ActiveMQ, Artemis and RabbitMQ. Loop thread.
 */

#include "base/text.h"
#include "format/keywords.h"
#include "format/percent_encoding.h"
#include "format/timestamp.h"
#include "message/selector/selector.h"
#include "proto/stomp/client.h"
#include "proto/stomp/stomp.h"

enum {
	DEFAULT_PREFETCH = 1000,

	/* Converts Artemis's window, which is in bytes, to a prefetch. */
	WINDOW_BYTES_PER_MESSAGE = 1024,
};

/* A SUBSCRIBE while it is being read. */
struct subscribe_draft {
	struct stomp_frame frame; /* with the destination's options as further headers */
	struct stomp_destination destination;
	struct consumer_spec spec;
	bool browses;

	/* What the other members point into. */
	struct buffer options;
	struct buffer selector;
	struct buffer durable_name;
};

struct stomp_subscription *stomp_find_subscription(const struct stomp_client *client,
						   struct slice id)
{
	list_each(subscription, &client->subscriptions, struct stomp_subscription, link)
		if (slice_is(id, subscription->id))
			return subscription;
	return NULL;
}

void stomp_forget_subscription(struct stomp_subscription *subscription)
{
	link_remove(&subscription->link);
	stomp_close_browser(subscription);
	unsettled_free(&subscription->unsettled);
	free(subscription->transformation);
	free(subscription->id);
	free(subscription->destination);
	free(subscription);
}

void stomp_close_subscription(struct stomp_subscription *subscription, struct request *request)
{
	struct stomp_client *client = subscription->client;

	if (!subscription->consumer)
		stomp_confirm(client, request);
	else
		client->ops->unsubscribe(client->session, subscription->consumer, request);
	stomp_forget_subscription(subscription);
}

/* Turns each option `consumer.X` into the header `activemq.X`, unless the frame has that. */
static bool adopt_options(struct subscribe_draft *draft, struct status *status)
{
	struct slice rest = draft->destination.options;
	struct stomp_frame *frame = &draft->frame;
	struct buffer *out = &draft->options;

	/* No header is longer than its option, so the slices of earlier ones stay valid. */
	const char *storage = buffer_reserve(out, rest.length + 1);

	for (struct slice part; slice_next_part(&rest, '&', &part);) {
		struct stomp_header header = {.reserved = STOMP_NOT_RESERVED};
		size_t start = out->length;

		slice_cut(part, '=', &header.name, &header.value);
		if (!slice_take_prefix(&header.name, "consumer."))
			continue;
		if (frame->header_count == STOMP_MAX_HEADERS)
			return status_fail(
				status, STATUS_TOO_LARGE,
				"The frame has more than %d headers; put the data in the body.",
				STOMP_MAX_HEADERS);
		buffer_add_string(out, "activemq.");
		buffer_add(out, header.name);
		header.name = (struct slice){storage + start, out->length - start};
		start = out->length;
		percent_decode(out, header.value, true);
		header.value = (struct slice){storage + start, out->length - start};
		frame->headers[frame->header_count++] = header;
	}
	return true;
}

static bool check_idioms(const struct subscribe_draft *draft, struct status *status)
{
	struct address address = draft->destination.address;
	bool is_queue = address.type == DESTINATION_QUEUE && !address.temporary;

	for (size_t i = 0; i < draft->frame.header_count; i++) {
		struct stomp_header header = draft->frame.headers[i];

		if (!stomp_check_idiom(STOMP_IN_SUBSCRIBE, header, status) ||
		    (is_queue && !stomp_check_idiom(STOMP_IN_QUEUE_SUBSCRIBE, header, status)))
			return false;
	}
	return true;
}

static bool read_prefetch(const struct stomp_frame *frame, uint32_t *prefetch,
			  struct status *status)
{
	int64_t window_bytes = (int64_t)DEFAULT_PREFETCH * WINDOW_BYTES_PER_MESSAGE;

	if (!stomp_read_number(frame, "consumer-window-size", -1, INT32_MAX, &window_bytes, status))
		return false;
	/* As in RabbitMQ, a count of 0 means unlimited. */
	int64_t count = window_bytes < 0 ? 0 : MAX(window_bytes / WINDOW_BYTES_PER_MESSAGE, 1);

	if (!stomp_read_number(frame, "prefetch-count", 0, INT32_MAX, &count, status) ||
	    !stomp_read_number(frame, "activemq.prefetchSize", 1, INT32_MAX, &count, status))
		return false;
	*prefetch = count ? (uint32_t)count : LIMIT_PREFETCH;
	return true;
}

static bool read_consumer(const struct stomp_frame *frame, struct consumer_spec *spec,
			  struct status *status)
{
	static const char *const ack_modes[] = {[ACK_NONE] = "auto",
						[ACK_CUMULATIVE] = "client",
						[ACK_INDIVIDUAL] = "client-individual",
						NULL};
	struct slice ack = stomp_header(frame, "ack");
	int ack_mode = ACK_NONE;
	int64_t priority = 0;

	spec->redelivery_delay_ms = -1;
	if ((ack.data && !keywords_choose(ack_modes, slice_trim(ack), "ack", &ack_mode, status)) ||
	    !stomp_read_number(frame, "x-priority", INT8_MIN, INT8_MAX, &priority, status) ||
	    !stomp_read_number(frame, "activemq.priority", INT8_MIN, INT8_MAX, &priority, status))
		return false;
	spec->ack_mode = (enum ack_mode)ack_mode;
	spec->priority = (int8_t)priority;
	return read_prefetch(frame, &spec->prefetch, status) &&
	       stomp_read_number(frame, "penstock.redeliveryDelay", 0, YEAR_MS,
				 &spec->redelivery_delay_ms, status) &&
	       stomp_read_bool(frame, "activemq.exclusive", &spec->exclusive, status) &&
	       stomp_read_bool(frame, "no-local", &spec->no_local, status) &&
	       stomp_read_bool(frame, "activemq.noLocal", &spec->no_local, status) &&
	       stomp_read_bool(frame, "activemq.retroactive", &spec->retroactive, status);
}

static struct slice given_durable_name(const struct stomp_frame *frame)
{
	struct slice name = stomp_header(frame, "activemq.subscriptionName");

	return name.data ? name
			 : stomp_either_header(frame, "durable-subscription-name",
					       "durable-subscriber-name");
}

/*
 * Adds a name for a subscription that RabbitMQ's headers make durable, or else nothing. There, one
 * id on two topics makes two subscriptions, so the name includes the topic's.
 */
static bool read_rabbitmq_name(const struct stomp_frame *frame, struct address address,
			       struct buffer *name, struct status *status)
{
	struct slice id = stomp_either_header(frame, "x-queue-name", "id");
	bool durable = false;
	bool auto_delete = true;

	if (address.type != DESTINATION_TOPIC || !stomp_header(frame, "auto-delete").data)
		return true;
	if (!stomp_read_bool(frame, "persistent", &durable, status) ||
	    !stomp_read_bool(frame, "durable", &durable, status) ||
	    !stomp_read_bool(frame, "auto-delete", &auto_delete, status))
		return false;
	if (auto_delete)
		return true;
	if (!durable)
		return status_fail(
			status, STATUS_UNSUPPORTED,
			"Penstock does not support auto-delete:false by itself; add durable:true.");
	if (!id.length)
		return stomp_require_header(frame, "id", &id, status);
	buffer_add(name, id);
	buffer_add_byte(name, '@');
	buffer_add(name, address.name);
	return true;
}

static bool read_names(struct subscribe_draft *draft, struct status *status)
{
	const struct stomp_frame *frame = &draft->frame;
	struct consumer_spec *spec = &draft->spec;

	spec->shared_name =
		stomp_either_header(frame, "penstock.sharedSubscription", "x-queue-name");
	spec->durable_name = given_durable_name(frame);
	if (spec->durable_name.length)
		return true;
	if (!read_rabbitmq_name(frame, spec->address, &draft->durable_name, status))
		return false;
	spec->durable_name = buffer_slice(&draft->durable_name);
	return true;
}

/* As in ActiveMQ, a name that is none of these changes nothing. */
static enum xstream_form map_form_of(struct slice transformation)
{
	static const char *const xml[] = {"jms-xml", "jms-map-xml", "jms-advisory-xml", NULL};
	static const char *const json[] = {"jms-json", "jms-map-json", "jms-advisory-json", NULL};

	if (keywords_find(xml, transformation) >= 0)
		return XSTREAM_XML;
	return keywords_find(json, transformation) >= 0 ? XSTREAM_JSON : XSTREAM_NONE;
}

static bool read_subscribe(struct stomp_client *client, struct subscribe_draft *draft,
			   struct status *status)
{
	const struct stomp_frame *frame = &draft->frame;
	struct consumer_spec *spec = &draft->spec;

	if (!stomp_read_destination(client, stomp_header(frame, "destination"), &draft->destination,
				    status) ||
	    !stomp_apply_routing_type(frame, "subscription-type", &draft->destination, status) ||
	    !adopt_options(draft, status) || !check_idioms(draft, status))
		return false;
	spec->address = draft->destination.address;
	spec->selector = stomp_header(frame, "activemq.selector");
	if (!spec->selector.data) {
		selector_add_from_stomp(&draft->selector, stomp_header(frame, "selector"));
		spec->selector = buffer_slice(&draft->selector);
	}
	return read_consumer(frame, spec, status) && read_names(draft, status) &&
	       stomp_read_bool(frame, "browser", &draft->browses, status) &&
	       stomp_read_bool(frame, "activemq.browser", &draft->browses, status);
}

static bool open_subscription(struct stomp_client *client, struct subscribe_draft *draft,
			      struct slice id, struct status *status)
{
	const struct stomp_frame *frame = &draft->frame;
	struct slice transformation = slice_trim(stomp_header(frame, "transformation"));
	struct stomp_subscription *subscription = NEW(struct stomp_subscription);
	struct consumer_spec *spec = &draft->spec;

	*subscription = (struct stomp_subscription){
		.client = client,
		.ack_mode = spec->ack_mode,
		.id = slice_to_string(id),
		.destination = slice_to_string(stomp_header(frame, "destination")),
		.transformation = slice_to_string(transformation),
		.map_form = map_form_of(transformation),
	};
	unsettled_init(&subscription->unsettled, &client->unsettled,
		       spec->ack_mode == ACK_CUMULATIVE);
	list_append(&client->subscriptions, &subscription->link);
	spec->context = subscription;
	if (draft->browses && stomp_open_browser(subscription, spec, status)) {
		stomp_confirm(client, stomp_receipt(client, frame));
		return true;
	}
	if (!draft->browses)
		subscription->consumer =
			client->ops->subscribe(client->session, spec, stomp_receipt(client, frame));
	if (!subscription->consumer)
		stomp_forget_subscription(subscription);
	/* If the broker refused a consumer, it has already reported that itself. */
	return !draft->browses;
}

/* Only STOMP 1.0 may name a subscription by its destination. */
static bool check_id(const struct stomp_client *client, const struct stomp_frame *frame,
		     struct status *status)
{
	struct slice id;

	return client->parser.version == STOMP_1_0 ||
	       stomp_require_header(frame, "id", &id, status);
}

bool stomp_subscribe(struct stomp_client *client, const struct stomp_frame *frame,
		     struct status *status)
{
	struct slice id = stomp_either_header(frame, "id", "destination");
	struct slice destination;

	if (!stomp_require_header(frame, "destination", &destination, status) ||
	    !check_id(client, frame, status))
		return false;
	if (stomp_find_subscription(client, id))
		return status_fail(status, STATUS_INVALID,
				   "The subscription id \"%.*s\" is in use; give each its own.",
				   SLICE_ARGS(text_excerpt(id)));
	struct subscribe_draft draft = {.frame = *frame};
	bool valid = read_subscribe(client, &draft, status) &&
		     open_subscription(client, &draft, id, status);

	buffer_free(&draft.destination.storage);
	buffer_free(&draft.options);
	buffer_free(&draft.selector);
	buffer_free(&draft.durable_name);
	return valid;
}

static struct stomp_subscription *subscription_named_by(const struct stomp_client *client,
							const struct stomp_frame *frame)
{
	struct slice id = stomp_header(frame, "id");

	if (id.data)
		return stomp_find_subscription(client, id);
	list_each(subscription, &client->subscriptions, struct stomp_subscription, link)
		if (slice_is(stomp_header(frame, "destination"), subscription->destination))
			return subscription;
	return NULL;
}

/* Adds the name of the durable subscription that an UNSUBSCRIBE deletes, or else nothing. */
static bool read_deleted_name(struct stomp_client *client, const struct stomp_frame *frame,
			      const struct stomp_subscription *subscription, struct buffer *name,
			      struct status *status)
{
	struct slice text = subscription ? slice_of(subscription->destination)
					 : stomp_header(frame, "destination");
	struct stomp_destination destination = {0};

	buffer_add(name, given_durable_name(frame));
	if (name->length || !text.length || !stomp_header(frame, "auto-delete").data)
		return true;
	bool valid = stomp_read_destination(client, text, &destination, status) &&
		     read_rabbitmq_name(frame, destination.address, name, status);

	buffer_free(&destination.storage);
	return valid;
}

/* An UNSUBSCRIBE that names a durable subscription deletes it, and needs no id. */
bool stomp_unsubscribe(struct stomp_client *client, const struct stomp_frame *frame,
		       struct status *status)
{
	struct stomp_subscription *subscription = subscription_named_by(client, frame);
	struct slice shown = text_excerpt(stomp_either_header(frame, "id", "destination"));
	struct buffer deleted = {0};
	bool valid =
		read_deleted_name(client, frame, subscription, &deleted, status) &&
		(deleted.length || check_id(client, frame, status)) &&
		(subscription || deleted.length ||
		 status_fail(status, STATUS_INVALID,
			     "There is no subscription \"%.*s\"; give the id that SUBSCRIBE had.",
			     SLICE_ARGS(shown)));

	if (valid && subscription)
		stomp_close_subscription(subscription,
					 deleted.length ? NULL : stomp_receipt(client, frame));
	if (valid && deleted.length)
		client->ops->delete_subscription(client->session, buffer_slice(&deleted), false,
						 stomp_receipt(client, frame));
	buffer_free(&deleted);
	return valid;
}
