/*
 * Tells systemd how the broker is doing, if systemd started it. Loop thread.
 * The protocol is one datagram, for which libsystemd would load five more libraries.
 */
#pragma once

#include <stdint.h>

struct supervisor {
	int fd; /* -1 without one */
	int64_t beat_every_ms;
	int64_t beat_ms;
};

void supervisor_open(struct supervisor *supervisor);
void supervisor_close(struct supervisor *supervisor);

/* Such as "READY=1". */
void supervisor_tell(const struct supervisor *supervisor, const char *state);

/* Feeds the watchdog when that is due. The time is steady. */
void supervisor_beat(struct supervisor *supervisor, int64_t now_ms);
