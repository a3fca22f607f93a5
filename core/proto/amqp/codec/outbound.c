/*
 * Encodes a delivery as AMQP sections. One thread at a time. A message that arrived by AMQP keeps
 * its bare message byte for byte, unless it was moved or scheduled, or is being forwarded.
 */
#include "base/fields.h"
#include "base/text.h"
#include "message/user_id.h"
#include "proto/amqp/codec/advisory_type.h"
#include "proto/amqp/codec/mapping.h"
#include "proto/amqp/codec/schedule_annotations.h"

#define JMS_DESTINATION "x-opt-jms-dest"
#define ORIGINAL_ADDRESS "x-opt-ORIG-ADDRESS"
#define ORIGINAL_QUEUE "x-opt-ORIG-QUEUE"

struct writer {
	struct buffer *out;
	pn_data_t *codec;
	const struct envelope *envelope;
	const struct headers *headers;
	struct amqp_forwarding forwarding; /* zeroed unless a bridge sends the message */
	struct field native[NATIVE_COUNT];
	struct address original; /* of a dead letter or a copy; otherwise the name is empty */
	bool keeps_bare_message;
	bool body_is_sections; /* another protocol has relayed a body that JMS cannot express */
};

static size_t open_section(const struct writer *writer, enum amqp_code code,
			   enum encoding_kind kind)
{
	encoding_add_descriptor(writer->out, code);
	return encoding_open(writer->out, kind);
}

static void add_atom(const struct writer *writer, pn_atom_t atom)
{
	amqp_add_atom(writer->out, writer->codec, atom);
}

static void add_uint(const struct writer *writer, int64_t number)
{
	if (number)
		add_atom(writer, (pn_atom_t){PN_UINT, .u.as_uint = (uint32_t)number});
	else
		encoding_add_null(writer->out);
}

static void add_time(const struct writer *writer, int64_t ms)
{
	if (ms)
		add_atom(writer, (pn_atom_t){PN_TIMESTAMP, .u.as_timestamp = ms});
	else
		encoding_add_null(writer->out);
}

static void add_string(const struct writer *writer, struct slice text)
{
	if (text.length)
		amqp_add_string(writer->out, text);
	else
		encoding_add_null(writer->out);
}

static void add_id(const struct writer *writer, struct slice id)
{
	if (id.length)
		amqp_add_id(writer->out, writer->codec, id);
	else
		encoding_add_null(writer->out);
}

static void add_address(const struct writer *writer, struct address address)
{
	struct buffer text = {0};

	if (address.name.length)
		amqp_add_address(&text, address);
	add_string(writer, buffer_slice(&text));
	buffer_free(&text);
}

/* The header section describes the delivery and not the message, so it is always encoded afresh. */
static void add_header(const struct writer *writer, int64_t now_ms)
{
	const struct entry *entry = writer->envelope->entry;
	int64_t ttl_ms = entry->expires_ms ? MAX(entry->expires_ms - now_ms, 1) : 0;
	size_t opened = open_section(writer, AMQP_HEADER, ENCODING_LIST);

	add_atom(writer, (pn_atom_t){PN_BOOL, .u.as_bool = writer->headers->persistent});
	add_atom(writer, (pn_atom_t){PN_UBYTE, .u.as_ubyte = entry->priority});
	add_uint(writer, ttl_ms <= UINT32_MAX ? ttl_ms : 0);
	encoding_add_null(writer->out);
	/* Clients derive JMSRedelivered from delivery-count. */
	add_uint(writer, entry->failures ? entry->failures : entry_is_redelivered(entry));
	encoding_close(writer->out, opened);
}

static void annotate(const struct writer *writer, const char *key, struct value value)
{
	encoding_add_text(writer->out, ENCODING_SYMBOL, slice_of(key));
	amqp_add_value(writer->out, writer->codec, value);
}

struct value amqp_jms_kind_of(struct address address)
{
	return (struct value){VALUE_BYTE,
			      .integer = (address.type == DESTINATION_TOPIC ? JMS_IS_TOPIC : 0) |
					 (address.temporary ? JMS_IS_TEMPORARY : 0)};
}

struct value amqp_jms_type_of(enum body_type type, struct slice body)
{
	static const enum jms_type types[BODY_TYPE_COUNT] = {
		[BODY_BYTES] = JMS_BYTES,   [BODY_TEXT] = JMS_TEXT,     [BODY_MAP] = JMS_MAP,
		[BODY_STREAM] = JMS_STREAM, [BODY_OBJECT] = JMS_OBJECT, [BODY_NONE] = JMS_MESSAGE,
		[BODY_NULL_TEXT] = JMS_TEXT};
	bool is_bytes = type == BODY_TEXT && !text_is_utf8(body);

	return (struct value){VALUE_BYTE, .integer = is_bytes ? JMS_BYTES : types[type]};
}

static void add_own_annotations(const struct writer *writer)
{
	const struct headers *headers = writer->headers;

	if (!writer->body_is_sections)
		annotate(writer, "x-opt-jms-msg-type",
			 amqp_jms_type_of(headers->body_type, writer->envelope->message->body));
	if (headers->reply_to.name.length)
		annotate(writer, "x-opt-jms-reply-to", amqp_jms_kind_of(headers->reply_to));
	if (headers->deliver_at_ms)
		annotate(writer, "x-opt-delivery-time", value_long(headers->deliver_at_ms));
}

static bool is_native(const struct writer *writer)
{
	return writer->native[NATIVE_FORM].number;
}

static struct slice native_section(const struct writer *writer, enum native_tag tag)
{
	return encoding_described(writer->native[tag].bytes).value;
}

static void add_key(const struct writer *writer)
{
	size_t opened = open_section(writer, AMQP_DELIVERY_ANNOTATIONS, ENCODING_MAP);

	annotate(writer, AMQP_IDEMPOTENCY_KEY, value_string(writer->forwarding.stable_id));
	encoding_close(writer->out, opened);
}

/* Artemis's annotations for where a message was. A copy has not been in another queue. */
static void add_origin(const struct writer *writer)
{
	const struct provenance *provenance = &writer->envelope->provenance;

	annotate(writer, ORIGINAL_ADDRESS, value_string(writer->original.name));
	if (provenance->kind != MESSAGE_KIND_NORMAL && writer->original.type == DESTINATION_QUEUE)
		annotate(writer, ORIGINAL_QUEUE, value_string(provenance->origin.from.name));
}

/* A consumer that sends a scheduled message on must not schedule it again. */
static bool keeps_annotation(const struct writer *writer, struct slice key)
{
	if (slice_is(key, JMS_DESTINATION))
		return writer->keeps_bare_message;
	if (slice_is(key, ORIGINAL_ADDRESS) || slice_is(key, ORIGINAL_QUEUE))
		return !writer->original.name.length;
	return !writer->headers->is_restamped || !amqp_is_schedule_annotation(key);
}

static void add_annotations(const struct writer *writer)
{
	struct reader elements = encoding_elements(native_section(writer, NATIVE_ANNOTATIONS));
	size_t opened = open_section(writer, AMQP_MESSAGE_ANNOTATIONS, ENCODING_MAP);

	if (!writer->keeps_bare_message)
		annotate(writer, JMS_DESTINATION,
			 amqp_jms_kind_of(
				 writer->forwarding.to.length
					 ? (struct address){.type = writer->forwarding.to_type}
					 : writer->envelope->destination));
	if (!is_native(writer))
		add_own_annotations(writer);
	if (writer->original.name.length)
		add_origin(writer);
	while (reader_has_more(&elements)) {
		struct slice key = encoding_take(&elements);
		struct slice value = encoding_take(&elements);

		if (!keeps_annotation(writer, encoding_payload(key)))
			continue;
		buffer_add(writer->out, key);
		buffer_add(writer->out, value);
	}
	encoding_close(writer->out, opened);
}

static void add_recipient(const struct writer *writer)
{
	if (writer->forwarding.to.length)
		add_string(writer, writer->forwarding.to);
	else
		add_address(writer, writer->envelope->destination);
}

static void add_content_type(const struct writer *writer)
{
	struct slice type = writer->headers->body_type == BODY_OBJECT
				    ? SLICE(AMQP_OBJECT_TYPE)
				    : writer->headers->content_type;

	if (type.length && text_is_utf8(type))
		encoding_add_text(writer->out, ENCODING_SYMBOL, type);
	else
		encoding_add_null(writer->out);
}

static void add_user_id(const struct writer *writer)
{
	struct slice user = user_id_of(writer->headers->properties);

	if (user.length)
		encoding_add_text(writer->out, ENCODING_BINARY, user);
	else
		encoding_add_null(writer->out);
}

static void add_group(const struct writer *writer)
{
	struct value group = properties_find(writer->headers->properties, SLICE("JMSXGroupID"));

	add_string(writer, group.type == VALUE_STRING ? group.text : (struct slice){0});
}

static void add_group_sequence(const struct writer *writer)
{
	int64_t number = 0;

	value_to_integer(properties_find(writer->headers->properties, SLICE("JMSXGroupSeq")),
			 &number);
	add_uint(writer, number);
}

void amqp_add_field(struct buffer *out, pn_data_t *codec, const struct headers *headers,
		    enum amqp_field field)
{
	const struct writer *writer =
		&(struct writer){.out = out, .codec = codec, .headers = headers};

	switch (field) {
	case FIELD_MESSAGE_ID:
		add_id(writer, headers->message_id);
		break;
	case FIELD_USER_ID:
		add_user_id(writer);
		break;
	case FIELD_SUBJECT:
		add_string(writer, headers->type);
		break;
	case FIELD_REPLY_TO:
		add_address(writer, headers->reply_to);
		break;
	case FIELD_CORRELATION_ID:
		add_id(writer, headers->correlation_id);
		break;
	case FIELD_CONTENT_TYPE:
		add_content_type(writer);
		break;
	case FIELD_EXPIRES:
		add_time(writer, headers->expires_ms);
		break;
	case FIELD_CREATED:
		add_time(writer, headers->timestamp_ms);
		break;
	case FIELD_GROUP:
		add_group(writer);
		break;
	case FIELD_GROUP_SEQUENCE:
		add_group_sequence(writer);
		break;
	default:
		encoding_add_null(out);
	}
}

static bool comes_from_headers(const struct writer *writer, enum amqp_field field)
{
	if (!is_native(writer))
		return field != FIELD_CONTENT_TYPE || !writer->body_is_sections;
	return writer->headers->is_restamped &&
	       (field == FIELD_MESSAGE_ID || field == FIELD_CREATED);
}

/* `to` and `absolute-expiry-time` come from the entry, and the other fields from the message. */
static void add_properties(const struct writer *writer)
{
	size_t opened = open_section(writer, AMQP_PROPERTIES, ENCODING_LIST);
	struct slice fields[FIELD_COUNT];

	encoding_fields(native_section(writer, NATIVE_PROPERTIES), fields, FIELD_COUNT);
	for (enum amqp_field field = 0; field < FIELD_COUNT; field++) {
		if (field == FIELD_MESSAGE_ID && !writer->headers->message_id.length)
			add_id(writer, writer->forwarding.stable_id);
		else if (field == FIELD_TO)
			add_recipient(writer);
		else if (field == FIELD_EXPIRES)
			add_time(writer, writer->envelope->entry->expires_ms);
		else if (comes_from_headers(writer, field))
			amqp_add_field(writer->out, writer->codec, writer->headers, field);
		else if (fields[field].length)
			buffer_add(writer->out, fields[field]);
		else
			encoding_add_null(writer->out);
	}
	encoding_close(writer->out, opened);
}

bool amqp_is_field(const struct property *property, struct slice native_properties)
{
	struct slice fields[FIELD_USER_ID + 1];
	int64_t unused;

	if (slice_is(property->name, "JMSXGroupID"))
		return property->value.type == VALUE_STRING;
	if (slice_is(property->name, "JMSXGroupSeq"))
		return value_to_integer(property->value, &unused);
	if (!slice_is(property->name, USER_ID_PROPERTY))
		return false;
	encoding_fields(encoding_described(native_properties).value, fields, COUNT_OF(fields));
	return encoding_payload(fields[FIELD_USER_ID]).length;
}

/* Advances to the application property `name`, and returns its value with its original type. */
static struct slice take_native_value(struct reader *elements, struct slice name)
{
	for (struct reader ahead = *elements; reader_has_more(&ahead);) {
		struct slice key = encoding_payload(encoding_take(&ahead));
		struct slice value = encoding_take(&ahead);

		if (slice_equal(key, name)) {
			*elements = ahead;
			return value;
		}
	}
	return (struct slice){0};
}

static bool is_replaced(const struct writer *writer, struct slice name)
{
	for (size_t i = 0; i < writer->forwarding.property_count; i++)
		if (slice_equal(name, writer->forwarding.properties[i].name))
			return true;
	return false;
}

static void add_advisory_type(const struct writer *writer)
{
	const char *type = amqp_advisory_type(writer->headers);

	if (!type)
		return;
	amqp_add_string(writer->out, SLICE(ADVISORY_TYPE_PROPERTY));
	amqp_add_string(writer->out, slice_of(type));
}

static void add_application_properties(const struct writer *writer)
{
	struct reader elements =
		encoding_elements(native_section(writer, NATIVE_APPLICATION_PROPERTIES));
	struct envelope_properties properties = envelope_properties(writer->envelope);
	size_t start = writer->out->length;
	size_t opened = open_section(writer, AMQP_APPLICATION_PROPERTIES, ENCODING_MAP);

	for (struct property property; envelope_next_property(&properties, &property);) {
		struct slice encoded = properties.is_producers
					       ? take_native_value(&elements, property.name)
					       : (struct slice){0};

		if ((!encoded.length &&
		     amqp_is_field(&property, writer->native[NATIVE_PROPERTIES].bytes)) ||
		    is_replaced(writer, property.name))
			continue;
		amqp_add_string(writer->out, property.name);
		if (encoded.length)
			buffer_add(writer->out, encoded);
		else
			amqp_add_value(writer->out, writer->codec, property.value);
	}
	for (size_t i = 0; i < writer->forwarding.property_count; i++) {
		amqp_add_string(writer->out, writer->forwarding.properties[i].name);
		amqp_add_value(writer->out, writer->codec, writer->forwarding.properties[i].value);
	}
	add_advisory_type(writer);
	if (writer->out->length == opened)
		writer->out->length = start;
	else
		encoding_close(writer->out, opened);
}

static bool holds_body_sections(const struct message *message)
{
	struct amqp_sections sections;
	struct status unused;

	return message->headers.body_type == BODY_BYTES && message->body.length &&
	       slice_is(message->headers.content_type, AMQP_SECTIONS_TYPE) &&
	       amqp_read_sections(message->body, &sections, &unused) &&
	       sections.body.length == message->body.length;
}

struct amqp_encoded amqp_write_message(struct buffer *out, pn_data_t *codec,
				       const struct envelope *envelope, int64_t now_ms,
				       const struct amqp_forwarding *forwarding)
{
	const struct message *message = envelope->message;
	struct writer writer = {.out = out,
				.codec = codec,
				.envelope = envelope,
				.headers = &message->headers,
				.original = envelope_original_destination(envelope)};
	const struct field *native = writer.native;

	fields_read(message->native, writer.native, NATIVE_COUNT);
	writer.keeps_bare_message =
		is_native(&writer) && envelope_is_as_sent(envelope) && !forwarding;
	writer.body_is_sections = !is_native(&writer) && holds_body_sections(message);
	add_header(&writer, now_ms);
	if (forwarding)
		writer.forwarding = *forwarding;
	if (writer.forwarding.with_key)
		add_key(&writer);
	if (writer.keeps_bare_message && !writer.original.name.length)
		buffer_add(out, native[NATIVE_ANNOTATIONS].bytes);
	else
		add_annotations(&writer);
	if (writer.keeps_bare_message) {
		buffer_add(out, native[NATIVE_PROPERTIES].bytes);
		buffer_add(out, native[NATIVE_APPLICATION_PROPERTIES].bytes);
	} else {
		add_properties(&writer);
		add_application_properties(&writer);
	}
	buffer_add(out, native[NATIVE_BODY].bytes);

	bool body_follows = is_native(&writer)
				    ? native[NATIVE_FORM].number == NATIVE_BODY_FOLLOWS
				    : writer.body_is_sections ||
					      amqp_add_body(out, codec, message->headers.body_type,
							    message->body);

	return (struct amqp_encoded){.start = buffer_slice(out),
				     .body = body_follows ? message->body : (struct slice){0},
				     .footer = native[NATIVE_FOOTER].bytes};
}
