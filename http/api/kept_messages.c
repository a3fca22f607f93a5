#include "http/api/kept_messages.h"

#include <inttypes.h>

#include "admin/history/kept_messages.h"
#include "admin/history/traces.h"
#include "base/fields.h"
#include "broker/queue/departures/retention.h"
#include "broker/queue/departures/trash.h"
#include "broker/runtime/actor.h"
#include "http/api/messages.h"
#include "http/api/resources.h"
#include "http/json/actor_json.h"
#include "http/json/body_text.h"
#include "http/json/filter_json.h"
#include "http/json/message_json.h"
#include "http/json/output.h"
#include "http/server/authentication.h"

enum {
	EXPORT_AHEAD_BYTES = MIB
};

static const char *const orders[] = {
	[WALK_OLDEST_FIRST] = "oldest", [WALK_NEWEST_FIRST] = "newest", NULL};
static const char *const trash_kinds[] = {
	[ARCHIVE_PURGE] = "purge", [ARCHIVE_DELETION] = "deletion", NULL};

struct kept_state {
	struct kept_browse browse;
	struct exchange *exchange;
	size_t limit;
	size_t max_body_bytes;
	size_t listed_bytes;
	uint64_t next_number;
	struct message *found; /* for a route on one message's body */
};

static struct kept_state *state_of(struct kept_browse *browse)
{
	return CONTAINER_OF(browse, struct kept_state, browse);
}

static void drop_state(void *context)
{
	struct kept_state *state = context;

	kept_browse_cancel(&state->browse);
	message_release(state->found);
}

static struct kept_state *new_state(struct exchange *exchange, struct kept_browse browse)
{
	struct kept_state *state = exchange_new_state(exchange, sizeof(*state), drop_state);

	*state = (struct kept_state){.browse = browse, .exchange = exchange};
	return state;
}

static json_t *kept_json(const struct kept_state *state, const struct kept_entry *kept,
			 const struct envelope *envelope)
{
	json_t *json = message_json(envelope, state->max_body_bytes);
	struct slice consumer = admin_view_actor(&state->exchange->op, kept->consumer);

	body_text_to_json(json, envelope->message, state->max_body_bytes);
	if (kept->left_by == LEFT_BY_ACKNOWLEDGED)
		output_set(json, "delivery_count",
			   json_integer(envelope_delivery_number(envelope)));
	output_set(json, "left_at", output_time(kept->left_ms));
	output_set(json, "left_by", json_string(left_by_names[kept->left_by]));
	if (consumer.length)
		output_set(json, "consumer", actor_to_json(json_object(), consumer));
	return json;
}

static bool add_to_page(struct kept_browse *browse, const struct kept_entry *kept,
			const struct envelope *envelope)
{
	struct kept_state *state = state_of(browse);
	json_t *items = state->exchange->handler.result;

	if (json_array_size(items) == state->limit ||
	    state->listed_bytes >= memory_budget_page_bytes(&browse->broker->memory)) {
		state->next_number = kept->number;
		return false;
	}
	state->listed_bytes += kept->entry.body_bytes;
	json_array_append_new(items, kept_json(state, kept, envelope));
	return true;
}

static bool is_whole(struct kept_browse *browse)
{
	struct exchange *exchange = state_of(browse)->exchange;

	if (browse->lost_archive)
		status_set(&exchange->fault, STATUS_UNAVAILABLE,
			   "Its destination has moved to another node; try again.");
	return exchange_input_is_valid(exchange);
}

static void reply_page(struct kept_browse *browse)
{
	const struct kept_state *state = state_of(browse);

	if (is_whole(browse))
		reply_json(state->exchange, MHD_HTTP_OK,
			   output_page(json_incref(state->exchange->handler.result),
				       output_id(state->next_number)));
}

/* Lists retained messages if the path names a queue, and else those of an item of the trash. */
static void list_kept(struct exchange *exchange)
{
	const struct input *query = &exchange->query;
	struct buffer ids = {0};
	struct filter_spec filter = filter_from_query(query, false, &ids);
	struct kept_state *state = new_state(
		exchange, (struct kept_browse){.walk = (enum archive_walk)input_choice(
						       query, "order", orders, WALK_OLDEST_FIRST),
					       .from_number = input_id_cursor(query, 0),
					       .visit = add_to_page,
					       .done = reply_page});

	exchange->handler.result = json_array();
	state->limit = input_page_limit(query);
	state->max_body_bytes = (size_t)input_integer(query, "max_body_bytes", 0,
						      LIMIT_LIST_BODY_BYTES, LIMIT_LIST_BODY_BYTES);
	if (exchange->fault.code == STATUS_OK && exchange->target.ref.name.length)
		admin_browse_retained(&exchange->op, exchange->target.ref, &filter, &state->browse,
				      &exchange->fault);
	else if (exchange->fault.code == STATUS_OK)
		admin_browse_trash(&exchange->op, exchange->target.id, &filter, &state->browse,
				   &exchange->fault);
	buffer_free(&ids);
	exchange_input_is_valid(exchange);
}

static bool take_one(struct kept_browse *browse, const struct kept_entry *kept,
		     const struct envelope *envelope)
{
	struct kept_state *state = state_of(browse);

	state->exchange->handler.result = kept_json(state, kept, envelope);
	state->found = message_retain(envelope->message);
	return false;
}

static bool has_found(struct kept_browse *browse)
{
	struct exchange *exchange = state_of(browse)->exchange;

	if (!exchange->handler.result)
		status_set(&exchange->fault, STATUS_NOT_FOUND,
			   "Message %" PRIu64
			   " is not retained here; it may have passed retain_ms.",
			   exchange->target.id);
	return is_whole(browse);
}

static void reply_one(struct kept_browse *browse)
{
	struct exchange *exchange = state_of(browse)->exchange;

	if (has_found(browse))
		reply_json(exchange, MHD_HTTP_OK, json_incref(exchange->handler.result));
}

static void reply_body(struct kept_browse *browse)
{
	if (has_found(browse))
		reply_message_body(state_of(browse)->exchange, state_of(browse)->found);
}

static void find_one(struct exchange *exchange, size_t max_body_bytes,
		     void (*done)(struct kept_browse *browse))
{
	struct kept_state *state = new_state(
		exchange,
		(struct kept_browse){.walk = WALK_NEWEST_FIRST, .visit = take_one, .done = done});
	struct buffer id = {0};

	state->max_body_bytes = max_body_bytes;
	fields_add_varint(&id, exchange->target.id);
	if (exchange->fault.code == STATUS_OK)
		admin_browse_retained(
			&exchange->op, exchange->target.ref,
			&(struct filter_spec){.has_ids = true, .ids = buffer_slice(&id)},
			&state->browse, &exchange->fault);
	buffer_free(&id);
	exchange_input_is_valid(exchange);
}

static void show_retained(struct exchange *exchange)
{
	find_one(exchange,
		 (size_t)input_integer(&exchange->query, "max_body_bytes", 0, INT32_MAX, INT32_MAX),
		 reply_one);
}

static void show_retained_body(struct exchange *exchange)
{
	find_one(exchange, 0, reply_body);
}

static bool add_line(struct kept_browse *browse, const struct kept_entry *kept,
		     const struct envelope *envelope)
{
	struct exchange *exchange = state_of(browse)->exchange;

	(void)kept;
	output_add_line(&exchange->response.stream.pending,
			message_exact_json(envelope, browse->broker->identity));
	kept_browse_set_paused(browse,
			       exchange->response.stream.pending.length > EXPORT_AHEAD_BYTES);
	exchange_resume(exchange);
	return true;
}

static void end_export(struct kept_browse *browse)
{
	reply_stream_end(state_of(browse)->exchange, !browse->lost_archive);
}

static void resume_export(struct exchange *exchange)
{
	struct kept_browse *browse = &((struct kept_state *)exchange->handler.state)->browse;
	struct status unused;

	if (exchange_authorize(exchange, &unused)) {
		kept_browse_set_paused(browse, false);
	} else {
		kept_browse_cancel(browse);
		reply_stream_end(exchange, false);
	}
}

static void export_retained(struct exchange *exchange)
{
	struct kept_state *state =
		new_state(exchange, (struct kept_browse){.visit = add_line, .done = end_export});
	struct buffer ids = {0};
	struct filter_spec filter = filter_from_query(&exchange->query, true, &ids);

	if (exchange->fault.code == STATUS_OK)
		admin_export_retained(&exchange->op, exchange->target.ref, &filter, &state->browse,
				      &exchange->fault);
	buffer_free(&ids);
	if (!exchange_input_is_valid(exchange))
		return;
	reply_stream(exchange, "application/x-ndjson", resume_export);
	reply_header(exchange, "Content-Disposition", "attachment");
}

/* `archive` may be NULL. */
static json_t *set_contents(json_t *json, const struct archive *archive)
{
	uint64_t count = archive ? archive_count(archive) : 0;

	output_set(json, "messages", output_count(count));
	output_set(json, "bytes", output_count(count ? archive->state.body_bytes : 0));
	output_set(json, "dropped", output_count(archive ? archive->state.dropped : 0));
	output_set(json, "gave_way_at", output_time(archive ? archive->state.gave_way_ms : 0));
	return json;
}

static void show_retention(struct exchange *exchange)
{
	const struct queue *queue =
		registry_find_queue(exchange->op.admin->broker->registry, exchange->target.ref);
	int64_t retain_ms = queue ? retention_ms_of(queue) : 0;
	struct archive *archive;

	admin_find_retained(&exchange->op, exchange->target.ref, &archive, &exchange->fault);
	if (!exchange_input_is_valid(exchange))
		return;

	json_t *json = set_contents(json_object(), archive);

	output_set(json, "retain_ms", retain_ms ? json_integer(retain_ms) : json_null());
	output_set(json, "since",
		   output_time(archive && archive_count(archive) ? archive->state.oldest_ms : 0));
	reply_json(exchange, MHD_HTTP_OK, json);
}

static void empty_retained(struct exchange *exchange)
{
	admin_empty_retained(exchange_admin_op(exchange, reply_no_content), exchange->target.ref);
}

static void add_trash_item(void *context, const struct archive *archive)
{
	struct exchange *exchange = context;
	struct slice name = input_string(&exchange->query, "name");

	if (name.data && !slice_equal(name, archive->ref.name))
		return;

	json_t *json = json_object();

	output_set(json, "id", output_id(archive->id));
	output_set(json, "kind", json_string(trash_kinds[archive->state.kind]));
	output_set(json, "from", output_ref(archive->ref));
	set_contents(json, archive);
	output_set(json, "by", output_text(actor_decode(blob_slice(archive->actor)).user));
	output_set(json, "deleted_at", output_time(archive->state.newest_ms));
	output_set(json, "expires_at",
		   output_time(trash_expires_ms(exchange->op.admin->broker, archive)));
	if (archive->state.job_id)
		output_set(json, "job", output_id(archive->state.job_id));
	json_array_append_new(exchange->handler.result, json);
}

static int compare_newest_first(const json_t *a, const json_t *b, void *context)
{
	int by_time = slice_compare(input_slice(json_object_get(b, "deleted_at")),
				    input_slice(json_object_get(a, "deleted_at")));

	return by_time ? by_time
		       : merge_compare_numbers(input_slice(json_object_get(b, "id")),
					       input_slice(json_object_get(a, "id")), context);
}

static void reply_trash(struct exchange *exchange, json_t *items)
{
	reply_paged(exchange,
		    output_page(merge_sort(items, compare_newest_first, NULL), json_null()));
}

static void list_trash(struct exchange *exchange)
{
	exchange->handler.result = json_array();
	admin_list_trash(&exchange->op, add_trash_item, exchange);
	reply_trash(exchange, json_incref(exchange->handler.result));
}

static void merge_trash(struct exchange *exchange, json_t *partials)
{
	reply_trash(exchange, merge_lists(partials, "items"));
}

static void delete_from_trash(struct exchange *exchange)
{
	admin_delete_from_trash(exchange_admin_op(exchange, reply_no_content), exchange->target.id);
}

static void reply_emptied(struct exchange *exchange)
{
	if (exchange->is_partial)
		reply_json(exchange, MHD_HTTP_OK, json_object());
	else
		reply_no_content(exchange);
}

static void empty_trash(struct exchange *exchange)
{
	admin_empty_trash(exchange_admin_op(exchange, reply_emptied));
}

static void merge_emptied(struct exchange *exchange, json_t *partials)
{
	(void)partials;
	reply_no_content(exchange);
}

static int find_trash_owner(const struct exchange *exchange)
{
	return owner_of_slot(exchange, archive_slot(exchange->target.id));
}

const struct route_owner trash_owner = {.find = find_trash_owner};

#define CONTENTS "messages:integer bytes:integer dropped:integer gave_way_at:time? "

static const struct shape shapes[] = {
	{"LeftBy", .words = left_by_names},
	{"Order", .words = orders},
	{"TrashKind", .words = trash_kinds},
	{"Actor", .fields = ACTOR_FIELDS},
	{"KeptMessage", .fields = "+Message left_at:time left_by:LeftBy consumer~Actor"},
	{"Retention", .fields = "retain_ms:integer? " CONTENTS "since:time?"},
	{"TrashItem", .fields = "id:id kind:TrashKind from:DestinationRef " CONTENTS
				"by:string deleted_at:time expires_at:time job~id"},
};

#define LISTS_KEPT \
	.parameters = KEPT_FILTER_PARAMETERS " order max_body_bytes " PAGED, .item = "KeptMessage"

static const struct http_route routes[] = {
	{"GET", "S/retention", show_retention, ON(OBSERVE),
	 .summary = "Show how much `retain_ms` has kept, and since when.", .response = "Retention",
	 .owner = &destination_owner},
	{"GET", "S/retained", list_kept, ON(BROWSE),
	 .summary = "Browse retained messages, in the order in which they left.", LISTS_KEPT,
	 .owner = &destination_owner},
	{"GET", "S/retained/export", export_retained, ON(BROWSE),
	 .summary = "Export retained messages as JSON Lines, in the order in which they left.",
	 .parameters = KEPT_FILTER_PARAMETERS " limit", .content_type = "application/x-ndjson",
	 .audited = true, .owner = &destination_owner},
	{"GET", "S/retained/{id}", show_retained, ON(BROWSE), .summary = "Show a retained message.",
	 .parameters = "max_body_bytes", .response = "KeptMessage", .owner = &destination_owner},
	{"GET", "S/retained/{id}/body", show_retained_body, ON(BROWSE),
	 .summary = "Download a retained message's body unchanged.",
	 .content_type = "application/octet-stream", .owner = &destination_owner},
	{"DELETE", "S/retained", empty_retained, ON(MANAGE),
	 .summary = "Delete all retained messages for good.", .audited = true,
	 .owner = &destination_owner},
	{"GET", "trash", list_trash, SOMEWHERE(OBSERVE),
	 .summary = "List the purges and deletions that can be undone, newest first.",
	 .parameters = "name " PAGED, .item = "TrashItem", .merge = merge_trash},
	{"GET", "trash/{id}/messages", list_kept, SOMEWHERE(BROWSE),
	 .summary = "Browse the messages of an item of the trash, in order of arrival.", LISTS_KEPT,
	 .owner = &trash_owner},
	{"DELETE", "trash/{id}", delete_from_trash, SOMEWHERE(MANAGE),
	 .summary = "Delete an item of the trash for good.", .audited = true,
	 .owner = &trash_owner},
	{"DELETE", "trash", empty_trash, SOMEWHERE(MANAGE),
	 .summary = "Delete for good all of the trash that you may manage.", .audited = true,
	 .merge = merge_emptied},
};

const struct http_resource kept_messages_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
