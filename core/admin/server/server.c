#include "admin/server/server.h"

#include "admin/operation/job_rights.h"
#include "admin/server/nodes.h"
#include "broker/ingress/duplicate_detection.h"
#include "broker/queue/queue_cursor.h"
#include "broker/queue/resources.h"
#include "broker/session/branch.h"
#include "broker/session/consumer.h"
#include "broker/session/delivery.h"

/* A wildcard subscription counts for each topic that it matches. */
static bool belongs_to(struct queue_ref consumed, struct queue_ref source)
{
	if (consumed.type != source.type)
		return false;
	if (!source.subscription.length)
		return name_matches(consumed.name, source.name);
	return slice_equal(consumed.name, source.name) &&
	       slice_equal(consumed.subscription, source.subscription);
}

/* The consumer's first cursor on `source`, or on any queue if `source` is NULL. */
static const struct queue_cursor *find_cursor(const struct consumer *consumer,
					      const struct queue_ref *source)
{
	const struct registry *registry = consumer->session->broker->registry;

	list_each(cursor, &consumer->cursors, struct queue_cursor, in_consumer)
		if (!source ||
		    belongs_to(queue_ref_of(registry_queue(registry, cursor->queue_id)), *source))
			return cursor;
	return NULL;
}

static struct consumer_view view_consumer(const struct consumer *consumer,
					  const struct queue_cursor *cursor)
{
	const struct delivery *oldest = list_first(&consumer->deliveries, struct delivery, link);
	struct consumer_view view = {
		.ref = {.type = consumer->type, .name = slice_of(consumer->name)},
		.selector = selector_given_text(consumer->recipient.selector),
		.prefetch = MAX(consumer->prefetch, consumer->credit),
		.unsettled = consumer->unsettled,
		.oldest_unsettled_ms =
			oldest ? broker_steady_ms(consumer->session->broker) - oldest->sent_ms : -1,
	};

	if (cursor && consumer->type == DESTINATION_TOPIC) {
		const struct queue *queue =
			registry_queue(consumer->session->broker->registry, cursor->queue_id);

		view.ref = queue_ref_of(queue);
		view.selector = selector_given_text(queue->subscription.selector);
	}
	return view;
}

void admin_list_connections(const struct admin_op *op, uint64_t first_id,
			    const struct queue_ref *source,
			    bool (*item)(void *context, const struct connection_view *view),
			    void *context)
{
	list_each(session, &op->admin->broker->sessions->all, struct session, link) {
		if (session->id < first_id)
			continue;
		struct connection_view view = {
			.id = session->id,
			.node = admin_node_of(op->admin, session->id),
			.protocol = session->client.protocol,
			.peer = session->client.peer,
			.user = session->principal->name,
			.client_id = session->client.id,
			.opened_ms = session->stats.opened_ms,
			.sent = session->stats.sent,
			.delivered = session->stats.delivered,
			.transactions = session->transactions.count,
			.waiting_bytes = session->flow.parked_bytes,
		};

		list_each(consumer, &session->consumers.all, struct consumer, link) {
			const struct queue_cursor *cursor = find_cursor(consumer, source);

			if (cursor || !source)
				array_push(&view.consumers, view_consumer(consumer, cursor));
		}

		bool wants_more = item(context, &view);

		array_free(&view.consumers);
		if (!wants_more)
			return;
	}
}

struct job_listing {
	const struct principal *requester;
	job_item *item;
	void *context;
};

static bool list_job_if_granted(void *context, const struct job_report *report)
{
	const struct job_listing *listing = context;
	struct status unused;

	return !principal_require_on_job(listing->requester, RIGHT_OBSERVE, &report->spec,
					 &unused) ||
	       listing->item(listing->context, report);
}

void admin_list_jobs(const struct admin_op *op, uint64_t below_id, job_item *item, void *context)
{
	jobs_list(op->admin->broker, below_id, list_job_if_granted,
		  &(struct job_listing){
			  .requester = op->principal, .item = item, .context = context});
}

static size_t count_connections(const struct admin_op *op)
{
	const struct broker *broker = op->admin->broker;
	size_t count = 0;

	if (admin_observes_all(op))
		return broker->sessions->local_count;
	list_each(session, &broker->sessions->all, struct session, link)
		count += !session->cluster.remote &&
			 strcmp(session->principal->name, op->principal->name) == 0;
	return count;
}

struct broker_view admin_view_broker(const struct admin_op *op)
{
	const struct broker *broker = op->admin->broker;
	struct broker_view view = {
		.pause = &broker->queues->pause,
		.started_ms = broker->started_ms,
		.connections = count_connections(op),
		.memory_bytes = resources_total_memory_bytes(broker),
		.memory_limit_bytes = broker->options.memory_bytes,
		.space = broker->journal.store->space,
		.disk_full = resources_disk_is_full(broker, 0),
		.running_jobs = jobs_running(broker),
		.trash_ms =
			broker->options.history.trash_bytes ? broker->options.history.trash_ms : 0,
	};

	if (admin_observes_all(op)) {
		view.discards = broker->queues->discards.counts;
		view.resends_forgotten = broker->dedup->forgotten_early;
		for (enum history_part part = 0; part < HISTORY_PART_COUNT; part++)
			view.history[part] = pruning_usage(broker, part);
	}
	array_each(destination, &broker->registry->all) {
		if (!admin_observes(op, *destination))
			continue;
		view.queues += (*destination)->type == DESTINATION_QUEUE;
		view.topics += (*destination)->type == DESTINATION_TOPIC &&
			       !(*destination)->is_session_topic;
		list_each(queue, &(*destination)->queues, struct queue, link) {
			load_add(&view.load, queue_published_load(queue));
			view.dead_letters += queue->dead_letters;
		}
	}
	list_each(branch, &broker->branches->all, struct branch, link)
		view.prepared_transactions +=
			branch->state == BRANCH_PREPARED && !branch->distributed_id;

	return view;
}

void admin_chart_broker(const struct admin_op *op, uint64_t depth, enum chart_span span,
			struct chart *chart)
{
	const struct broker *broker = op->admin->broker;
	ARRAY_OF(const struct meter *) meters = {0};

	/* The broker's own meter also covers destinations that have been deleted. */
	if (admin_observes_all(op)) {
		array_push(&meters, &broker->queues->meter);
	} else {
		array_each(destination, &broker->registry->all)
			if (admin_observes(op, *destination))
				array_push(&meters, destination_meter(*destination));
	}
	admin_chart(op->admin, (struct meters){meters.items, meters.count}, depth, span, chart);
	array_free(&meters);
}

void admin_close_connection(struct admin_op *op, uint64_t id)
{
	struct session *session = session_find(op->admin->broker, id);
	struct status status;

	if (session) {
		admin_op_audit(op, "close", (struct audit_subject){.kind = "connection", .id = id},
			       "Connection %" PRIu64 " from %s was closed", id,
			       session->client.peer);
		status_set(&status, STATUS_UNAVAILABLE,
			   "An operator closed this connection; connect again.");
		session_terminate(session, &status);
	} else {
		status_set(&status, STATUS_NOT_FOUND,
			   "There is no connection %" PRIu64 "; it may have closed already.", id);
	}
	admin_op_finish(op, session, &status);
}

void admin_stop_broker(struct admin_op *op)
{
	admin_op_audit(op, "stop", (struct audit_subject){.kind = "broker"},
		       "The broker was asked to stop");
	op->admin->stop_requested = true;
	admin_op_finish(op, true, NULL);
}

void admin_back_up(const struct admin_op *op, struct store_backup *backup)
{
	struct store_port *store = op->admin->broker->journal.store;

	admin_op_audit(op, "backup", (struct audit_subject){.kind = "broker"},
		       "A backup was asked for");
	backup->keep_free_bytes = (uint64_t)op->admin->settings->limits_disk_free_bytes;
	store->back_up(store, backup);
}
