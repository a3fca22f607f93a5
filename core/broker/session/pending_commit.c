#include "broker/session/pending_commit.h"

#include "broker/ingress/schedules.h"
#include "broker/session/branch.h"

enum {
	/* Storing this much of a body is about as much work as applying one entry. */
	UNIT_BYTES = KIB,
	/* A commit waits for the store at this fraction of what holds up all producers. */
	BACKLOG_DIVISOR = 4,
};

static struct queue *queue_of_range(const struct pending_commit *commit,
				    const struct commit_range *range)
{
	return registry_queue(commit->transaction->broker->registry, range->queue_id);
}

static size_t store_slice(struct pending_commit *commit, size_t units)
{
	enqueue_array *sends = &commit->transaction->enqueues;
	size_t used = 0;

	for (; commit->stored_sends < sends->count && used < units; used++) {
		struct enqueue *enqueue = &sends->items[commit->stored_sends++];

		if (!enqueue->message->headers.persistent)
			continue;
		pending_commit_save_send(commit, enqueue);
		used += enqueue->message->content.length / UNIT_BYTES;
	}
	if (commit->stored_sends == sends->count)
		pending_commit_save(commit);
	return used;
}

void pending_commit_count_acknowledged(struct pending_commit *commit, struct queue *queue,
				       struct load load)
{
	load_add(&queue->pending.acknowledged, load);
	load_map_add(&commit->acknowledged, queue->id, load);
}

static void apply_held(struct pending_commit *commit, struct delivery *delivery)
{
	struct queue *queue;
	const struct entry *entry = delivery_entry(commit->transaction->broker, delivery, &queue);

	if (entry && !delivery->refused)
		pending_commit_count_acknowledged(commit, queue, load_of(entry));
	transaction_apply_held(commit->transaction, delivery);
}

/*
 * Gives each target its range. A queue without one was not reachable at the commit, and is left
 * out, unless the message has been redirected to it. A range is full only if `forward_to` has
 * changed since. In both cases the copy goes to the tail.
 */
static void route_to_ranges(const struct pending_commit *commit, struct route *route)
{
	size_t kept = 0;

	array_each(target, &route->targets) {
		struct commit_range *own = id_map_get(&commit->ranges_by_queue, target->queue->id);

		if (!own && !route->is_redirected && !target->queue->destination->holds_retained)
			continue;
		if (own && own->range.next_position < own->range.end_position)
			target->range = &own->range;
		route->targets.items[kept++] = *target;
	}
	route->targets.count = kept;
}

static size_t apply_send(struct pending_commit *commit, struct enqueue *enqueue)
{
	struct broker *broker = commit->transaction->broker;
	size_t used = 1 + enqueue->message->content.length / UNIT_BYTES;

	if (transaction_route_send(commit->transaction, enqueue)) {
		route_to_ranges(commit, broker->route);
		used += broker->route->targets.count;
		enqueue_apply(enqueue, broker);
	}
	if (enqueue->record_id)
		journal_delete_record(&broker->journal, RECORD_UNAPPLIED_SEND, enqueue->record_id);
	transaction_free_send(commit->transaction, enqueue);
	return used;
}

static bool is_applied(const struct pending_commit *commit)
{
	return commit->applied_held == commit->transaction->held.count &&
	       commit->applied_sends == commit->transaction->enqueues.count;
}

static size_t apply_slice(struct pending_commit *commit, size_t units)
{
	struct transaction *transaction = commit->transaction;
	size_t used = 0;

	for (; commit->applied_held < transaction->held.count && used < units; used++)
		apply_held(commit, transaction->held.items[commit->applied_held++]);
	while (commit->applied_sends < transaction->enqueues.count && used < units)
		used += apply_send(commit, &transaction->enqueues.items[commit->applied_sends++]);
	return used;
}

static void commit_free(struct pending_commit *commit)
{
	struct transaction *transaction = commit->transaction;

	scheduler_cancel(&transaction->broker->scheduler, &commit->task);
	link_remove(&commit->link);
	link_remove(&commit->in_session);
	array_each(range, &commit->ranges) {
		link_remove(&(*range)->range.link);
		free(*range);
	}
	array_free(&commit->ranges);
	id_map_free(&commit->ranges_by_queue);
	load_map_free(&commit->acknowledged);
	array_free(&commit->send_record_ids);
	for (size_t i = commit->applied_held; i < transaction->held.count; i++)
		delivery_free(transaction->held.items[i]);
	transaction->held.count = 0;
	if (commit->applied_sends == transaction->enqueues.count)
		transaction->enqueues.count = 0;
	transaction_free(transaction);
	free(commit);
}

/* The session's commit before this one, or NULL. Commits outlive their session as a ring. */
static struct pending_commit *earlier_of_session(const struct pending_commit *commit)
{
	struct link *previous = commit->in_session.previous;

	if (!previous ||
	    (commit->session && previous == &commit->session->transactions.pending_commits.ends))
		return NULL;

	struct pending_commit *other = CONTAINER_OF(previous, struct pending_commit, in_session);

	return other->id < commit->id ? other : NULL;
}

/* Answers keep their order, so they pass to an earlier commit that is still pending. */
static void release_answers(struct pending_commit *commit)
{
	struct broker *broker = commit->transaction->broker;
	struct pending_commit *earlier = earlier_of_session(commit);
	struct session *session = commit->session;

	if (earlier) {
		list_append_all(&earlier->requests, &commit->requests);
		return;
	}
	link_remove(&commit->in_session);
	if (session) {
		session->latest_batch = broker->journal.latest_batch;
		scheduler_wake(&broker->scheduler, &session->flow.resume);
	}
	for (struct request *request;
	     (request = list_take(&commit->requests, struct request, link));)
		journal_await(&broker->journal, request);
}

static void publish(struct pending_commit *commit)
{
	struct broker *broker = commit->transaction->broker;

	if (commit->is_stored)
		journal_delete_record(&broker->journal, RECORD_COMMIT, commit->id);
	array_each(range, &commit->ranges) {
		struct queue *queue = queue_of_range(commit, *range);

		if (queue)
			queue_publish_range(queue, &(*range)->range);
	}
	array_each(item, &commit->acknowledged.items) {
		struct queue *queue = registry_queue(broker->registry, (*item)->id);

		if (queue)
			load_subtract(&queue->pending.acknowledged, (*item)->load);
	}
	release_answers(commit);
	commit_free(commit);
}

/* A queue in which an earlier commit is still pending, or NULL. */
static struct queue *find_blocker(const struct pending_commit *commit)
{
	array_each(range, &commit->ranges) {
		struct queue *queue = queue_of_range(commit, *range);

		if (queue && queue_first_reserved(queue) != (*range)->range.first_position)
			return queue;
	}
	return NULL;
}

static size_t run(struct task *task)
{
	struct pending_commit *commit = CONTAINER_OF(task, struct pending_commit, task);
	struct broker *broker = commit->transaction->broker;
	struct journal *journal = &broker->journal;
	size_t units = commit->is_sliced ? MAX(broker->options.turn_send_units / 2, 1) : SIZE_MAX;
	bool starts_slices = commit->is_sliced && !commit->applied_held && !commit->applied_sends;
	struct queue *blocker =
		starts_slices && !commit->must_be_stored ? find_blocker(commit) : NULL;

	if (blocker) {
		scheduler_sleep_in(&blocker->pending.waiters, task);
		return commit->ranges.count;
	}

	size_t used =
		commit->must_be_stored ? store_slice(commit, units) : apply_slice(commit, units);

	if (is_applied(commit)) {
		publish(commit);
		return used;
	}
	if (journal->uncommitted_bytes > journal->max_uncommitted_bytes / BACKLOG_DIVISOR)
		journal_wake_at_commit(journal, task);
	else
		scheduler_wake(&broker->scheduler, task);
	return MAX(used, TURN_UNITS);
}

struct pending_commit *pending_commit_create(struct transaction *transaction, uint64_t id)
{
	struct broker *broker = transaction->broker;
	struct pending_commit *commit = NEW(struct pending_commit);

	transaction_mark_committed(transaction);
	commit->transaction = transaction;
	commit->id = id;
	commit->task.run = run;
	list_init(&commit->requests);
	list_append(&broker->sessions->pending_commits, &commit->link);
	scheduler_wake(&broker->scheduler, &commit->task);
	return commit;
}

void pending_commit_reserve(struct pending_commit *commit, struct queue *queue,
			    uint64_t first_position, uint64_t count)
{
	struct commit_range *own = NEW(struct commit_range);

	own->queue_id = queue->id;
	queue_reserve_range(queue, &own->range, first_position, count);
	array_push(&commit->ranges, own);
	id_map_put(&commit->ranges_by_queue, queue->id, own);
}

/*
 * Adds up the most copies that each queue can get: one from each send to each destination that
 * reaches it. False if a queue is another node's, and so has no range to reserve.
 */
static bool count_most_copies(const struct transaction *transaction, struct load_map *copies)
{
	struct broker *broker = transaction->broker;

	array_each(item, &transaction->reservation.destinations.items) {
		struct destination *destination =
			registry_destination(broker->registry, (*item)->id);

		route_clear(broker->route);
		if (destination)
			route_add_reachable(broker->route, destination);
		if (transaction->reservation.schedules)
			route_add_queue(broker->route, schedules_queue(broker));
		if (broker->route->remote_topics.count)
			return false;
		array_each(target, &broker->route->targets) {
			if (target->queue->destination->remote)
				return false;
			load_map_add(copies, target->queue->id, (*item)->load);
		}
	}
	return true;
}

static slot_set slot_of_queue(const struct queue *queue)
{
	return queue && !queue->destination->owner_session_id ? slot_bit(queue->slot) : 0;
}

/* The slots of the permanent destinations that the commit changes. */
static slot_set used_slots(const struct pending_commit *commit)
{
	const struct transaction *transaction = commit->transaction;
	slot_set slots = 0;

	array_each(range, &commit->ranges)
		slots |= slot_of_queue(queue_of_range(commit, *range));
	array_each(item, &transaction->held_load.items)
		slots |= slot_of_queue(registry_queue(transaction->broker->registry, (*item)->id));
	return slots;
}

/* The records of a prepared branch's sends become those of the commit, and keep their slot. */
static void take_over_records(struct pending_commit *commit, struct branch *prepared)
{
	commit->slot_bit = slot_bit(prepared->slot);
	commit->send_record_ids = prepared->send_record_ids;
	prepared->send_record_ids = (id_set){0};
	pending_commit_save(commit);
}

static size_t units_of(const struct transaction *transaction)
{
	return MAX(transaction->reservation.copies, transaction->enqueues.count) +
	       transaction->held.count;
}

static bool is_large(const struct transaction *transaction)
{
	return units_of(transaction) > 2 * transaction->broker->options.turn_send_units;
}

static struct branch *prepared_branch_of(const struct transaction *transaction)
{
	struct branch *branch = transaction->branch;

	return branch && branch->state == BRANCH_PREPARED ? branch : NULL;
}

static bool should_be_pending(const struct transaction *transaction)
{
	const struct broker *broker = transaction->broker;
	const struct branch *prepared = prepared_branch_of(transaction);
	size_t turn_units = broker->options.turn_send_units;

	if (!turn_units || !units_of(transaction) ||
	    (!is_large(transaction) && broker->send_budget.commit_units < turn_units))
		return false;
	/*
	 * The producer of an implicit transaction sends on at once, and a crash must not keep only
	 * those later sends.
	 */
	return prepared ? ownership_serves(&broker->ownership, prepared->slot)
			: !transaction->is_implicit;
}

static void start(struct transaction *transaction, struct session *session,
		  const struct load_map *most_copies)
{
	struct broker *broker = transaction->broker;
	struct branch *prepared = prepared_branch_of(transaction);
	struct pending_commit *commit =
		pending_commit_create(transaction, journal_take_id(&broker->journal));

	commit->is_sliced = is_large(transaction);
	array_each(item, &most_copies->items) {
		struct queue *queue = registry_queue(broker->registry, (*item)->id);

		pending_commit_reserve(commit, queue, queue->last_position + 1,
				       (*item)->load.messages);
	}
	if (prepared) {
		take_over_records(commit, prepared);
	} else if (commit->is_sliced) {
		slot_set slots = used_slots(commit);

		/* Any slot will do. Without one, the commit changes nothing that is stored. */
		commit->slot_bit = slots & -slots;
		commit->must_be_stored = slots != 0;
	}
	commit->session = session;
	if (session)
		list_append(&session->transactions.pending_commits, &commit->in_session);
}

bool pending_commit_start(struct transaction *transaction, struct session *session)
{
	struct load_map most_copies = {0};
	bool is_pending =
		should_be_pending(transaction) && count_most_copies(transaction, &most_copies);

	if (is_pending)
		start(transaction, session, &most_copies);
	else
		transaction->broker->send_budget.commit_units += units_of(transaction);
	load_map_free(&most_copies);
	return is_pending;
}

bool pending_commits_hold_answer(struct session *session, struct request *request)
{
	struct list *commits = &session->transactions.pending_commits;

	if (list_empty(commits))
		return false;
	list_append(
		&CONTAINER_OF(commits->ends.previous, struct pending_commit, in_session)->requests,
		&request->link);
	return true;
}

void pending_commits_leave(struct session *session)
{
	struct list *commits = &session->transactions.pending_commits;

	list_each(commit, commits, struct pending_commit, in_session)
		commit->session = NULL;
	link_remove(&commits->ends);
	list_init(commits);
}

bool pending_commits_fill(const struct destination *destination)
{
	list_each(commit, &destination->broker->sessions->pending_commits, struct pending_commit,
		  link) {
		if (!commit->is_sliced)
			continue;
		if (load_map_get(&commit->transaction->reservation.destinations, destination->id)
			    .messages)
			return true;
		list_each(queue, &destination->queues, struct queue, link)
			if (id_map_get(&commit->ranges_by_queue, queue->id))
				return true;
	}
	return false;
}

slot_set pending_commits_slots(const struct broker *broker)
{
	slot_set slots = 0;

	list_each(commit, &broker->sessions->pending_commits, struct pending_commit, link)
		slots |= commit->slot_bit | used_slots(commit);
	return slots;
}

void pending_commits_finish(struct broker *broker)
{
	list_each(commit, &broker->sessions->pending_commits, struct pending_commit, link) {
		while (!is_applied(commit))
			broker_note_progress(broker, apply_slice(commit, SLICE_UNITS));
		publish(commit);
	}
}

void pending_commits_free(struct broker *broker)
{
	list_each(commit, &broker->sessions->pending_commits, struct pending_commit, link)
		commit_free(commit);
}
