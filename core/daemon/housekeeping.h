/*
 * Work that the broker starts by itself: a reload at SIGHUP, a test of the LDAP or PAM login source
 * at start-up, a daily check of its certificates, and the monitor of alerts. Loop thread.
 */
#pragma once

#include "admin/operation/admin_op.h"

struct housekeeping {
	bool reload_wanted; /* set by the loop at SIGHUP */
	bool reloading;
	struct admin_op reload_op;
	struct login directory_test;
	int64_t check_certificates_at_ms; /* steady time */
};

/* Call once the broker is serving. Until then, housekeeping_run() does nothing. */
void housekeeping_start(struct housekeeping *housekeeping, struct admin *admin);
void housekeeping_run(struct housekeeping *housekeeping);
void housekeeping_stop(struct housekeeping *housekeeping);
