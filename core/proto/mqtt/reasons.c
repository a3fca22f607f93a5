/*
 * Words a refusal for an MQTT client: its reason code, its text, and the packet that ends a
 * connection. Loop thread. Each type of packet may have only some of the codes.
 */
#include "base/fields.h"
#include "base/text.h"
#include "proto/mqtt/client.h"

static bool is_limit(enum status_code code)
{
	return code == STATUS_FULL || code == STATUS_DISK_FULL || code == STATUS_TOO_LARGE ||
	       code == STATUS_TOO_MANY_PRODUCERS || code == STATUS_TOO_MANY_REQUESTS;
}

static enum mqtt_reason connack_reason(enum status_code code)
{
	switch (code) {
	case STATUS_UNAUTHORIZED:
		return REASON_BAD_LOGIN;
	case STATUS_INVALID:
	case STATUS_NOT_FOUND:
	case STATUS_GONE:
		return REASON_TOPIC_NAME_INVALID;
	case STATUS_BUSY:
	case STATUS_CLIENT_ID_IN_USE:
		return REASON_SERVER_BUSY;
	default:
		return REASON_SERVER_UNAVAILABLE;
	}
}

static enum mqtt_reason disconnect_reason(enum status_code code)
{
	switch (code) {
	case STATUS_CLIENT_ID_IN_USE:
		return REASON_SESSION_TAKEN_OVER;
	case STATUS_UNAVAILABLE:
		return REASON_SERVER_SHUTTING_DOWN;
	case STATUS_WRONG_STATE:
		return REASON_QUOTA_EXCEEDED;
	default:
		return REASON_ADMINISTRATIVE_ACTION;
	}
}

enum mqtt_reason mqtt_reason_for(enum mqtt_type type, const struct status *status)
{
	enum status_code code = status->code;

	if (code == STATUS_FORBIDDEN || (code == STATUS_UNAUTHORIZED && type != MQTT_CONNACK))
		return REASON_NOT_AUTHORIZED;
	if (is_limit(code) && type != MQTT_UNSUBACK)
		return REASON_QUOTA_EXCEEDED;
	switch (type) {
	case MQTT_CONNACK:
		return connack_reason(code);
	case MQTT_DISCONNECT:
		return disconnect_reason(code);
	case MQTT_PUBREL:
	case MQTT_PUBCOMP:
		return REASON_PACKET_ID_NOT_FOUND;
	case MQTT_SUBACK:
	case MQTT_UNSUBACK:
		if (type == MQTT_UNSUBACK && code == STATUS_NOT_FOUND)
			return REASON_NO_SUBSCRIPTION_EXISTED;
		return code == STATUS_INVALID ? REASON_TOPIC_FILTER_INVALID : REASON_UNSPECIFIED;
	default:
		return code == STATUS_INVALID || code == STATUS_NOT_FOUND || code == STATUS_GONE
			       ? REASON_TOPIC_NAME_INVALID
			       : REASON_IMPLEMENTATION_SPECIFIC;
	}
}

void mqtt_add_reason_string(struct buffer *out, const struct mqtt_client *client,
			    enum mqtt_type type, struct slice text, size_t other_bytes)
{
	struct buffer printable = {0};
	struct buffer list = {0};

	if (text.length &&
	    (client->wants_reason_strings || type == MQTT_CONNACK || type == MQTT_DISCONNECT)) {
		text_add_printable(&printable, text);
		mqtt_put_bytes(&list, PROPERTY_REASON_STRING, buffer_slice(&printable));
	}
	if (mqtt_packet_bytes(other_bytes + mqtt_varint_bytes(list.length) + list.length) >
	    client->max_packet_bytes)
		list.length = 0;
	fields_add_sized(out, buffer_slice(&list));
	buffer_free(&printable);
	buffer_free(&list);
}

/* The return code of a CONNACK before MQTT 5, or 0 if the connection must just be closed. */
static uint8_t return_code(enum mqtt_reason reason)
{
	enum {
		BAD_VERSION = 1,
		BAD_CLIENT_ID,
		UNAVAILABLE,
		BAD_LOGIN,
		NOT_AUTHORIZED,
	};

	switch (reason) {
	case REASON_UNSUPPORTED_VERSION:
		return BAD_VERSION;
	case REASON_CLIENT_ID_INVALID:
		return BAD_CLIENT_ID;
	case REASON_SERVER_UNAVAILABLE:
	case REASON_SERVER_BUSY:
	case REASON_QUOTA_EXCEEDED:
		return UNAVAILABLE;
	case REASON_BAD_LOGIN:
		return BAD_LOGIN;
	case REASON_NOT_AUTHORIZED:
		return NOT_AUTHORIZED;
	default:
		return 0;
	}
}

struct blob *mqtt_failure_packet(const struct mqtt_client *client, enum mqtt_reason reason,
				 const struct status *status)
{
	enum mqtt_type type = client->phase < MQTT_OPEN ? MQTT_CONNACK : MQTT_DISCONNECT;
	struct buffer body = {0};
	struct buffer packet = {0};

	if (client->version < MQTT_5 && (type == MQTT_DISCONNECT || !return_code(reason)))
		return NULL;
	if (type == MQTT_CONNACK)
		buffer_add_byte(&body, 0);
	buffer_add_byte(&body, client->version == MQTT_5 ? (uint8_t)reason : return_code(reason));
	if (client->version == MQTT_5)
		mqtt_add_reason_string(&body, client, type, slice_of(status->detail), body.length);
	mqtt_add_header(&packet, type, 0, body.length);
	buffer_add(&packet, buffer_slice(&body));

	struct blob *blob = blob_create(buffer_slice(&packet));

	buffer_free(&body);
	buffer_free(&packet);
	return blob;
}
