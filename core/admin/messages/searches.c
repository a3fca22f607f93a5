#include "admin/messages/searches.h"

#include "base/fields.h"
#include "broker/queue/dead_letter.h"
#include "broker/repair/job/job.h"

/* About a third of a second's work, if all the messages are on disk. */
enum {
	SEARCH_PAGE_MESSAGES = 100000
};

bool admin_multi_scan(const struct admin_op *op, struct queue_ref ref,
		      const struct filter_spec *filter, struct multi_scan *multi_scan,
		      struct status *status)
{
	const struct queue *queue =
		registry_require_queue(op->admin->broker->registry, ref, status);

	return queue && multi_scan_one(multi_scan, queue, filter, status);
}

bool admin_export(const struct admin_op *op, struct queue_ref ref, const struct filter_spec *filter,
		  struct multi_scan *multi_scan, struct status *status)
{
	multi_scan->need = NEED_BODY;
	if (!admin_multi_scan(op, ref, filter, multi_scan, status))
		return false;
	admin_op_audit(op, "export", audit_subject_of(ref), "%s had messages exported",
		       queue_label(registry_find_queue(op->admin->broker->registry, ref)).text);
	return true;
}

static bool has_id(const struct message_search *search, const struct envelope *envelope)
{
	const struct message *message = envelope->message;

	return envelope->entry->id == search->entry_id ||
	       (message &&
		(message_id_matches(message->headers.message_id, &search->spellings) ||
		 message_id_matches(message->headers.correlation_id, &search->spellings)));
}

static bool examine(struct multi_scan *multi_scan, const struct queue *queue,
		    const struct envelope *envelope)
{
	struct message_search *search = CONTAINER_OF(multi_scan, struct message_search, multi_scan);

	if (multi_scan->visited == SEARCH_PAGE_MESSAGES)
		return false;
	if (!has_id(search, envelope))
		return true;
	if (search->found++ == search->limit)
		return false;
	search->item(search, queue_ref_of(queue), envelope);
	return true;
}

static bool has_messages(const struct queue *queue)
{
	return queue->load.messages;
}

void admin_search(const struct admin_op *op, struct message_search *search)
{
	struct status unused;

	assert(search->id.length);
	if (!slice_to_u64(search->id, &search->entry_id))
		search->entry_id = 0;
	search->spellings = message_id_spellings(search->id);
	search->multi_scan.need = NEED_HEAD;
	search->multi_scan.visit = examine;
	multi_scan_all(&search->multi_scan, op->admin->broker, op->principal, has_messages,
		       &(struct filter_spec){0}, &unused);
}

/* The group's slices point into its own copy of the key, so they outlive the messages. */
static struct dead_letter_group *add_group(struct dead_letters *dead_letters)
{
	struct dead_letter_group *group =
		memory_zeroed(1, sizeof(*group) + dead_letters->key.length);

	slice_copy(group->key, buffer_slice(&dead_letters->key));
	group->named.name = (struct slice){group->key, dead_letters->key.length};

	struct reader key = reader_of(group->named.name);

	group->ref = queue_ref_read(&key);
	group->origin = queue_ref_read(&key);
	group->kind = (enum message_kind)reader_varint(&key);
	group->cause = key.rest;
	group->first_ms = INT64_MAX;
	name_map_put(&dead_letters->by_key, &group->named);
	array_push(&dead_letters->groups, group);
	return group;
}

static bool sort_into_group(struct multi_scan *multi_scan, const struct queue *queue,
			    const struct envelope *envelope)
{
	struct dead_letters *dead_letters =
		CONTAINER_OF(multi_scan, struct dead_letters, multi_scan);
	const struct provenance *provenance = &envelope->provenance;
	struct buffer *key = &dead_letters->key;

	if (provenance->kind == MESSAGE_KIND_NORMAL)
		return true;
	key->length = 0;
	queue_ref_add(key, queue_ref_of(queue));
	queue_ref_add(key, provenance->origin.from);
	fields_add_varint(key, provenance->kind);
	buffer_add(key, provenance->cause);

	struct dead_letter_group *group =
		name_map_find(&dead_letters->by_key, buffer_slice(key), struct dead_letter_group);

	if (!group && dead_letters->groups.count == LIMIT_DEAD_LETTER_GROUPS) {
		dead_letters->ungrouped++;
		return true;
	}
	if (!group) {
		group = add_group(dead_letters);
		group->origin_exists = dead_letter_origin(queue->broker, envelope->entry);
	}
	/*
	 * A filter cannot select an empty cause, so such a group's mark must exclude the other
	 * messages.
	 */
	if (group->cause.length)
		match_set_extend(&group->match_set, queue, envelope->entry);
	else
		match_set_add(&group->match_set, queue, envelope->entry, SKIP_NONE);
	group->count++;
	group->first_ms = MIN(group->first_ms, provenance->origin.at_ms);
	group->last_ms = MAX(group->last_ms, provenance->origin.at_ms);
	return true;
}

static int compare_groups(const void *a, const void *b)
{
	const struct dead_letter_group *first = *(struct dead_letter_group *const *)a;
	const struct dead_letter_group *second = *(struct dead_letter_group *const *)b;

	if (first->count != second->count)
		return first->count > second->count ? -1 : 1;
	return slice_compare(first->named.name, second->named.name);
}

static void finish_groups(struct multi_scan *multi_scan)
{
	struct dead_letters *dead_letters =
		CONTAINER_OF(multi_scan, struct dead_letters, multi_scan);

	array_each(group, &dead_letters->groups)
		(*group)->mark = match_set_to_mark(&(*group)->match_set, multi_scan->scan.broker);
	if (dead_letters->groups.count)
		qsort(dead_letters->groups.items, dead_letters->groups.count,
		      sizeof(*dead_letters->groups.items), compare_groups);
	dead_letters->done(dead_letters);
}

static bool has_dead_letters(const struct queue *queue)
{
	return queue->dead_letters;
}

bool admin_group_dead_letters(const struct admin_op *op, struct queue_ref ref,
			      struct dead_letters *dead_letters, struct status *status)
{
	const struct filter_spec all = {0};

	dead_letters->multi_scan =
		(struct multi_scan){.visit = sort_into_group, .done = finish_groups};
	return ref.name.data ? admin_multi_scan(op, ref, &all, &dead_letters->multi_scan, status)
			     : multi_scan_all(&dead_letters->multi_scan, op->admin->broker,
					      op->principal, has_dead_letters, &all, status);
}

void dead_letters_free(struct dead_letters *dead_letters)
{
	multi_scan_cancel(&dead_letters->multi_scan);
	array_each(group, &dead_letters->groups) {
		name_map_remove(&dead_letters->by_key, &(*group)->named);
		match_set_free(&(*group)->match_set);
		free((*group)->mark);
		free(*group);
	}
	array_free(&dead_letters->groups);
	buffer_free(&dead_letters->key);
}
