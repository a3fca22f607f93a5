/*
 * What the broker shows in a TLS handshake, and whose certificates it takes. Loop thread.
 * A connection keeps the context that it began with, so they can be replaced at any time.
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
	struct pem own; /* the broker's, and then its chain */
	struct pem client_authorities;
	struct pem revocations; /* of clients' certificates */
};

/* Without a data directory, it only checks the files that the settings name. */
struct certificates *certificates_load(const struct settings *settings, const char *directory,
				       struct status *status);
void certificates_free(struct certificates *certificates);

/* Of the broker's own and its chain, the one that ends first. */
const X509 *certificates_first_to_expire(const struct certificates *certificates);

/* Adds, as PEM, the last of the chain, which is what a client has to trust. */
void certificates_add_anchor(struct buffer *out, const struct certificates *certificates);

int64_t certificate_start_ms(const X509 *certificate);
int64_t certificate_end_ms(const X509 *certificate);
void certificate_add_name(struct buffer *out, const X509_NAME *name);

/* Adds the host names and addresses that it is for, with commas between. */
void certificate_add_hosts(struct buffer *out, const X509 *certificate);
void certificate_add_fingerprint(struct buffer *out, const X509 *certificate);
