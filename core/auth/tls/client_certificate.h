/*
 * The certificate that a client has shown in a handshake, once it is verified. Loop thread.
 */
#pragma once

#include <openssl/ssl.h>

#include "auth/tls/pem.h"

struct client_certificate {
	char *user;             /* its most specific common name */
	STACK_OF(X509) * chain; /* it, and then its authorities */
};

/* NULL if the connection, which may be NULL, has no verified certificate that names a user. */
struct client_certificate *client_certificate_of(const SSL *connection);
NEVER_NULL struct client_certificate *
client_certificate_copy(const struct client_certificate *certificate);
void client_certificate_free(struct client_certificate *certificate);

static inline X509 *client_certificate_leaf(const struct client_certificate *certificate)
{
	return sk_X509_value(certificate->chain, 0);
}

/* Whether one of the revocation lists has it, or one of its authorities. */
bool client_certificate_is_revoked(const struct client_certificate *certificate,
				   const struct pem *revocations);
