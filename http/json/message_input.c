#include "http/json/message_input.h"

#include "format/base64.h"
#include "format/timestamp.h"
#include "http/json/body_text.h"
#include "http/json/property_json.h"
#include "message/user_id.h"
#include "proto/amqp/codec/reconcile.h"

#define IMPORT_STATE_FIELDS                                                         \
	" sent_at expires_at delivery_count redelivered history kind origin cause " \
	"dead_lettered_at topic sent_to edited original assigned_id amqp_base64"
/* An export has these fields, but the importing broker assigns its own values. */
#define IGNORED_FIELDS " id state arrived_at body_bytes charset"

enum {
	TEXT_HEADERS = 4
};

/* A message that is being built. It owns what was decoded, and borrows the rest. */
struct message_draft {
	struct headers headers;
	struct slice body;
	struct slice native; /* the AMQP encoding, before the changes are applied to it */
	struct buffer decoded_body;
	struct buffer decoded_native;
	struct buffer properties;
	struct buffer texts[TEXT_HEADERS];
};

static const struct message_draft new_draft = {
	.headers = {.priority = PRIORITY_DEFAULT, .persistent = true}};

static void draft_free(struct message_draft *draft)
{
	buffer_free(&draft->decoded_body);
	buffer_free(&draft->decoded_native);
	buffer_free(&draft->properties);
	for (size_t i = 0; i < TEXT_HEADERS; i++)
		buffer_free(&draft->texts[i]);
}

static bool is_given(const struct input *input, const char *name)
{
	return json_object_get(input->object, name);
}

/* Replaces the draft's body with text, in the character set that the draft declares. */
static void encode_body(const struct input *input, struct slice text, struct message_draft *draft)
{
	enum body_type type = draft->headers.body_type;
	/* Under a new content type, it no longer matters how the old body was encoded. */
	struct slice old = is_given(input, "content_type") ? SLICE("") : draft->body;

	if (input->fault->code == STATUS_OK)
		body_text_encode(&draft->decoded_body, &draft->headers, old, text, input->fault);
	if (input_value(input, "body_type"))
		draft->headers.body_type = type;
}

/*
 * `usual` is the type of a body that comes as text, unless `body_type` names another. Call
 * read_headers() first.
 */
static void read_body(const struct input *input, enum body_type usual, struct message_draft *draft)
{
	struct slice to_encode = input_string(input, "body_text");
	struct slice text = to_encode.data ? to_encode : input_string(input, "body");
	struct slice base64 = input_string(input, "body_base64");
	int named = input_choice(input, "body_type", body_type_names, -1);
	enum body_type type = named >= 0 ? (enum body_type)named : text.data ? usual : BODY_BYTES;
	bool absent = !text.data && !base64.data;

	if (to_encode.data && (base64.data || is_given(input, "body")))
		input_fail(input,
			   "body_text stands in place of body and body_base64; give one of them.");
	if (absent && type == BODY_TEXT && is_given(input, "body"))
		type = BODY_NULL_TEXT;
	else if ((absent && type != BODY_NONE) || (text.data && base64.data))
		input_fail(input, "body or body_base64 is needed, and not both.");
	if (base64.data && !base64_decode(&draft->decoded_body, base64))
		input_fail(input, "body_base64 is not base64; for text, use body.");
	draft->headers.body_type = type;
	if (to_encode.data)
		encode_body(input, to_encode, draft);
	draft->body = text.data && !to_encode.data ? text : buffer_slice(&draft->decoded_body);
	if (type == BODY_NONE ? draft->body.length : text.data && type > BODY_TEXT)
		input_fail(input,
			   "A body of type %s cannot be given as text; use body_base64 as an "
			   "export gives it, or another body_type.",
			   body_type_names[type]);
}

static struct address read_reply_to(const struct input *input)
{
	struct address address = {.name = input_slice(input_value(input, "reply_to"))};

	if (!address.name.data && input_value(input, "reply_to")) {
		struct input object = input_object(input, "reply_to", "reply_to.");

		input_allow(&object, "type name temporary");
		address.type = (enum destination_type)input_choice(
			&object, "type", destination_type_names, DESTINATION_QUEUE);
		address.temporary = input_bool(&object, "temporary", false);
		address.name = input_string(&object, "name");
	}
	if (input_value(input, "reply_to") && input->fault->code == STATUS_OK)
		name_check(address.name, "The name in reply_to", input->fault);
	return address;
}

/* An absent field keeps the draft's value, and a null one clears it. */
static void read_headers(const struct input *input, struct message_draft *draft)
{
	static const char *const names[TEXT_HEADERS] = {"message_id", "correlation_id", "type",
							"content_type"};
	struct headers *headers = &draft->headers;
	struct slice *texts[] = {&headers->message_id, &headers->correlation_id, &headers->type,
				 &headers->content_type};

	headers->priority =
		(uint8_t)input_integer(input, "priority", 0, PRIORITY_COUNT - 1, headers->priority);
	headers->persistent = input_bool(input, "persistent", headers->persistent);
	for (size_t i = 0; i < TEXT_HEADERS; i++) {
		if (is_given(input, names[i]))
			*texts[i] = exact_text_of(input_value(input, names[i]), &draft->texts[i]);
		if (input_value(input, names[i]) && !texts[i]->data)
			input_fail(input, "%s must be a string.", names[i]);
	}
	if (is_given(input, "reply_to"))
		headers->reply_to = read_reply_to(input);
	if (is_given(input, "properties")) {
		properties_from_json(input, &draft->properties);
		headers->properties = buffer_slice(&draft->properties);
	}
}

static void read_times(const struct input *input, struct headers *headers, int64_t now_ms)
{
	int64_t ttl_ms = input_integer(input, "ttl_ms", 0, 1000 * YEAR_MS, 0);
	int64_t delay_ms = input_integer(input, "delay_ms", 0, 1000 * YEAR_MS, 0);

	headers->timestamp_ms = input_time(input, "sent_at");
	headers->expires_ms = ttl_ms ? now_ms + ttl_ms : input_time(input, "expires_at");
	headers->deliver_at_ms = input_time(input, "deliver_at");
	if (delay_ms && headers->deliver_at_ms)
		input_fail(input, "deliver_at stands in place of delay_ms; give one of them.");
	if (delay_ms)
		headers->deliver_at_ms = now_ms + delay_ms;
}

/* An admin could log in as any user, so only an admin may name another user as the sender. */
static bool may_name_sender(const struct principal *principal)
{
	return principal_may(principal, RIGHT_ADMINISTER, (struct queue_ref){0});
}

/*
 * A message with a timestamp has already been through a broker, so it is restored as it is: its
 * scheduling properties are not applied again.
 */
static struct message *create(const struct message_draft *draft, const struct message *original,
			      const struct admin_op *op, struct status *status)
{
	struct headers headers = draft->headers;
	bool is_new = !headers.timestamp_ms && !original;
	struct message *message = NULL;
	struct buffer properties = {0};
	struct buffer native = {0};

	headers.sender = slice_of(op->principal->name);
	if (is_new ? user_id_correct(&properties, headers.properties, headers.sender)
		   : !may_name_sender(op->principal) &&
			     user_id_mark_as_claim(&properties, headers.properties, headers.sender))
		headers.properties = buffer_slice(&properties);
	if (status->code == STATUS_OK && draft->native.length)
		amqp_reconcile_native(&native, draft->native, &headers, draft->body, status);
	if (status->code == STATUS_OK && is_new)
		message = message_create_native(&headers, draft->body, buffer_slice(&native),
						admin_now_ms(op->admin), status);
	else if (status->code == STATUS_OK)
		message = message_recreate(&headers, draft->body, buffer_slice(&native), original,
					   status);
	buffer_free(&properties);
	buffer_free(&native);
	return message;
}

static struct message *read_whole(const struct input *input, struct message_draft draft,
				  const struct message *original, const struct admin_op *op)
{
	read_headers(input, &draft);
	read_body(input, BODY_TEXT, &draft);
	read_times(input, &draft.headers, admin_now_ms(op->admin));
	if (!base64_decode(&draft.decoded_native, input_string(input, "amqp_base64")))
		input_fail(input, "amqp_base64 is not base64; give it as it was exported.");
	draft.native = buffer_slice(&draft.decoded_native);

	struct message *message = create(&draft, original, op, input->fault);

	draft_free(&draft);
	return message;
}

struct message *message_from_json(const struct input *input, const struct admin_op *sender)
{
	input_allow(input, MESSAGE_FIELDS);
	return read_whole(input, new_draft, NULL, sender);
}

/* Applies the properties that an edit gives to the old ones. */
static void merge_properties(const struct input *input, struct slice old,
			     struct message_draft *draft)
{
	struct slice changes = buffer_slice(&draft->properties);
	struct buffer merged = {0};

	if (user_id_names_another(changes, user_id_of(old)))
		input_fail(input, "An edit cannot set " USER_ID_PROPERTY
				  ", which names the sender; leave it, or remove it with null.");
	properties_merge(&merged, old, changes);
	buffer_free(&draft->properties);
	draft->properties = merged;
	draft->headers.properties = buffer_slice(&merged);
}

struct message *message_from_edit(const struct input *input, const struct envelope *envelope,
				  const struct admin_op *editor)
{
	const struct message *old = envelope->message;
	struct message_draft draft = {
		.headers = old->headers, .body = old->body, .native = old->native};
	enum body_type type = old->headers.body_type;
	struct buffer id = {0};

	draft.headers.priority = envelope->entry->priority;
	draft.headers.edited_by = slice_of(editor->principal->name);
	draft.headers.edited_ms = admin_now_ms(editor->admin);
	if (!old->headers.message_id.length)
		draft.headers.assigned_id =
			envelope_message_id(envelope, broker_identity(editor->admin->broker), &id);
	read_headers(input, &draft);
	if (is_given(input, "body") || is_given(input, "body_base64") ||
	    is_given(input, "body_text") || is_given(input, "body_type"))
		read_body(input, type >= BODY_NONE ? BODY_TEXT : type, &draft);
	merge_properties(input, old->headers.properties, &draft);

	struct message *message = create(&draft, old, editor, input->fault);

	buffer_free(&id);
	draft_free(&draft);
	return message;
}

static struct queue_ref read_named_ref(const struct input *input, const char *name)
{
	struct queue_ref ref = input_ref(input, name, "");

	if (input->fault->code == STATUS_OK && name_check(ref.name, name, input->fault) &&
	    ref.subscription.length > 2 * LIMIT_NAME_BYTES + 1)
		input_fail(input, "The subscription in %s is too long to be one; correct it.",
			   name);
	return ref;
}

/* The hops' job ids are dropped, since on this broker they would name other jobs. */
static void read_history(const struct input *input, struct provenance *provenance)
{
	const json_t *history = input_value(input, "history");

	if (history && (!json_is_array(history) || json_array_size(history) > LIMIT_HISTORY_HOPS))
		input_fail(input, "history must be a list of up to %d hops.", LIMIT_HISTORY_HOPS);
	for (size_t i = 0; i < json_array_size(history) && input->fault->code == STATUS_OK; i++) {
		struct input hop = input_of(json_array_get(history, i), "history.", input->fault);

		input_allow(&hop, "from at job way");
		provenance_add_hop(provenance,
				   (struct hop){.from = read_named_ref(&hop, "from"),
						.at_ms = input_time(&hop, "at"),
						.kind = (enum hop_kind)input_choice(
							&hop, "way", hop_kind_names, HOP_MOVED)});
	}
}

static void read_import_state(const struct input *input, struct provenance *provenance,
			      struct import_state *imported)
{
	int state = input_choice(input, "state", entry_state_names, ENTRY_READY);
	int64_t deliveries = input_integer(input, "delivery_count", 0, UINT16_MAX + 1, 0);
	bool was_out = state == ENTRY_IN_FLIGHT || state == ENTRY_HELD;

	*imported = (struct import_state){
		.failures = (uint16_t)MIN(MAX(deliveries - was_out, 0), UINT16_MAX),
		.seen = input_bool(input, "redelivered", false) || was_out,
	};
	*provenance = (struct provenance){
		.kind = (enum message_kind)input_choice(input, "kind", message_kind_names,
							MESSAGE_KIND_NORMAL)};
	read_history(input, provenance);
	if (is_given(input, "sent_to")) {
		struct queue_ref sent_to = read_named_ref(input, "sent_to");

		provenance->sent_to = (struct address){.type = sent_to.type, .name = sent_to.name};
	} else if (is_given(input, "topic")) {
		provenance->sent_to = (struct address){.type = DESTINATION_TOPIC,
						       .name = input_string(input, "topic")};
		name_check(provenance->sent_to.name, "topic", input->fault);
	}
	if (provenance->kind == MESSAGE_KIND_NORMAL)
		return;
	provenance->origin = (struct hop){.from = read_named_ref(input, "origin"),
					  .at_ms = input_time(input, "dead_lettered_at"),
					  .kind = HOP_DEAD_LETTERED};
	provenance->cause = slice_prefix(input_string(input, "cause"), LIMIT_REASON_BYTES);
	if (!provenance->hop_count)
		provenance_add_hop(provenance, provenance->origin);
}

struct message *message_from_import(const struct input *input, const struct admin_op *importer,
				    struct provenance *provenance, struct import_state *imported)
{
	struct input edited = input_object(input, "edited", "edited.");
	struct input before = input_object(input, "original", "original.");
	struct message *original = NULL;
	struct message_draft draft = new_draft;

	if (input_value(input, "body_truncated") || input_value(input, "damaged"))
		input_fail(input, "The body is cut short or damaged; import from an export, not "
				  "from a list.");
	input_allow(input, MESSAGE_FIELDS IMPORT_STATE_FIELDS IGNORED_FIELDS);
	/* Browsing gives body_text beside the exact body, from which it is derived. */
	if (is_given(input, "charset") &&
	    (is_given(input, "body") || is_given(input, "body_base64")))
		json_object_del(input->object, "body_text");
	read_import_state(input, provenance, imported);
	draft.headers.assigned_id = input_string(input, "assigned_id");
	if (before.object && input->fault->code == STATUS_OK) {
		input_allow(&before, MESSAGE_FIELDS " sent_at expires_at amqp_base64");
		original = read_whole(&before, new_draft, NULL, importer);
		draft.headers.edited_by = input_string(&edited, "by");
		draft.headers.edited_ms = MAX(input_time(&edited, "at"), 1);
	}
	struct message *message = read_whole(input, draft, original, importer);

	message_release(original);
	return message;
}
