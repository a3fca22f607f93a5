/*
 * The routes that scan many messages and change none: count, export, search and dead letters. Loop
 * thread.
 */
#include "admin/messages/searches.h"
#include "http/api/resources.h"
#include "http/json/filter_json.h"
#include "http/json/message_json.h"
#include "http/json/output.h"
#include "http/server/authentication.h"

#include <inttypes.h>

enum {
	EXPORT_AHEAD_BYTES = MIB
};

struct scan_state {
	struct multi_scan multi_scan;
	struct exchange *exchange;
	uint64_t bytes;
};

static void drop_scan(void *state)
{
	multi_scan_cancel(&((struct scan_state *)state)->multi_scan);
}

static bool start_scan(struct exchange *exchange, struct multi_scan multi_scan,
		       __typeof__(admin_multi_scan) *start)
{
	struct scan_state *scan = exchange_new_state(exchange, sizeof(*scan), drop_scan);
	struct buffer ids = {0};
	struct filter_spec filter = filter_from_query(&exchange->query, true, &ids);

	*scan = (struct scan_state){.multi_scan = multi_scan, .exchange = exchange};
	if (exchange->fault.code == STATUS_OK)
		start(&exchange->op, exchange->target.ref, &filter, &scan->multi_scan,
		      &exchange->fault);
	buffer_free(&ids);
	return exchange_input_is_valid(exchange);
}

static bool add_bytes(struct multi_scan *multi_scan, const struct queue *queue,
		      const struct envelope *envelope)
{
	(void)queue;
	CONTAINER_OF(multi_scan, struct scan_state, multi_scan)->bytes +=
		envelope->entry->body_bytes;
	return true;
}

static void reply_count(struct multi_scan *multi_scan)
{
	const struct scan_state *scan = CONTAINER_OF(multi_scan, struct scan_state, multi_scan);

	reply_json(scan->exchange, MHD_HTTP_OK,
		   json_pack("{s:o, s:o}", "count", output_count(multi_scan->visited), "bytes",
			     output_count(scan->bytes)));
}

static void count_messages(struct exchange *exchange)
{
	start_scan(exchange, (struct multi_scan){.visit = add_bytes, .done = reply_count},
		   admin_multi_scan);
}

static bool add_line(struct multi_scan *multi_scan, const struct queue *queue,
		     const struct envelope *envelope)
{
	struct exchange *exchange =
		CONTAINER_OF(multi_scan, struct scan_state, multi_scan)->exchange;

	output_add_line(&exchange->response.stream.pending,
			message_exact_json(envelope, broker_identity(queue->broker)));
	multi_scan_set_paused(multi_scan,
			      exchange->response.stream.pending.length > EXPORT_AHEAD_BYTES);
	exchange_resume(exchange);
	return true;
}

static void end_export(struct multi_scan *multi_scan)
{
	reply_stream_end(CONTAINER_OF(multi_scan, struct scan_state, multi_scan)->exchange,
			 !multi_scan->lost_queue);
}

static void resume_export(struct exchange *exchange)
{
	struct multi_scan *multi_scan = &((struct scan_state *)exchange->handler.state)->multi_scan;
	struct status unused;

	if (exchange_authorize(exchange, &unused)) {
		multi_scan_set_paused(multi_scan, false);
	} else {
		multi_scan_cancel(multi_scan);
		reply_stream_end(exchange, false);
	}
}

static void export_messages(struct exchange *exchange)
{
	if (!start_scan(exchange, (struct multi_scan){.visit = add_line, .done = end_export},
			admin_export))
		return;
	reply_stream(exchange, "application/x-ndjson", resume_export);
	reply_header(exchange, "Content-Disposition", "attachment");
}

struct search_state {
	struct message_search search;
	struct exchange *exchange;
	json_t *keys; /* for a partial result; otherwise NULL */
};

static void drop_search(void *context)
{
	struct search_state *state = context;

	multi_scan_cancel(&state->search.multi_scan);
	json_decref(state->keys);
}

static json_t *cursor_json(struct multi_scan_point point)
{
	return point.queue_id ? json_sprintf("%" PRIu64 ".%" PRIu64, point.queue_id, point.position)
			      : json_null();
}

static void add_found(struct message_search *search, struct queue_ref ref,
		      const struct envelope *envelope)
{
	const struct search_state *state = CONTAINER_OF(search, struct search_state, search);
	json_t *found = json_pack("{s:o}", "place", output_ref(ref));

	json_object_update_new(found, message_head_json(envelope));
	json_array_append_new(state->exchange->handler.result, found);
	if (state->keys)
		json_array_append_new(state->keys, cursor_json((struct multi_scan_point){
							   search->multi_scan.scan.queue_id,
							   envelope->entry->position}));
}

static void reply_found(struct multi_scan *multi_scan)
{
	const struct search_state *state =
		CONTAINER_OF(multi_scan, struct search_state, search.multi_scan);
	json_t *page = output_page(json_incref(state->exchange->handler.result),
				   cursor_json(multi_scan->next));

	if (state->keys)
		json_object_set(page, "keys", state->keys);
	reply_json(state->exchange, MHD_HTTP_OK, page);
}

static void search_messages(struct exchange *exchange)
{
	struct search_state *state = exchange_new_state(exchange, sizeof(*state), drop_search);
	const struct input *query = &exchange->query;
	struct message_search *search = &state->search;

	state->exchange = exchange;
	state->keys = exchange->is_partial ? json_array() : NULL;
	exchange->handler.result = json_array();
	*search = (struct message_search){.multi_scan.done = reply_found,
					  .id = input_string(query, "id"),
					  .limit = input_page_limit(query),
					  .item = add_found};
	input_pair_cursor(query, &search->multi_scan.from.queue_id,
			  &search->multi_scan.from.position);
	if (!search->id.length)
		input_fail(query, "id is missing; give a message id or a correlation id.");
	if (exchange_input_is_valid(exchange))
		admin_search(&exchange->op, search);
}

struct dead_letter_state {
	struct dead_letters dead_letters;
	struct exchange *exchange;
};

static void drop_groups(void *state)
{
	dead_letters_free(&((struct dead_letter_state *)state)->dead_letters);
}

static json_t *group_json(const struct dead_letter_group *group)
{
	json_t *json = json_object();

	output_set(json, "place", output_ref(group->ref));
	output_set(json, "origin", output_ref(group->origin));
	output_set(json, "origin_exists", json_boolean(group->origin_exists));
	output_set(json, "kind", json_string(message_kind_names[group->kind]));
	output_set(json, "cause", output_text(group->cause));
	output_set(json, "count", output_count(group->count));
	output_set(json, "first_at", output_time(group->first_ms));
	output_set(json, "last_at", output_time(group->last_ms));
	output_set(json, "mark", json_string(group->mark));
	return json;
}

static void reply_groups(struct dead_letters *dead_letters)
{
	uint64_t total = dead_letters->ungrouped;
	json_t *items = json_array();
	json_t *page = output_page(items, json_null());

	array_each(group, &dead_letters->groups) {
		json_array_append_new(items, group_json(*group));
		total += (*group)->count;
	}
	output_set(page, "total", output_count(total));
	reply_paged(CONTAINER_OF(dead_letters, struct dead_letter_state, dead_letters)->exchange,
		    page);
}

static void list_dead_letters(struct exchange *exchange)
{
	struct dead_letter_state *state = exchange_new_state(exchange, sizeof(*state), drop_groups);

	state->exchange = exchange;
	state->dead_letters.done = reply_groups;
	admin_group_dead_letters(&exchange->op, exchange->target.ref, &state->dead_letters,
				 &exchange->fault);
	exchange_input_is_valid(exchange);
}

/* The largest group comes first. Ties are broken by content, so that pages do not overlap. */
static int compare_groups(const json_t *a, const json_t *b, void *context)
{
	json_int_t more = json_integer_value(json_object_get(b, "count")) -
			  json_integer_value(json_object_get(a, "count"));

	(void)context;
	if (more)
		return more < 0 ? -1 : 1;

	char *first = memory_require(json_dumps(a, JSON_COMPACT));
	char *second = memory_require(json_dumps(b, JSON_COMPACT));
	int order = strcmp(first, second);

	free(first);
	free(second);
	return order;
}

static void merge_dead_letters(struct exchange *exchange, json_t *partials)
{
	json_t *page = output_page(merge_sort(merge_lists(partials, "items"), compare_groups, NULL),
				   json_null());

	merge_totals(page, partials);
	reply_paged(exchange, page);
}

static const struct shape shapes[] = {
	{"SearchHit", .fields = "place:DestinationRef +Message"},
	{"Count", .fields = "count:integer bytes:integer"},
	{"DeadLetters", .fields = "place:DestinationRef origin:DestinationRef "
				  "origin_exists:boolean kind:MessageKind cause:string "
				  "count:integer first_at:time? last_at:time? mark:string"},
};

static const struct http_route routes[] = {
	{"GET", "S/count", count_messages, ON(BROWSE),
	 .summary = "Count the messages that match a filter.",
	 .parameters = FILTER_PARAMETERS " limit", .response = "Count",
	 .owner = &destination_owner},
	{"GET", "search", search_messages, SOMEWHERE(BROWSE),
	 .summary = "Search all queues and subscriptions for a message id or correlation id. A "
		    "page may be empty and still have a `next`.",
	 .parameters = "id " PAGED, .required = "id", .item = "SearchHit", .merge = merge_numbered},
	{"GET", "dead-letters", list_dead_letters, SOMEWHERE(BROWSE),
	 .summary = "Group all dead letters by queue, origin and cause, the largest group first.",
	 .parameters = PAGED, .item = "DeadLetters", .merge = merge_dead_letters},
	{"GET", "S/dead-letters", list_dead_letters, ON(BROWSE),
	 .summary = "Group the dead letters of a queue or a subscription by origin and cause.",
	 .parameters = PAGED, .item = "DeadLetters", .owner = &destination_owner},
	{"GET", "S/export", export_messages, ON(BROWSE),
	 .summary = "Export messages as JSON Lines, in order of arrival, without changing them.",
	 .parameters = FILTER_PARAMETERS " limit", .content_type = "application/x-ndjson",
	 .audited = true, .owner = &destination_owner},
};

const struct http_resource searches_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
