#include "broker/ingress/fair_share.h"

#include "base/id_map.h"

struct user_share {
	struct named named;
	struct id_map by_destination;
	struct heap by_size;
	size_t bytes;
	uint32_t rank; /* handle in the heap of users */
	char name[];
};

static struct user_share *obtain_user(struct fair_shares *shares, struct slice name)
{
	struct user_share *user = name_map_find(&shares->users, name, struct user_share);

	if (user)
		return user;
	user = memory_zeroed(1, sizeof(*user) + name.length);
	slice_copy(user->name, name);
	user->named.name = (struct slice){user->name, name.length};
	name_map_put(&shares->users, &user->named);
	return user;
}

struct fair_share *fair_share_obtain(struct fair_shares *shares, struct slice user,
				     uint64_t destination_id)
{
	struct user_share *owner = obtain_user(shares, user);
	struct fair_share *share = id_map_get(&owner->by_destination, destination_id);

	if (share)
		return share;
	share = NEW(struct fair_share);
	share->user = owner;
	share->destination_id = destination_id;
	list_init(&share->members);
	id_map_put(&owner->by_destination, destination_id, share);
	return share;
}

/* Repositions an item by size. The heap has its lowest key on top, so sizes are negated. */
static void rank(struct heap *by_size, uint32_t *handle, size_t bytes)
{
	heap_remove(by_size, handle);
	if (bytes)
		heap_push(by_size, -(int64_t)bytes, handle);
	else if (!heap_count(by_size))
		heap_free(by_size);
}

void fair_share_resize(struct fair_shares *shares, struct fair_share *share, size_t old_bytes,
		       size_t new_bytes)
{
	struct user_share *user = share->user;

	if (new_bytes == old_bytes)
		return;
	share->bytes = share->bytes - old_bytes + new_bytes;
	user->bytes = user->bytes - old_bytes + new_bytes;
	shares->bytes = shares->bytes - old_bytes + new_bytes;
	rank(&user->by_size, &share->rank, share->bytes);
	rank(&shares->by_size, &user->rank, user->bytes);
	if (!share->bytes) {
		id_map_remove(&user->by_destination, share->destination_id);
		free(share);
	}
	if (!user->bytes) {
		name_map_remove(&shares->users, &user->named);
		id_map_free(&user->by_destination);
		free(user);
	}
}

struct fair_share *fair_shares_largest(const struct fair_shares *shares)
{
	const struct heap_item *top = heap_top(&shares->by_size);

	if (!top)
		return NULL;
	const struct user_share *user = CONTAINER_OF(top->handle, struct user_share, rank);

	return CONTAINER_OF(heap_top(&user->by_size)->handle, struct fair_share, rank);
}

struct slice fair_share_user(const struct fair_share *share)
{
	return share->user->named.name;
}
