#include "base/timeout_list.h"

void timeout_start(struct timeout_entry *timeout, struct timeout_list *list, int64_t now_ms)
{
	timeout_cancel(timeout);
	*timeout = (struct timeout_entry){.list = list, .since_ms = now_ms};
	list_append(&list->entries, &timeout->link);
	list->count++;
}

void timeout_cancel(struct timeout_entry *timeout)
{
	if (timeout->list)
		timeout->list->count--;
	link_remove(&timeout->link);
	timeout->list = NULL;
}

void timeout_note_progress(struct timeout_entry *timeout, size_t bytes, int64_t now_ms)
{
	timeout->moved_bytes += bytes;
	if (timeout->list && timeout->moved_bytes >= TIMEOUT_PROGRESS_BYTES)
		timeout_start(timeout, timeout->list, now_ms);
}

struct timeout_entry *timeout_list_take_overdue(struct timeout_list *list, int64_t before_ms,
						size_t most)
{
	struct timeout_entry *first = list_first(&list->entries, struct timeout_entry, link);

	if (!first || (first->since_ms >= before_ms && list->count <= most))
		return NULL;
	timeout_cancel(first);
	return first;
}
