#include "proto/mqtt/codec/packet.h"

#include "base/fields.h"
#include "base/text.h"

enum {
	TYPE_SHIFT = 4,
	FLAGS_MASK = 0x0f,
	VARINT_MORE = 0x80,
	VARINT_BITS = 7,
	VARINT_MAX_BYTES = 4,
};

const char *const mqtt_type_names[] = {
	"packet of type 0", "CONNECT",  "CONNACK",    "PUBLISH", "PUBACK",      "PUBREC",
	"PUBREL",           "PUBCOMP",  "SUBSCRIBE",  "SUBACK",  "UNSUBSCRIBE", "UNSUBACK",
	"PINGREQ",          "PINGRESP", "DISCONNECT", "AUTH",
};

uint8_t mqtt_fixed_flags(enum mqtt_type type)
{
	bool needs_answer =
		type == MQTT_PUBREL || type == MQTT_SUBSCRIBE || type == MQTT_UNSUBSCRIBE;

	return needs_answer ? 1 << PUBLISH_QOS_SHIFT : 0;
}

uint16_t mqtt_read_u16(struct reader *reader)
{
	return (uint16_t)reader_big_endian(reader, sizeof(uint16_t));
}

uint32_t mqtt_read_varint(struct reader *reader)
{
	uint32_t number = 0;

	for (unsigned i = 0; i < VARINT_MAX_BYTES; i++) {
		uint8_t byte = reader_byte(reader);

		number |= (uint32_t)(byte & ~VARINT_MORE) << (VARINT_BITS * i);
		if (!(byte & VARINT_MORE))
			return number;
	}
	reader_fail(reader);
	return 0;
}

struct slice mqtt_read_binary(struct reader *reader)
{
	return reader_bytes(reader, mqtt_read_u16(reader));
}

bool mqtt_is_string(struct slice text)
{
	return text_is_utf8(text) && !slice_has(text, '\0');
}

struct slice mqtt_read_string(struct reader *reader)
{
	struct slice text = mqtt_read_binary(reader);

	if (!mqtt_is_string(text))
		reader_fail(reader);
	return text;
}

enum mqtt_framing mqtt_take_packet(struct slice *input, size_t max_bytes,
				   struct mqtt_packet *packet, struct mqtt_fault *fault)
{
	struct reader reader = reader_of(*input);
	uint8_t first = reader_byte(&reader);
	size_t body_bytes = mqtt_read_varint(&reader);

	if (reader.failed && input->length < MQTT_MAX_HEADER_BYTES)
		return MQTT_INCOMPLETE;
	*packet = (struct mqtt_packet){.type = first >> TYPE_SHIFT, .flags = first & FLAGS_MASK};
	if (reader.failed) {
		(void)mqtt_fault(
			fault, REASON_MALFORMED,
			"The length of a packet has more than four bytes; check the client.");
		return MQTT_FAULT;
	}
	if (mqtt_packet_bytes(body_bytes) > max_bytes) {
		(void)mqtt_fault(
			fault, REASON_PACKET_TOO_LARGE,
			"A %s has %zu bytes, and the limit is %zu; send less%s.",
			mqtt_type_names[packet->type], mqtt_packet_bytes(body_bytes), max_bytes,
			packet->type == MQTT_PUBLISH ? ", or raise limits.message_bytes" : "");
		return MQTT_FAULT;
	}
	packet->body = reader_bytes(&reader, body_bytes);
	if (reader.failed)
		return MQTT_INCOMPLETE;
	*input = reader.rest;
	return MQTT_COMPLETE;
}

size_t mqtt_varint_bytes(size_t number)
{
	size_t bytes = 1;

	while (number >>= VARINT_BITS)
		bytes++;
	return bytes;
}

void mqtt_add_header(struct buffer *out, enum mqtt_type type, uint8_t flags, size_t body_bytes)
{
	buffer_add_byte(out, (uint8_t)(type << TYPE_SHIFT | flags));
	fields_add_varint(out, body_bytes);
}

void mqtt_add_sized(struct buffer *out, struct slice bytes)
{
	buffer_add_big_endian(out, bytes.length, sizeof(uint16_t));
	buffer_add(out, bytes);
}
