/*
 * Maps AMQP messages to the broker's and back, following the AMQP JMS mapping. Loop thread. A
 * message that arrives by AMQP keeps its encoded sections as its native form, and leaves with them.
 */
#pragma once

#include "message/envelope.h"
#include "proto/amqp/codec/encoding.h"
#include "proto/amqp/codec/values.h"

#define AMQP_TOPIC_PREFIX "topic://"

/* A delivery annotation, so that the key is not forwarded with the message. */
#define AMQP_IDEMPOTENCY_KEY "x-opt-idempotency-key"

/* Apache's filters, which JMS clients use. */
#define AMQP_SELECTOR_CODE UINT64_C(0x468c00000004)
#define AMQP_SELECTOR_NAME "apache.org:selector-filter:string"
#define AMQP_NO_LOCAL_CODE UINT64_C(0x468c00000003)
#define AMQP_NO_LOCAL_NAME "apache.org:no-local-filter:list"

/* Parses an address. A prefix such as `topic://` overrides the type and `temporary` given. */
struct address amqp_read_address(struct slice text, struct address unless_prefixed);

/*
 * As amqp_read_address(), for what a client writes. It also reads RabbitMQ's forms, and splits off
 * the options that follow a `?`. The name is built in `name`, which must be empty.
 */
struct address amqp_read_client_address(struct address written, struct buffer *name,
					struct slice *options);

/*
 * Appends the address with its prefix. A permanent queue has none, unless its name looks prefixed.
 */
void amqp_add_address(struct buffer *out, struct address address);

/* Fields of the `properties` section. */
enum amqp_field {
	FIELD_MESSAGE_ID,
	FIELD_USER_ID,
	FIELD_TO,
	FIELD_SUBJECT,
	FIELD_REPLY_TO,
	FIELD_CORRELATION_ID,
	FIELD_CONTENT_TYPE,
	FIELD_CONTENT_ENCODING,
	FIELD_EXPIRES,
	FIELD_CREATED,
	FIELD_GROUP,
	FIELD_GROUP_SEQUENCE,
	FIELD_REPLY_GROUP,
	FIELD_COUNT,
};

/* Values of the annotation `x-opt-jms-msg-type`. */
enum jms_type {
	JMS_MESSAGE,
	JMS_OBJECT,
	JMS_MAP,
	JMS_BYTES,
	JMS_STREAM,
	JMS_TEXT,
	JMS_UNSTATED,
};

/* Bits of the annotations `x-opt-jms-dest` and `x-opt-jms-reply-to`. */
enum {
	JMS_IS_TOPIC = 1,
	JMS_IS_TEMPORARY = 2,
};

#define AMQP_OBJECT_TYPE "application/x-java-serialized-object"
#define AMQP_BYTES_TYPE "application/octet-stream"

/* The content type that other protocols see for a body that JMS cannot express. */
#define AMQP_SECTIONS_TYPE "application/x-amqp-sections"

/* Fields of the native form. Stored: never renumber. */
enum native_tag {
	NATIVE_ANNOTATIONS = 1,
	NATIVE_PROPERTIES,
	NATIVE_APPLICATION_PROPERTIES,
	NATIVE_BODY, /* the body sections, or only their bytes before the message's body */
	NATIVE_FOOTER,
	NATIVE_FORM,
	NATIVE_COUNT,
};

enum native_form {
	NATIVE_BODY_FOLLOWS = 1,
	NATIVE_BODY_IS_WHOLE,
};

/* The encoded sections of a message, each with its descriptor. An absent one is empty. */
struct amqp_sections {
	struct slice header;
	struct slice delivery_annotations;
	struct slice annotations;
	struct slice properties;
	struct slice application_properties;
	struct slice body; /* one section or several */
	struct slice footer;
};

bool amqp_read_sections(struct slice encoded, struct amqp_sections *sections,
			struct status *status);

/* Adds or replaces an application property. The new section is built in `out`. */
void amqp_set_property(struct buffer *out, struct amqp_sections *sections, const char *name,
		       struct slice text);

/* Returns a message's `to` as it is written, with the type that its annotations state. */
struct address amqp_read_recipient(pn_data_t *codec, const struct amqp_sections *sections);

/* The body sections of a message, converted to the broker's body. */
struct amqp_body {
	enum body_type type;
	struct slice bytes;
	struct slice content_type;
	bool as_encoded; /* `bytes` is the tail of the encoded sections, and not a copy */
	struct buffer storage;
};

/* The caller frees the result's `storage`. */
struct amqp_body amqp_read_body(pn_data_t *codec, struct slice sections, enum jms_type stated,
				struct slice content_type);

/*
 * Appends the body section for a message without a native form. True if only the section's start
 * was appended, so that the body's bytes must follow.
 */
bool amqp_add_body(struct buffer *out, pn_data_t *codec, enum body_type type, struct slice body);

enum jms_type amqp_stated_type(pn_data_t *codec, const struct amqp_sections *sections);

/* The buffers that amqp_read_headers() points the headers into. Starts zeroed. */
struct amqp_header_storage {
	struct buffer id;
	struct buffer correlation_id;
	struct buffer reply_to;
	struct buffer properties;
	struct buffer value;
};

/* Reads `properties` and `application-properties` into `headers`, and zeroes its other members. */
bool amqp_read_headers(pn_data_t *codec, const struct amqp_sections *sections,
		       struct headers *headers, struct amqp_header_storage *storage,
		       struct status *status);
void amqp_header_storage_free(struct amqp_header_storage *storage);

/*
 * Appends the native form. With `body_follows`, `sections->body` ends where the body's bytes start.
 */
void amqp_add_native(struct buffer *out, const struct amqp_sections *sections, bool body_follows);

/* Converts a message from the user `sender` to the broker's form. NULL if it is refused. */
struct message *amqp_read_message_from(struct slice sender, pn_data_t *codec,
				       const struct amqp_sections *sections, int64_t now_ms,
				       struct status *status);

/*
 * As amqp_read_message_from(), for a message from another broker. Its sender is unknown, and that
 * broker has already followed its scheduling annotations.
 */
struct message *amqp_read_message(pn_data_t *codec, const struct amqp_sections *sections,
				  int64_t now_ms, struct status *status);

/* Appends a field of the `properties` section from the headers, or null if they lack it. */
void amqp_add_field(struct buffer *out, pn_data_t *codec, const struct headers *headers,
		    enum amqp_field field);

/*
 * Whether the property travels in a field of `properties`, and so needs no application property.
 * `native_properties` is that section of the native form, or empty.
 */
bool amqp_is_field(const struct property *property, struct slice native_properties);

/* Return the values of `x-opt-jms-msg-type`, and of `x-opt-jms-dest` or `x-opt-jms-reply-to`. */
struct value amqp_jms_type_of(enum body_type type, struct slice body);
struct value amqp_jms_kind_of(struct address address);

/* An encoded message, in three parts so that its body need not be copied. */
struct amqp_encoded {
	struct slice start;
	struct slice body;
	struct slice footer;
};

/* What a bridge changes in a message that it forwards to another broker. */
struct amqp_forwarding {
	struct slice to;
	enum destination_type to_type;
	struct slice stable_id; /* the message-id, if the message has none */
	bool with_key;          /* also send `stable_id` as the idempotency key */
	const struct property *properties;
	size_t property_count;
};

/* Encodes a delivery. The result's `start` is built in `out`. `forwarding` may be NULL. */
struct amqp_encoded amqp_write_message(struct buffer *out, pn_data_t *codec,
				       const struct envelope *envelope, int64_t now_ms,
				       const struct amqp_forwarding *forwarding);
