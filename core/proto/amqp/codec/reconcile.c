#include "proto/amqp/codec/reconcile.h"

#include "base/fields.h"
#include "base/text.h"
#include "message/user_id.h"
#include "proto/amqp/codec/mapping.h"

struct reconciler {
	pn_data_t *codec;
	const struct headers *headers; /* the new headers */
	struct headers old;            /* the headers that the sections had */
	struct amqp_sections sections; /* each is replaced once it has been reconciled */
	bool body_follows;             /* `sections.body` ends where the body's bytes start */

	/* The buffers that `old` and `sections` point into. */
	struct amqp_header_storage storage;
	struct buffer reply_annotations;
	struct buffer type_annotations;
	struct buffer properties;
	struct buffer application_properties;
	struct buffer body;
};

/*
 * Parses `bytes` into `sections`, and returns whether they hold nothing but its member `section`.
 */
static bool is_only(struct slice bytes, struct amqp_sections *sections, const struct slice *section)
{
	struct status unused;

	return amqp_read_sections(bytes, sections, &unused) && section->length == bytes.length;
}

static bool read_native(struct slice native, struct reconciler *reconciler, struct status *status)
{
	struct field field[NATIVE_COUNT];
	struct amqp_sections read;

	if (!fields_read(native, field, NATIVE_COUNT) ||
	    (field[NATIVE_FORM].number != NATIVE_BODY_FOLLOWS &&
	     field[NATIVE_FORM].number != NATIVE_BODY_IS_WHOLE) ||
	    !is_only(field[NATIVE_ANNOTATIONS].bytes, &read, &read.annotations) ||
	    !is_only(field[NATIVE_PROPERTIES].bytes, &read, &read.properties) ||
	    !is_only(field[NATIVE_APPLICATION_PROPERTIES].bytes, &read,
		     &read.application_properties) ||
	    !is_only(field[NATIVE_FOOTER].bytes, &read, &read.footer))
		return status_fail(status, STATUS_INVALID,
				   "The message's AMQP sections are damaged; give amqp_base64 as "
				   "it was exported, or leave it out.");
	reconciler->body_follows = field[NATIVE_FORM].number == NATIVE_BODY_FOLLOWS;
	reconciler->sections = (struct amqp_sections){
		.annotations = field[NATIVE_ANNOTATIONS].bytes,
		.properties = field[NATIVE_PROPERTIES].bytes,
		.application_properties = field[NATIVE_APPLICATION_PROPERTIES].bytes,
		.body = field[NATIVE_BODY].bytes,
		.footer = field[NATIVE_FOOTER].bytes,
	};
	return amqp_read_headers(reconciler->codec, &reconciler->sections, &reconciler->old,
				 &reconciler->storage, status);
}

/* Whether the current body sections decode to `body`. */
static bool body_agrees(struct reconciler *reconciler, struct slice body)
{
	struct buffer whole = {0};
	struct amqp_sections read;
	bool agrees = false;

	buffer_add(&whole, reconciler->sections.body);
	if (reconciler->body_follows)
		buffer_add(&whole, body);
	if (is_only(buffer_slice(&whole), &read, &read.body)) {
		struct amqp_body found =
			amqp_read_body(reconciler->codec, read.body,
				       amqp_stated_type(reconciler->codec, &reconciler->sections),
				       reconciler->old.content_type);

		agrees = found.type == reconciler->headers->body_type &&
			 slice_equal(found.bytes, body);
		if (agrees)
			reconciler->old.content_type = found.content_type;
		buffer_free(&found.storage);
	}
	buffer_free(&whole);
	return agrees;
}

/* Rewrites only the size for a body of another length, so that a `data` section stays one. */
static bool resize_body(struct reconciler *reconciler, struct slice body)
{
	struct described start = encoding_described(reconciler->sections.body);
	enum encoding_kind kind = encoding_kind(start.value);

	if (!reconciler->body_follows || kind < ENCODING_BINARY || kind > ENCODING_STRING ||
	    (kind == ENCODING_STRING && !text_is_utf8(body)))
		return false;
	encoding_add_descriptor(&reconciler->body, start.code);
	encoding_add_size_prefix(&reconciler->body, kind, body.length);
	reconciler->sections.body = buffer_slice(&reconciler->body);
	return body_agrees(reconciler, body);
}

static void set_annotation(struct reconciler *reconciler, struct buffer *out, const char *key,
			   struct value value)
{
	encoding_add_descriptor(out, AMQP_MESSAGE_ANNOTATIONS);

	size_t opened = encoding_open(out, ENCODING_MAP);

	encoding_add_pairs_except(out, encoding_described(reconciler->sections.annotations).value,
				  key);
	encoding_add_text(out, ENCODING_SYMBOL, slice_of(key));
	amqp_add_value(out, reconciler->codec, value);
	encoding_close(out, opened);
	reconciler->sections.annotations = buffer_slice(out);
}

static void reconcile_body(struct reconciler *reconciler, struct slice body)
{
	enum body_type type = reconciler->headers->body_type;

	if (body_agrees(reconciler, body) || resize_body(reconciler, body)) {
		reconciler->old.body_type = type;
		return;
	}
	reconciler->body.length = 0;
	reconciler->body_follows = amqp_add_body(&reconciler->body, reconciler->codec, type, body);
	reconciler->sections.body = buffer_slice(&reconciler->body);
	set_annotation(reconciler, &reconciler->type_annotations, "x-opt-jms-msg-type",
		       amqp_jms_type_of(type, body));
}

/* Whether the old and the new headers give the field the same encoding. */
static bool field_agrees(const struct reconciler *reconciler, enum amqp_field field)
{
	struct buffer was = {0};
	struct buffer is = {0};

	amqp_add_field(&was, reconciler->codec, &reconciler->old, field);
	amqp_add_field(&is, reconciler->codec, reconciler->headers, field);

	bool agrees = slice_equal(buffer_slice(&was), buffer_slice(&is));

	buffer_free(&was);
	buffer_free(&is);
	return agrees;
}

static bool keeps_field(const struct reconciler *reconciler, enum amqp_field field,
			struct slice encoded)
{
	bool is_absent = encoding_kind(encoded) == ENCODING_NULL;

	/*
	 * The old headers' user may come from an application property, so compare the field itself.
	 */
	if (field == FIELD_USER_ID)
		return is_absent || slice_equal(encoding_payload(encoded),
						user_id_of(reconciler->headers->properties));
	/* The broker adds times that the producer did not state. Those stay out of the sections. */
	if (is_absent && (field == FIELD_CREATED || field == FIELD_EXPIRES))
		return true;
	return field_agrees(reconciler, field);
}

static void reconcile_properties(struct reconciler *reconciler)
{
	struct buffer *out = &reconciler->properties;
	struct slice fields[FIELD_COUNT];
	bool changed = false;

	encoding_fields(encoding_described(reconciler->sections.properties).value, fields,
			FIELD_COUNT);
	encoding_add_descriptor(out, AMQP_PROPERTIES);

	size_t opened = encoding_open(out, ENCODING_LIST);

	for (enum amqp_field field = 0; field < FIELD_COUNT; field++) {
		bool keeps = keeps_field(reconciler, field, fields[field]);

		if (!keeps)
			amqp_add_field(out, reconciler->codec, reconciler->headers, field);
		else if (fields[field].length)
			buffer_add(out, fields[field]);
		else
			encoding_add_null(out);
		changed |= !keeps;
	}
	encoding_close(out, opened);
	if (changed)
		reconciler->sections.properties = buffer_slice(out);
	if (!field_agrees(reconciler, FIELD_REPLY_TO))
		set_annotation(reconciler, &reconciler->reply_annotations, "x-opt-jms-reply-to",
			       amqp_jms_kind_of(reconciler->headers->reply_to));
}

struct map_entry {
	struct slice key;
	struct slice value;
};

static struct map_entry find_map_entry(struct slice map, struct slice name)
{
	for (struct reader elements = encoding_elements(map); reader_has_more(&elements);) {
		struct slice key = encoding_take(&elements);
		struct slice value = encoding_take(&elements);

		if (slice_equal(encoding_payload(key), name))
			return (struct map_entry){.key = key, .value = value};
	}
	return (struct map_entry){0};
}

static void reconcile_application_properties(struct reconciler *reconciler)
{
	struct slice map = encoding_described(reconciler->sections.application_properties).value;
	struct reader wanted = reader_of(reconciler->headers->properties);
	struct buffer *out = &reconciler->application_properties;
	struct buffer storage = {0};

	encoding_add_descriptor(out, AMQP_APPLICATION_PROPERTIES);

	size_t opened = encoding_open(out, ENCODING_MAP);

	for (struct property property; properties_next(&wanted, &property);) {
		struct map_entry old = find_map_entry(map, property.name);
		struct value value;

		if (old.key.length &&
		    amqp_read_value(reconciler->codec, old.value, &storage, &value) &&
		    value_equal(value, property.value)) {
			buffer_add(out, old.key);
			buffer_add(out, old.value);
		} else if (old.key.length ||
			   !amqp_is_field(&property, reconciler->sections.properties)) {
			amqp_add_string(out, property.name);
			amqp_add_value(out, reconciler->codec, property.value);
		}
	}

	bool changed =
		!slice_equal(slice_skip(buffer_slice(out), opened), encoding_elements(map).rest);

	encoding_close(out, opened);
	if (changed)
		reconciler->sections.application_properties = buffer_slice(out);
	buffer_free(&storage);
}

static void reconciler_free(struct reconciler *reconciler)
{
	pn_data_free(reconciler->codec);
	amqp_header_storage_free(&reconciler->storage);
	buffer_free(&reconciler->reply_annotations);
	buffer_free(&reconciler->type_annotations);
	buffer_free(&reconciler->properties);
	buffer_free(&reconciler->application_properties);
	buffer_free(&reconciler->body);
}

bool amqp_reconcile_native(struct buffer *out, struct slice native, const struct headers *headers,
			   struct slice body, struct status *status)
{
	struct reconciler reconciler = {.codec = memory_require(pn_data(0)), .headers = headers};
	bool is_valid = message_check_body(headers->body_type, body, status) &&
			read_native(native, &reconciler, status);

	if (is_valid) {
		reconcile_body(&reconciler, body);
		reconcile_properties(&reconciler);
		reconcile_application_properties(&reconciler);
		amqp_add_native(out, &reconciler.sections, reconciler.body_follows);
	}
	reconciler_free(&reconciler);
	return is_valid;
}
