#include "http/visitors.h"

#include <sys/socket.h>

#include "base/limits.h"
#include "os/clock.h"

void visitors_init(struct visitors *visitors)
{
	*visitors = (struct visitors){0};
	list_init(&visitors->strangers.entries);
	list_init(&visitors->awaited.entries);
}

void visitors_free(struct visitors *visitors)
{
	assert(!visitors->by_fd.count);
	id_map_free(&visitors->by_fd);
}

static void cut_off(struct timeout_list *timeouts, int64_t before_ms, size_t most)
{
	for (struct timeout_entry *timeout;
	     (timeout = timeout_list_take_overdue(timeouts, before_ms, most));)
		shutdown(CONTAINER_OF(timeout, struct visitor, timeout)->fd, SHUT_RDWR);
}

void visitor_await(struct visitor *visitor)
{
	struct visitors *visitors = visitor->visitors;

	timeout_start(&visitor->timeout, visitor->known ? &visitors->awaited : &visitors->strangers,
		      clock_steady_ms());
	cut_off(&visitors->strangers, INT64_MIN, LIMIT_STRANGERS);
}

void visitor_add(struct visitors *visitors, struct visitor visitor)
{
	struct visitor *kept = NEW(struct visitor);

	*kept = visitor;
	kept->visitors = visitors;
	id_map_put(&visitors->by_fd, (uint64_t)visitor.fd, kept);
	visitor_await(kept);
}

struct visitor *visitor_find(const struct visitors *visitors, int fd)
{
	return id_map_get(&visitors->by_fd, (uint64_t)fd);
}

void visitor_remove(struct visitors *visitors, int fd)
{
	struct visitor *visitor = visitor_find(visitors, fd);

	if (!visitor)
		return;
	id_map_remove(&visitors->by_fd, (uint64_t)fd);
	timeout_cancel(&visitor->timeout);
	client_certificate_free(visitor->certificate);
	free(visitor);
}

void visitors_run(struct visitors *visitors, const struct settings *settings)
{
	if (!visitors->by_fd.count)
		return;
	int64_t now_ms = clock_steady_ms();

	cut_off(&visitors->strangers, now_ms - settings->limits_login_ms, SIZE_MAX);
	cut_off(&visitors->awaited, now_ms - settings->limits_stall_ms, SIZE_MAX);
}
