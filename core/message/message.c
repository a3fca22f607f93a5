#include "message/message.h"

#include <assert.h>
#include <inttypes.h>

#include "base/fields.h"
#include "base/limits.h"
#include "base/text.h"
#include "format/java_text.h"
#include "format/timestamp.h"
#include "message/java_values.h"
#include "message/schedule.h"
#include "message/user_id.h"

const char *const body_type_names[] = {"bytes",  "text", "map",  "stream",
				       "object", "none", "text", NULL};

enum head_tag {
	TAG_PRIORITY = 1,
	TAG_PERSISTENT,
	TAG_BODY_TYPE,
	TAG_TIMESTAMP,
	TAG_EXPIRES,
	TAG_DELIVER_AT,
	TAG_MESSAGE_ID,
	TAG_CORRELATION_ID,
	TAG_TYPE,
	TAG_CONTENT_TYPE,
	TAG_REPLY_TYPE,
	TAG_REPLY_TEMPORARY,
	TAG_REPLY_NAME,
	TAG_PROPERTIES,
	TAG_EDITED_BY,
	TAG_EDITED,
	TAG_ORIGINAL_BYTES,
	TAG_NATIVE_BYTES,
	TAG_ASSIGNED_ID,
	TAG_RESTAMPED,
	TAG_SCHEDULE,
	TAG_ADVISORY,
	TAG_SENDER,
	TAG_SENT_TO_TYPE,
	TAG_SENT_TO_NAME,
	TAG_COUNT,
};

static void encode_head(struct buffer *out, const struct headers *headers)
{
	fields_put_number(out, TAG_PRIORITY, headers->priority);
	fields_put_number(out, TAG_PERSISTENT, headers->persistent);
	fields_put_number(out, TAG_BODY_TYPE, headers->body_type);
	fields_put_number(out, TAG_TIMESTAMP, (uint64_t)headers->timestamp_ms);
	fields_put_number(out, TAG_EXPIRES, (uint64_t)headers->expires_ms);
	fields_put_number(out, TAG_DELIVER_AT, (uint64_t)headers->deliver_at_ms);
	fields_put_bytes(out, TAG_MESSAGE_ID, headers->message_id);
	fields_put_bytes(out, TAG_CORRELATION_ID, headers->correlation_id);
	fields_put_bytes(out, TAG_TYPE, headers->type);
	fields_put_bytes(out, TAG_CONTENT_TYPE, headers->content_type);
	fields_put_number(out, TAG_REPLY_TYPE, headers->reply_to.type);
	fields_put_number(out, TAG_REPLY_TEMPORARY, headers->reply_to.temporary);
	fields_put_bytes(out, TAG_REPLY_NAME, headers->reply_to.name);
	fields_put_bytes(out, TAG_PROPERTIES, headers->properties);
	fields_put_bytes(out, TAG_EDITED_BY, headers->edited_by);
	fields_put_number(out, TAG_EDITED, (uint64_t)headers->edited_ms);
	fields_put_number(out, TAG_ORIGINAL_BYTES, headers->original_bytes);
	fields_put_number(out, TAG_NATIVE_BYTES, headers->native_bytes);
	fields_put_bytes(out, TAG_ASSIGNED_ID, headers->assigned_id);
	fields_put_number(out, TAG_RESTAMPED, headers->is_restamped);
	fields_put_number(out, TAG_SCHEDULE, headers->is_schedule);
	fields_put_bytes(out, TAG_ADVISORY, headers->advisory);
	if (headers->is_restamped && headers->deliver_at_ms)
		fields_put_bytes(out, TAG_SENDER, headers->sender);
	fields_put_number(out, TAG_SENT_TO_TYPE, headers->sent_to.type);
	fields_put_bytes(out, TAG_SENT_TO_NAME, headers->sent_to.name);
}

static bool decode_head(struct slice head, struct headers *headers)
{
	struct field field[TAG_COUNT];

	if (!fields_read(head, field, TAG_COUNT) || field[TAG_PRIORITY].number >= PRIORITY_COUNT ||
	    field[TAG_BODY_TYPE].number >= BODY_TYPE_COUNT ||
	    field[TAG_REPLY_TYPE].number > DESTINATION_TOPIC ||
	    field[TAG_SENT_TO_TYPE].number > DESTINATION_TOPIC)
		return false;
	*headers = (struct headers){
		.priority = (uint8_t)field[TAG_PRIORITY].number,
		.persistent = field[TAG_PERSISTENT].number,
		.body_type = (enum body_type)field[TAG_BODY_TYPE].number,
		.timestamp_ms = (int64_t)field[TAG_TIMESTAMP].number,
		.expires_ms = (int64_t)field[TAG_EXPIRES].number,
		.deliver_at_ms = (int64_t)field[TAG_DELIVER_AT].number,
		.message_id = field[TAG_MESSAGE_ID].bytes,
		.correlation_id = field[TAG_CORRELATION_ID].bytes,
		.type = field[TAG_TYPE].bytes,
		.content_type = field[TAG_CONTENT_TYPE].bytes,
		.reply_to.type = (enum destination_type)field[TAG_REPLY_TYPE].number,
		.reply_to.temporary = field[TAG_REPLY_TEMPORARY].number,
		.reply_to.name = field[TAG_REPLY_NAME].bytes,
		.properties = field[TAG_PROPERTIES].bytes,
		.edited_by = field[TAG_EDITED_BY].bytes,
		.edited_ms = (int64_t)field[TAG_EDITED].number,
		.original_bytes = field[TAG_ORIGINAL_BYTES].number,
		.native_bytes = field[TAG_NATIVE_BYTES].number,
		.assigned_id = field[TAG_ASSIGNED_ID].bytes,
		.is_restamped = field[TAG_RESTAMPED].number,
		.is_schedule = field[TAG_SCHEDULE].number,
		.advisory = field[TAG_ADVISORY].bytes,
		.sender = field[TAG_SENDER].bytes,
		.sent_to.type = (enum destination_type)field[TAG_SENT_TO_TYPE].number,
		.sent_to.name = field[TAG_SENT_TO_NAME].bytes,
	};
	return true;
}

static bool split_content(struct message *message)
{
	const struct headers *headers = &message->headers;
	struct slice content = message->content;

	if (headers->original_bytes > content.length ||
	    headers->native_bytes > content.length - headers->original_bytes)
		return false;
	content.length -= headers->original_bytes;
	message->body = slice_prefix(content, content.length - headers->native_bytes);
	message->native = slice_skip(content, message->body.length);
	return true;
}

/* A statistic of the loop thread, like malloc's own. No limit depends on it. */
static size_t total_bytes;

/*
 * Allocates a message that has only its head, and room after that. NULL if the head is malformed.
 */
static struct message *allocate(struct slice head, size_t room_bytes)
{
	struct message *message = memory_allocate(sizeof(*message) + head.length + room_bytes);

	message->references = 1;
	message->input = NULL;
	message->has_body = message->is_counted = false;
	message->head = (struct slice){message->data, head.length};
	message->content = (struct slice){slice_copy(message->data, head), 0};
	message->body = message->native = message->content;
	if (decode_head(message->head, &message->headers))
		return message;
	free(message);
	return NULL;
}

/* Returns the message, or frees it and returns NULL if its head does not fit the content. */
static struct message *set_content(struct message *message, struct slice content)
{
	message->has_body = true;
	message->content = content;
	if (split_content(message))
		return message;
	message_release(message);
	return NULL;
}

struct message *message_restore_unread(struct slice head, size_t content_bytes, char **content)
{
	struct message *message = allocate(head, content_bytes);

	if (!message)
		return NULL;
	*content = message->data + head.length;
	return set_content(message, (struct slice){*content, content_bytes});
}

/* Takes over a reference to the input. The head must be well-formed. */
static struct message *borrow(struct slice head, struct shared_input *input, struct slice body)
{
	struct message *message = allocate(head, 0);

	assert(message);
	message->input = input;
	return set_content(message, body);
}

static struct message *join(struct slice head, struct slice start, struct slice rest)
{
	char *content;
	struct message *message =
		message_restore_unread(head, start.length + rest.length, &content);

	if (message)
		slice_copy(slice_copy(content, start), rest);
	return message;
}

struct message *message_restore(struct slice head, const struct slice *body)
{
	return body ? join(head, *body, (struct slice){0}) : allocate(head, 0);
}

static struct slice original_of(const struct message *message)
{
	return slice_skip(message->content, message->body.length + message->native.length);
}

struct message *message_original(const struct message *message)
{
	struct reader reader = reader_of(original_of(message));
	struct slice head = reader_sized(&reader);

	return reader.failed ? NULL : message_restore(head, &reader.rest);
}

/* What a message's properties ask of the broker. */
struct directives {
	struct schedule schedule;
	int64_t deliver_at_ms;
	struct value artemis_group;
};

static bool names_delivery_time(struct slice name)
{
	return slice_equal(name, SLICE("PenstockDeliveryTime")) ||
	       slice_equal(name, SLICE("AMQ_SCHEDULED_TIME")) ||
	       slice_equal(name, SLICE("_AMQ_SCHED_DELIVERY"));
}

static bool read_properties(struct slice properties, int64_t now_ms, struct directives *directives,
			    struct status *status)
{
	struct reader reader = reader_of(properties);
	bool may_be_scheduled = false;
	size_t count = 0;

	*directives = (struct directives){0};
	for (struct property property; properties_next(&reader, &property);) {
		if (++count > LIMIT_PROPERTIES)
			return status_fail(status, STATUS_TOO_LARGE,
					   "The message has more than %d properties; put the data "
					   "in its body.",
					   LIMIT_PROPERTIES);
		if (!property.name.length || !text_is_utf8(property.name) ||
		    slice_has(property.name, '\0'))
			return status_fail(status, STATUS_INVALID,
					   "A property's name is empty, has a NUL or is not UTF-8; "
					   "name it in UTF-8.");
		if (names_delivery_time(property.name) &&
		    !schedule_read_ms(property, TIMESTAMP_MAX_MS, &directives->deliver_at_ms,
				      status))
			return false;
		if (slice_equal(property.name, SLICE("_AMQ_GROUP_ID")))
			directives->artemis_group = property.value;
		may_be_scheduled |= slice_take_prefix(&property.name, SCHEDULE_PROPERTY_PREFIX);
	}
	return !may_be_scheduled ||
	       schedule_read(properties, now_ms, &directives->schedule, status);
}

/* As in ActiveMQ, the life of a message that its scheduler delays starts with its delivery. */
static void set_times(struct headers *headers, const struct directives *directives, int64_t now_ms)
{
	int64_t wait_ms = schedule_first_wait_ms(&directives->schedule);

	headers->deliver_at_ms = MAX(headers->deliver_at_ms, directives->deliver_at_ms);
	if (!directives->schedule.is_given)
		return;
	headers->is_restamped = true;
	headers->deliver_at_ms = MAX(headers->deliver_at_ms, now_ms + wait_ms);
	if (headers->expires_ms) {
		headers->expires_ms = MIN(headers->expires_ms, TIMESTAMP_MAX_MS) + wait_ms;
		headers->timestamp_ms = MIN(headers->timestamp_ms, TIMESTAMP_MAX_MS) + wait_ms;
	}
}

/* `storage` is empty, or holds the properties already. */
static void adopt_artemis_group(struct headers *headers, struct value group, struct buffer *storage)
{
	if (group.type != VALUE_STRING ||
	    properties_find(headers->properties, SLICE("JMSXGroupID")).type != VALUE_NULL)
		return;
	if (!storage->length)
		buffer_add(storage, headers->properties);
	properties_add(storage, SLICE("JMSXGroupID"), group);
	headers->properties = buffer_slice(storage);
}

static bool is_structured(enum body_type type)
{
	return type == BODY_MAP || type == BODY_STREAM;
}

static enum java_values_shape shape_of(enum body_type type)
{
	return type == BODY_MAP ? JAVA_VALUES_MAP : JAVA_VALUES_STREAM;
}

bool message_check_body(enum body_type type, struct slice body, struct status *status)
{
	return !is_structured(type) || java_values_check(body, shape_of(type)) ||
	       status_fail(status, STATUS_INVALID,
			   "The %s body is malformed, or nests deeper than %d levels; send it as "
			   "bytes.",
			   body_type_names[type], LIMIT_VALUE_NESTING);
}

static struct message *assemble(const struct headers *headers, struct slice body, struct slice rest,
				struct status *status)
{
	struct message *message = NULL;
	struct buffer head = {0};

	encode_head(&head, headers);
	if (head.length > LIMIT_HEAD_BYTES)
		status_set(status, STATUS_TOO_LARGE,
			   "The headers and properties take %zu bytes, and the limit is %d; put "
			   "the data in the body.",
			   head.length, LIMIT_HEAD_BYTES);
	else if (!rest.length && shared_input_retain_for(headers->input, body))
		message = borrow(buffer_slice(&head), headers->input, body);
	else
		message = join(buffer_slice(&head), body, rest);
	buffer_free(&head);
	return message;
}

static bool check_length(const char *what, struct slice text, struct status *status)
{
	return java_text_is_short(text) ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "%s has more than the %d bytes that OpenWire can carry; shorten it.",
			   what, INT16_MAX);
}

static bool check_lengths(const struct headers *headers, struct status *status)
{
	struct reader reader = reader_of(headers->properties);

	if (!check_length("The message id", headers->message_id, status) ||
	    !check_length("The correlation id", headers->correlation_id, status) ||
	    !check_length("The type", headers->type, status))
		return false;
	if (headers->properties.length <= JAVA_TEXT_ALWAYS_SHORT_BYTES)
		return true;
	for (struct property property; properties_next(&reader, &property);)
		if (!check_length("A property's name", property.name, status) ||
		    (property.value.type == VALUE_STRING &&
		     slice_is(property.name, "JMSXGroupID") &&
		     !check_length("JMSXGroupID", property.value.text, status)))
			return false;
	return true;
}

struct message *message_create_native(const struct headers *headers, struct slice body,
				      struct slice native, int64_t now_ms, struct status *status)
{
	struct headers complete = *headers;
	struct message *message = NULL;
	struct buffer corrected = {0};
	struct directives directives;

	if (!complete.timestamp_ms)
		complete.timestamp_ms = now_ms;
	complete.native_bytes = native.length;
	if (!read_properties(headers->properties, now_ms, &directives, status))
		return NULL;
	set_times(&complete, &directives, now_ms);
	if (user_id_correct(&corrected, headers->properties, headers->sender))
		complete.properties = buffer_slice(&corrected);
	adopt_artemis_group(&complete, directives.artemis_group, &corrected);
	if (check_lengths(&complete, status) &&
	    message_check_body(complete.body_type, body, status))
		message = assemble(&complete, body, native, status);
	buffer_free(&corrected);
	return message;
}

struct message *message_create(const struct headers *headers, struct slice body, int64_t now_ms,
			       struct status *status)
{
	return message_create_native(headers, body, (struct slice){0}, now_ms, status);
}

struct message *message_recreate(const struct headers *headers, struct slice body,
				 struct slice native, const struct message *original,
				 struct status *status)
{
	struct headers complete = *headers;
	struct buffer kept = {0};
	struct directives unused;

	if (!read_properties(headers->properties, 0, &unused, status) ||
	    !message_check_body(complete.body_type, body, status))
		return NULL;
	buffer_add(&kept, native);
	if (original && original->headers.original_bytes) {
		buffer_add(&kept, original_of(original));
	} else if (original) {
		fields_add_sized(&kept, original->head);
		buffer_add(&kept, original->content);
	}
	complete.native_bytes = native.length;
	complete.original_bytes = kept.length - native.length;

	struct message *message = assemble(&complete, body, buffer_slice(&kept), status);

	buffer_free(&kept);
	return message;
}

struct message *message_derive(const struct message *model, const struct headers *headers,
			       struct status *status)
{
	struct headers complete = *headers;

	complete.input = model->input;
	return assemble(&complete, model->body, slice_skip(model->content, model->body.length),
			status);
}

struct message *message_retain(struct message *message)
{
	if (!message)
		return NULL;
	if (!message->is_counted)
		total_bytes += message_footprint_bytes(message);
	message->is_counted = true;
	message->references++;
	return message;
}

void message_release(struct message *message)
{
	if (!message || --message->references)
		return;
	if (message->is_counted)
		total_bytes -= message_footprint_bytes(message);
	shared_input_release(message->input);
	free(message);
}

size_t message_total_bytes(void)
{
	return total_bytes;
}

/* FNV-1a. The hash is stored, so it must never change. Groups that collide share a consumer. */
uint32_t message_group(const struct message *message)
{
	struct value group = properties_find(message->headers.properties, SLICE("JMSXGroupID"));
	uint32_t hash = 2166136261U;

	if (group.type != VALUE_STRING)
		return 0;
	for (size_t i = 0; i < group.text.length; i++)
		hash = (hash ^ (uint8_t)group.text.data[i]) * 16777619U;
	return MAX(hash, 1);
}

size_t message_footprint_bytes(const struct message *message)
{
	return sizeof(*message) + message->head.length + message->content.length;
}

bool message_add_json(struct buffer *out, const struct message *message, size_t enough_bytes)
{
	enum body_type type = message->headers.body_type;

	if (is_structured(type))
		java_values_add_json(out, message->body, shape_of(type), enough_bytes);
	return is_structured(type);
}
