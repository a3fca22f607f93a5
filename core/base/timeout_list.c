#include "base/timeout_list.h"

void guest_enter(struct guest *guest, struct lobby *lobby, int64_t now_ms)
{
	guest_leave(guest);
	*guest = (struct guest){.lobby = lobby, .since_ms = now_ms};
	list_append(&lobby->guests, &guest->link);
	lobby->count++;
}

void guest_leave(struct guest *guest)
{
	if (guest->lobby)
		guest->lobby->count--;
	link_remove(&guest->link);
	guest->lobby = NULL;
}

void guest_progress(struct guest *guest, size_t bytes, int64_t now_ms)
{
	guest->moved_bytes += bytes;
	if (guest->lobby && guest->moved_bytes >= LOBBY_PROGRESS_BYTES)
		guest_enter(guest, guest->lobby, now_ms);
}

struct guest *lobby_evict(struct lobby *lobby, int64_t before_ms, size_t most)
{
	struct guest *first = list_first(&lobby->guests, struct guest, link);

	if (!first || (first->since_ms >= before_ms && lobby->count <= most))
		return NULL;
	guest_leave(first);
	return first;
}
