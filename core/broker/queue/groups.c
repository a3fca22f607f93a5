#include "broker/queue/groups.h"

#include "broker/queue/dispatch.h"

struct group_state {
	struct named named;
	uint32_t hash;
	struct link link; /* in the list of busy or of idle groups */
	struct link in_owner;
	struct queue_cursor *owner;
	bool idle;
	bool closing; /* its last message was delivered, so it is freed once idle */
	size_t out;   /* entries in flight or held */
	size_t retrying;
	uint64_t skipped_from;       /* the lowest position that a cursor has skipped, or 0 */
	uint64_t owner_skipped_from; /* likewise for the owner, during the present retry */
};

void groups_init(struct groups *groups)
{
	*groups = (struct groups){0};
	list_init(&groups->busy);
	list_init(&groups->idle);
}

/* `owner` may be NULL. */
static void set_owner(struct group_state *group, struct queue_cursor *owner)
{
	struct queue_cursor *previous = group->owner;

	group->owner = owner;
	link_remove(&group->in_owner);
	if (previous)
		rotation_change_load(previous->rank, &previous->load, previous->load.groups - 1);
	if (!owner)
		return;
	list_append(&owner->groups, &group->in_owner);
	rotation_change_load(owner->rank, &owner->load, owner->load.groups + 1);
}

static void group_free(struct groups *groups, struct group_state *group)
{
	groups->idle_count -= group->idle;
	name_map_remove(&groups->by_hash, &group->named);
	link_remove(&group->link);
	set_owner(group, NULL);
	free(group);
}

void groups_free(struct groups *groups)
{
	list_append_all(&groups->busy, &groups->idle);
	list_each(group, &groups->busy, struct group_state, link)
		group_free(groups, group);
}

static struct slice name_of(const uint32_t *hash)
{
	return (struct slice){(const char *)hash, sizeof(*hash)};
}

static struct group_state *find(const struct queue *queue, const struct entry *entry)
{
	return entry->group ? name_map_find(&queue->groups.by_hash, name_of(&entry->group),
					    struct group_state)
			    : NULL;
}

static struct group_state *obtain(struct queue *queue, const struct entry *entry)
{
	struct group_state *group = find(queue, entry);

	if (group)
		return group;
	group = NEW(struct group_state);
	group->hash = entry->group;
	group->named.name = name_of(&group->hash);
	name_map_put(&queue->groups.by_hash, &group->named);
	list_append(&queue->groups.busy, &group->link);
	return group;
}

/* When a group's retry ends, the other consumers still may not have the entries they skipped. */
static void offer_again_to_owner(struct queue *queue, struct group_state *group)
{
	if (!group->owner || !group->owner_skipped_from)
		return;
	cursor_revisit_group(group->owner, group->hash, group->owner_skipped_from);
	group->owner_skipped_from = 0;
	dispatch_wake(queue);
}

static void drop_group(struct queue *queue, struct group_state *group)
{
	if (group->skipped_from)
		dispatch_rewind_to(queue, group->skipped_from);
	group_free(&queue->groups, group);
}

/* Moves the group to the busy or the idle list, or frees it if nothing needs it. */
static void review(struct queue *queue, struct group_state *group)
{
	struct groups *groups = &queue->groups;
	bool idle = !group->out && !group->retrying;

	if (idle && (!group->owner || group->closing)) {
		drop_group(queue, group);
		return;
	}
	groups->idle_count = groups->idle_count - group->idle + idle;
	group->idle = idle;
	list_move_last(idle ? &groups->idle : &groups->busy, &group->link);
	if (groups->idle_count > LIMIT_IDLE_GROUPS)
		drop_group(queue, CONTAINER_OF(groups->idle.ends.next, struct group_state, link));
}

bool groups_admit(const struct queue *queue, const struct queue_cursor *cursor,
		  const struct entry *entry)
{
	const struct group_state *group = find(queue, entry);

	return !group || (group->owner == cursor && !group->retrying);
}

bool groups_is_opened_by(const struct queue *queue, const struct entry *entry)
{
	return entry->group && !find(queue, entry);
}

struct queue_cursor *groups_lighter_peer(const struct queue_cursor *cursor)
{
	struct rotation_load *load;

	while ((load = rotation_lighter_than(cursor->rank, cursor->load.groups))) {
		struct queue_cursor *peer = CONTAINER_OF(load, struct queue_cursor, load);

		if (!peer->stands_by && peer->recipient->room(peer->recipient))
			return peer;
		/* dispatch_enable_cursor() brings it back. */
		rotation_withdraw_load(peer->rank, load);
		if (!peer->stands_by)
			list_move_last(&peer->recipient->starved_cursors, &peer->in_rotation);
	}
	return NULL;
}

static void lower_to(uint64_t *lowest, uint64_t position)
{
	if (!*lowest || position < *lowest)
		*lowest = position;
}

void groups_note_skipped(struct queue *queue, const struct queue_cursor *cursor,
			 const struct entry *entry)
{
	struct group_state *group = obtain(queue, entry);

	lower_to(&group->skipped_from, entry->position);
	if (cursor == group->owner)
		lower_to(&group->owner_skipped_from, entry->position);
}

bool groups_offer_to_owner(struct queue *queue, const struct entry *entry)
{
	struct group_state *group = find(queue, entry);

	if (!group || !group->owner)
		return false;
	lower_to(&group->skipped_from, entry->position);
	cursor_offer(group->owner, entry);
	return true;
}

bool groups_assign(struct queue *queue, struct queue_cursor *cursor, const struct entry *entry,
		   const struct message *message)
{
	assert(cursor);
	int64_t number;

	if (!entry->group)
		return false;
	struct group_state *group = obtain(queue, entry);
	bool is_new = !group->owner || group->closing;

	if (group->owner != cursor) {
		group->owner_skipped_from = group->skipped_from;
		set_owner(group, cursor);
	}
	group->closing = value_to_integer(properties_find(message->headers.properties,
							  SLICE("JMSXGroupSeq")),
					  &number) &&
			 number < 0;
	return is_new;
}

static bool is_out(enum entry_state state)
{
	return state == ENTRY_IN_FLIGHT || state == ENTRY_HELD;
}

void groups_enter(struct queue *queue, const struct entry *entry, enum entry_state state)
{
	if (!entry->group || !(is_out(state) || state == ENTRY_RETRYING))
		return;
	struct group_state *group = obtain(queue, entry);

	group->out += is_out(state);
	group->retrying += state == ENTRY_RETRYING;
}

void groups_leave(struct queue *queue, const struct entry *entry, enum entry_state state)
{
	struct group_state *group = find(queue, entry);

	if (!group)
		return;
	group->out -= is_out(state);
	if (state == ENTRY_RETRYING && --group->retrying == 0)
		offer_again_to_owner(queue, group);
	review(queue, group);
}

void groups_unassign(struct queue *queue, struct queue_cursor *cursor)
{
	for (struct group_state *group;
	     (group = list_take(&cursor->groups, struct group_state, in_owner));) {
		set_owner(group, NULL);
		review(queue, group);
	}
}
