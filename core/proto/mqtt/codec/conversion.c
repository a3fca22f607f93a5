#include "proto/mqtt/codec/conversion.h"

#include "base/limits.h"
#include "base/text.h"
#include "message/mqtt/names.h"

#define NUMBERED_PREFIX "MQTT."
#define BINARY_ID_PREFIX "ID:AMQP_BINARY:"

static bool is_brokers_own(struct slice name)
{
	return slice_is(name, QOS_PROPERTY) || slice_is(name, RETAIN_PROPERTY) ||
	       slice_is(name, RETAINED_PROPERTY);
}

/* Takes `MQTT.N.` off the name, if it starts so. */
static bool take_number(struct slice *name)
{
	struct slice rest = *name;
	struct slice digits;
	uint64_t number;

	if (!slice_take_prefix(&rest, NUMBERED_PREFIX) || !slice_cut(rest, '.', &digits, &rest) ||
	    !slice_to_u64(digits, &number))
		return false;
	*name = rest;
	return true;
}

static void add_user_property(struct buffer *out, const struct mqtt_value *value, size_t number)
{
	struct slice name = value->name;
	struct buffer numbered = {0};

	if (!name.length || is_brokers_own(name) || take_number(&name) ||
	    properties_find(buffer_slice(out), name).type != VALUE_NULL) {
		buffer_printf(&numbered, NUMBERED_PREFIX "%zu.", number);
		buffer_add(&numbered, value->name);
		name = buffer_slice(&numbered);
	}
	properties_add(out, name, value_string(value->bytes));
	buffer_free(&numbered);
}

/* It stops once there are too many, which creating the message then refuses. */
static void add_properties_of(struct buffer *out, const struct mqtt_publication *publication)
{
	struct reader list = reader_of(publication->properties.encoded);
	size_t count = 0;

	for (struct mqtt_value value; count <= LIMIT_PROPERTIES &&
				      out->length <= LIMIT_HEAD_BYTES &&
				      mqtt_next_property(&list, &value);)
		if (value.id == PROPERTY_USER)
			add_user_property(out, &value, ++count);
	properties_add(out, SLICE(QOS_PROPERTY),
		       (struct value){.type = VALUE_INT, .integer = publication->qos});
	if (publication->retain)
		properties_add(out, SLICE(RETAIN_PROPERTY), value_boolean(true));
}

static struct slice correlation_id_of(const struct mqtt_properties *properties,
				      struct buffer *storage)
{
	struct slice data = mqtt_bytes(properties, PROPERTY_CORRELATION_DATA);
	struct slice rest = data;

	if (!mqtt_has(properties, PROPERTY_CORRELATION_DATA) ||
	    (data.length && mqtt_is_string(data) && !slice_take_prefix(&rest, BINARY_ID_PREFIX)))
		return data;
	buffer_add_string(storage, BINARY_ID_PREFIX);
	for (size_t i = 0; i < data.length; i++)
		buffer_printf(storage, "%02X", (uint8_t)data.data[i]);
	return buffer_slice(storage);
}

struct message *mqtt_message_of(const struct mqtt_publication *publication, struct headers headers,
				struct mqtt_fault *fault)
{
	const struct mqtt_properties *given = &publication->properties;
	bool is_text = mqtt_number(given, PROPERTY_PAYLOAD_FORMAT, 0);
	struct buffer properties = {0};
	struct buffer correlation_id = {0};
	struct buffer reply_to = {0};

	if (is_text && !text_is_utf8(publication->payload)) {
		(void)mqtt_fault(fault, REASON_PAYLOAD_FORMAT_INVALID,
				 "The payload is said to be UTF-8, and is not; send it without the "
				 "payload format indicator.");
		return NULL;
	}
	add_properties_of(&properties, publication);
	headers.priority = PRIORITY_DEFAULT;
	headers.persistent = publication->qos;
	headers.body_type = is_text ? BODY_TEXT : BODY_BYTES;
	headers.properties = buffer_slice(&properties);
	headers.content_type = mqtt_bytes(given, PROPERTY_CONTENT_TYPE);
	headers.correlation_id = correlation_id_of(given, &correlation_id);
	if (mqtt_has(given, PROPERTY_RESPONSE_TOPIC))
		headers.reply_to =
			mqtt_address_of(&reply_to, mqtt_bytes(given, PROPERTY_RESPONSE_TOPIC));
	/* With 0, a message is to reach only those who can take it at once. */
	if (mqtt_has(given, PROPERTY_MESSAGE_EXPIRY))
		headers.expires_ms =
			headers.timestamp_ms +
			(int64_t)MAX(mqtt_number(given, PROPERTY_MESSAGE_EXPIRY, 0), 1) * SECOND_MS;

	struct message *message = message_create(&headers, publication->payload,
						 headers.timestamp_ms, &fault->status);

	fault->reason = REASON_IMPLEMENTATION_SPECIFIC;
	buffer_free(&properties);
	buffer_free(&correlation_id);
	buffer_free(&reply_to);
	return message;
}

/* A message that an operator has moved to a session has the name of the place that it came from. */
void mqtt_add_topic(struct buffer *out, const struct envelope *envelope)
{
	const struct provenance *provenance = &envelope->provenance;
	struct slice name = envelope->destination.name;

	if (is_session_topic(envelope->destination.type, name)) {
		if (provenance->sent_to.name.length)
			name = provenance->sent_to.name;
		else if (provenance->kind != MESSAGE_KIND_NORMAL)
			name = envelope_original_destination(envelope).name;
		else if (provenance->hop_count)
			name = provenance->hops[provenance->hop_count - 1].from.name;
	}
	mqtt_name_from_broker(out, name);
}

/* Adds any text as a string of MQTT, which allows no NUL. False if it is too long. */
static bool add_string(struct buffer *out, struct slice text)
{
	size_t start = out->length + sizeof(uint16_t);

	buffer_add_big_endian(out, 0, sizeof(uint16_t));
	for (struct slice part; slice_next_part(&text, '\0', &part);) {
		text_add_repaired(out, part);
		if (text.data)
			buffer_add_string(out, "\uFFFD");
	}
	buffer_set_big_endian(out, start - sizeof(uint16_t), out->length - start, sizeof(uint16_t));
	return out->length - start <= UINT16_MAX;
}

static bool put_string(struct buffer *out, enum mqtt_property id, struct slice text)
{
	if (!text.length)
		return true;
	buffer_add_byte(out, (uint8_t)id);
	return add_string(out, text);
}

static bool put_pair(struct buffer *out, struct slice name, struct slice value)
{
	buffer_add_byte(out, PROPERTY_USER);
	return add_string(out, name) && add_string(out, value);
}

static bool put_user_properties(struct buffer *out, const struct envelope *envelope,
				struct buffer *scratch)
{
	struct envelope_properties properties = envelope_properties(envelope);
	struct slice type = envelope->message->headers.type;
	bool fits = !type.length || put_pair(out, SLICE("JMSType"), type);

	for (struct property property; fits && envelope_next_property(&properties, &property);) {
		if (is_brokers_own(property.name))
			continue;
		take_number(&property.name);
		scratch->length = 0;
		value_add_text(scratch, property.value);
		fits = put_pair(out, property.name, buffer_slice(scratch));
	}
	return fits;
}

/* False if it is too long. */
static bool put_correlation_data(struct buffer *out, struct slice id, struct buffer *scratch)
{
	struct slice hex = id;

	scratch->length = 0;
	if (slice_take_prefix(&hex, BINARY_ID_PREFIX) && buffer_add_from_hex(scratch, hex))
		id = buffer_slice(scratch);
	else if (!id.length)
		return true;
	if (id.length > UINT16_MAX)
		return false;
	mqtt_put_bytes(out, PROPERTY_CORRELATION_DATA, id);
	return true;
}

bool mqtt_add_properties(struct buffer *out, const struct envelope *envelope)
{
	const struct headers *headers = &envelope->message->headers;
	bool is_json = headers->body_type == BODY_MAP || headers->body_type == BODY_STREAM;
	struct buffer scratch = {0};

	if (is_json || (headers->body_type == BODY_TEXT && text_is_utf8(envelope->message->body)))
		mqtt_put_number(out, PROPERTY_PAYLOAD_FORMAT, 1);
	if (headers->reply_to.name.length)
		mqtt_add_address(&scratch, headers->reply_to);

	bool fits = put_string(out, PROPERTY_RESPONSE_TOPIC, buffer_slice(&scratch)) &&
		    put_string(out, PROPERTY_CONTENT_TYPE,
			       is_json ? SLICE("application/json") : headers->content_type) &&
		    put_user_properties(out, envelope, &scratch) &&
		    put_correlation_data(out, headers->correlation_id, &scratch);

	buffer_free(&scratch);
	return fits;
}

void mqtt_add_expiry(struct buffer *out, int64_t left_ms)
{
	mqtt_put_number(out, PROPERTY_MESSAGE_EXPIRY,
			(uint32_t)MIN((MAX(left_ms, 1) - 1) / SECOND_MS + 1, UINT32_MAX));
}
