#include "broker/repair/job/job_targets.h"

#include <inttypes.h>

#include "base/fields.h"
#include "broker/ingress/queue_limits.h"
#include "broker/queue/departures/tracing.h"
#include "broker/queue/departures/trash.h"
#include "message/mqtt/names.h"

struct route_target *job_targets_primary(const struct route *route)
{
	array_each(target, &route->targets)
		if (target->queue->durable)
			return target;
	return NULL;
}

static struct target_reservation *reservation_for(struct job_targets *targets,
						  const struct queue *queue)
{
	struct target_reservation *reservation =
		id_map_get(&targets->reservations_by_queue, queue->id);

	if (!reservation) {
		reservation = NEW(struct target_reservation);
		reservation->queue_id = queue->id;
		id_map_put(&targets->reservations_by_queue, queue->id, reservation);
		array_push(&targets->reservations, reservation);
	}
	return reservation;
}

void job_targets_plan_load(struct job *job, const struct queue *target, struct load load)
{
	load_add(&reservation_for(job->targets, target)->load, load);
}

void job_targets_plan(struct job *job, const struct entry *entry)
{
	struct job_targets *targets = job->targets;

	array_each(target, &targets->route.targets) {
		struct target_reservation *reservation = reservation_for(targets, target->queue);

		load_add(&reservation->load, load_of(entry));
		reservation->largest_bytes = MAX(reservation->largest_bytes, entry->body_bytes);
	}
}

static bool check_fits(const struct queue *queue, const struct target_reservation *reservation,
		       struct status *status)
{
	struct limit_violation excess =
		queue_check_limits(queue, queue_load_with_reserved(queue), reservation->load);
	int64_t max_message_bytes = queue->destination->attributes.max_message_bytes;

	if (excess.attribute)
		return status_fail(status, STATUS_TARGET_LIMIT,
				   "%s has %s = %" PRIu64 " and holds %" PRIu64 ", so %" PRIu64
				   " more do not fit, and nothing was changed; select fewer, or "
				   "raise the limit.",
				   queue_label(queue).text, excess.attribute, excess.limit,
				   excess.used, excess.wanted);
	if (max_message_bytes != NO_LIMIT && reservation->largest_bytes > max_message_bytes)
		return status_fail(status, STATUS_TARGET_LIMIT,
				   "%s has max_message_bytes = %" PRId64
				   ", and a selected message has %" PRIu32
				   ", so nothing was changed; leave it out, or raise the limit.",
				   queue_label(queue).text, max_message_bytes,
				   reservation->largest_bytes);
	return true;
}

void job_targets_encode_reservations(const struct job *job, struct buffer *out)
{
	if (!job->targets || job->outcome != JOB_RUNNING)
		return;
	array_each(reservation, &job->targets->reservations) {
		const struct queue *queue =
			registry_queue(job->broker->registry, (*reservation)->queue_id);

		if (!queue || (queue->destination->attributes.max_messages == NO_LIMIT &&
			       queue->destination->attributes.max_bytes == NO_LIMIT))
			continue;
		fields_add_varint(out, queue->id);
		fields_add_varint(out, (*reservation)->load.messages);
		fields_add_varint(out, (*reservation)->load.bytes);
	}
}

bool job_targets_restore_reservations(struct job *job, struct slice bytes)
{
	struct reader reader = reader_of(bytes);

	while (job->targets && reader_has_more(&reader)) {
		struct target_reservation reservation = {.queue_id = reader_varint(&reader)};
		struct queue *queue = registry_queue(job->broker->registry, reservation.queue_id);

		reservation.load.messages = reader_varint(&reader);
		reservation.load.bytes = reader_varint(&reader);
		if (!queue)
			continue;
		queue_reserve(queue, reservation.load);
		array_push(&job->targets->restored, reservation);
	}
	return !reader.failed && !reader_has_more(&reader);
}

static void release_reservation(const struct job *job, const struct target_reservation *reservation)
{
	struct queue *queue = registry_queue(job->broker->registry, reservation->queue_id);

	if (queue)
		queue_unreserve(queue, reservation->load);
}

static void release_restored(struct job *job)
{
	array_each(reservation, &job->targets->restored)
		release_reservation(job, reservation);
	array_free(&job->targets->restored);
}

bool job_targets_reserve(struct job *job, struct status *status)
{
	const struct registry *registry = job->broker->registry;
	struct job_targets *targets = job->targets;

	/* A job that was accepted before a restart is not checked again: its room was promised. */
	array_each(reservation, &targets->reservations) {
		const struct queue *queue = registry_queue(registry, (*reservation)->queue_id);

		if (queue && !job->accepted && !job->ignores_limits &&
		    !check_fits(queue, *reservation, status))
			return false;
	}
	targets->reserved = !job->report.spec.dry_run;
	array_each(reservation, &targets->reservations) {
		struct queue *queue = registry_queue(registry, (*reservation)->queue_id);

		if (queue && targets->reserved)
			queue_reserve(queue, (*reservation)->load);
	}
	release_restored(job);
	return true;
}

/* Whether the queue's name is no topic for MQTT's clients, so that each entry must name its own. */
static bool needs_topic(const struct queue *queue)
{
	return queue->destination->is_session_topic || queue->destination->holds_retained ||
	       (queue->subscription.is_mqtt_group && queue->destination->wildcard);
}

/* Whether the entry's match was made for that queue: the last one with matches that it has left. */
static bool is_match_for(const struct provenance *provenance, const struct queue *queue)
{
	for (size_t i = 0; i < provenance->hop_count; i++) {
		struct queue_ref from = provenance->hops[i].from;

		if (is_session_topic(from.type, from.name) ||
		    is_retained_queue(from.type, from.name))
			return queue_ref_equal(from, queue_ref_of(queue));
	}
	return false;
}

/*
 * Sets what the entry says of its topic, for its new place. `via` is what routing has found, and
 * without that, `target` may be NULL for a queue that needs nothing. An entry keeps its match while
 * it is set aside, so that it returns to its session as it left.
 */
static void readdress(struct provenance *provenance, const struct queue *target,
		      const struct blob *via)
{
	struct provenance routed;

	provenance_decode(via, &routed);
	if (via || (target && !is_match_for(provenance, target)))
		provenance->match = routed.match;
	provenance->via = !via && target && needs_topic(target) ? provenance_first_name(provenance)
								: routed.via;
	provenance->is_retained =
		routed.is_retained || (target && target->destination->holds_retained);
}

/* A dead letter that was imported has its topic only in `sent_to`. */
static void return_dead_letter(struct provenance *provenance, const struct queue *origin)
{
	provenance_clear_dead_letter(provenance);
	if (origin && needs_topic(origin))
		provenance->via = provenance_first_name(provenance);
}

/* Returns `before` with this job's hop added. The result is borrowed from the cache. */
static struct blob *extended_provenance(struct job *job, const struct queue *source,
					const struct queue *target, struct blob *before,
					struct blob *via)
{
	static const enum hop_kind hop_kinds[JOB_ACTION_COUNT] = {[JOB_MOVE] = HOP_MOVED,
								  [JOB_RETRY] = HOP_RETRIED,
								  [JOB_COPY] = HOP_COPIED,
								  [JOB_REPLAY] = HOP_REPLAYED};
	enum job_action action = job->report.spec.action;
	struct provenance_cache *cache = &job->targets->provenance_caches[via != NULL];
	bool is_for_mqtt =
		!via && target && (needs_topic(target) || target->subscription.is_mqtt_group);
	uint64_t target_id = is_for_mqtt ? target->id : 0;
	struct provenance provenance;

	if (cache->after && cache->before == before && cache->via == via &&
	    cache->target_id == target_id)
		return cache->after;
	provenance_decode(before, &provenance);
	if (needs_topic(source))
		provenance_keep_topic(&provenance);
	provenance_add_hop(&provenance, (struct hop){.from = queue_ref_of(source),
						     .at_ms = job->report.started_ms,
						     .job_id = job->report.id,
						     .kind = hop_kinds[action]});
	if (action != JOB_RETRY)
		readdress(&provenance, is_for_mqtt ? target : NULL, via);
	else
		return_dead_letter(&provenance, target);

	struct provenance_cache fresh = {.before = blob_retain(before),
					 .via = blob_retain(via),
					 .target_id = target_id,
					 .after = provenance_encode(&provenance)};

	blob_release(cache->before);
	blob_release(cache->via);
	blob_release(cache->after);
	*cache = fresh;
	return cache->after;
}

void job_targets_use_room(struct job *job, struct queue *target, const struct entry *entry)
{
	struct target_reservation *reservation =
		id_map_get(&job->targets->reservations_by_queue, target->id);

	/* A subscription that was created after the selection has no reservation. */
	if (reservation && reservation->load.messages &&
	    reservation->load.bytes >= entry->body_bytes) {
		load_subtract(&reservation->load, load_of(entry));
		queue_unreserve(target, load_of(entry));
	}
	target->destination->totals.received++;
}

/* `source_id` is that of the entry which this one is a copy of, or 0 if this one moves. */
static void append_to_target(struct job *job, const struct queue *source, struct entry *entry,
			     const struct route_target *target, uint64_t source_id)
{
	/* A message that is replayed to its own wildcard subscription still names its topic. */
	struct blob *via =
		target->queue == source && !target->via ? entry->provenance : target->via;
	struct blob *provenance = blob_retain(
		extended_provenance(job, source, target->queue, entry->provenance, via));
	struct event event = {.kind = source_id ? TRACE_COPIED : TRACE_MOVED,
			      .actor = job_actor(job),
			      .to = target->queue,
			      .source_id = source_id};

	if (job->report.spec.action == JOB_REPLAY)
		event.kind = TRACE_REPLAYED;
	tracing_note(source, entry, event);
	job_targets_use_room(job, target->queue, entry);
	blob_release(entry->provenance);
	entry->provenance = provenance;
	entry_reset_failures(entry);
	queue_append(target->queue, entry);
	if (source_id)
		queue_await_open_batch(target->queue, target->queue->last_position);
}

/* For a copy in a queue that is not durable, or of a message that was stored only to be kept. */
static void make_transient(struct entry *copy)
{
	if (entry_is_kept_as_persistent(copy))
		copy->flags |= ENTRY_PERSISTENT;
	entry_clear_flag(copy, ENTRY_DURABLE);
	entry_clear_flag(copy, ENTRY_EXPORTED);
}

/* Appends a copy to each target except `primary`, which may be NULL. */
static void append_copies(struct job *job, const struct queue *source, struct entry *entry,
			  const struct route_target *primary)
{
	const struct route *route = &job->targets->route;
	uint32_t copies = (uint32_t)route->targets.count - (primary != NULL);
	uint32_t durable = 0;

	entry->flags |= ENTRY_SHARED;
	array_each(target, &route->targets) {
		if (target == primary)
			continue;

		struct entry *copy = entry_copy(entry);

		copy->id = journal_take_id(&job->broker->journal);
		if (!target->queue->durable ||
		    (job->report.spec.action == JOB_REPLAY && copy->flags & ENTRY_EXPORTED))
			make_transient(copy);
		durable += (copy->flags & ENTRY_DURABLE) != 0;
		append_to_target(job, source, copy, target, entry->id);
	}
	cache_share(&job->broker->cache, entry->message_id, durable, copies - durable);
}

/*
 * Sends a copy to the owner of a remote topic, since only that node knows its non-durable
 * subscriptions.
 */
static void publish_on_owner(struct job *job, const struct queue *source, struct entry *entry)
{
	const struct job_targets *targets = job->targets;
	bool durable = entry->flags & ENTRY_DURABLE;

	array_each(remote, &targets->route.remote_topics) {
		entry->flags |= ENTRY_SHARED;

		struct entry *copy = entry_copy(entry);

		copy->id = journal_take_id(&job->broker->journal);
		blob_release(copy->provenance);
		copy->provenance = blob_retain(
			extended_provenance(job, source, NULL, entry->provenance, NULL));
		entry_reset_failures(copy);
		job->broker->ownership.ops->publish(remote->topic, copy, targets->head);
		cache_share(&job->broker->cache, entry->message_id, durable, !durable);
	}
}

void job_targets_move(struct job *job, struct queue *source, struct entry *entry)
{
	const struct route_target *primary = job_targets_primary(&job->targets->route);

	publish_on_owner(job, source, entry);
	queue_extract(source, entry, DEPARTURE_BY_JOB);

	if (job->targets->route.targets.count > 1)
		append_copies(job, source, entry, primary);
	append_to_target(job, source, entry, primary, 0);
}

void job_targets_send_copies(struct job *job, const struct queue *source, struct entry *entry)
{
	publish_on_owner(job, source, entry);
	append_copies(job, source, entry, NULL);
}

void job_targets_copy(struct job *job, struct queue *source, struct entry *entry)
{
	job_targets_send_copies(job, source, entry);
	queue_save(source, entry);
}

void job_targets_free(struct job *job)
{
	struct job_targets *targets = job->targets;

	if (!targets)
		return;
	release_restored(job);
	array_each(reservation, &targets->reservations) {
		if (targets->reserved)
			release_reservation(job, *reservation);
		free(*reservation);
	}
	for (size_t i = 0; i < COUNT_OF(targets->provenance_caches); i++) {
		blob_release(targets->provenance_caches[i].before);
		blob_release(targets->provenance_caches[i].via);
		blob_release(targets->provenance_caches[i].after);
	}
	array_free(&targets->reservations);
	id_map_free(&targets->reservations_by_queue);
	route_free(&targets->route);
	free(targets);
	job->targets = NULL;
}
