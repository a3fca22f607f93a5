/*
 * The client's side of TLS, with the server's certificate verified for its host. Any thread.
 */
#pragma once

#include <openssl/types.h>

#include "base/status.h"

/* `ca_file` may be NULL or empty for the system's authorities. NULL if it cannot be read. */
SSL *tls_client_create(const char *host, const char *ca_file);

/* Says why a handshake failed. `ca_setting` names what the user sets to trust an authority. */
void tls_client_explain(const SSL *tls, const char *host, const char *ca_setting,
			struct status *status);
