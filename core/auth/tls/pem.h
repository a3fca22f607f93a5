/*
 * Files of certificates, keys and revocation lists. Any thread. A refusal names the file and the
 * cause.
 */
#pragma once

#include <openssl/x509.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/status.h"

/* The zero value is empty. The caller frees it whatever the result of a read. */
struct pem {
	ARRAY_OF(X509 *) certificates;
	ARRAY_OF(X509_CRL *) crls;
	EVP_PKEY *key;
};

void pem_free(struct pem *pem);

/* There has to be at least one. */
bool pem_read_certificates(struct pem *pem, const char *path, struct status *status);
bool pem_read_crls(struct pem *pem, const char *path, struct status *status);

/* It has to be the key of the first certificate. */
bool pem_read_key(struct pem *pem, const char *path, struct status *status);

void pem_add_text(struct buffer *out, const struct pem *pem);
bool pem_write(const struct pem *pem, const char *path, struct status *status);

/* OpenSSL's words for its last error on this thread, which it then forgets. */
const char *pem_last_error(void);
