#include "daemon/systemd.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/slice.h"

void systemd_open(struct systemd *systemd)
{
	struct slice path = slice_of(getenv("NOTIFY_SOCKET"));
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	uint64_t microseconds;

	*systemd = (struct systemd){.fd = -1};
	if (!path.length || path.length > sizeof(address.sun_path))
		return;
	slice_copy(address.sun_path, path);
	if (address.sun_path[0] == '@')
		address.sun_path[0] = '\0';
	systemd->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (systemd->fd >= 0 &&
	    connect(systemd->fd, (struct sockaddr *)&address,
		    (socklen_t)(offsetof(struct sockaddr_un, sun_path) + path.length)))
		systemd_close(systemd);
	if (slice_to_u64(slice_of(getenv("WATCHDOG_USEC")), &microseconds))
		systemd->watchdog_interval_ms = (int64_t)(microseconds / 1000 / 4) + 1;
}

void systemd_close(struct systemd *systemd)
{
	if (systemd->fd >= 0)
		close(systemd->fd);
	systemd->fd = -1;
}

void systemd_notify(const struct systemd *systemd, const char *state)
{
	if (systemd->fd >= 0)
		send(systemd->fd, state, strlen(state), MSG_NOSIGNAL);
}

void systemd_feed_watchdog(struct systemd *systemd, int64_t now_ms)
{
	if (!systemd->watchdog_interval_ms ||
	    now_ms - systemd->watchdog_fed_ms < systemd->watchdog_interval_ms)
		return;
	systemd->watchdog_fed_ms = now_ms;
	systemd_notify(systemd, "WATCHDOG=1");
}
