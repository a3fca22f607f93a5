/*
 * Between AMQP's messages and the broker's, by the JMS mapping. Loop thread.
 * A message that came as AMQP keeps its sections as its native form, and leaves with them.
 */
#pragma once

#include "message/envelope.h"
#include "proto/amqp/outline.h"
#include "proto/amqp/values.h"

#define AMQP_TOPIC_PREFIX "topic://"

/* A delivery annotation, so that it is not passed on with the message. */
#define AMQP_IDEMPOTENCY_KEY "x-opt-idempotency-key"

/* Apache's filters, which JMS clients use. */
#define AMQP_SELECTOR_CODE UINT64_C(0x468c00000004)
#define AMQP_SELECTOR_NAME "apache.org:selector-filter:string"
#define AMQP_NO_LOCAL_CODE UINT64_C(0x468c00000003)
#define AMQP_NO_LOCAL_NAME "apache.org:no-local-filter:list"

/* A prefix such as `topic://` or `/queue/` overrules the type and `temporary` that are given. */
struct address amqp_read_address(struct slice text, struct address unless_prefixed);

/* With a prefix, but for a lasting queue whose name needs none. */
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

/* Fields of the native form. Stored: never renumber. */
enum native_tag {
	NATIVE_ANNOTATIONS = 1,
	NATIVE_PROPERTIES,
	NATIVE_APPLICATION_PROPERTIES,
	NATIVE_BODY, /* its sections, or as much of them as comes before the message's body */
	NATIVE_FOOTER,
	NATIVE_FORM,
	NATIVE_COUNT,
};

enum native_form {
	NATIVE_BODY_FOLLOWS = 1,
	NATIVE_BODY_IS_WHOLE,
};

/* Each is encoded, with its descriptor, and is empty if it is absent. */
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

/* The `to` of a message. Its name is empty if it has none. */
struct address amqp_read_recipient(pn_data_t *scratch, const struct amqp_sections *sections);

/* body.c: the sections of a body as the broker's body. */
struct amqp_body {
	enum body_type type;
	struct slice bytes;
	struct slice content_type;
	bool as_encoded; /* `bytes` is the end of the sections themselves */
	struct buffer storage;
};

/* The caller frees `storage`. */
struct amqp_body amqp_read_body(pn_data_t *scratch, struct slice sections, enum jms_type stated,
				struct slice content_type);

/* Adds the section for a body that has no native form. True if the body must follow that. */
bool amqp_add_body(struct buffer *out, pn_data_t *scratch, enum body_type type, struct slice body);

enum jms_type amqp_stated_type(pn_data_t *scratch, const struct amqp_sections *sections);

/* What the slices of headers that were read from sections may point into. Start it zeroed. */
struct amqp_header_storage {
	struct buffer id;
	struct buffer correlation_id;
	struct buffer properties;
	struct buffer value;
};

/* Reads what `properties` and `application-properties` say. It leaves the other headers zero. */
bool amqp_read_headers(pn_data_t *scratch, const struct amqp_sections *sections,
		       struct headers *headers, struct amqp_header_storage *storage,
		       struct status *status);
void amqp_header_storage_free(struct amqp_header_storage *storage);

/* With `body_follows`, the body's section holds only what comes before the message's body. */
void amqp_add_native(struct buffer *out, const struct amqp_sections *sections, bool body_follows);

/* A message that the user `sender` sends. */
struct message *amqp_read_message_from(struct slice sender, pn_data_t *scratch,
				       const struct amqp_sections *sections, int64_t now_ms,
				       struct status *status);

/* A message from another broker, so its sender is unknown. */
struct message *amqp_read_message(pn_data_t *scratch, const struct amqp_sections *sections,
				  int64_t now_ms, struct status *status);

/* Adds a field of `properties` as the headers give it. It is null if they have no such thing. */
void amqp_add_field(struct buffer *out, pn_data_t *scratch, const struct headers *headers,
		    enum amqp_field field);

/*
 * Whether a field carries the property, so that no application property need. `native_properties`
 * is that section of the native form, or empty.
 */
bool amqp_is_field(const struct property *property, struct slice native_properties);

/* Values of the annotations `x-opt-jms-msg-type`, and `x-opt-jms-dest` or `x-opt-jms-reply-to`. */
struct value amqp_jms_type_of(enum body_type type, struct slice body);
struct value amqp_jms_kind_of(struct address address);

/* An encoded message, in three parts so that its body need not be copied. */
struct amqp_encoded {
	struct slice start;
	struct slice body;
	struct slice footer;
};

/* What a bridge changes in a message that it sends to another broker. */
struct amqp_forwarding {
	struct slice to;
	enum destination_type to_type;
	struct slice stable_id; /* its id, unless it has one */
	bool with_key;          /* that is its key of idempotency too */
	const struct property *properties;
	size_t property_count;
};

/* Its start is built in `out`. `forwarding` may be NULL. */
struct amqp_encoded amqp_write_message(struct buffer *out, pn_data_t *scratch,
				       const struct envelope *envelope, int64_t now_ms,
				       const struct amqp_forwarding *forwarding);
