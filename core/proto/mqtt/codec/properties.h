/*
 * The properties of MQTT 5's packets. Any thread. One table gives each its type, and the packets in
 * which a client may send it.
 */
#pragma once

#include "proto/mqtt/codec/packet.h"

enum mqtt_property {
	PROPERTY_PAYLOAD_FORMAT = 0x01,
	PROPERTY_MESSAGE_EXPIRY = 0x02,
	PROPERTY_CONTENT_TYPE = 0x03,
	PROPERTY_RESPONSE_TOPIC = 0x08,
	PROPERTY_CORRELATION_DATA = 0x09,
	PROPERTY_SUBSCRIPTION_ID = 0x0b,
	PROPERTY_SESSION_EXPIRY = 0x11,
	PROPERTY_ASSIGNED_CLIENT_ID = 0x12,
	PROPERTY_SERVER_KEEP_ALIVE = 0x13,
	PROPERTY_AUTHENTICATION_METHOD = 0x15,
	PROPERTY_AUTHENTICATION_DATA = 0x16,
	PROPERTY_REQUEST_PROBLEM_INFORMATION = 0x17,
	PROPERTY_WILL_DELAY = 0x18,
	PROPERTY_REQUEST_RESPONSE_INFORMATION = 0x19,
	PROPERTY_SERVER_REFERENCE = 0x1c,
	PROPERTY_REASON_STRING = 0x1f,
	PROPERTY_RECEIVE_MAXIMUM = 0x21,
	PROPERTY_TOPIC_ALIAS_MAXIMUM = 0x22,
	PROPERTY_TOPIC_ALIAS = 0x23,
	PROPERTY_USER = 0x26,
	PROPERTY_MAXIMUM_PACKET_SIZE = 0x27,
	PROPERTY_END,
};

/* Stands for the will of a CONNECT, where the type of a packet is expected. */
#define MQTT_WILL ((enum mqtt_type)0)

/* One property. It borrows from the packet. */
struct mqtt_value {
	enum mqtt_property id;
	uint32_t number;
	struct slice name; /* only of a user property */
	struct slice bytes;
};

/* A list that has been checked. The zero list is empty. */
struct mqtt_properties {
	uint64_t present; /* a bit for each id */
	struct slice encoded;
};

/* Reads a list with its length, and checks it for a packet of that type. */
bool mqtt_read_properties(struct reader *reader, enum mqtt_type type,
			  struct mqtt_properties *properties, struct mqtt_fault *fault);

/* Reads the next of `encoded`. False at the end, and on malformed input, which fails the reader. */
bool mqtt_next_property(struct reader *reader, struct mqtt_value *value);

static inline bool mqtt_has(const struct mqtt_properties *properties, enum mqtt_property id)
{
	return properties->present >> id & 1;
}

uint32_t mqtt_number(const struct mqtt_properties *properties, enum mqtt_property id,
		     uint32_t if_absent);

/* A string or binary data. Empty if it is absent. */
struct slice mqtt_bytes(const struct mqtt_properties *properties, enum mqtt_property id);

void mqtt_put_number(struct buffer *out, enum mqtt_property id, uint32_t number);
void mqtt_put_bytes(struct buffer *out, enum mqtt_property id, struct slice bytes);
