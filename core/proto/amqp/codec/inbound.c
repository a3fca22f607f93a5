/*
 * Converts an incoming AMQP message to the broker's form. One thread at a time. Each section is
 * validated before any of it is decoded.
 */
#include "base/fields.h"
#include "base/limits.h"
#include "base/text.h"
#include "format/timestamp.h"
#include "message/user_id.h"
#include "proto/amqp/codec/mapping.h"
#include "proto/amqp/codec/reconcile.h"
#include "proto/amqp/codec/schedule_annotations.h"

enum {
	HEADER_DURABLE,
	HEADER_PRIORITY,
	HEADER_TTL,
	HEADER_FIELDS_READ,
};

enum {
	ROUTING_MULTICAST = 0 /* a value of Artemis's `x-opt-routing-type` */
};

static bool is_body(enum amqp_code code)
{
	return code >= AMQP_DATA && code <= AMQP_VALUE;
}

static bool may_follow(enum amqp_code code, enum amqp_code last)
{
	if (is_body(code) && is_body(last))
		return code == last && code != AMQP_VALUE;
	return code >= AMQP_HEADER && code > last;
}

static bool has_right_kind(struct described section)
{
	enum encoding_kind kind = encoding_kind(section.value);

	if (section.code == AMQP_VALUE || (kind == ENCODING_NULL && !is_body(section.code)))
		return true;
	if (section.code == AMQP_DATA)
		return kind == ENCODING_BINARY;
	if (section.code == AMQP_HEADER || section.code == AMQP_PROPERTIES ||
	    section.code == AMQP_SEQUENCE)
		return kind == ENCODING_LIST;
	return kind == ENCODING_MAP;
}

bool amqp_read_sections(struct slice encoded, struct amqp_sections *sections, struct status *status)
{
	struct slice *const slots[] = {&sections->header,
				       &sections->delivery_annotations,
				       &sections->annotations,
				       &sections->properties,
				       &sections->application_properties,
				       &sections->body,
				       &sections->body,
				       &sections->body,
				       &sections->footer};
	enum amqp_code last = AMQP_UNKNOWN;

	*sections = (struct amqp_sections){0};
	for (struct reader reader = reader_of(encoded); reader_has_more(&reader);) {
		struct slice bytes = encoding_take(&reader);
		struct described section = encoding_described(bytes);

		if (!may_follow(section.code, last) || !has_right_kind(section) ||
		    !(is_body(section.code) ? encoding_count(bytes) : encoding_is_decodable(bytes)))
			return status_fail(status, STATUS_INVALID,
					   "The message is malformed, or nests deeper than %d "
					   "levels; send it as sections in AMQP's order.",
					   LIMIT_VALUE_NESTING);
		struct slice *slot = slots[section.code - AMQP_HEADER];

		*slot = (struct slice){slot->length ? slot->data : bytes.data,
				       slot->length + bytes.length};
		last = section.code;
	}
	size_t head_bytes = encoded.length - sections->body.length;

	return head_bytes <= LIMIT_HEAD_BYTES ||
	       status_fail(
		       status, STATUS_TOO_LARGE,
		       "The annotations and properties take %zu bytes, and the limit is %d; put "
		       "the data in the body.",
		       head_bytes, LIMIT_HEAD_BYTES);
}

static struct slice inside(struct slice section)
{
	return encoding_described(section).value;
}

void amqp_set_property(struct buffer *out, struct amqp_sections *sections, const char *name,
		       struct slice text)
{
	encoding_add_descriptor(out, AMQP_APPLICATION_PROPERTIES);

	size_t opened = encoding_open(out, ENCODING_MAP);

	encoding_add_pairs_except(out, inside(sections->application_properties), name);
	amqp_add_string(out, slice_of(name));
	amqp_add_string(out, text);
	encoding_close(out, opened);
	sections->application_properties = buffer_slice(out);
}

/* `kind` has the bits of `x-opt-jms-dest`. */
static struct address written_address(struct slice field, int64_t kind)
{
	return (struct address){.type = kind & JMS_IS_TOPIC ? DESTINATION_TOPIC : DESTINATION_QUEUE,
				.temporary = kind & JMS_IS_TEMPORARY,
				.name = encoding_payload(field)};
}

struct address amqp_read_recipient(pn_data_t *codec, const struct amqp_sections *sections)
{
	struct slice jms_kind = encoding_find(inside(sections->annotations), "x-opt-jms-dest");
	struct slice routing = encoding_find(inside(sections->annotations), "x-opt-routing-type");
	struct slice fields[FIELD_TO + 1];
	bool is_multicast = encoding_kind(routing) == ENCODING_FIXED &&
			    amqp_read_integer(codec, routing) == ROUTING_MULTICAST;

	encoding_fields(inside(sections->properties), fields, COUNT_OF(fields));
	return written_address(fields[FIELD_TO], is_multicast && !jms_kind.length
							 ? JMS_IS_TOPIC
							 : amqp_read_integer(codec, jms_kind));
}

static struct address read_reply_to(pn_data_t *codec, const struct amqp_sections *sections,
				    struct slice field, struct buffer *name)
{
	struct slice kind = encoding_find(inside(sections->annotations), "x-opt-jms-reply-to");
	struct slice unused;

	return amqp_read_client_address(written_address(field, amqp_read_integer(codec, kind)),
					name, &unused);
}

static int64_t read_time(pn_data_t *codec, struct slice encoded)
{
	int64_t ms = amqp_read_integer(codec, encoded);

	return MIN(MAX(ms, 0), TIMESTAMP_MAX_MS);
}

static void read_header(struct slice header, int64_t now_ms, struct headers *headers)
{
	struct slice fields[HEADER_FIELDS_READ];
	uint64_t priority = PRIORITY_DEFAULT;
	uint64_t ttl_ms = 0;

	encoding_fields(header, fields, COUNT_OF(fields));
	encoding_number(fields[HEADER_PRIORITY], &priority);
	encoding_number(fields[HEADER_TTL], &ttl_ms);
	headers->persistent = encoding_is_true(fields[HEADER_DURABLE]);
	headers->priority = (uint8_t)MIN(priority, PRIORITY_COUNT - 1);
	if (ttl_ms && !headers->expires_ms)
		headers->expires_ms = now_ms + (int64_t)MIN(ttl_ms, UINT32_MAX);
}

static bool read_properties(pn_data_t *codec, const struct slice *fields, struct slice map,
			    struct amqp_header_storage *storage, struct status *status)
{
	struct slice group = encoding_payload(fields[FIELD_GROUP]);
	struct slice user = encoding_payload(fields[FIELD_USER_ID]);
	struct buffer *out = &storage->properties;
	uint64_t number;

	if (group.data)
		properties_add(out, SLICE("JMSXGroupID"), value_string(group));
	if (encoding_number(fields[FIELD_GROUP_SEQUENCE], &number) && number)
		properties_add(out, SLICE("JMSXGroupSeq"),
			       (struct value){VALUE_INT, .integer = (int32_t)number});
	for (struct reader elements = encoding_elements(map); reader_has_more(&elements);) {
		struct slice name = encoding_payload(encoding_take(&elements));
		struct value value;

		if (!amqp_read_value(codec, encoding_take(&elements), &storage->value, &value))
			return status_fail(
				status, STATUS_INVALID,
				"The property \"%.*s\" is of a type that no property may "
				"have; put it in the body.",
				SLICE_ARGS(text_excerpt(name)));
		properties_add(out, name, value);
	}
	if (user.length && !slice_equal(user, user_id_of(buffer_slice(out))))
		properties_add(out, SLICE(USER_ID_PROPERTY), value_string(user));
	return true;
}

enum jms_type amqp_stated_type(pn_data_t *codec, const struct amqp_sections *sections)
{
	struct slice encoded = encoding_find(inside(sections->annotations), "x-opt-jms-msg-type");
	int64_t type = amqp_read_integer(codec, encoded);

	return encoded.length && type >= 0 && type < JMS_UNSTATED ? (enum jms_type)type
								  : JMS_UNSTATED;
}

void amqp_add_native(struct buffer *out, const struct amqp_sections *sections, bool body_follows)
{
	fields_put_bytes(out, NATIVE_ANNOTATIONS, sections->annotations);
	fields_put_bytes(out, NATIVE_PROPERTIES, sections->properties);
	fields_put_bytes(out, NATIVE_APPLICATION_PROPERTIES, sections->application_properties);
	fields_put_bytes(out, NATIVE_BODY, sections->body);
	fields_put_bytes(out, NATIVE_FOOTER, sections->footer);
	fields_put_number(out, NATIVE_FORM,
			  body_follows ? NATIVE_BODY_FOLLOWS : NATIVE_BODY_IS_WHOLE);
}

void amqp_header_storage_free(struct amqp_header_storage *storage)
{
	buffer_free(&storage->id);
	buffer_free(&storage->correlation_id);
	buffer_free(&storage->reply_to);
	buffer_free(&storage->properties);
	buffer_free(&storage->value);
}

bool amqp_read_headers(pn_data_t *codec, const struct amqp_sections *sections,
		       struct headers *headers, struct amqp_header_storage *storage,
		       struct status *status)
{
	struct slice fields[FIELD_COUNT];

	encoding_fields(inside(sections->properties), fields, FIELD_COUNT);
	if (!read_properties(codec, fields, inside(sections->application_properties), storage,
			     status))
		return false;
	*headers = (struct headers){
		.timestamp_ms = read_time(codec, fields[FIELD_CREATED]),
		.expires_ms = read_time(codec, fields[FIELD_EXPIRES]),
		.message_id = amqp_read_id(fields[FIELD_MESSAGE_ID], &storage->id),
		.correlation_id =
			amqp_read_id(fields[FIELD_CORRELATION_ID], &storage->correlation_id),
		.type = encoding_payload(fields[FIELD_SUBJECT]),
		.content_type = encoding_payload(fields[FIELD_CONTENT_TYPE]),
		.reply_to =
			read_reply_to(codec, sections, fields[FIELD_REPLY_TO], &storage->reply_to),
		.properties = buffer_slice(&storage->properties),
	};
	return !headers->reply_to.name.length ||
	       name_check(headers->reply_to.name, "The name in reply-to", status);
}

/* The sections are kept as they arrived, unless their user-id is not the sender's. */
static struct message *create(struct headers headers, struct amqp_sections sections,
			      const struct amqp_body *body, int64_t now_ms, struct status *status)
{
	struct message *message = NULL;
	struct buffer properties = {0};
	struct buffer reconciled = {0};
	struct buffer native = {0};

	if (body->as_encoded)
		sections.body.length -= body->bytes.length;
	amqp_add_native(&native, &sections, body->as_encoded);

	bool corrected = user_id_correct(&properties, headers.properties, headers.sender);

	if (corrected)
		headers.properties = buffer_slice(&properties);
	if (!corrected || amqp_reconcile_native(&reconciled, buffer_slice(&native), &headers,
						body->bytes, status))
		message = message_create_native(&headers, body->bytes,
						buffer_slice(corrected ? &reconciled : &native),
						now_ms, status);
	buffer_free(&properties);
	buffer_free(&reconciled);
	buffer_free(&native);
	return message;
}

struct message *amqp_read_message_from(struct slice sender, pn_data_t *codec,
				       const struct amqp_sections *sections, int64_t now_ms,
				       struct status *status)
{
	struct amqp_header_storage storage = {0};
	struct slice annotations = inside(sections->annotations);
	struct message *message = NULL;
	struct headers headers;

	if (amqp_read_headers(codec, sections, &headers, &storage, status) &&
	    (!sender.length ||
	     amqp_read_schedule(codec, annotations, &storage.properties, status))) {
		struct amqp_body body =
			amqp_read_body(codec, sections->body, amqp_stated_type(codec, sections),
				       headers.content_type);

		headers.sender = sender;
		headers.body_type = body.type;
		headers.content_type = body.content_type;
		headers.properties = buffer_slice(&storage.properties);
		headers.deliver_at_ms =
			read_time(codec, encoding_find(annotations, "x-opt-delivery-time"));
		read_header(inside(sections->header), now_ms, &headers);
		message = create(headers, *sections, &body, now_ms, status);
		buffer_free(&body.storage);
	}
	amqp_header_storage_free(&storage);
	return message;
}

struct message *amqp_read_message(pn_data_t *codec, const struct amqp_sections *sections,
				  int64_t now_ms, struct status *status)
{
	return amqp_read_message_from((struct slice){0}, codec, sections, now_ms, status);
}
