/*
 * A client's certificate, verified in the TLS handshake, and the user that it names. Loop thread.
 */
#pragma once

#include <openssl/ssl.h>

#include "auth/tls/pem.h"

struct client_certificate {
	char *user;             /* the subject's most specific common name */
	STACK_OF(X509) * chain; /* the certificate, followed by its authorities */
};

/*
 * For the caller to free. NULL if `connection` is NULL or has no verified certificate that names a
 * user.
 */
struct client_certificate *client_certificate_of(const SSL *connection);
NEVER_NULL struct client_certificate *
client_certificate_copy(const struct client_certificate *certificate);
void client_certificate_free(struct client_certificate *certificate);

static inline X509 *client_certificate_leaf(const struct client_certificate *certificate)
{
	return sk_X509_value(certificate->chain, 0);
}

/* Whether any of the CRLs lists the certificate or one of its authorities. */
bool client_certificate_is_revoked(const struct client_certificate *certificate,
				   const struct pem *revocations);
