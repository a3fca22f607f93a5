/*
 * The framing of MQTT's control packets, and the numbers that the specification gives. Any thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/reader.h"
#include "base/status.h"

enum mqtt_version {
	MQTT_3_1 = 3,
	MQTT_3_1_1,
	MQTT_5,
};

enum mqtt_type {
	MQTT_CONNECT = 1,
	MQTT_CONNACK,
	MQTT_PUBLISH,
	MQTT_PUBACK,
	MQTT_PUBREC,
	MQTT_PUBREL,
	MQTT_PUBCOMP,
	MQTT_SUBSCRIBE,
	MQTT_SUBACK,
	MQTT_UNSUBSCRIBE,
	MQTT_UNSUBACK,
	MQTT_PINGREQ,
	MQTT_PINGRESP,
	MQTT_DISCONNECT,
	MQTT_AUTH,
};

extern const char *const mqtt_type_names[];

enum mqtt_reason {
	REASON_SUCCESS = 0x00,
	REASON_NO_SUBSCRIPTION_EXISTED = 0x11,
	REASON_CONTINUE_AUTHENTICATION = 0x18,
	REASON_UNSPECIFIED = 0x80, /* this and all above are failures */
	REASON_MALFORMED = 0x81,
	REASON_PROTOCOL_ERROR = 0x82,
	REASON_IMPLEMENTATION_SPECIFIC = 0x83,
	REASON_UNSUPPORTED_VERSION = 0x84,
	REASON_CLIENT_ID_INVALID = 0x85,
	REASON_BAD_LOGIN = 0x86,
	REASON_NOT_AUTHORIZED = 0x87,
	REASON_SERVER_UNAVAILABLE = 0x88,
	REASON_SERVER_BUSY = 0x89,
	REASON_SERVER_SHUTTING_DOWN = 0x8b,
	REASON_BAD_AUTHENTICATION_METHOD = 0x8c,
	REASON_KEEP_ALIVE_TIMEOUT = 0x8d,
	REASON_SESSION_TAKEN_OVER = 0x8e,
	REASON_TOPIC_FILTER_INVALID = 0x8f,
	REASON_TOPIC_NAME_INVALID = 0x90,
	REASON_PACKET_ID_NOT_FOUND = 0x92,
	REASON_RECEIVE_MAXIMUM_EXCEEDED = 0x93,
	REASON_TOPIC_ALIAS_INVALID = 0x94,
	REASON_PACKET_TOO_LARGE = 0x95,
	REASON_QUOTA_EXCEEDED = 0x97,
	REASON_ADMINISTRATIVE_ACTION = 0x98,
	REASON_PAYLOAD_FORMAT_INVALID = 0x99,
};

/* The flags of a PUBLISH. */
enum {
	PUBLISH_RETAIN = 1 << 0,
	PUBLISH_QOS_SHIFT = 1,
	PUBLISH_DUP = 1 << 3,
};

enum {
	MQTT_MAX_BODY_BYTES = (1 << 28) - 1,
	MQTT_MAX_HEADER_BYTES = 5,
};

/* A refusal, with the reason code that MQTT 5 has for it. */
struct mqtt_fault {
	enum mqtt_reason reason;
	struct status status;
};

/* For `return mqtt_fault(...)`. The rest are the format and its arguments. */
#define mqtt_fault(fault, code, ...) \
	((fault)->reason = (code), status_fail(&(fault)->status, STATUS_INVALID, __VA_ARGS__))

struct mqtt_packet {
	enum mqtt_type type;
	uint8_t flags;
	struct slice body;
};

enum mqtt_framing {
	MQTT_INCOMPLETE,
	MQTT_COMPLETE,
	MQTT_FAULT,
};

/* Takes a whole packet off the input. One of more than `max_bytes` is refused from its header. */
enum mqtt_framing mqtt_take_packet(struct slice *input, size_t max_bytes,
				   struct mqtt_packet *packet, struct mqtt_fault *fault);

/* The flags that every packet of that type has, if it is no PUBLISH. */
uint8_t mqtt_fixed_flags(enum mqtt_type type);

/* Each of these fails the reader on what the specification calls malformed. */
uint16_t mqtt_read_u16(struct reader *reader);
uint32_t mqtt_read_varint(struct reader *reader);
struct slice mqtt_read_binary(struct reader *reader);
struct slice mqtt_read_string(struct reader *reader);

bool mqtt_is_string(struct slice text);

size_t mqtt_varint_bytes(size_t number);

/* The size of a whole packet. */
static inline size_t mqtt_packet_bytes(size_t body_bytes)
{
	return 1 + mqtt_varint_bytes(body_bytes) + body_bytes;
}

void mqtt_add_header(struct buffer *out, enum mqtt_type type, uint8_t flags, size_t body_bytes);

/* Adds a string or binary data, which must have at most 65,535 bytes. */
void mqtt_add_sized(struct buffer *out, struct slice bytes);
