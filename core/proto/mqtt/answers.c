/*
 * PUBACK, PUBREC, PUBREL and PUBCOMP, each sent once the broker has confirmed or refused its step.
 * Loop thread. Before MQTT 5 an answer cannot refuse, so a refusal closes the connection, and the
 * client keeps the message.
 */
#include "proto/mqtt/client.h"

struct pending_answer {
	struct request request;
	struct link link;
	struct mqtt_client *client;
	enum mqtt_type type;
	uint16_t packet_id;
	bool is_due;
	bool is_withheld;
	enum mqtt_reason reason;
	char *text; /* of a refusal, or NULL */
};

void mqtt_write_answer(struct mqtt_client *client, enum mqtt_type type, uint16_t packet_id,
		       enum mqtt_reason reason, struct slice text)
{
	struct buffer body = {0};

	buffer_add_big_endian(&body, packet_id, sizeof(packet_id));
	if (client->version == MQTT_5 && reason) {
		buffer_add_byte(&body, (uint8_t)reason);
		mqtt_add_reason_string(&body, client, type, text, body.length);
	}
	mqtt_write_packet(client, type, buffer_slice(&body));
	buffer_free(&body);
}

static void answer_free(struct pending_answer *answer)
{
	answer->client->answer_count--;
	link_remove(&answer->link);
	free(answer->text);
	free(answer);
}

static void send_answer(struct pending_answer *answer)
{
	struct mqtt_client *client = answer->client;

	if (answer->type == MQTT_PUBACK)
		client->unacknowledged--;
	else if (answer->type == MQTT_PUBCOMP || (answer->type == MQTT_PUBREC && answer->reason))
		id_set_remove(&client->unreleased_ids, answer->packet_id);
	if (!answer->is_withheld && client->phase != MQTT_CLOSED)
		mqtt_write_answer(client, answer->type, answer->packet_id, answer->reason,
				  slice_of(answer->text));
	answer_free(answer);
}

static bool is_ordered(enum mqtt_type type)
{
	return type == MQTT_PUBACK || type == MQTT_PUBREC;
}

static void make_due(struct pending_answer *answer)
{
	struct mqtt_client *client = answer->client;
	bool stops_reading = client->answer_count >= MQTT_MAX_ANSWERS;

	answer->is_due = true;
	if (!is_ordered(answer->type))
		send_answer(answer);
	list_each(first, &client->publish_answers, struct pending_answer, link) {
		if (!first->is_due)
			break;
		send_answer(first);
	}
	if (stops_reading || client->phase == MQTT_CLOSING)
		client->transport->wake(client->transport);
}

static void refuse(struct pending_answer *answer, enum mqtt_reason reason,
		   const struct status *status)
{
	answer->reason = reason;
	answer->text = slice_to_string(slice_of(status->detail));
	answer->is_withheld = is_ordered(answer->type) ? answer->client->version < MQTT_5 ||
								 status->code == STATUS_UNAVAILABLE
						       : status->code != STATUS_NOT_FOUND;
	if (answer->is_withheld)
		mqtt_fail_refused(answer->client, status);
	make_due(answer);
}

void mqtt_refuse_answer(struct request *request, const struct mqtt_fault *fault)
{
	refuse(CONTAINER_OF(request, struct pending_answer, request), fault->reason,
	       &fault->status);
}

static void on_result(struct request *request, const struct status *refusal)
{
	struct pending_answer *answer = CONTAINER_OF(request, struct pending_answer, request);

	if (!refusal) {
		make_due(answer);
	} else if (refusal->code == STATUS_GONE && answer->client->version < MQTT_5) {
		/* Unless it is confirmed, a reply to a requester that has gone never stops coming.
		 */
		mqtt_events.refused(answer->client, refusal);
		make_due(answer);
	} else {
		refuse(answer, mqtt_reason_for(answer->type, refusal), refusal);
	}
}

struct request *mqtt_answer(struct mqtt_client *client, enum mqtt_type type, uint16_t packet_id)
{
	struct pending_answer *answer = memory_allocate(sizeof(*answer));

	*answer = (struct pending_answer){
		.request.done = on_result, .client = client, .type = type, .packet_id = packet_id};
	list_append(is_ordered(type) ? &client->publish_answers : &client->other_answers,
		    &answer->link);
	client->answer_count++;
	return &answer->request;
}

void mqtt_abandon_answers(struct mqtt_client *client)
{
	list_append_all(&client->other_answers, &client->publish_answers);
	list_each(answer, &client->other_answers, struct pending_answer, link) {
		request_abandon(&answer->request);
		answer_free(answer);
	}
}
