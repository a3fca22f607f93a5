/* Which cursor owns a message group. */
#include "broker/queue/dispatch.h"
#include "broker/queue/groups.h"
#include "support/unit.h"

TEST(group_that_changed_owner_is_freed_only_with_its_new_owner)
{
	const struct entry entry = {.group = 1};
	const struct message message = {0};
	struct queue_cursor previous = {0};
	struct queue_cursor owner = {0};
	struct queue queue = {0};

	groups_init(&queue.groups);
	list_init(&previous.groups);
	list_init(&owner.groups);
	groups_assign(&queue, &previous, &entry, &message);
	groups_assign(&queue, &owner, &entry, &message);

	groups_unassign(&queue, &previous);
	assert_false(groups_admit(&queue, &previous, &entry));
	groups_unassign(&queue, &owner);
	assert_true(groups_admit(&queue, &previous, &entry));
	groups_free(&queue.groups);
}
