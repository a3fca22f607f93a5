/*
 * Tells systemd how the broker is doing, if systemd started it. Loop thread.
 * The protocol is one datagram, for which libsystemd would load five more libraries.
 */
#pragma once

#include <stdint.h>

struct systemd {
	int fd; /* -1 without one */
	int64_t watchdog_interval_ms;
	int64_t watchdog_fed_ms;
};

void systemd_open(struct systemd *systemd);
void systemd_close(struct systemd *systemd);

/* Such as "READY=1". */
void systemd_notify(const struct systemd *systemd, const char *state);

/* Feeds the watchdog when that is due. The time is steady. */
void systemd_feed_watchdog(struct systemd *systemd, int64_t now_ms);
