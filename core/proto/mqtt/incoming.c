/*
 * The messages that a client publishes. Loop thread. One with QoS 2 is sent on at once, and the
 * broker remembers its packet id until PUBREL.
 */
#include "message/mqtt/names.h"
#include "proto/mqtt/client.h"
#include "proto/mqtt/codec/conversion.h"

struct message *mqtt_read_message(const struct mqtt_client *client,
				  const struct mqtt_publication *publication, struct buffer *name,
				  struct address *address, struct mqtt_fault *fault)
{
	*address = mqtt_address_of(name, publication->topic);
	if (publication->retain && (address->type != DESTINATION_TOPIC || address->temporary)) {
		(void)mqtt_fault(
			fault, REASON_IMPLEMENTATION_SPECIFIC,
			"Only a permanent topic retains a message; publish without Retain.");
		return NULL;
	}
	return mqtt_message_of(
		publication,
		(struct headers){.sender = slice_of(client->principal->name),
				 .input = client->transport->input,
				 .timestamp_ms = client->ops->now_ms(client->session)},
		fault);
}

/* Counts the publish against the receive maximum. Returns its answer, or NULL for QoS 0. */
static struct request *start_exchange(struct mqtt_client *client,
				      const struct mqtt_publication *publication)
{
	if (publication->qos == QOS_AT_MOST_ONCE)
		return NULL;
	if (publication->qos == QOS_AT_LEAST_ONCE) {
		client->unacknowledged++;
		return mqtt_answer(client, MQTT_PUBACK, publication->packet_id);
	}
	id_set_add(&client->unreleased_ids, publication->packet_id);
	return mqtt_answer(client, MQTT_PUBREC, publication->packet_id);
}

static bool check_receive_maximum(const struct mqtt_client *client,
				  const struct mqtt_publication *publication,
				  struct mqtt_fault *fault)
{
	return client->version < MQTT_5 || !publication->qos ||
	       client->unacknowledged + client->unreleased_ids.count < LIMIT_MQTT_RECEIVE_MAXIMUM ||
	       id_set_has(&client->unreleased_ids, publication->packet_id) ||
	       mqtt_fault(
		       fault, REASON_RECEIVE_MAXIMUM_EXCEEDED,
		       "The client has %d publishes unacknowledged, which is the receive maximum; "
		       "wait for answers.",
		       LIMIT_MQTT_RECEIVE_MAXIMUM);
}

bool mqtt_handle_publish(struct mqtt_client *client, const struct mqtt_packet *packet,
			 struct mqtt_fault *fault)
{
	struct mqtt_publication publication;

	if (!mqtt_decode_publish(packet, client->version, &publication, fault) ||
	    !mqtt_resolve_alias(client, &publication, fault) ||
	    !check_receive_maximum(client, &publication, fault))
		return false;

	struct request *answer = start_exchange(client, &publication);
	struct send_spec spec = {
		.packet_id = publication.qos == QOS_EXACTLY_ONCE ? publication.packet_id : 0};
	struct buffer name = {0};

	spec.message = mqtt_read_message(client, &publication, &name, &spec.address, fault);

	bool is_answered = spec.message || answer;

	if (spec.message)
		client->ops->send(client->session, &spec, answer);
	else if (answer)
		mqtt_refuse_answer(answer, fault);
	message_release(spec.message);
	buffer_free(&name);
	return is_answered;
}

void mqtt_handle_pubrel(struct mqtt_client *client, uint16_t packet_id)
{
	client->ops->mqtt_release(client->session, packet_id,
				  mqtt_answer(client, MQTT_PUBCOMP, packet_id));
}
