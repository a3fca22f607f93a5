/* The routes that look into the trace. Loop thread. */

#include <inttypes.h>

#include "admin/history/traces.h"
#include "broker/queue/registry.h"
#include "broker/trace/trace.h"
#include "http/api/resources.h"
#include "http/json/actor_json.h"
#include "http/json/output.h"
#include "message/message_id.h"

enum {
	/* More than leave one queue in one turn, and so bear the same time. */
	MOST_DEPARTURES_AT_ONCE = 20 * 1000
};

struct trace_state {
	struct trace_search search;
	struct exchange *exchange;
	size_t limit;
	uint64_t skipped;  /* events that earlier pages had; of departures, those at `until_ms` */
	uint64_t until_ms; /* of departures */
};

static void set_ids(json_t *json, const struct trace_event *event, const struct broker *broker)
{
	struct buffer assigned = {0};

	if (!event->message_id.length)
		message_id_add_assigned(&assigned, broker->identity, event->facts.message_number);
	output_set_text(json, "message_id",
			assigned.length ? buffer_slice(&assigned) : event->message_id);
	output_set_text(json, "correlation_id", event->correlation_id);
	buffer_free(&assigned);
}

static json_t *event_json(const struct trace_event *event, const struct broker *broker)
{
	const struct trace_facts *facts = &event->facts;
	json_t *json = json_object();

	output_set(json, "event", json_string(trace_kind_names[facts->kind]));
	output_set(json, "at", output_time(event->at_ms));
	output_set(json, "id", output_id(facts->entry_id));
	if (event->has_ids)
		set_ids(json, event, broker);
	if (event->place.name.length)
		output_set(json, "destination", output_ref(event->place));
	if (event->to.name.length)
		output_set(json, "to", output_ref(event->to));
	if (facts->source_id && facts->kind != TRACE_EDITED)
		output_set(json, "source_id", output_id(facts->source_id));
	actor_to_json(json, event->actor);
	output_set_text(json, "cause", event->cause);
	if (facts->attempt)
		output_set(json, "attempt", json_integer(facts->attempt));
	if (facts->kind == TRACE_REPRIORITIZED) {
		output_set(json, "priority", json_integer(facts->priority));
		output_set(json, "previous_priority", json_integer(facts->previous_priority));
	}
	return json;
}

/* Returns the first event that the page has no room for, or NULL. */
static const struct trace_event *add_events(const struct trace_state *state, json_t *items,
					    bool newest_first)
{
	const struct admin_op *op = &state->exchange->op;
	size_t count = state->search.events.count;
	uint64_t visible = 0;

	for (size_t i = 0; i < count; i++) {
		const struct trace_event *event =
			state->search.events.items[newest_first ? count - 1 - i : i];
		struct trace_event view;

		if (!admin_view_event(op, event, &view) || visible++ < state->skipped)
			continue;
		if (json_array_size(items) == state->limit)
			return event;
		json_array_append_new(items, event_json(&view, op->admin->broker));
	}
	return NULL;
}

/* Names a time, and how many of its departures have been listed. Newer ones then shift nothing. */
static json_t *departure_cursor(const struct trace_search *search, const struct trace_event *next)
{
	size_t listed = 0;

	for (size_t i = search->events.count; search->events.items[--i] != next;)
		listed += search->events.items[i]->at_ms == next->at_ms;
	return json_sprintf("%" PRId64 ".%zu", next->at_ms, listed);
}

static void reply_events(const struct trace_state *state, json_t *items, json_t *next)
{
	const struct trace_search *search = &state->search;
	json_t *page = output_page(items, next);

	output_set(page, "enabled", json_boolean(trace_is_on(state->exchange->op.admin->broker)));
	output_set(page, "since", output_time(search->since_ms));
	output_set(page, "truncated", json_boolean(search->truncated));
	if (search->is_damaged)
		output_set(page, "damaged", json_true());
	reply_json(state->exchange, MHD_HTTP_OK, page);
}

static void reply_trace(struct trace_search *search)
{
	const struct trace_state *state = CONTAINER_OF(search, struct trace_state, search);
	json_t *items = json_array();
	bool has_more = add_events(state, items, false);

	reply_events(state, items,
		     has_more ? output_id(state->skipped + state->limit) : json_null());
}

static void reply_departures(struct trace_search *search)
{
	const struct trace_state *state = CONTAINER_OF(search, struct trace_state, search);
	struct exchange *exchange = state->exchange;

	/* A queue that has been deleted still has its departures. */
	if (!search->events.count)
		registry_require_queue(exchange->op.admin->broker->registry, exchange->target.ref,
				       &exchange->fault);
	if (!exchange_input_is_valid(exchange))
		return;

	json_t *items = json_array();
	const struct trace_event *next = add_events(state, items, true);

	reply_events(state, items, next ? departure_cursor(search, next) : json_null());
}

static void drop_state(void *state)
{
	trace_search_free(&((struct trace_state *)state)->search);
}

static struct trace_state *new_state(struct exchange *exchange,
				     void (*done)(struct trace_search *search))
{
	struct trace_state *state = exchange_new_state(exchange, sizeof(*state), drop_state);

	*state = (struct trace_state){.search.done = done,
				      .exchange = exchange,
				      .limit = input_page_limit(&exchange->query),
				      .until_ms = INT64_MAX};
	return state;
}

static void find_trace(struct exchange *exchange)
{
	struct trace_state *state = new_state(exchange, reply_trace);
	struct slice id = input_string(&exchange->query, "id");

	state->skipped = input_id_cursor(&exchange->query, 0);
	if (!id.length)
		input_fail(&exchange->query,
			   "id is missing; give a message id or a correlation id.");
	if (exchange_input_is_valid(exchange))
		trace_search_id(&state->search, exchange->op.admin->broker, id);
}

static void list_departures(struct exchange *exchange)
{
	struct trace_state *state = new_state(exchange, reply_departures);

	input_pair_cursor(&exchange->query, &state->until_ms, &state->skipped);
	if (state->until_ms > INT64_MAX || state->skipped > MOST_DEPARTURES_AT_ONCE)
		input_fail_cursor(&exchange->query);
	if (exchange_input_is_valid(exchange))
		trace_search_departures(&state->search, exchange->op.admin->broker,
					exchange->target.ref, (int64_t)state->until_ms,
					state->skipped + state->limit + 1);
}

static const struct shape shapes[] = {
	{"TraceEventKind", .words = trace_kind_names},
	{"TraceEvent",
	 .fields = "event:TraceEventKind at:time id:id message_id~string correlation_id~string "
		   "destination~DestinationRef to~DestinationRef source_id~id " ACTOR_FIELDS
		   " job~id cause~string attempt~integer priority~priority "
		   "previous_priority~priority"},
	{"TraceReach", .fields = "enabled:boolean since:time? truncated:boolean damaged~boolean"},
};

static const struct http_route routes[] = {
	{"GET", "trace", find_trace, SOMEWHERE(BROWSE),
	 .summary = "List what happened to the messages with a message id, a correlation id or the "
		    "broker's id, oldest first.",
	 .parameters = "id " PAGED, .required = "id", .item = "TraceEvent", .page = "TraceReach"},
	{"GET", "S/departures", list_departures, ON(BROWSE),
	 .summary = "List the last events by which a message left, newest first.",
	 .parameters = PAGED, .item = "TraceEvent", .page = "TraceReach",
	 .owner = &destination_owner},
};

const struct http_resource trace_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
