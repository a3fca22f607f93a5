/*
 * The broker's own small certificate authority. One thread at a time.
 *
 * Clients trust the authority, which lasts. So the broker's certificate can be issued anew, when it
 * nears its end or the machine has another name, and no client notices.
 */
#pragma once

#include "base/status.h"
#include "config/settings.h"

/* In the data directory. The second has the key, the certificate and the authority's. */
#define AUTHORITY_FILE "ca.pem"
#define ISSUED_FILE "certificate.pem"

enum {
	RENEW_DAYS = 30 /* before its end */
};

/* Makes those files if they are missing, near their end, or lack a name of this machine. */
bool local_ca_ensure_certificate(const char *directory, const struct settings *settings,
				 struct status *status);
