/*
 * The move action. It re-points entries and never touches a body. A move to a topic gives the entry
 * to one durable subscription, and a copy to each other subscription that wants it.
 */

#include <inttypes.h>

#include "broker/dispatch.h"
#include "broker/job/state.h"

/* What one target queue is to get. */
struct share {
	uint64_t queue_id;
	struct load load;
	uint32_t largest_bytes;
};

/* The last trail that was extended. Neighbours mostly have the same, and then share the new one. */
struct trail_memo {
	struct blob *before;
	struct blob *after;
};

struct move {
	ARRAY_OF(struct share *) shares;
	struct id_map shares_by_queue;
	bool reserved;
	bool holding;
	struct route route;         /* of the entry that was last assessed */
	struct trail_memo memos[2]; /* without and with `via` */
};

/* One end of a move: a destination and, unless that is a whole topic, a queue. */
struct end {
	struct destination *destination;
	struct queue *queue;
};

static struct end target_of(const struct job *job)
{
	const struct registry *registry = &job->broker->registry;

	return (struct end){registry_destination(registry, job->target_destination_id),
			    registry_queue(registry, job->target_queue_id)};
}

static bool is_subscription(struct end end)
{
	return end.queue && end.queue->subscription.id;
}

static struct label label_of(struct end end)
{
	return end.queue ? queue_label(end.queue) : destination_label(end.destination);
}

static void set_hold(struct end end, bool held)
{
	if (is_subscription(end)) {
		end.queue->held_by_move = held;
		dispatch_wake(end.queue);
	} else {
		end.destination->held_by_move = held;
		pause_changed(end.destination);
	}
}

static bool check_lasting(struct end end, struct status *status)
{
	if (end.destination->owner_session_id || (end.queue && !end.queue->durable))
		return status_fail(status, STATUS_INVALID,
				   "%s goes with its connection, so it cannot be an end of a move; "
				   "use a lasting queue or a durable subscription.",
				   label_of(end).text);
	return true;
}

static bool check_paused(struct end end, struct status *status)
{
	enum pause_scope scope =
		end.queue ? pause_of_queue(end.queue) : pause_of_destination(end.destination);

	return scope == PAUSE_ALL || status_fail(status, STATUS_NOT_PAUSED,
						 "%s is %s, and a move needs both ends fully "
						 "paused; pause it, or use auto_pause.",
						 label_of(end).text, pause_state_names[scope]);
}

static bool leads_back(struct end target, const struct queue *source)
{
	const struct destination *home = source->destination;

	if (target.queue)
		return target.queue == source;
	return target.destination == home ||
	       (home->wildcard && name_matches(home->name, target.destination->name));
}

static bool find_target(const struct job *job, struct end *target, struct status *status)
{
	const struct registry *registry = &job->broker->registry;
	struct place place = job->report.spec.target;

	*target = (struct end){registry_require(registry, place.type, place.name, status), NULL};
	if (!target->destination || (place.type == DESTINATION_TOPIC && !place.subscription.length))
		return target->destination;
	target->queue = registry_require_queue(registry, place, status);
	return target->queue;
}

/* The hold is taken even if both are paused, since a pause of the whole broker could be lifted. */
static bool take_hold(struct job *job, struct queue *source)
{
	struct end target = target_of(job);

	if (!source || !target.destination || (job->target_queue_id && !target.queue))
		return false;
	job->move = NEW(struct move);
	if (job->report.spec.dry_run)
		return true;
	job->move->holding = true;
	target.destination->job_id = job->report.id;
	set_hold((struct end){source->destination, source}, true);
	set_hold(target, true);
	return true;
}

static bool prepare(struct job *job, struct queue *source, struct status *status)
{
	struct end from = {source->destination, source};
	struct end target;

	if (!find_target(job, &target, status))
		return false;
	if (leads_back(target, source))
		return status_fail(status, STATUS_INVALID,
				   "%s would get its own messages back; choose another target.",
				   label_of(from).text);
	if (!check_lasting(from, status) || !check_lasting(target, status))
		return false;
	if (target.destination->job_id)
		return destination_refuse_busy(target.destination, status);
	if (!job->report.spec.auto_pause &&
	    (!check_paused(from, status) || !check_paused(target, status)))
		return false;
	job->target_destination_id = target.destination->id;
	job->target_queue_id = target.queue ? target.queue->id : 0;
	return take_hold(job, source);
}

static void finish(struct job *job, struct queue *source)
{
	struct move *move = job->move;

	if (!move)
		return;
	if (move->holding && source) {
		target_of(job).destination->job_id = 0;
		set_hold((struct end){source->destination, source}, false);
		set_hold(target_of(job), false);
	}
	array_each(share, &move->shares) {
		struct queue *queue = registry_queue(&job->broker->registry, (*share)->queue_id);

		if (queue && move->reserved)
			queue_unreserve(queue, (*share)->load);
		free(*share);
	}
	for (size_t i = 0; i < COUNT_OF(move->memos); i++) {
		blob_release(move->memos[i].before);
		blob_release(move->memos[i].after);
	}
	array_free(&move->shares);
	id_map_free(&move->shares_by_queue);
	route_free(&move->route);
	free(move);
	job->move = NULL;
}

/* Subscriptions of a target topic may have selectors. */
static enum need need(const struct job *job)
{
	return job->target_queue_id ? NEED_NOTHING : NEED_HEAD;
}

static struct route_target *first_durable(const struct route *route)
{
	array_each(target, &route->targets)
		if (target->queue->durable)
			return target;
	return NULL;
}

static enum job_skip assess(struct job *job, const struct entry *entry, struct message *message)
{
	struct route *route = &job->move->route;
	struct end target = target_of(job);

	route_clear(route);
	if (target.queue)
		array_push(&route->targets, (struct route_target){.queue = target.queue});
	else if (message)
		route_add_subscriptions(route, target.destination, entry, message);
	else
		return SKIP_DAMAGED;
	return first_durable(route) ? SKIP_NONE : SKIP_NO_SUBSCRIBER;
}

static void plan(struct job *job, const struct entry *entry)
{
	struct move *move = job->move;

	array_each(target, &move->route.targets) {
		struct share *share = id_map_get(&move->shares_by_queue, target->queue->id);

		if (!share) {
			share = NEW(struct share);
			share->queue_id = target->queue->id;
			id_map_put(&move->shares_by_queue, share->queue_id, share);
			array_push(&move->shares, share);
		}
		load_add(&share->load, load_of(entry));
		share->largest_bytes = MAX(share->largest_bytes, entry->body_bytes);
	}
}

static bool check_share(const struct queue *queue, const struct share *share, struct status *status)
{
	struct excess excess = queue_excess(queue, queue_committed_load(queue), share->load);
	int64_t max_message_bytes = queue->destination->attributes.max_message_bytes;

	if (excess.attribute)
		return status_fail(
			status, STATUS_TARGET_LIMIT,
			"%s has %s = %" PRIu64 " and holds %" PRIu64 ", so %" PRIu64
			" more do not fit, and nothing was moved; move fewer, or raise the limit.",
			queue_label(queue).text, excess.attribute, excess.limit, excess.used,
			excess.wanted);
	if (max_message_bytes != NO_LIMIT && share->largest_bytes > max_message_bytes)
		return status_fail(status, STATUS_TARGET_LIMIT,
				   "%s has max_message_bytes = %" PRId64
				   ", and a selected message has %" PRIu32
				   ", so nothing was moved; leave it out, or raise the limit.",
				   queue_label(queue).text, max_message_bytes,
				   share->largest_bytes);
	return true;
}

static bool reserve(struct job *job, struct status *status)
{
	const struct registry *registry = &job->broker->registry;
	struct move *move = job->move;

	/* A job that was accepted before a restart has been promised its room. */
	array_each(share, &move->shares) {
		const struct queue *queue = registry_queue(registry, (*share)->queue_id);

		if (queue && !job->accepted && !check_share(queue, *share, status))
			return false;
	}
	move->reserved = move->holding;
	array_each(share, &move->shares) {
		struct queue *queue = registry_queue(registry, (*share)->queue_id);

		if (queue && move->reserved)
			queue_reserve(queue, (*share)->load);
	}
	return true;
}

/* Borrowed from the memo. */
static struct blob *extended_trail(struct job *job, const struct queue *source, struct blob *before,
				   bool with_via)
{
	struct trail_memo *memo = &job->move->memos[with_via];
	struct trail trail;

	if (memo->after && memo->before == before)
		return memo->after;
	trail_decode(before, &trail);
	trail.via = with_via ? target_of(job).destination->name : (struct slice){0};
	trail_add_hop(&trail,
		      (struct hop){queue_place(source), job->report.started_ms, job->report.id});

	struct trail_memo fresh = {blob_retain(before), trail_encode(&trail)};

	blob_release(memo->before);
	blob_release(memo->after);
	*memo = fresh;
	return memo->after;
}

static void hand_over(struct job *job, const struct queue *source, struct entry *entry,
		      const struct route_target *target)
{
	struct share *share = id_map_get(&job->move->shares_by_queue, target->queue->id);
	struct blob *trail = blob_retain(extended_trail(job, source, entry->trail, target->via));

	/* A subscription that came after the plan has no share. */
	if (share && share->load.messages && share->load.bytes >= entry->body_bytes) {
		load_subtract(&share->load, load_of(entry));
		queue_unreserve(target->queue, load_of(entry));
	}
	blob_release(entry->trail);
	entry->trail = trail;
	target->queue->destination->totals.received++;
	queue_append(target->queue, entry);
}

static void hand_over_copies(struct job *job, const struct queue *source, struct entry *entry,
			     const struct route_target *keeper)
{
	const struct route *route = &job->move->route;
	uint32_t durable = 0;

	entry->flags |= ENTRY_SHARED;
	array_each(target, &route->targets) {
		if (target == keeper)
			continue;
		struct entry *copy = entry_copy(entry);

		copy->id = journal_take_id(&job->broker->journal);
		if (!target->queue->durable)
			entry_clear_flag(copy, ENTRY_DURABLE);
		durable += (copy->flags & ENTRY_DURABLE) != 0;
		hand_over(job, source, copy, target);
	}
	cache_share(&job->broker->cache, entry->message_id, durable,
		    (uint32_t)route->targets.count - 1 - durable);
}

static void apply(struct job *job, struct queue *source, struct entry *entry)
{
	const struct route_target *keeper = first_durable(&job->move->route);

	queue_extract(source, entry, DEPARTURE_BY_JOB);
	entry->failures = 0;
	if (entry->flags & ENTRY_RETRY_DUE)
		entry->due_ms = 0;
	entry_clear_flag(entry, ENTRY_RETRY_DUE);
	if (job->move->route.targets.count > 1)
		hand_over_copies(job, source, entry, keeper);
	hand_over(job, source, entry, keeper);
}

const struct action move_action = {
	.prepare = prepare,
	.resume = take_hold,
	.finish = finish,
	.need = need,
	.assess = assess,
	.plan = plan,
	.reserve = reserve,
	.apply = apply,
};
