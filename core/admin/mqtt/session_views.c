#include "admin/mqtt/session_views.h"

#include "broker/session/mqtt/mqtt_state.h"
#include "message/mqtt/names.h"

static bool has_main_slot(const struct broker *broker)
{
	return ownership_serves(&broker->ownership, MAIN_SLOT);
}

/* NULL unless the destination is the topic of a session that has a backlog, on any node. */
static struct queue *backlog_of_topic(const struct destination *topic)
{
	return topic->is_session_topic ? list_first(&topic->queues, struct queue, link) : NULL;
}

static bool observes_session(const struct admin_op *op, struct slice client_id, bool lasts)
{
	if (admin_observes_all(op))
		return true;

	struct buffer name = {0};
	struct address topic = mqtt_session_address(&name, client_id, lasts);
	bool observes = principal_may(op->principal, RIGHT_OBSERVE,
				      (struct queue_ref){.type = topic.type, .name = topic.name});

	buffer_free(&name);
	return observes;
}

static void offer(const struct admin_op *op, struct mqtt_session_query *query,
		  struct slice client_id, bool lasts)
{
	if ((!query->client_id.length || slice_equal(client_id, query->client_id)) &&
	    slice_contains_any_case(client_id, query->text) &&
	    observes_session(op, client_id, lasts))
		name_page_offer(&query->page, client_id);
}

static void add_session(struct mqtt_session_view *view, const struct admin_op *op,
			const struct mqtt_session *session, size_t max_filters)
{
	const struct session *connection = session->connection;

	if (connection) {
		view->is_connected = true;
		view->connected_ms = connection->stats.opened_ms;
	}
	if (connection && admin_observes_all(op)) {
		view->connection_id = connection->id;
		view->peer = connection->client.peer;
		view->user = connection->principal->name;
	}
	if (session->will)
		view->will = will_describe(session->will, &view->will_due_ms);
	view->filter_count = session->filter_count;
	list_each(filter, &session->filters, struct session_filter, link) {
		const struct topic_filter *routing = &filter->routing;
		struct topic_filter_spec spec = {
			.pattern = routing->pattern,
			.group = filter->group,
			.options = {.qos = routing->qos,
				    .no_local = routing->no_local,
				    .retain_as_published = routing->retain_as_published,
				    .subscription_id = routing->subscription_id},
		};

		if (view->filters.count == max_filters)
			break;
		array_push(&view->filters, spec);
	}
}

static void give(const struct admin_op *op, const struct mqtt_session_query *query,
		 struct slice client_id)
{
	const struct broker *broker = op->admin->broker;
	const struct mqtt_session *session = mqtt_session_find(broker, client_id);
	bool lasts = !session || session->lasts;
	const struct queue *backlog = backlog_find(broker, client_id, lasts);
	const struct lasting_backlog *lasting = backlog ? backlog->subscription.lasting : NULL;
	struct mqtt_session_view view = {.client_id = client_id, .lasts = lasts};
	struct queue_view stats;
	struct status unused;

	if (session)
		add_session(&view, op, session, query->max_filters);
	if (backlog)
		view.backlog = queue_ref_of(backlog);
	if (backlog && !backlog->destination->remote &&
	    admin_view_queue(op, view.backlog, &stats, &unused))
		view.stats = &stats;
	if (lasting) {
		view.expiry_ms = lasting->expiry_ms;
		view.left_ms = lasting->left_ms;
	}
	query->item(query->context, &view);
	array_free(&view.filters);
}

static void give_page(const struct admin_op *op, const struct mqtt_session_query *query)
{
	array_each(item, &query->page.items)
		give(op, query, blob_slice(item->name));
}

void admin_list_mqtt_sessions(const struct admin_op *op, struct mqtt_session_query *query)
{
	const struct broker *broker = op->admin->broker;

	list_each(session, &mqtt_sessions_of(broker)->all, struct mqtt_session, link)
		offer(op, query, session->named.name, session->lasts);
	/* A lasting session that is away and has no filter is only its backlog. */
	array_each(topic, &broker->registry->all) {
		const struct queue *backlog = backlog_of_topic(*topic);

		if (!backlog || !backlog->durable || ((*topic)->remote && !has_main_slot(broker)))
			continue;

		struct slice client_id = slice_of(backlog->subscription.id);

		if (!mqtt_session_find(broker, client_id))
			offer(op, query, client_id, true);
	}
	name_page_finish(&query->page);
	if (!has_main_slot(broker))
		query->page.total = 0;
	give_page(op, query);
}

struct subscriber_search {
	const struct admin_op *op;
	struct mqtt_session_query *query;
};

static void offer_subscriber(void *context, struct queue *backlog, const struct filter_match *match)
{
	const struct subscriber_search *search = context;

	(void)match;
	offer(search->op, search->query, slice_of(backlog->subscription.id), backlog->durable);
}

void admin_list_mqtt_subscribers(const struct admin_op *op, struct slice topic,
				 struct mqtt_session_query *query)
{
	topic_filters_search(&op->admin->broker->queues->topic_filters,
			     &(struct filter_search){.topic = topic,
						     .visit = offer_subscriber,
						     .context = &(struct subscriber_search){
							     .op = op, .query = query}});
	name_page_finish(&query->page);
	give_page(op, query);
}

struct mqtt_totals admin_total_mqtt_sessions(const struct admin *admin)
{
	struct mqtt_totals totals = {.connected = mqtt_sessions_of(admin->broker)->connected_count};

	array_each(topic, &admin->broker->registry->all) {
		struct queue *backlog = (*topic)->remote ? NULL : backlog_of_topic(*topic);

		if (!backlog)
			continue;
		totals.away += list_empty(&backlog->dispatch.cursors);
		totals.stuck +=
			backlog->load.messages && diagnose_queue(backlog).main.needs_attention;
		load_add(&totals.load, queue_published_load(backlog));
	}
	return totals;
}
