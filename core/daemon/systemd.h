/*
 * The sd_notify protocol: reports readiness to systemd and feeds its watchdog. Loop thread. It does
 * nothing unless systemd started the broker. The protocol is one datagram, for which libsystemd
 * would load five more libraries.
 */
#pragma once

#include <stdint.h>

struct systemd {
	int fd; /* -1 if there is no notification socket */
	int64_t watchdog_interval_ms;
	int64_t watchdog_fed_ms;
};

void systemd_open(struct systemd *systemd);
void systemd_close(struct systemd *systemd);

/* Sends a state such as "READY=1". */
void systemd_notify(const struct systemd *systemd, const char *state);

/* Feeds the watchdog if that is due. `now_ms` is steady time. */
void systemd_feed_watchdog(struct systemd *systemd, int64_t now_ms);
