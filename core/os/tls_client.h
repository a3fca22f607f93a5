/*
 * The client's side of TLS, with the server's certificate verified for its host. Any thread.
 */
#pragma once

#include <openssl/types.h>

#include "base/status.h"

/*
 * Makes the context trust the authorities in `ca_file`, or the system's if that is NULL or empty.
 * False if the file cannot be loaded.
 */
bool tls_client_load_trust(SSL_CTX *context, const char *ca_file);

/* Returns an SSL for the caller to free, or NULL if `ca_file` (as above) cannot be loaded. */
SSL *tls_client_create(const char *host, const char *ca_file);

/* Says why a handshake failed. `ca_setting` names what the user sets to trust an authority. */
void tls_client_explain(const SSL *tls, const char *host, const char *ca_setting,
			struct status *status);

/* The two sentences of tls_client_explain(), for a handshake that a library made. */
void tls_client_explain_untrusted(long verify_result, const char *host, const char *ca_setting,
				  struct status *status);
void tls_client_explain_failed(const char *reason, const char *host, struct status *status);
