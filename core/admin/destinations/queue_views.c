#include "admin/destinations/queue_views.h"

#include "broker/queue/queue_cursor.h"
#include "message/mqtt/names.h"

const char *const queue_sort_order_names[] = {
	"name", "type", "state", "depth", "bytes", "consumers", "producers", "oldest_age_ms", NULL};

bool admin_observes(const struct admin_op *op, const struct destination *destination)
{
	return !destination->remote && principal_may(op->principal, RIGHT_OBSERVE,
						     (struct queue_ref){.type = destination->type,
									.name = destination->name});
}

static void add_queue(struct queue_view *view, const struct queue *queue)
{
	const struct entry *oldest = entry_index_next(&queue->index, INDEX_PRESENT, 0);

	load_add(&view->load, queue_published_load(queue));
	view->uncommitted += queue->uncommitted;
	view->dead_letters += queue->dead_letters;
	for (enum entry_state state = 0; state < ENTRY_STATE_COUNT; state++)
		view->counts[state] += queue_published_count(queue, state);
	if (oldest)
		view->oldest_age_ms = MAX(MAX(view->oldest_age_ms, 0),
					  broker_now_ms(queue->broker) - oldest->arrived_ms);
}

static struct queue_view view_destination(const struct destination *destination)
{
	struct queue_view view = {
		.ref = {.type = destination->type, .name = destination->name},
		.state = destination->paused_by_move ? PAUSE_ALL : destination->pause.scope,
		.pause = &destination->pause,
		.job_id = destination->job_id,
		.oldest_age_ms = -1,
		.consumers = destination->consumers,
		.temporary = destination->owner_session_id,
		.created_ms = destination->created_ms,
		.producers = destination->producers,
		.attributes = &destination->attributes,
		.totals = &destination->totals,
		.meter = destination_meter(destination),
		.diagnosis = diagnose_destination(destination),
	};

	list_each(queue, &destination->queues, struct queue, link) {
		add_queue(&view, queue);
		view.subscriptions += destination->type == DESTINATION_TOPIC;
	}
	return view;
}

static struct queue_view view_subscription(struct queue *queue)
{
	struct queue_view view = {
		.ref = queue_ref_of(queue),
		.state = queue->paused_by_move ? PAUSE_ALL : queue->pause.scope,
		.pause = &queue->pause,
		.job_id = queue->destination->job_id,
		.oldest_age_ms = -1,
		.durable = queue->durable,
		.meter = &queue->meter,
		.diagnosis = diagnose_queue(queue),
		.client_id = queue->subscription.client_id,
		.selector = selector_given_text(queue->subscription.selector),
	};

	add_queue(&view, queue);
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		view.consumers++;
	return view;
}

bool admin_view_queue(const struct admin_op *op, struct queue_ref ref, struct queue_view *view,
		      struct status *status)
{
	const struct registry *registry = op->admin->broker->registry;

	if (ref.subscription.data) {
		struct queue *queue = registry_require_queue(registry, ref, status);

		if (queue)
			*view = view_subscription(queue);
		return queue;
	}
	const struct destination *destination =
		registry_require(registry, ref.type, ref.name, status);

	if (destination)
		*view = view_destination(destination);
	return destination;
}

void admin_chart(const struct admin *admin, struct meters meters, uint64_t depth,
		 enum chart_span span, struct chart *chart)
{
	const struct broker *broker = admin->broker;

	meter_chart(meters, span, depth, broker->queues->charts.since_ms, broker_steady_ms(broker),
		    chart);
	chart->first_ms += broker->clock.wall_offset_ms;
}

void admin_chart_durations(const struct admin *admin, const struct meter *meter,
			   enum chart_span span, size_t count, struct duration_chart *chart)
{
	meter_chart_durations(meter, span, count, broker_steady_ms(admin->broker), chart);
}

void admin_view_trend(const struct admin *admin, const struct meter *meter, uint64_t depth,
		      struct queue_trend *trend)
{
	admin_chart(admin, ONE_METER(meter), depth, SPAN_MINUTES, &trend->recent);
	trend->rates = chart_rates(&trend->recent, admin_now_ms(admin));

	double net = trend->rates.out - trend->rates.in;

	/* Rates that differ only by rounding would give a date in the far future. */
	trend->drain_ms = !depth ? 0 : net > 0.001 ? (int64_t)((double)depth / net * 1000) : -1;
}

void admin_list_queue_views(const struct admin_op *op,
			    void (*item)(void *context, const struct queue_view *view),
			    void *context)
{
	registry_sort(op->admin->broker->registry);
	array_each(destination, &op->admin->broker->registry->all) {
		if ((*destination)->is_session_topic || !admin_observes(op, *destination))
			continue;

		struct queue_view view = view_destination(*destination);

		item(context, &view);
		list_each(queue, &(*destination)->queues, struct queue, link) {
			if (!queue->subscription.id)
				continue;
			view = view_subscription(queue);
			item(context, &view);
		}
	}
}

void admin_list_used(const struct admin_op *op, int64_t since_ms,
		     bool (*item)(void *context, const struct queue_view *view), void *context)
{
	array_each(destination, &op->admin->broker->registry->all) {
		if ((*destination)->usage.last_ms < since_ms || !admin_observes(op, *destination))
			continue;
		struct queue_view view = view_destination(*destination);

		if (!item(context, &view))
			return;
	}
}

struct sort_item {
	struct queue_sort_key key;
	const struct destination *destination;
	struct queue *subscription; /* NULL for the destination itself */
};

typedef ARRAY_OF(struct sort_item) sort_item_array;

static struct queue_view view_item(const struct sort_item *candidate)
{
	return candidate->subscription ? view_subscription(candidate->subscription)
				       : view_destination(candidate->destination);
}

static int64_t rank_of(const struct sort_item *candidate, enum queue_sort_order order)
{
	if (order == ORDER_NAME)
		return 0;
	struct queue_view view = view_item(candidate);
	const int64_t ranks[] = {
		[ORDER_TYPE] = view.ref.type,
		[ORDER_STATE] = view.state,
		[ORDER_DEPTH] = (int64_t)view.load.messages,
		[ORDER_BYTES] = (int64_t)view.load.bytes,
		[ORDER_CONSUMERS] = (int64_t)view.consumers,
		[ORDER_PRODUCERS] = (int64_t)view.producers,
		/* Ranks by arrival time, which does not change between pages. */
		[ORDER_OLDEST_AGE] =
			view.oldest_age_ms < 0
				? INT64_MIN
				: view.oldest_age_ms -
					  broker_now_ms(candidate->destination->broker),
	};

	return ranks[order];
}

int queue_sort_keys_compare(const struct queue_sort_key *a, const struct queue_sort_key *b,
			    const struct queue_view_query *query)
{
	int direction = query->descending ? -1 : 1;
	int by_name = slice_compare(a->name, b->name);

	if (a->rank != b->rank)
		return a->rank < b->rank ? -direction : direction;
	if (!by_name)
		return (int)a->type - (int)b->type;
	return (by_name < 0 ? -1 : 1) * (query->order == ORDER_NAME ? direction : 1);
}

static int compare_items(const void *a, const void *b, void *query)
{
	return queue_sort_keys_compare(&((const struct sort_item *)a)->key,
				       &((const struct sort_item *)b)->key, query);
}

static void consider(sort_item_array *candidates, struct sort_item candidate,
		     struct queue_view_query *query)
{
	if (!slice_contains_any_case(candidate.key.name, query->text))
		return;
	query->total++;
	candidate.key.rank = rank_of(&candidate, query->order);
	if (!query->after || queue_sort_keys_compare(&candidate.key, query->after, query) > 0)
		array_push(candidates, candidate);
}

static void list_page(sort_item_array *candidates, struct queue_view_query *query)
{
	if (candidates->count)
		qsort_r(candidates->items, candidates->count, sizeof(*candidates->items),
			compare_items, query);
	query->has_more = candidates->count > query->limit;
	candidates->count = MIN(candidates->count, query->limit);
	array_each(candidate, candidates) {
		struct queue_view view = view_item(candidate);

		query->last = candidate->key;
		query->item(query->context, &view);
	}
	array_free(candidates);
}

void admin_list_destinations(const struct admin_op *op, struct queue_view_query *query)
{
	bool lists_sessions = is_session_topic(DESTINATION_TOPIC, query->text);
	sort_item_array candidates = {0};

	array_each(item, &op->admin->broker->registry->all) {
		const struct destination *destination = *item;

		if ((query->type < 0 || query->type == (int)destination->type) &&
		    (lists_sessions || !destination->is_session_topic) &&
		    admin_observes(op, destination))
			consider(&candidates,
				 (struct sort_item){.key = {.type = destination->type,
							    .name = destination->name},
						    .destination = destination,
						    .subscription = NULL},
				 query);
	}
	list_page(&candidates, query);
}

/* The rank is the cause and then the id, so an item keeps its position while its cause holds. */
static void consider_urgency(sort_item_array *candidates, struct sort_item candidate,
			     struct finding finding, struct queue_view_query *query)
{
	enum {
		ID_BITS = 56
	};
	struct queue_ref ref = candidate.subscription ? queue_ref_of(candidate.subscription)
						      : (struct queue_ref){0};

	/* A pause is listed once, under the destination or subscription that was paused. */
	if (!finding.needs_attention || !finding.ref.name.length ||
	    !slice_equal(finding.ref.subscription, ref.subscription))
		return;
	query->total++;
	candidate.key.rank = (int64_t)((uint64_t)finding.cause << ID_BITS |
				       (candidate.subscription ? candidate.subscription->id
							       : candidate.destination->id));
	if (!query->after || candidate.key.rank > query->after->rank)
		array_push(candidates, candidate);
}

void admin_list_attention(const struct admin_op *op, struct queue_view_query *query)
{
	sort_item_array candidates = {0};

	array_each(item, &op->admin->broker->registry->all) {
		struct sort_item candidate = {.destination = *item};

		if (!admin_observes(op, *item))
			continue;
		consider_urgency(&candidates, candidate, diagnose_destination(*item).main, query);
		list_each(queue, &(*item)->queues, struct queue, link) {
			candidate.subscription = queue;
			if (queue->subscription.id)
				consider_urgency(&candidates, candidate, diagnose_queue(queue).main,
						 query);
		}
	}
	list_page(&candidates, query);
}

bool admin_list_subscriptions(const struct admin_op *op, struct queue_ref topic,
			      struct queue_view_query *query, struct status *status)
{
	const struct destination *destination = registry_require(
		op->admin->broker->registry, DESTINATION_TOPIC, topic.name, status);
	sort_item_array candidates = {0};

	if (!destination)
		return false;
	list_each(queue, &destination->queues, struct queue, link)
		consider(&candidates,
			 (struct sort_item){.key = {.type = DESTINATION_TOPIC,
						    .name = slice_of(queue->subscription.id)},
					    .destination = destination,
					    .subscription = queue},
			 query);
	list_page(&candidates, query);
	return true;
}
