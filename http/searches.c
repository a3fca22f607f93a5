/* Routes that go through many messages and change none: count, export, search, dead letters. */
#include "admin/searches.h"
#include "filter_json.h"
#include "handlers.h"
#include "message_json.h"
#include "output.h"

#include <inttypes.h>

enum {
	EXPORT_AHEAD_BYTES = MIB
};

struct walking {
	struct walk walk;
	struct exchange *exchange;
	uint64_t bytes;
};

static void drop_walking(void *work)
{
	walk_cancel(&((struct walking *)work)->walk);
}

static bool start_walking(struct exchange *exchange, struct walk walk,
			  __typeof__(admin_walk) *start)
{
	struct walking *walking = exchange_keep(exchange, sizeof(*walking), drop_walking);
	struct buffer ids = {0};
	struct filter_spec filter = filter_from_query(&exchange->query, true, &ids);

	*walking = (struct walking){walk, .exchange = exchange};
	if (exchange->fault.code == STATUS_OK)
		start(&exchange->call, exchange->place, &filter, &walking->walk, &exchange->fault);
	buffer_free(&ids);
	return exchange_input_is_valid(exchange);
}

static bool add_bytes(struct walk *walk, const struct queue *queue, const struct envelope *envelope)
{
	(void)queue;
	CONTAINER_OF(walk, struct walking, walk)->bytes += envelope->entry->body_bytes;
	return true;
}

static void reply_count(struct walk *walk)
{
	const struct walking *walking = CONTAINER_OF(walk, struct walking, walk);

	reply_json(walking->exchange, MHD_HTTP_OK,
		   json_pack("{s:o, s:o}", "count", output_count(walk->visited), "bytes",
			     output_count(walking->bytes)));
}

void count_messages(struct exchange *exchange)
{
	start_walking(exchange, (struct walk){.visit = add_bytes, .done = reply_count}, admin_walk);
}

static bool add_line(struct walk *walk, const struct queue *queue, const struct envelope *envelope)
{
	struct exchange *exchange = CONTAINER_OF(walk, struct walking, walk)->exchange;

	(void)queue;
	output_add_line(&exchange->stream.pending, message_exact_json(envelope));
	walk_hold(walk, exchange->stream.pending.length > EXPORT_AHEAD_BYTES);
	exchange_resume(exchange);
	return true;
}

static void end_export(struct walk *walk)
{
	reply_stream_end(CONTAINER_OF(walk, struct walking, walk)->exchange, !walk->lost_queue);
}

static void go_on_exporting(struct exchange *exchange)
{
	struct walk *walk = &((struct walking *)exchange->work)->walk;
	struct status unused;

	if (gate_allows(exchange, &unused)) {
		walk_hold(walk, false);
	} else {
		walk_cancel(walk);
		reply_stream_end(exchange, false);
	}
}

void export_messages(struct exchange *exchange)
{
	if (!start_walking(exchange, (struct walk){.visit = add_line, .done = end_export},
			   admin_export))
		return;
	reply_stream(exchange, "application/x-ndjson", go_on_exporting);
	reply_header(exchange, "Content-Disposition", "attachment");
}

struct searching {
	struct search search;
	struct exchange *exchange;
};

static void drop_searching(void *work)
{
	walk_cancel(&((struct searching *)work)->search.walk);
}

static void add_found(struct search *search, struct place place, const struct envelope *envelope)
{
	json_t *found = json_pack("{s:o}", "place", output_place(place));

	json_object_update_new(found, message_head_json(envelope));
	json_array_append_new(CONTAINER_OF(search, struct searching, search)->exchange->result,
			      found);
}

static void reply_found(struct walk *walk)
{
	struct exchange *exchange = CONTAINER_OF(walk, struct searching, search.walk)->exchange;
	json_t *cursor = walk->next.queue_id
				 ? json_sprintf("%" PRIu64 ".%" PRIu64, walk->next.queue_id,
						walk->next.position)
				 : json_null();

	reply_json(exchange, MHD_HTTP_OK, output_page(json_incref(exchange->result), cursor));
}

void search_messages(struct exchange *exchange)
{
	struct searching *searching = exchange_keep(exchange, sizeof(*searching), drop_searching);
	const struct input *query = &exchange->query;
	struct search *search = &searching->search;

	searching->exchange = exchange;
	exchange->result = json_array();
	*search = (struct search){.walk.done = reply_found,
				  .id = input_string(query, "id"),
				  .limit = input_page_limit(query),
				  .item = add_found};
	input_pair_cursor(query, &search->walk.from.queue_id, &search->walk.from.position);
	if (!search->id.length)
		input_fail(query, "id is missing; give a message id or a correlation id.");
	if (exchange_input_is_valid(exchange))
		admin_search(&exchange->call, search);
}

struct grouping {
	struct dead_letters dead_letters;
	struct exchange *exchange;
};

static void drop_grouping(void *work)
{
	dead_letters_free(&((struct grouping *)work)->dead_letters);
}

static json_t *group_json(const struct dead_letter_group *group)
{
	json_t *json = json_object();

	output_set(json, "place", output_place(group->place));
	output_set(json, "origin", output_place(group->origin));
	output_set(json, "origin_exists", json_boolean(group->origin_exists));
	output_set(json, "kind", json_string(message_kind_names[group->kind]));
	output_set(json, "cause", output_text(group->cause));
	output_set(json, "count", output_count(group->count));
	output_set(json, "first_at", output_time(group->first_ms));
	output_set(json, "last_at", output_time(group->last_ms));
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
	reply_part(CONTAINER_OF(dead_letters, struct grouping, dead_letters)->exchange, page);
}

void list_dead_letters(struct exchange *exchange)
{
	struct grouping *grouping = exchange_keep(exchange, sizeof(*grouping), drop_grouping);

	grouping->exchange = exchange;
	grouping->dead_letters.done = reply_groups;
	admin_group_dead_letters(&exchange->call, exchange->place, &grouping->dead_letters,
				 &exchange->fault);
	exchange_input_is_valid(exchange);
}
