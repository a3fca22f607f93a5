/*
 * The server's TLS context: the broker's certificate, and the authorities that it trusts for
 * clients. Loop thread. A connection keeps the context that it began with, so this can be replaced
 * at any time.
 */
#pragma once

#include <openssl/ssl.h>

#include "auth/tls/pem.h"
#include "config/settings.h"
#include "os/file.h"

struct certificates {
	SSL_CTX *context;
	bool generated;
	struct path path;
	struct pem own; /* the broker's certificate, followed by its chain */
	struct pem client_authorities;
	struct pem revocations; /* CRLs for client certificates */
};

/* If the data `directory` is NULL, generates nothing and only checks the configured files. */
struct certificates *certificates_load(const struct settings *settings, const char *directory,
				       struct status *status);
void certificates_free(struct certificates *certificates);

/* The certificate that expires first, among the broker's own and its chain. */
const X509 *certificates_first_to_expire(const struct certificates *certificates);

/*
 * Appends, as PEM, the last certificate of the chain, which is the one that a client has to trust.
 */
void certificates_add_anchor(struct buffer *out, const struct certificates *certificates);

int64_t certificate_start_ms(const X509 *certificate);
int64_t certificate_end_ms(const X509 *certificate);
void certificate_add_name(struct buffer *out, const X509_NAME *name);

/* Appends the certificate's host names and IP addresses, separated by commas. */
void certificate_add_hosts(struct buffer *out, const X509 *certificate);
void certificate_add_fingerprint(struct buffer *out, const X509 *certificate);
