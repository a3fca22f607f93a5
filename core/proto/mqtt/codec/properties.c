#include "proto/mqtt/codec/properties.h"

#include "base/fields.h"

enum value_form {
	FORM_UNKNOWN,
	FORM_FLAG, /* a byte that is 0 or 1 */
	FORM_U16,
	FORM_U32,
	FORM_VARINT,
	FORM_STRING,
	FORM_BINARY,
	FORM_PAIR,
};

#define IN(type) (1U << MQTT_##type)
#define IN_MESSAGES (IN(PUBLISH) | IN(WILL))
#define IN_ACKS (IN(PUBACK) | IN(PUBREC) | IN(PUBREL) | IN(PUBCOMP))

static const struct {
	enum value_form form;
	unsigned packets; /* in which a client may send it */
	bool is_never_zero;
} definitions[PROPERTY_END] = {
	[PROPERTY_PAYLOAD_FORMAT] = {FORM_FLAG, IN_MESSAGES, false},
	[PROPERTY_MESSAGE_EXPIRY] = {FORM_U32, IN_MESSAGES, false},
	[PROPERTY_CONTENT_TYPE] = {FORM_STRING, IN_MESSAGES, false},
	[PROPERTY_RESPONSE_TOPIC] = {FORM_STRING, IN_MESSAGES, false},
	[PROPERTY_CORRELATION_DATA] = {FORM_BINARY, IN_MESSAGES, false},
	[PROPERTY_SUBSCRIPTION_ID] = {FORM_VARINT, IN(SUBSCRIBE), true},
	[PROPERTY_SESSION_EXPIRY] = {FORM_U32, IN(CONNECT) | IN(DISCONNECT), false},
	[PROPERTY_ASSIGNED_CLIENT_ID] = {FORM_STRING, 0, false},
	[PROPERTY_SERVER_KEEP_ALIVE] = {FORM_U16, 0, false},
	[PROPERTY_AUTHENTICATION_METHOD] = {FORM_STRING, IN(CONNECT) | IN(AUTH), false},
	[PROPERTY_AUTHENTICATION_DATA] = {FORM_BINARY, IN(CONNECT) | IN(AUTH), false},
	[PROPERTY_REQUEST_PROBLEM_INFORMATION] = {FORM_FLAG, IN(CONNECT), false},
	[PROPERTY_WILL_DELAY] = {FORM_U32, IN(WILL), false},
	[PROPERTY_REQUEST_RESPONSE_INFORMATION] = {FORM_FLAG, IN(CONNECT), false},
	[PROPERTY_SERVER_REFERENCE] = {FORM_STRING, IN(DISCONNECT), false},
	[PROPERTY_REASON_STRING] = {FORM_STRING, IN_ACKS | IN(DISCONNECT) | IN(AUTH), false},
	[PROPERTY_RECEIVE_MAXIMUM] = {FORM_U16, IN(CONNECT), true},
	[PROPERTY_TOPIC_ALIAS_MAXIMUM] = {FORM_U16, IN(CONNECT), false},
	[PROPERTY_TOPIC_ALIAS] = {FORM_U16, IN(PUBLISH), false},
	[PROPERTY_USER] = {FORM_PAIR, ~0U, false},
	[PROPERTY_MAXIMUM_PACKET_SIZE] = {FORM_U32, IN(CONNECT), true},
};

static size_t width_of(enum value_form form)
{
	return form == FORM_FLAG ? 1 : form == FORM_U16 ? sizeof(uint16_t) : sizeof(uint32_t);
}

/* MQTT 5 allows only the shortest form of a number. */
static uint32_t read_shortest_varint(struct reader *reader)
{
	size_t bytes_before = reader->rest.length;
	uint32_t number = mqtt_read_varint(reader);

	if (bytes_before - reader->rest.length != mqtt_varint_bytes(number))
		reader_fail(reader);
	return number;
}

bool mqtt_next_property(struct reader *reader, struct mqtt_value *value)
{
	if (!reader_has_more(reader))
		return false;

	uint32_t id = read_shortest_varint(reader);
	enum value_form form = id < PROPERTY_END ? definitions[id].form : FORM_UNKNOWN;

	*value = (struct mqtt_value){.id = (enum mqtt_property)id};
	if (form == FORM_PAIR)
		value->name = mqtt_read_string(reader);
	if (form == FORM_UNKNOWN)
		reader_fail(reader);
	else if (form == FORM_PAIR || form == FORM_STRING)
		value->bytes = mqtt_read_string(reader);
	else if (form == FORM_BINARY)
		value->bytes = mqtt_read_binary(reader);
	else if (form == FORM_VARINT)
		value->number = read_shortest_varint(reader);
	else
		value->number = (uint32_t)reader_big_endian(reader, width_of(form));
	return !reader->failed;
}

static bool check_value(const struct mqtt_value *value, enum mqtt_type type,
			const struct mqtt_properties *earlier, struct mqtt_fault *fault)
{
	const char *place = type == MQTT_WILL ? "will" : mqtt_type_names[type];

	if (!(definitions[value->id].packets >> type & 1))
		return mqtt_fault(fault,
				  value->id == PROPERTY_SUBSCRIPTION_ID && type == MQTT_PUBLISH
					  ? REASON_PROTOCOL_ERROR
					  : REASON_MALFORMED,
				  "A client's %s cannot have the property 0x%02X; leave it out.",
				  place, value->id);
	if (value->id != PROPERTY_USER && mqtt_has(earlier, value->id))
		return mqtt_fault(fault, REASON_PROTOCOL_ERROR,
				  "A %s has the property 0x%02X twice; send it once.", place,
				  value->id);
	if ((definitions[value->id].is_never_zero && !value->number) ||
	    (definitions[value->id].form == FORM_FLAG && value->number > 1))
		return mqtt_fault(fault, REASON_PROTOCOL_ERROR,
				  "The property 0x%02X of a %s cannot be %u; leave it out.",
				  value->id, place, value->number);
	return true;
}

bool mqtt_read_properties(struct reader *reader, enum mqtt_type type,
			  struct mqtt_properties *properties, struct mqtt_fault *fault)
{
	size_t bytes = read_shortest_varint(reader);

	*properties = (struct mqtt_properties){.encoded = reader_bytes(reader, bytes)};

	struct reader list = reader_of(properties->encoded);

	for (struct mqtt_value value; mqtt_next_property(&list, &value);) {
		if (!check_value(&value, type, properties, fault))
			return false;
		properties->present |= UINT64_C(1) << value.id;
	}
	return (!reader->failed && !list.failed) ||
	       mqtt_fault(fault, REASON_MALFORMED,
			  "The properties of a packet are cut short, unknown, or have text that is "
			  "not UTF-8; check the client.");
}

static struct mqtt_value find(const struct mqtt_properties *properties, enum mqtt_property id)
{
	struct reader list = reader_of(properties->encoded);

	for (struct mqtt_value value; mqtt_next_property(&list, &value);)
		if (value.id == id)
			return value;
	return (struct mqtt_value){0};
}

uint32_t mqtt_number(const struct mqtt_properties *properties, enum mqtt_property id,
		     uint32_t if_absent)
{
	return mqtt_has(properties, id) ? find(properties, id).number : if_absent;
}

struct slice mqtt_bytes(const struct mqtt_properties *properties, enum mqtt_property id)
{
	return mqtt_has(properties, id) ? find(properties, id).bytes : (struct slice){0};
}

void mqtt_put_number(struct buffer *out, enum mqtt_property id, uint32_t number)
{
	buffer_add_byte(out, (uint8_t)id);
	if (definitions[id].form == FORM_VARINT)
		fields_add_varint(out, number);
	else
		buffer_add_big_endian(out, number, width_of(definitions[id].form));
}

void mqtt_put_bytes(struct buffer *out, enum mqtt_property id, struct slice bytes)
{
	buffer_add_byte(out, (uint8_t)id);
	mqtt_add_sized(out, bytes);
}
