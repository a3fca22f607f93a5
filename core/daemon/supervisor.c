#include "daemon/supervisor.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/slice.h"

void supervisor_open(struct supervisor *supervisor)
{
	struct slice path = slice_of(getenv("NOTIFY_SOCKET"));
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	uint64_t microseconds;

	*supervisor = (struct supervisor){.fd = -1};
	if (!path.length || path.length > sizeof(address.sun_path))
		return;
	slice_copy(address.sun_path, path);
	if (address.sun_path[0] == '@')
		address.sun_path[0] = '\0';
	supervisor->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (supervisor->fd >= 0 &&
	    connect(supervisor->fd, (struct sockaddr *)&address,
		    (socklen_t)(offsetof(struct sockaddr_un, sun_path) + path.length)))
		supervisor_close(supervisor);
	if (slice_to_u64(slice_of(getenv("WATCHDOG_USEC")), &microseconds))
		supervisor->beat_every_ms = (int64_t)(microseconds / 1000 / 4) + 1;
}

void supervisor_close(struct supervisor *supervisor)
{
	if (supervisor->fd >= 0)
		close(supervisor->fd);
	supervisor->fd = -1;
}

void supervisor_tell(const struct supervisor *supervisor, const char *state)
{
	if (supervisor->fd >= 0)
		send(supervisor->fd, state, strlen(state), MSG_NOSIGNAL);
}

void supervisor_beat(struct supervisor *supervisor, int64_t now_ms)
{
	if (!supervisor->beat_every_ms || now_ms - supervisor->beat_ms < supervisor->beat_every_ms)
		return;
	supervisor->beat_ms = now_ms;
	supervisor_tell(supervisor, "WATCHDOG=1");
}
