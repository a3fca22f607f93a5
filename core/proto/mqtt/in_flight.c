/*
 * The packet ids of the deliveries that a client has yet to finish, and its answers to them. Loop
 * thread. The ids are in the order of their sending, which is the order in which clients answer.
 */
#include "base/text.h"
#include "proto/mqtt/client.h"

static struct in_flight *find(const struct mqtt_client *client, uint16_t packet_id)
{
	array_each(flight, &client->deliveries.in_flight)
		if (flight->packet_id == packet_id)
			return flight;
	return NULL;
}

struct in_flight *mqtt_find_reserved(const struct mqtt_client *client, uint64_t tag)
{
	array_each(flight, &client->deliveries.in_flight)
		if (flight->stage == FLIGHT_RESERVED && flight->tag == tag)
			return flight;
	return NULL;
}

static struct in_flight *add(struct mqtt_client *client, uint16_t packet_id)
{
	__typeof__(client->deliveries.in_flight) *flights = &client->deliveries.in_flight;

	array_push(flights, (struct in_flight){.packet_id = packet_id});
	return &flights->items[flights->count - 1];
}

/* Shared filters count from the middle, so that they seldom take the ids of the backlog. */
struct in_flight *mqtt_take_packet_id(const struct mqtt_source *source, uint64_t position)
{
	struct mqtt_client *client = source->client;
	uint64_t offset = source->is_shared ? UINT16_MAX / 2 : 0;
	uint16_t packet_id = (uint16_t)((offset + position - 1) % UINT16_MAX + 1);

	while (find(client, packet_id))
		packet_id = (uint16_t)(packet_id % UINT16_MAX + 1);
	return add(client, packet_id);
}

void mqtt_recall_packet(struct mqtt_client *client, struct packet_note note)
{
	struct in_flight *flight = add(client, note.packet_id);

	flight->stage = note.stage == PACKET_SENT ? FLIGHT_RESERVED : FLIGHT_AWAITS_PUBCOMP;
	flight->tag = note.tag;
}

/*
 * A connection's quota starts afresh. But a client that reconnects and never sends PUBCOMP would
 * then use up all ids, so the releases beyond what one connection can leave do count against it.
 */
void mqtt_resend_releases(struct mqtt_client *client)
{
	struct mqtt_deliveries *deliveries = &client->deliveries;
	uint32_t count = 0;

	array_each(flight, &deliveries->in_flight) {
		if (flight->stage != FLIGHT_AWAITS_PUBCOMP)
			continue;
		flight->uses_quota =
			++count > client->options->mqtt_max_in_flight && deliveries->quota;
		deliveries->quota -= flight->uses_quota;
		mqtt_write_answer(client, MQTT_PUBREL, flight->packet_id, REASON_SUCCESS,
				  (struct slice){0});
	}
}

static void leave_source(struct in_flight *flight)
{
	if (flight->source)
		flight->source->uses--;
	flight->source = NULL;
}

static void finish(struct mqtt_client *client, struct in_flight *flight)
{
	struct mqtt_deliveries *deliveries = &client->deliveries;

	if (flight->stage != FLIGHT_AWAITS_PUBACK && client->lasts)
		client->ops->mqtt_note_packet(client->session,
					      (struct packet_note){.packet_id = flight->packet_id,
								   .stage = PACKET_COMPLETE},
					      NULL);
	leave_source(flight);
	deliveries->quota += flight->uses_quota;
	array_remove(&deliveries->in_flight, (size_t)(flight - deliveries->in_flight.items));
}

/* MQTT never sends a message again that the client has refused, so it becomes a dead letter. */
static void settle(struct mqtt_client *client, const struct in_flight *flight,
		   const struct mqtt_answer *answer, struct request *request)
{
	struct settlement settlement = {.entry_id = flight->tag};
	struct buffer cause = {0};

	if (answer->reason >= REASON_UNSPECIFIED) {
		buffer_printf(&cause, "The MQTT client refused it with the reason code 0x%02X. ",
			      answer->reason);
		buffer_add(&cause,
			   text_prefix(mqtt_bytes(&answer->properties, PROPERTY_REASON_STRING),
				       LIMIT_REASON_BYTES));
		cause.length = slice_trim(buffer_slice(&cause)).length;
		settlement.outcome = OUTCOME_REJECTED;
		settlement.cause = buffer_string(&cause);
	}
	client->ops->settle(client->session, settlement, request);
	buffer_free(&cause);
}

void mqtt_abandon_shared_exchanges(struct mqtt_client *client)
{
	static const char cause[] = "Its MQTT client may have received it with QoS 2, and the "
				    "session ended before it said so.";

	array_each(flight, &client->deliveries.in_flight) {
		if (flight->stage != FLIGHT_AWAITS_PUBREC || !flight->source ||
		    !flight->source->is_shared)
			continue;
		client->ops->settle(client->session,
				    (struct settlement){.entry_id = flight->tag,
							.outcome = OUTCOME_REJECTED,
							.cause = cause},
				    NULL);
		leave_source(flight);
	}
}

/* PUBREL lets the client forget the id, so it goes out only once the message cannot come again. */
static void handle_pubrec(struct mqtt_client *client, struct in_flight *flight,
			  const struct mqtt_answer *answer)
{
	struct request *pubrel = mqtt_answer(client, MQTT_PUBREL, flight->packet_id);

	if (client->lasts)
		client->ops->mqtt_note_packet(
			client->session,
			(struct packet_note){flight->packet_id, PACKET_RECEIVED, flight->tag},
			pubrel);
	else
		settle(client, flight, answer, pubrel);
	flight->stage = FLIGHT_AWAITS_PUBCOMP;
	leave_source(flight);
}

bool mqtt_handle_acknowledgement(struct mqtt_client *client, enum mqtt_type type,
				 const struct mqtt_answer *answer, struct mqtt_fault *fault)
{
	struct in_flight *flight = find(client, answer->packet_id);
	bool is_refusal = answer->reason >= REASON_UNSPECIFIED;

	/* A client may still answer what an earlier connection has sent. That comes again. */
	if (!flight || flight->stage == FLIGHT_RESERVED) {
		if (!flight && type == MQTT_PUBREC && !is_refusal)
			mqtt_write_answer(client, MQTT_PUBREL, answer->packet_id,
					  REASON_PACKET_ID_NOT_FOUND, (struct slice){0});
		return true;
	}
	if ((type == MQTT_PUBACK) != (flight->stage == FLIGHT_AWAITS_PUBACK) ||
	    (type == MQTT_PUBCOMP && flight->stage != FLIGHT_AWAITS_PUBCOMP))
		return mqtt_fault(
			fault, REASON_PROTOCOL_ERROR,
			"A %s is not the next step for the packet id %u; check the client.",
			mqtt_type_names[type], answer->packet_id);
	if (type == MQTT_PUBREC && !is_refusal) {
		handle_pubrec(client, flight, answer);
		return true;
	}
	if (flight->stage != FLIGHT_AWAITS_PUBCOMP)
		settle(client, flight, answer, NULL);
	finish(client, flight);
	return true;
}
