#include "admin/views.h"

#include <ctype.h>

#include "broker/consumer.h"
#include "broker/resources.h"
#include "broker/tap.h"

const char *const place_order_names[] = {
	"name", "type", "state", "depth", "bytes", "consumers", "producers", "oldest_age_ms", NULL};

static void add_queue(struct place_view *view, const struct queue *queue)
{
	const struct entry *oldest = entry_index_next(&queue->index, MARK_PRESENT, 0);

	load_add(&view->load, queue->load);
	view->uncommitted += queue->uncommitted;
	for (enum entry_state state = 0; state < ENTRY_STATE_COUNT; state++)
		view->counts[state] += queue->counts[state];
	if (oldest)
		view->oldest_age_ms = MAX(MAX(view->oldest_age_ms, 0),
					  broker_now_ms(queue->broker) - oldest->arrived_ms);
}

static struct place_view view_destination(const struct destination *destination)
{
	struct place_view view = {
		.place = {destination->type, .name = destination->name},
		.state = destination->held_by_move ? PAUSE_ALL : destination->pause.scope,
		.pause = &destination->pause,
		.job_id = destination->job_id,
		.oldest_age_ms = -1,
		.consumers = destination->consumers,
		.temporary = destination->owner_session_id,
		.created_ms = destination->created_ms,
		.producers = destination->producers,
		.attributes = &destination->attributes,
		.totals = &destination->totals,
	};

	list_each(queue, &destination->queues, struct queue, link) {
		add_queue(&view, queue);
		view.subscriptions += destination->type == DESTINATION_TOPIC;
	}
	return view;
}

static struct place_view view_subscription(const struct queue *queue)
{
	struct place_view view = {
		.place = queue_place(queue),
		.state = queue->held_by_move ? PAUSE_ALL : queue->pause.scope,
		.pause = &queue->pause,
		.job_id = queue->destination->job_id,
		.oldest_age_ms = -1,
		.durable = queue->durable,
		.client_id = queue->subscription.client_id,
		.selector = selector_text(queue->subscription.selector),
	};

	add_queue(&view, queue);
	list_each(tap, &queue->taps, struct tap, in_queue)
		view.consumers++;
	return view;
}

bool admin_view_place(const struct admin_call *call, struct place place, struct place_view *view,
		      struct status *status)
{
	const struct registry *registry = &call->admin->broker->registry;

	if (place.subscription.data) {
		const struct queue *queue = registry_require_queue(registry, place, status);

		if (queue)
			*view = view_subscription(queue);
		return queue;
	}
	const struct destination *destination =
		registry_require(registry, place.type, place.name, status);

	if (destination)
		*view = view_destination(destination);
	return destination;
}

struct row {
	struct place_key key;
	const struct destination *destination;
	const struct queue *subscription; /* or NULL */
};

typedef ARRAY_OF(struct row) row_array;

static struct place_view view_row(const struct row *row)
{
	return row->subscription ? view_subscription(row->subscription)
				 : view_destination(row->destination);
}

static int64_t rank_of(const struct row *row, enum place_order order)
{
	if (order == ORDER_NAME)
		return 0;
	struct place_view view = view_row(row);
	const int64_t ranks[] = {
		[ORDER_TYPE] = view.place.type,
		[ORDER_STATE] = view.state,
		[ORDER_DEPTH] = (int64_t)view.load.messages,
		[ORDER_BYTES] = (int64_t)view.load.bytes,
		[ORDER_CONSUMERS] = (int64_t)view.consumers,
		[ORDER_PRODUCERS] = (int64_t)view.producers,
		/* By time of arrival, which does not change between one page and the next. */
		[ORDER_OLDEST_AGE] =
			view.oldest_age_ms < 0
				? INT64_MIN
				: view.oldest_age_ms - broker_now_ms(row->destination->broker),
	};

	return ranks[order];
}

/* Ties stand in rising order of name, whichever way the ranks go. */
static int compare_keys(const struct place_key *a, const struct place_key *b,
			const struct place_query *query)
{
	int direction = query->descending ? -1 : 1;
	int by_name = slice_compare(a->name, b->name);

	if (a->rank != b->rank)
		return a->rank < b->rank ? -direction : direction;
	if (!by_name)
		return (int)a->type - (int)b->type;
	return (by_name < 0 ? -1 : 1) * (query->order == ORDER_NAME ? direction : 1);
}

static int compare_rows(const void *a, const void *b, void *query)
{
	return compare_keys(&((const struct row *)a)->key, &((const struct row *)b)->key, query);
}

static bool has_in_any_case(struct slice name, struct slice text)
{
	for (; name.length >= text.length; name = slice_skip(name, 1)) {
		size_t same = 0;

		while (same < text.length &&
		       tolower((uint8_t)name.data[same]) == tolower((uint8_t)text.data[same]))
			same++;
		if (same == text.length)
			return true;
	}
	return false;
}

static void consider(row_array *rows, struct row row, struct place_query *query)
{
	if (!has_in_any_case(row.key.name, query->text))
		return;
	query->total++;
	row.key.rank = rank_of(&row, query->order);
	if (!query->after || compare_keys(&row.key, query->after, query) > 0)
		array_push(rows, row);
}

static void list_rows(row_array *rows, struct place_query *query)
{
	if (rows->count)
		qsort_r(rows->items, rows->count, sizeof(*rows->items), compare_rows, query);
	query->has_more = rows->count > query->limit;
	rows->count = MIN(rows->count, query->limit);
	array_each(row, rows) {
		struct place_view view = view_row(row);

		query->item(query->context, &view);
		query->last = row->key;
	}
	array_free(rows);
}

void admin_list_destinations(const struct admin_call *call, struct place_query *query)
{
	row_array rows = {0};

	array_each(item, &call->admin->broker->registry.by_name) {
		const struct destination *destination = *item;

		if (query->type < 0 || query->type == (int)destination->type)
			consider(&rows,
				 (struct row){{0, destination->type, destination->name},
					      destination,
					      NULL},
				 query);
	}
	list_rows(&rows, query);
}

bool admin_list_subscriptions(const struct admin_call *call, struct place topic,
			      struct place_query *query, struct status *status)
{
	const struct destination *destination = registry_require(
		&call->admin->broker->registry, DESTINATION_TOPIC, topic.name, status);
	row_array rows = {0};

	if (!destination)
		return false;
	list_each(queue, &destination->queues, struct queue, link)
		consider(&rows,
			 (struct row){{0, DESTINATION_TOPIC, slice_of(queue->subscription.id)},
				      destination,
				      queue},
			 query);
	list_rows(&rows, query);
	return true;
}

static struct consumer_view view_consumer(const struct consumer *consumer)
{
	const struct tap *tap = list_first(&consumer->taps, struct tap, in_consumer);
	struct consumer_view view = {
		.place = {consumer->type, .name = slice_of(consumer->name)},
		.selector = selector_text(consumer->selector),
		.prefetch = consumer->prefetch,
		.unsettled = consumer->unsettled,
	};

	if (tap && consumer->type == DESTINATION_TOPIC) {
		const struct queue *queue =
			registry_queue(&consumer->session->broker->registry, tap->queue_id);

		view.place = queue_place(queue);
		view.selector = selector_text(queue->subscription.selector);
	}
	return view;
}

void admin_list_connections(const struct admin_call *call, uint64_t first_id,
			    bool (*item)(void *context, const struct connection_view *view),
			    void *context)
{
	list_each(session, &call->admin->broker->sessions, struct session, link) {
		if (session->id < first_id)
			continue;
		struct connection_view view = {
			.id = session->id,
			.protocol = session->protocol,
			.peer = session->peer,
			.user = session->user,
			.client_id = session->client_id,
			.opened_ms = session->opened_ms,
			.sent = session->sent,
			.delivered = session->delivered,
			.transactions = session->transaction_count,
			.waiting_bytes = session->parked_bytes,
		};

		list_each(consumer, &session->consumers, struct consumer, link)
			array_push(&view.consumers, view_consumer(consumer));

		bool wants_more = item(context, &view);

		array_free(&view.consumers);
		if (!wants_more)
			return;
	}
}

const struct job_report *admin_job_before(const struct admin_call *call, uint64_t id)
{
	return job_before(call->admin->broker, id);
}

struct broker_view admin_view_broker(const struct admin_call *call)
{
	const struct broker *broker = call->admin->broker;
	struct broker_view view = {
		.pause = &broker->pause,
		.started_ms = broker->started_ms,
		.connections = broker->session_count,
		.memory_bytes = resources_memory_bytes(broker),
		.memory_limit_bytes = broker->options.memory_bytes,
		.space = broker->journal.space,
		.disk_full = resources_disk_is_full(broker, 0),
	};

	array_each(destination, &broker->registry.by_name) {
		view.queues += (*destination)->type == DESTINATION_QUEUE;
		view.topics += (*destination)->type == DESTINATION_TOPIC;
		list_each(queue, &(*destination)->queues, struct queue, link)
			load_add(&view.load, queue->load);
	}

	return view;
}
