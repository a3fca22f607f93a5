#include "http/api/messages.h"

#include <inttypes.h>

#include "admin/messages/messages.h"
#include "base/fields.h"
#include "broker/api/browse_page.h"
#include "broker/ingress/send_batch.h"
#include "http/api/resources.h"
#include "http/json/body_text.h"
#include "http/json/filter_json.h"
#include "http/json/message_input.h"
#include "http/json/message_json.h"
#include "http/json/output.h"

struct sent_ids {
	uint64_t *ids;
	size_t count;
};

static void drop_ids(void *state)
{
	free(((struct sent_ids *)state)->ids);
}

static void reply_ids(struct exchange *exchange)
{
	const struct sent_ids *sent = exchange->handler.state;
	json_t *ids = json_array();

	for (size_t i = 0; i < sent->count; i++)
		json_array_append_new(ids, output_id(sent->ids[i]));
	reply_json(exchange, MHD_HTTP_CREATED, json_pack("{s:o}", "ids", ids));
}

static void read_messages(struct exchange *exchange, struct message **messages, size_t count)
{
	json_t *body = exchange->fields.object;
	struct input input = exchange->fields;

	for (size_t i = 0; i < count; i++) {
		input.object = json_is_array(body) ? json_array_get(body, i) : body;
		if (json_is_object(input.object))
			messages[i] = message_from_json(&input, &exchange->op);
		else
			input_fail(&input,
				   "A message must be an object, such as {\"body\": \"text\"}.");
		if (messages[i])
			continue;
		if (json_is_array(body))
			status_prefix(&exchange->fault,
				      "Nothing was sent, because of the message at index %zu. ", i);
		return;
	}
}

static void send_messages(struct exchange *exchange)
{
	json_t *body = exchange->fields.object;
	size_t count = json_is_array(body) ? json_array_size(body) : 1;

	if (count > LIMIT_SEND_BATCH) {
		status_set(&exchange->fault, STATUS_TOO_LARGE,
			   "The list has %zu messages, and the limit is %d; send it in several "
			   "requests.",
			   count, LIMIT_SEND_BATCH);
		reply_refusal(exchange, &exchange->fault);
		return;
	}
	struct message **messages = memory_zeroed(count, sizeof(struct message *));
	struct sent_ids *sent = exchange_new_state(exchange, sizeof(*sent), drop_ids);

	sent->ids = memory_zeroed(count, sizeof(*sent->ids));
	sent->count = count;
	read_messages(exchange, messages, count);
	if (exchange_input_is_valid(exchange))
		admin_send(exchange_admin_op(exchange, reply_ids),
			   (struct send_batch){.address = {.type = exchange->target.ref.type,
							   .name = exchange->target.ref.name},
					       .messages = messages,
					       .count = count,
					       .ids = sent->ids},
			   slice_of(exchange_header(exchange, "Idempotency-Key")));
	for (size_t i = 0; i < count; i++)
		message_release(messages[i]);
	free(messages);
}

/* The state of every route that browses. */
struct browse_state {
	struct browse browse;
	struct exchange *exchange;
	size_t max_body_bytes;

	/* For a route on one message: a copy that outlives the browse, once it has been found. */
	bool is_found;
	struct entry entry;
	struct envelope envelope;
	void (*on_found)(struct exchange *exchange);
};

static void drop_browse(void *context)
{
	struct browse_state *state = context;

	browse_cancel(&state->browse);
	if (state->is_found) {
		blob_release(state->entry.provenance);
		message_release(state->envelope.message);
	}
}

static struct browse_state *new_browse(struct exchange *exchange)
{
	struct browse_state *state = exchange_new_state(exchange, sizeof(*state), drop_browse);

	state->exchange = exchange;
	return state;
}

static struct browse_state *state_of(const struct exchange *exchange)
{
	return exchange->handler.state;
}

static struct exchange *exchange_of(struct browse *browse)
{
	return CONTAINER_OF(browse, struct browse_state, browse)->exchange;
}

static void start_browse(struct exchange *exchange, const struct filter_spec *filter)
{
	if (exchange->fault.code == STATUS_OK)
		admin_browse(&exchange->op, exchange->target.ref, filter,
			     &state_of(exchange)->browse, &exchange->fault);
	exchange_input_is_valid(exchange);
}

static json_t *browsed_json(const struct exchange *exchange, const struct envelope *envelope)
{
	json_t *object = message_json(envelope, state_of(exchange)->max_body_bytes);

	body_text_to_json(object, envelope->message, state_of(exchange)->max_body_bytes);
	return object;
}

static void add_message(struct browse *browse, const struct envelope *envelope)
{
	struct exchange *exchange = exchange_of(browse);

	json_array_append_new(exchange->handler.result, browsed_json(exchange, envelope));
}

static void reply_page(struct browse *browse, const struct scan_point *next)
{
	struct exchange *exchange = exchange_of(browse);
	json_t *cursor =
		next ? json_sprintf("%u.%" PRIu64, next->priority, next->position) : json_null();

	reply_json(exchange, MHD_HTTP_OK,
		   output_page(json_incref(exchange->handler.result), cursor));
}

static struct scan_point read_cursor(const struct input *query)
{
	uint64_t priority = BROWSE_START.priority;
	uint64_t position = BROWSE_START.position;

	input_pair_cursor(query, &priority, &position);
	if (priority >= PRIORITY_COUNT)
		input_fail_cursor(query);
	return (struct scan_point){(unsigned)priority, position};
}

static void list_messages(struct exchange *exchange)
{
	struct browse_state *state = new_browse(exchange);
	struct buffer ids = {0};
	struct filter_spec filter = filter_from_query(&exchange->query, false, &ids);

	exchange->handler.result = json_array();
	state->max_body_bytes = (size_t)input_integer(&exchange->query, "max_body_bytes", 0,
						      LIMIT_LIST_BODY_BYTES, LIMIT_LIST_BODY_BYTES);
	state->browse = (struct browse){
		.from = read_cursor(&exchange->query),
		.limit = input_page_limit(&exchange->query),
		.item = add_message,
		.done = reply_page,
	};
	start_browse(exchange, &filter);
	buffer_free(&ids);
}

static void copy_message(struct browse *browse, const struct envelope *envelope)
{
	struct browse_state *state = state_of(exchange_of(browse));

	state->is_found = true;
	state->entry = *envelope->entry;
	state->envelope = *envelope;
	state->envelope.entry = &state->entry;
	blob_retain(state->entry.provenance);
	message_retain(envelope->message);
}

static void switch_to_original(struct browse_state *state, struct status *status)
{
	struct message *original =
		state->envelope.message ? message_original(state->envelope.message) : NULL;

	if (!original) {
		status_set(status, STATUS_NOT_FOUND,
			   "Message %" PRIu64 " has not been edited; leave out `original`.",
			   state->entry.id);
		return;
	}
	message_release(state->envelope.message);
	state->envelope.message = original;
	state->entry.body_bytes = (uint32_t)original->body.length;
	state->entry.priority = original->headers.priority & 0xfU;
}

static void finish_one(struct browse *browse, const struct scan_point *next)
{
	struct exchange *exchange = exchange_of(browse);

	(void)next;
	if (!state_of(exchange)->is_found)
		status_set(&exchange->fault, STATUS_NOT_FOUND,
			   "There is no message %" PRIu64
			   " here; it may have been consumed or moved.",
			   exchange->target.id);
	else if (input_bool(&exchange->query, "original", false))
		switch_to_original(state_of(exchange), &exchange->fault);
	if (exchange_input_is_valid(exchange))
		state_of(exchange)->on_found(exchange);
}

static void browse_one(struct browse_state *state, void (*on_found)(struct exchange *))
{
	struct exchange *exchange = state->exchange;
	struct buffer id = {0};

	fields_add_varint(&id, exchange->target.id);
	state->on_found = on_found;
	state->browse = (struct browse){
		.from = BROWSE_START, .limit = 1, .item = copy_message, .done = finish_one};
	start_browse(exchange, &(struct filter_spec){.has_ids = true, .ids = buffer_slice(&id)});
	buffer_free(&id);
}

static const struct envelope *found_envelope(const struct exchange *exchange)
{
	return &state_of(exchange)->envelope;
}

static bool is_readable(struct exchange *exchange, const struct message *message)
{
	if (!message)
		status_set(&exchange->fault, STATUS_DAMAGED,
			   "The message is damaged in the store; restore a backup, or purge it.");
	return exchange_input_is_valid(exchange);
}

static void reply_message(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, browsed_json(exchange, found_envelope(exchange)));
}

static void show_message(struct exchange *exchange)
{
	struct browse_state *state = new_browse(exchange);

	state->max_body_bytes =
		(size_t)input_integer(&exchange->query, "max_body_bytes", 0, INT32_MAX, INT32_MAX);
	browse_one(state, reply_message);
}

/*
 * The producer's content type is never used, since a browser would run HTML as one of the console's
 * pages.
 */
void reply_message_body(struct exchange *exchange, const struct message *message)
{
	if (!is_readable(exchange, message))
		return;
	reply_bytes(exchange, MHD_HTTP_OK, "application/octet-stream", message->body);
	reply_header(exchange, "Content-Disposition", "attachment");
}

static void reply_body(struct exchange *exchange)
{
	reply_message_body(exchange, found_envelope(exchange)->message);
}

static void show_message_body(struct exchange *exchange)
{
	browse_one(new_browse(exchange), reply_body);
}

static void replace_found(struct exchange *exchange)
{
	const struct entry *entry = found_envelope(exchange)->entry;

	if (!is_readable(exchange, found_envelope(exchange)->message))
		return;
	struct message_edit edit = {.position = entry->position,
				    .entry_id = entry->id,
				    .message_id = entry->message_id,
				    .retry = input_bool(&exchange->fields, "retry", false)};

	edit.message =
		message_from_edit(&exchange->fields, found_envelope(exchange), &exchange->op);
	if (exchange_input_is_valid(exchange))
		admin_edit_message(exchange_admin_op(exchange, reply_no_content),
				   exchange->target.ref, &edit);
	message_release(edit.message);
}

static void edit_message(struct exchange *exchange)
{
	browse_one(new_browse(exchange), replace_found);
}

static const struct shape shapes[] = {
	{"MessageState", .words = entry_state_names},
	{"MessageKind", .words = message_kind_names},
	{"BodyType", WORDS("bytes", "text", "map", "stream", "object", "none")},
	{"HopKind", .words = hop_kind_names},
	{"Address", .fields = "type:DestinationType name:string temporary~boolean"},
	{"NewMessage",
	 .fields = "body~string body_base64~string body_text~string body_type~BodyType "
		   "priority~priority persistent~boolean ttl_ms~integer delay_ms~integer "
		   "deliver_at~time message_id~string correlation_id~string type~string "
		   "content_type~string reply_to~Address properties~{}any property_types~{}string"},
	{"Ids", .fields = "ids:[]id"},
	{"Hop", .fields = "from:DestinationRef at:time? job:id? way:HopKind"},
	{"Edit", .fields = "by:string at:time"},
	{"Message",
	 .fields = "id:id state:MessageState kind:MessageKind priority:priority "
		   "delivery_count:integer redelivered:boolean body_bytes:integer arrived_at:time "
		   "deliver_at:time? expires_at:time? history:[]Hop topic~string "
		   "sent_to~DestinationRef "
		   "origin~DestinationRef cause~string dead_lettered_at~time? damaged~boolean "
		   "message_id~string? persistent~boolean sent_at~time? correlation_id~string? "
		   "type~string? content_type~string? reply_to~Address? properties~{}any "
		   "property_types~{}string edited~Edit body_type~BodyType body~string "
		   "body_base64~string body_truncated~boolean charset~string body_text~string"},
	{"Filter",
	 .fields = "ids~[]id selector~string text~string states~[]MessageState kinds~[]MessageKind "
		   "origin~any cause~string job~id before~time after~time limit~integer "
		   "left_after~time left_before~time left_by~[]LeftBy consumer~string "
		   "topics~string spelling~Spelling"},
};

static const struct http_route routes[] = {
	{"POST", "D/messages", send_messages, ON(SEND),
	 .summary = "Send a message, or a list of them, all or none.", .fields = MESSAGE_FIELDS,
	 .body = "NewMessage", .response = "Ids", .statuses = "201",
	 .body_bytes = LIMIT_JSON_SEND_BYTES, .takes_list = true, .audited = true,
	 .owner = &destination_owner},
	{"GET", "S/messages", list_messages, ON(BROWSE),
	 .summary = "Browse messages in delivery order, without changing them.",
	 .parameters = FILTER_PARAMETERS " max_body_bytes " PAGED, .item = "Message",
	 .owner = &destination_owner},
	{"GET", "S/messages/{id}", show_message, ON(BROWSE), .summary = "Show a message.",
	 .parameters = "max_body_bytes original", .response = "Message",
	 .owner = &destination_owner},
	{"GET", "S/messages/{id}/body", show_message_body, ON(BROWSE),
	 .summary = "Download a message's body unchanged.", .parameters = "original",
	 .content_type = "application/octet-stream", .owner = &destination_owner},
	{"PATCH", "S/messages/{id}", edit_message, ON(MANAGE),
	 .summary = "Edit and resend a message in one step. Omitted fields keep their values, "
		    "and the original is kept.",
	 .fields = EDITABLE_FIELDS " retry reason", .body_bytes = LIMIT_JSON_SEND_BYTES,
	 .audited = true, .owner = &destination_owner},
};

const struct http_resource messages_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
