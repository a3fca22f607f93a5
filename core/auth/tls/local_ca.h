/*
 * The certificate authority that issues the broker's certificate when none is configured. One
 * thread at a time.
 *
 * Clients trust the authority, which is long-lived. So the broker's certificate can be reissued,
 * when it nears expiry or the machine's names change, without any change to clients.
 */
#pragma once

#include "base/status.h"
#include "config/settings.h"

/* Files in the data directory: the authority's certificate, and the broker's key and chain. */
#define AUTHORITY_FILE "ca.pem"
#define ISSUED_FILE "certificate.pem"

enum {
	RENEW_DAYS = 30 /* before expiry */
};

/*
 * Issues the broker's certificate if it is missing, is near expiry or lacks one of this machine's
 * names. Creates the authority first if there is none.
 */
bool local_ca_ensure_certificate(const char *directory, const struct settings *settings,
				 struct status *status);
