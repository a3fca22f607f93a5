#include "proto/amqp/revision.h"

#include "base/fields.h"
#include "base/text.h"
#include "message/user_id.h"
#include "proto/amqp/mapping.h"

struct revision {
	pn_data_t *scratch;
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
static bool is_only(struct slice bytes, struct amqp_sections *sections, const struct slice *place)
{
	struct status unused;

	return amqp_read_sections(bytes, sections, &unused) && place->length == bytes.length;
}

static bool read_native(struct slice native, struct revision *revision, struct status *status)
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
	revision->body_follows = field[NATIVE_FORM].number == NATIVE_BODY_FOLLOWS;
	revision->sections = (struct amqp_sections){
		.annotations = field[NATIVE_ANNOTATIONS].bytes,
		.properties = field[NATIVE_PROPERTIES].bytes,
		.application_properties = field[NATIVE_APPLICATION_PROPERTIES].bytes,
		.body = field[NATIVE_BODY].bytes,
		.footer = field[NATIVE_FOOTER].bytes,
	};
	return amqp_read_headers(revision->scratch, &revision->sections, &revision->old,
				 &revision->storage, status);
}

/* Whether the current body sections decode to `body`. */
static bool body_agrees(struct revision *revision, struct slice body)
{
	struct buffer whole = {0};
	struct amqp_sections read;
	bool agrees = false;

	buffer_add(&whole, revision->sections.body);
	if (revision->body_follows)
		buffer_add(&whole, body);
	if (is_only(buffer_slice(&whole), &read, &read.body)) {
		struct amqp_body found =
			amqp_read_body(revision->scratch, read.body,
				       amqp_stated_type(revision->scratch, &revision->sections),
				       revision->old.content_type);

		agrees = found.type == revision->headers->body_type &&
			 slice_equal(found.bytes, body);
		if (agrees)
			revision->old.content_type = found.content_type;
		buffer_free(&found.storage);
	}
	buffer_free(&whole);
	return agrees;
}

/* Rewrites only the size for a body of another length, so that a `data` section stays one. */
static bool resize_body(struct revision *revision, struct slice body)
{
	struct described start = outline_described(revision->sections.body);
	enum outline_kind kind = outline_kind(start.value);

	if (!revision->body_follows || kind < OUTLINE_BINARY || kind > OUTLINE_STRING ||
	    (kind == OUTLINE_STRING && !text_is_utf8(body)))
		return false;
	outline_add_code(&revision->body, start.code);
	outline_add_lead(&revision->body, kind, body.length);
	revision->sections.body = buffer_slice(&revision->body);
	return body_agrees(revision, body);
}

static void set_annotation(struct revision *revision, struct buffer *out, const char *key,
			   struct value value)
{
	outline_add_code(out, AMQP_MESSAGE_ANNOTATIONS);

	size_t opened = outline_open(out, OUTLINE_MAP);

	outline_add_others(out, outline_described(revision->sections.annotations).value, key);
	outline_add_text(out, OUTLINE_SYMBOL, slice_of(key));
	amqp_add_value(out, revision->scratch, value);
	outline_close(out, opened);
	revision->sections.annotations = buffer_slice(out);
}

static void revise_body(struct revision *revision, struct slice body)
{
	enum body_type type = revision->headers->body_type;

	if (body_agrees(revision, body) || resize_body(revision, body)) {
		revision->old.body_type = type;
		return;
	}
	revision->body.length = 0;
	revision->body_follows = amqp_add_body(&revision->body, revision->scratch, type, body);
	revision->sections.body = buffer_slice(&revision->body);
	set_annotation(revision, &revision->type_annotations, "x-opt-jms-msg-type",
		       amqp_jms_type_of(type, body));
}

/* Whether the old and the new headers give the field the same encoding. */
static bool field_agrees(const struct revision *revision, enum amqp_field field)
{
	struct buffer was = {0};
	struct buffer is = {0};

	amqp_add_field(&was, revision->scratch, &revision->old, field);
	amqp_add_field(&is, revision->scratch, revision->headers, field);

	bool agrees = slice_equal(buffer_slice(&was), buffer_slice(&is));

	buffer_free(&was);
	buffer_free(&is);
	return agrees;
}

static bool keeps_field(const struct revision *revision, enum amqp_field field,
			struct slice encoded)
{
	bool is_absent = outline_kind(encoded) == OUTLINE_NULL;

	/*
	 * The old headers' user may come from an application property, so compare the field itself.
	 */
	if (field == FIELD_USER_ID)
		return is_absent || slice_equal(outline_payload(encoded),
						user_id_of(revision->headers->properties));
	/* The broker adds times that the producer did not state. Those stay out of the sections. */
	if (is_absent && (field == FIELD_CREATED || field == FIELD_EXPIRES))
		return true;
	return field_agrees(revision, field);
}

static void revise_properties(struct revision *revision)
{
	struct buffer *out = &revision->properties;
	struct slice fields[FIELD_COUNT];
	bool changed = false;

	outline_fields(outline_described(revision->sections.properties).value, fields, FIELD_COUNT);
	outline_add_code(out, AMQP_PROPERTIES);

	size_t opened = outline_open(out, OUTLINE_LIST);

	for (enum amqp_field field = 0; field < FIELD_COUNT; field++) {
		bool keeps = keeps_field(revision, field, fields[field]);

		if (!keeps)
			amqp_add_field(out, revision->scratch, revision->headers, field);
		else if (fields[field].length)
			buffer_add(out, fields[field]);
		else
			outline_add_null(out);
		changed |= !keeps;
	}
	outline_close(out, opened);
	if (changed)
		revision->sections.properties = buffer_slice(out);
	if (!field_agrees(revision, FIELD_REPLY_TO))
		set_annotation(revision, &revision->reply_annotations, "x-opt-jms-reply-to",
			       amqp_jms_kind_of(revision->headers->reply_to));
}

struct member {
	struct slice key;
	struct slice value;
};

static struct member find_member(struct slice map, struct slice name)
{
	for (struct reader members = outline_members(map); reader_has_more(&members);) {
		struct slice key = outline_take(&members);
		struct slice value = outline_take(&members);

		if (slice_equal(outline_payload(key), name))
			return (struct member){key, value};
	}
	return (struct member){0};
}

static void revise_application_properties(struct revision *revision)
{
	struct slice map = outline_described(revision->sections.application_properties).value;
	struct reader wanted = reader_of(revision->headers->properties);
	struct buffer *out = &revision->application_properties;
	struct buffer storage = {0};

	outline_add_code(out, AMQP_APPLICATION_PROPERTIES);

	size_t opened = outline_open(out, OUTLINE_MAP);

	for (struct property property; properties_next(&wanted, &property);) {
		struct member old = find_member(map, property.name);
		struct value value;

		if (old.key.length &&
		    amqp_read_value(revision->scratch, old.value, &storage, &value) &&
		    value_equal(value, property.value)) {
			buffer_add(out, old.key);
			buffer_add(out, old.value);
		} else if (old.key.length ||
			   !amqp_is_field(&property, revision->sections.properties)) {
			amqp_add_string(out, property.name);
			amqp_add_value(out, revision->scratch, property.value);
		}
	}

	bool changed =
		!slice_equal(slice_skip(buffer_slice(out), opened), outline_members(map).rest);

	outline_close(out, opened);
	if (changed)
		revision->sections.application_properties = buffer_slice(out);
	buffer_free(&storage);
}

static void revision_free(struct revision *revision)
{
	pn_data_free(revision->scratch);
	amqp_header_storage_free(&revision->storage);
	buffer_free(&revision->reply_annotations);
	buffer_free(&revision->type_annotations);
	buffer_free(&revision->properties);
	buffer_free(&revision->application_properties);
	buffer_free(&revision->body);
}

bool amqp_revise_native(struct buffer *out, struct slice native, const struct headers *headers,
			struct slice body, struct status *status)
{
	struct revision revision = {.scratch = memory_require(pn_data(0)), .headers = headers};
	bool is_sound = message_check_body(headers->body_type, body, status) &&
			read_native(native, &revision, status);

	if (is_sound) {
		revise_body(&revision, body);
		revise_properties(&revision);
		revise_application_properties(&revision);
		amqp_add_native(out, &revision.sections, revision.body_follows);
	}
	revision_free(&revision);
	return is_sound;
}
