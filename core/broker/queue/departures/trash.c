#include "broker/queue/departures/trash.h"

#include <inttypes.h>

#include "base/fields.h"
#include "broker/queue/catalog.h"
#include "broker/queue/departures/pruning.h"
#include "broker/queue/policy.h"
#include "broker/queue/subscription.h"
#include "broker/runtime/actor.h"

/* A queue's definition: what it takes to make it again. */
enum definition_tag {
	TAG_ATTRIBUTES = 1,
	TAG_CONFIGURED,
	TAG_CLIENT_ID,
	TAG_SELECTOR,
	TAG_NO_LOCAL,
	TAG_COUNT,
};

bool trash_takes_from(const struct queue *queue)
{
	const struct history_limits *limits = &queue->broker->options.history;

	return queue->durable && limits->trash_ms && limits->trash_bytes;
}

static struct blob *encode_definition(const struct queue *queue)
{
	struct buffer out = {0};

	fields_put_bytes(&out, TAG_ATTRIBUTES, blob_slice(queue->destination->own_attributes));
	fields_put_number(&out, TAG_CONFIGURED, queue->destination->configured);
	fields_put_bytes(&out, TAG_CLIENT_ID, slice_of(queue->subscription.client_id));
	fields_put_bytes(&out, TAG_SELECTOR, selector_text(queue->subscription.selector));
	fields_put_number(&out, TAG_NO_LOCAL, queue->subscription.no_local.client_hash != 0);

	struct blob *definition = blob_create(buffer_slice(&out));

	buffer_free(&out);
	return definition;
}

struct archive *trash_open(const struct queue *queue, enum archive_kind kind, struct blob *actor)
{
	struct archive *archive =
		archive_create(queue->broker, kind, queue_ref_of(queue), queue->id);

	archive->actor = blob_retain(actor);
	archive->state.job_id = archive->running_job_id = actor_decode(blob_slice(actor)).job_id;
	if (kind != ARCHIVE_PRIORITIES)
		archive->definition = encode_definition(queue);
	if (queue->broker->archives->trash_count > LIMIT_TRASH_ITEMS)
		pruning_wake(queue->broker);
	return archive;
}

int64_t trash_expires_ms(const struct broker *broker, const struct archive *archive)
{
	const struct history_limits *limits = &broker->options.history;

	return archive->state.newest_ms + (limits->trash_bytes ? limits->trash_ms : 0);
}

bool trash_has_expired(const struct broker *broker, const struct archive *archive)
{
	return archive->state.emptied_before ||
	       (!archive->running_job_id && !archive->is_filling &&
		trash_expires_ms(broker, archive) <= broker_now_ms(broker));
}

struct archive *trash_find(const struct broker *broker, uint64_t id)
{
	struct archive *archive = archive_find(broker, id);

	return archive && archive_pool(archive) == POOL_TRASH && !trash_has_expired(broker, archive)
		       ? archive
		       : NULL;
}

struct archive *trash_find_messages(const struct broker *broker, uint64_t id)
{
	struct archive *archive = trash_find(broker, id);

	return archive && archive->state.kind != ARCHIVE_PRIORITIES ? archive : NULL;
}

bool trash_has_contents(const struct archive *archive)
{
	const struct archive_state *state = &archive->state;

	return archive_count(archive) || archive->is_filling ||
	       (state->kind == ARCHIVE_DELETION && state->end_number == 1 &&
		!state->emptied_before);
}

bool trash_refuse_missing(uint64_t id, struct status *status)
{
	return status_fail(status, STATUS_NOT_FOUND,
			   "The trash has no item %" PRIu64 "; it was restored or emptied, or has "
			   "passed trash.max_age_ms or given way for room.",
			   id);
}

void trash_end_entry(struct broker *broker, struct archive *archive, struct entry *entry)
{
	if (entry->flags & ENTRY_DURABLE)
		journal_delete_entry(&broker->journal, entry);
	if (archive) {
		cache_export(&broker->cache, entry);
		archive_add(broker, archive, entry, LEFT_BY_DELETED, NULL);
	} else {
		cache_release(&broker->cache, entry);
	}
	entry_free(entry);
}

void trash_empty(struct broker *broker, struct archive *archive)
{
	archive->state.emptied_before = archive->state.end_number;
	archive->state.dropped = 0;
	archive->state.gave_way_ms = 0;
	archive_touch(broker, archive);
	archive_save(broker, archive);
	pruning_wake(broker);
}

void trash_empty_all_of(struct broker *broker, struct queue_ref ref)
{
	list_each(archive, &broker->archives->all, struct archive, link) {
		struct queue_ref own = archive->ref;

		if (!ref.subscription.length)
			own.subscription = ref.subscription;
		if (queue_ref_equal(own, ref))
			trash_empty(broker, archive);
	}
}

struct queue *trash_find_queue(const struct broker *broker, const struct archive *archive)
{
	struct queue_ref ref = archive->ref;
	const struct destination *destination =
		registry_find_permanent(broker->registry, ref.type, ref.name);

	if (!destination)
		return NULL;
	return ref.type == DESTINATION_QUEUE ? destination_own_queue(destination)
					     : subscription_find(destination, ref.subscription);
}

struct slice trash_attributes(const struct archive *archive)
{
	struct field field[TAG_COUNT];

	fields_read(blob_slice(archive->definition), field, TAG_COUNT);
	return field[TAG_ATTRIBUTES].bytes;
}

bool trash_restore_attributes(struct broker *broker, const struct archive *archive,
			      struct status *status)
{
	struct queue_ref ref = {.type = archive->ref.type, .name = archive->ref.name};
	const struct destination *found =
		registry_find_permanent(broker->registry, ref.type, ref.name);
	struct field field[TAG_COUNT];

	fields_read(blob_slice(archive->definition), field, TAG_COUNT);
	return !field[TAG_CONFIGURED].number || (found && found->configured) ||
	       policies_configure(
		       broker, ref,
		       (struct attribute_change){.properties = field[TAG_ATTRIBUTES].bytes,
						 .replaces = true},
		       status);
}

struct queue *trash_obtain_queue(struct broker *broker, const struct archive *archive,
				 struct status *status)
{
	struct queue_ref ref = archive->ref;
	struct queue *queue = trash_find_queue(broker, archive);
	struct field field[TAG_COUNT];
	struct selector *selector;

	if (queue || !trash_restore_attributes(broker, archive, status))
		return queue;
	fields_read(blob_slice(archive->definition), field, TAG_COUNT);

	struct destination *destination = destination_obtain_permanent(
		broker, (struct address){.type = ref.type, .name = ref.name});
	struct subscription_spec spec = {.id = ref.subscription,
					 .client_id = field[TAG_CLIENT_ID].bytes,
					 .no_local = field[TAG_NO_LOCAL].number};

	if (ref.type == DESTINATION_QUEUE)
		return destination_own_queue(destination);
	if (!selector_parse(field[TAG_SELECTOR].bytes, &selector, status))
		return NULL;
	return subscription_create_durable(destination, &spec, selector);
}

struct entry *trash_revive_entry(struct broker *broker, const struct entry *kept)
{
	struct entry *entry = entry_copy(kept);

	if (!(entry->flags & ENTRY_EXPORTED))
		return entry;
	entry->flags |= ENTRY_SHARED;
	cache_share(&broker->cache, entry->message_id, 0, 1);
	cache_release(&broker->cache, entry);
	entry_clear_flag(entry, ENTRY_DURABLE);
	entry_clear_flag(entry, ENTRY_EXPORTED);
	return entry;
}
