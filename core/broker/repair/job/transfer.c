#include "broker/repair/job/transfer.h"

#include <inttypes.h>

#include "base/fields.h"

struct route_target *transfer_keeper(const struct route *route)
{
	array_each(target, &route->targets)
		if (target->queue->durable)
			return target;
	return NULL;
}

void transfer_plan(struct job *job, const struct entry *entry)
{
	struct transfer *transfer = job->transfer;

	array_each(target, &transfer->route.targets) {
		struct share *share = id_map_get(&transfer->shares_by_queue, target->queue->id);

		if (!share) {
			share = NEW(struct share);
			share->queue_id = target->queue->id;
			id_map_put(&transfer->shares_by_queue, share->queue_id, share);
			array_push(&transfer->shares, share);
		}
		load_add(&share->load, load_of(entry));
		share->largest_bytes = MAX(share->largest_bytes, entry->body_bytes);
	}
}

static bool check_share(const struct queue *queue, const struct share *share, struct status *status)
{
	struct limit_violation excess =
		queue_check_limits(queue, queue_load_with_reserved(queue), share->load);
	int64_t max_message_bytes = queue->destination->attributes.max_message_bytes;

	if (excess.attribute)
		return status_fail(status, STATUS_TARGET_LIMIT,
				   "%s has %s = %" PRIu64 " and holds %" PRIu64 ", so %" PRIu64
				   " more do not fit, and nothing was changed; select fewer, or "
				   "raise the limit.",
				   queue_label(queue).text, excess.attribute, excess.limit,
				   excess.used, excess.wanted);
	if (max_message_bytes != NO_LIMIT && share->largest_bytes > max_message_bytes)
		return status_fail(status, STATUS_TARGET_LIMIT,
				   "%s has max_message_bytes = %" PRId64
				   ", and a selected message has %" PRIu32
				   ", so nothing was changed; leave it out, or raise the limit.",
				   queue_label(queue).text, max_message_bytes,
				   share->largest_bytes);
	return true;
}

void transfer_encode_room(const struct job *job, struct buffer *out)
{
	if (!job->transfer || job->outcome != JOB_RUNNING)
		return;
	array_each(share, &job->transfer->shares) {
		const struct queue *queue =
			registry_queue(job->broker->registry, (*share)->queue_id);

		if (!queue || (queue->destination->attributes.max_messages == NO_LIMIT &&
			       queue->destination->attributes.max_bytes == NO_LIMIT))
			continue;
		fields_add_varint(out, queue->id);
		fields_add_varint(out, (*share)->load.messages);
		fields_add_varint(out, (*share)->load.bytes);
	}
}

bool transfer_restore_room(struct job *job, struct slice bytes)
{
	struct reader reader = reader_of(bytes);

	while (job->transfer && reader_has_more(&reader)) {
		struct share share = {.queue_id = reader_varint(&reader)};
		struct queue *queue = registry_queue(job->broker->registry, share.queue_id);

		share.load.messages = reader_varint(&reader);
		share.load.bytes = reader_varint(&reader);
		if (!queue)
			continue;
		queue_reserve(queue, share.load);
		array_push(&job->transfer->kept, share);
	}
	return !reader.failed && !reader_has_more(&reader);
}

static void release_share(const struct job *job, const struct share *share)
{
	struct queue *queue = registry_queue(job->broker->registry, share->queue_id);

	if (queue)
		queue_unreserve(queue, share->load);
}

static void release_kept_room(struct job *job)
{
	array_each(share, &job->transfer->kept)
		release_share(job, share);
	array_free(&job->transfer->kept);
}

bool transfer_reserve(struct job *job, struct status *status)
{
	const struct registry *registry = job->broker->registry;
	struct transfer *transfer = job->transfer;

	/* A job that was accepted before a restart has been promised its room. */
	array_each(share, &transfer->shares) {
		const struct queue *queue = registry_queue(registry, (*share)->queue_id);

		if (queue && !job->accepted && !check_share(queue, *share, status))
			return false;
	}
	transfer->reserved = !job->report.spec.dry_run;
	array_each(share, &transfer->shares) {
		struct queue *queue = registry_queue(registry, (*share)->queue_id);

		if (queue && transfer->reserved)
			queue_reserve(queue, (*share)->load);
	}
	release_kept_room(job);
	return true;
}

/* Borrowed from the memo. */
static struct blob *extended_provenance(struct job *job, const struct queue *source,
					struct blob *before, const struct blob *via)
{
	static const enum hop_kind ways[JOB_ACTION_COUNT] = {
		[JOB_MOVE] = HOP_MOVED, [JOB_RETRY] = HOP_RETRIED, [JOB_COPY] = HOP_COPIED};
	enum job_action action = job->report.spec.action;
	struct provenance_memo *memo = &job->transfer->memos[via != NULL];
	struct provenance by;
	struct provenance provenance;

	if (memo->after && memo->before == before)
		return memo->after;
	provenance_decode(before, &provenance);
	provenance_decode(via, &by);
	provenance.via = by.via;
	if (action == JOB_RETRY)
		provenance_clear_dead_letter(&provenance);
	provenance_add_hop(&provenance, (struct hop){queue_ref_of(source), job->report.started_ms,
						     job->report.id, ways[action]});

	struct provenance_memo fresh = {blob_retain(before), provenance_encode(&provenance)};

	blob_release(memo->before);
	blob_release(memo->after);
	*memo = fresh;
	return memo->after;
}

static void hand_over(struct job *job, const struct queue *source, struct entry *entry,
		      const struct route_target *target)
{
	struct share *share = id_map_get(&job->transfer->shares_by_queue, target->queue->id);
	struct blob *provenance =
		blob_retain(extended_provenance(job, source, entry->provenance, target->via));

	/* A subscription that came after the plan has no share. */
	if (share && share->load.messages && share->load.bytes >= entry->body_bytes) {
		load_subtract(&share->load, load_of(entry));
		queue_unreserve(target->queue, load_of(entry));
	}
	blob_release(entry->provenance);
	entry->provenance = provenance;
	entry_reset_failures(entry);
	target->queue->destination->totals.received++;
	queue_append(target->queue, entry);
}

/* To each target but the keeper, which may be NULL. */
static void hand_over_copies(struct job *job, const struct queue *source, struct entry *entry,
			     const struct route_target *keeper)
{
	const struct route *route = &job->transfer->route;
	uint32_t copies = (uint32_t)route->targets.count - (keeper != NULL);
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
	cache_share(&job->broker->cache, entry->message_id, durable, copies - durable);
}

/* This node does not know the subscriptions of another node's topic that are not durable. */
static void publish_on_owner(struct job *job, const struct queue *source, struct entry *entry)
{
	const struct transfer *transfer = job->transfer;
	bool durable = entry->flags & ENTRY_DURABLE;

	if (!transfer->remote_topic)
		return;
	entry->flags |= ENTRY_SHARED;

	struct entry *copy = entry_copy(entry);

	copy->id = journal_take_id(&job->broker->journal);
	blob_release(copy->provenance);
	copy->provenance = blob_retain(extended_provenance(job, source, entry->provenance, NULL));
	entry_reset_failures(copy);
	job->broker->ownership.ops->publish(transfer->remote_topic, copy, transfer->head);
	cache_share(&job->broker->cache, entry->message_id, durable, !durable);
}

void transfer_apply(struct job *job, struct queue *source, struct entry *entry)
{
	const struct route_target *keeper = transfer_keeper(&job->transfer->route);

	publish_on_owner(job, source, entry);
	queue_extract(source, entry, DEPARTURE_BY_JOB);

	if (job->transfer->route.targets.count > 1)
		hand_over_copies(job, source, entry, keeper);
	hand_over(job, source, entry, keeper);
}

void transfer_copy(struct job *job, struct queue *source, struct entry *entry)
{
	publish_on_owner(job, source, entry);
	hand_over_copies(job, source, entry, NULL);
	queue_save(source, entry);
}

void transfer_free(struct job *job)
{
	struct transfer *transfer = job->transfer;

	if (!transfer)
		return;
	release_kept_room(job);
	array_each(share, &transfer->shares) {
		if (transfer->reserved)
			release_share(job, *share);
		free(*share);
	}
	for (size_t i = 0; i < COUNT_OF(transfer->memos); i++) {
		blob_release(transfer->memos[i].before);
		blob_release(transfer->memos[i].after);
	}
	array_free(&transfer->shares);
	id_map_free(&transfer->shares_by_queue);
	route_free(&transfer->route);
	free(transfer);
	job->transfer = NULL;
}
