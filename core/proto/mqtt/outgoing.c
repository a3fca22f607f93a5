/*
 * Sends deliveries as PUBLISH packets, in order. Loop thread.
 *
 * Most go out at once. A delivery is held while the client's quota is used up, while a SUBACK is
 * due, and until its packet id is stored. One that needs a call to the broker is held until
 * receive().
 */
#include "base/fields.h"
#include "proto/mqtt/client.h"
#include "proto/mqtt/codec/conversion.h"

enum {
	ALIAS_PROPERTY_BYTES = 3,
	EXPIRY_PROPERTY_BYTES = 5,
	/* A payload of up to this size is written together with its header. */
	COPIED_PAYLOAD_BYTES = 512,
};

struct outgoing {
	struct link link;
	struct request request;
	bool awaits_confirm;
	struct mqtt_source *source;
	struct message *message;
	struct buffer fields; /* the topic, and then the properties */
	size_t topic_bytes;
	struct buffer json; /* in place of a map or stream body */
	bool fits;          /* in a packet that the client takes */

	uint64_t tag;
	uint64_t position;
	int64_t expires_ms; /* or 0 */
	bool is_settled;
	enum qos qos;
	bool retain;
	bool is_duplicate;
	uint16_t packet_id;
};

static struct slice payload_of(const struct outgoing *outgoing)
{
	return outgoing->json.length ? buffer_slice(&outgoing->json) : outgoing->message->body;
}

static size_t body_bytes(const struct outgoing *outgoing, size_t topic_bytes, size_t property_bytes)
{
	bool has_properties = outgoing->source->client->version == MQTT_5;

	return sizeof(uint16_t) + topic_bytes + (outgoing->qos ? sizeof(uint16_t) : 0) +
	       (has_properties ? mqtt_varint_bytes(property_bytes) + property_bytes : 0) +
	       payload_of(outgoing).length;
}

static bool fits_with(const struct outgoing *outgoing, size_t more_property_bytes)
{
	size_t bytes =
		body_bytes(outgoing, outgoing->topic_bytes,
			   outgoing->fields.length - outgoing->topic_bytes + more_property_bytes);

	return bytes <= MQTT_MAX_BODY_BYTES &&
	       mqtt_packet_bytes(bytes) <= outgoing->source->client->max_packet_bytes;
}

static void add_subscription_ids(struct outgoing *outgoing, const struct envelope *envelope)
{
	const struct mqtt_share *share = mqtt_share_of(outgoing->source);
	struct reader ids = reader_of(envelope->provenance.match.subscription_ids);

	if (share && share->filter.options.subscription_id)
		mqtt_put_number(&outgoing->fields, PROPERTY_SUBSCRIPTION_ID,
				share->filter.options.subscription_id);
	while (!share && reader_has_more(&ids))
		mqtt_put_number(&outgoing->fields, PROPERTY_SUBSCRIPTION_ID,
				(uint32_t)reader_varint(&ids));
}

static void choose_flags(struct outgoing *outgoing, const struct envelope *envelope)
{
	const struct mqtt_share *share = mqtt_share_of(outgoing->source);
	const struct provenance *provenance = &envelope->provenance;

	if (share) {
		outgoing->qos = MIN(message_qos(envelope->message), share->filter.options.qos);
		outgoing->retain = share->filter.options.retain_as_published &&
				   message_asks_to_be_retained(envelope->message);
	} else {
		outgoing->qos = envelope_backlog_qos(envelope);
		outgoing->retain = provenance->is_retained || provenance->match.keeps_retain_flag;
	}
	outgoing->is_duplicate = outgoing->qos && entry_is_redelivered(envelope->entry);
}

/* The expiry is added only when the packet is written, since the delivery may be held. */
static bool tells_expiry(const struct outgoing *outgoing)
{
	return outgoing->expires_ms && outgoing->source->client->version == MQTT_5;
}

static int64_t left_ms(const struct outgoing *outgoing)
{
	const struct mqtt_client *client = outgoing->source->client;

	return outgoing->expires_ms - client->ops->now_ms(client->session);
}

static void prepare(struct outgoing *outgoing, const struct envelope *envelope)
{
	const struct mqtt_client *client = outgoing->source->client;
	bool has_short_properties = true;

	choose_flags(outgoing, envelope);
	mqtt_add_topic(&outgoing->fields, envelope);
	outgoing->topic_bytes = outgoing->fields.length;
	if (client->version == MQTT_5) {
		has_short_properties = mqtt_add_properties(&outgoing->fields, envelope);
		add_subscription_ids(outgoing, envelope);
	}
	message_add_json(&outgoing->json, envelope->message, MQTT_MAX_BODY_BYTES);
	outgoing->fits = has_short_properties &&
			 fits_with(outgoing, tells_expiry(outgoing) ? EXPIRY_PROPERTY_BYTES : 0);
}

static void write_publish(struct outgoing *outgoing)
{
	struct mqtt_client *client = outgoing->source->client;
	struct slice payload = payload_of(outgoing);

	if (tells_expiry(outgoing))
		mqtt_add_expiry(&outgoing->fields, left_ms(outgoing));

	bool is_new = true;
	uint16_t alias = client->max_aliases && fits_with(outgoing, ALIAS_PROPERTY_BYTES)
				 ? mqtt_alias_for(client,
						  slice_prefix(buffer_slice(&outgoing->fields),
							       outgoing->topic_bytes),
						  &is_new)
				 : 0;
	struct buffer packet = {0};

	if (alias)
		mqtt_put_number(&outgoing->fields, PROPERTY_TOPIC_ALIAS, alias);

	struct slice fields = buffer_slice(&outgoing->fields);
	struct slice topic = slice_prefix(fields, is_new ? outgoing->topic_bytes : 0);
	struct slice properties = slice_skip(fields, outgoing->topic_bytes);
	bool copies_payload = outgoing->json.length || payload.length <= COPIED_PAYLOAD_BYTES;

	mqtt_add_header(&packet, MQTT_PUBLISH,
			(uint8_t)((outgoing->is_duplicate ? PUBLISH_DUP : 0) |
				  outgoing->qos << PUBLISH_QOS_SHIFT | outgoing->retain),
			body_bytes(outgoing, topic.length, properties.length));
	mqtt_add_sized(&packet, topic);
	if (outgoing->qos)
		buffer_add_big_endian(&packet, outgoing->packet_id, sizeof(uint16_t));
	if (client->version == MQTT_5)
		fields_add_sized(&packet, properties);
	if (copies_payload)
		buffer_add(&packet, payload);
	mqtt_write(client, buffer_slice(&packet));
	buffer_free(&packet);
	if (!copies_payload &&
	    !client->transport->write_part(client->transport, outgoing->message, payload))
		client->backed_up = true;
}

static size_t footprint_bytes(const struct outgoing *outgoing)
{
	return sizeof(*outgoing) + message_footprint_bytes(outgoing->message) +
	       outgoing->json.length;
}

static void free_buffers(struct outgoing *outgoing)
{
	buffer_free(&outgoing->fields);
	buffer_free(&outgoing->json);
}

static void held_free(struct outgoing *held)
{
	held->source->client->deliveries.held_bytes -= footprint_bytes(held);
	held->source->uses--;
	request_abandon(&held->request);
	link_remove(&held->link);
	message_release(held->message);
	free_buffers(held);
	free(held);
}

/* Returns whether the id is new, as opposed to one that an earlier connection has stored. */
static bool assign_packet_id(struct outgoing *outgoing)
{
	struct mqtt_client *client = outgoing->source->client;
	bool is_stored = outgoing->qos == QOS_EXACTLY_ONCE && mqtt_stores_packets(outgoing->source);
	struct in_flight *reserved = is_stored ? mqtt_find_reserved(client, outgoing->tag) : NULL;
	struct in_flight *flight =
		reserved ? reserved : mqtt_take_packet_id(outgoing->source, outgoing->position);

	flight->stage =
		outgoing->qos == QOS_EXACTLY_ONCE ? FLIGHT_AWAITS_PUBREC : FLIGHT_AWAITS_PUBACK;
	flight->tag = outgoing->tag;
	flight->source = outgoing->source;
	flight->uses_quota = true;
	outgoing->source->uses++;
	outgoing->packet_id = flight->packet_id;
	if (is_stored)
		outgoing->is_duplicate = reserved;
	client->deliveries.quota--;
	return !reserved;
}

static bool has_to_wait(const struct outgoing *outgoing)
{
	const struct mqtt_client *client = outgoing->source->client;

	return client->phase != MQTT_OPEN || !list_empty(&client->filter_answers) ||
	       (outgoing->qos && !client->deliveries.quota);
}

static bool is_for_closing_share(const struct outgoing *outgoing)
{
	const struct mqtt_share *share = mqtt_share_of(outgoing->source);

	return share && share->is_closing && !outgoing->is_settled;
}

static bool may_send_at_once(const struct outgoing *outgoing)
{
	const struct mqtt_client *client = outgoing->source->client;

	return list_empty(&client->deliveries.waiting) && list_empty(&client->deliveries.ready) &&
	       outgoing->fits && !has_to_wait(outgoing) && !is_for_closing_share(outgoing) &&
	       !(outgoing->qos == QOS_EXACTLY_ONCE && client->lasts);
}

void mqtt_deliver(void *context, const struct envelope *envelope, struct delivery_info info)
{
	struct outgoing outgoing = {.source = context,
				    .message = envelope->message,
				    .tag = info.tag,
				    .position = envelope->entry->position,
				    .expires_ms = envelope->entry->expires_ms,
				    .is_settled = info.settled};
	struct mqtt_client *client = outgoing.source->client;

	prepare(&outgoing, envelope);
	if (may_send_at_once(&outgoing)) {
		if (outgoing.qos)
			assign_packet_id(&outgoing);
		write_publish(&outgoing);
		free_buffers(&outgoing);
	} else {
		struct outgoing *held = memory_allocate(sizeof(*held));

		*held = outgoing;
		message_retain(held->message);
		held->source->uses++;
		client->deliveries.held_bytes += footprint_bytes(held);
		list_append(&client->deliveries.waiting, &held->link);
		client->transport->wake(client->transport);
	}
	if (client->backed_up || client->deliveries.held_bytes)
		mqtt_update_writable(client);
}

static void on_confirmed(struct request *request, const struct status *refusal)
{
	struct outgoing *held = CONTAINER_OF(request, struct outgoing, request);
	struct mqtt_client *client = held->source->client;

	if (refusal)
		mqtt_fail_refused(client, refusal);
	held->awaits_confirm = false;
	client->transport->wake(client->transport);
}

static struct request *await_confirm(struct outgoing *held)
{
	held->awaits_confirm = true;
	held->request.done = on_confirmed;
	return &held->request;
}

/* MQTT has a server drop such a message. Here it becomes a dead letter, unless it has QoS 0. */
static void refuse_as_too_large(const struct outgoing *held)
{
	static const char cause[] = "It is larger than the MQTT client's maximum packet size.";
	struct mqtt_client *client = held->source->client;

	if (!held->is_settled)
		client->ops->settle(client->session,
				    (struct settlement){.entry_id = held->tag,
							.outcome = OUTCOME_REJECTED,
							.cause = cause},
				    NULL);
	else
		mqtt_warn(client, "Dropped a message for", cause);
}

/* The delivery uses quota until it has moved, so the member takes no more than it can handle. */
static void adopt(struct outgoing *held, const struct mqtt_share *share)
{
	struct mqtt_client *client = held->source->client;

	client->deliveries.quota--;
	client->deliveries.returning++;
	list_move_last(&client->deliveries.adopted, &held->link);
	client->ops->mqtt_adopt(client->session, held->tag, share->filter.options.subscription_id,
				held->retain, await_confirm(held));
}

static void give_up(struct outgoing *held, enum outcome outcome)
{
	struct mqtt_client *client = held->source->client;

	if (!held->is_settled)
		client->ops->settle(client->session,
				    (struct settlement){.entry_id = held->tag, .outcome = outcome},
				    NULL);
	held_free(held);
}

static void make_ready(struct outgoing *held)
{
	struct mqtt_client *client = held->source->client;
	const struct mqtt_share *share = mqtt_share_of(held->source);
	bool is_stored = held->qos == QOS_EXACTLY_ONCE && client->lasts;

	if (!share && client->deliveries.returning)
		client->deliveries.returning--;
	if (is_for_closing_share(held)) {
		give_up(held, OUTCOME_UNSEEN);
	} else if (held->expires_ms && left_ms(held) <= 0) {
		give_up(held, OUTCOME_EXPIRED);
	} else if (!held->fits) {
		refuse_as_too_large(held);
		held_free(held);
	} else if (share && is_stored) {
		adopt(held, share);
	} else {
		list_move_last(&client->deliveries.ready, &held->link);
		if (held->qos && assign_packet_id(held) && is_stored)
			client->ops->mqtt_note_packet(
				client->session,
				(struct packet_note){held->packet_id, PACKET_SENT, held->tag},
				await_confirm(held));
	}
}

/* What a member has adopted goes first, or a slow one would adopt all the work of its group. */
static struct outgoing *next_waiting(const struct mqtt_deliveries *deliveries)
{
	if (deliveries->returning)
		list_each(held, &deliveries->waiting, struct outgoing, link)
			if (!held->source->is_shared)
				return held;
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed delivery has left the list
	return list_first(&deliveries->waiting, struct outgoing, link);
}

void mqtt_send_held(struct mqtt_client *client)
{
	struct mqtt_deliveries *deliveries = &client->deliveries;

	if (!deliveries->held_bytes)
		return;
	list_each(held, &deliveries->adopted, struct outgoing, link) {
		if (held->awaits_confirm)
			break;
		deliveries->quota++;
		held_free(held);
	}
	for (struct outgoing *held; (held = next_waiting(deliveries)) && !has_to_wait(held);)
		make_ready(held);
	list_each(held, &deliveries->ready, struct outgoing, link) {
		if (held->awaits_confirm || client->phase != MQTT_OPEN)
			break;
		write_publish(held);
		held_free(held);
	}
	mqtt_update_writable(client);
}

void mqtt_free_deliveries(struct mqtt_client *client)
{
	struct mqtt_deliveries *deliveries = &client->deliveries;

	list_append_all(&deliveries->waiting, &deliveries->ready);
	list_append_all(&deliveries->waiting, &deliveries->adopted);
	list_each(held, &deliveries->waiting, struct outgoing, link)
		held_free(held);
	array_free(&deliveries->in_flight);
}
