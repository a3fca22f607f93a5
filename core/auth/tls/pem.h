/*
 * PEM files of certificates, keys and revocation lists. Any thread. An error names the file and the
 * cause.
 */
#pragma once

#include <openssl/x509.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/status.h"

/* The zero value is empty. The caller frees it even after a failed read. */
struct pem {
	ARRAY_OF(X509 *) certificates;
	ARRAY_OF(X509_CRL *) crls;
	EVP_PKEY *key;
};

void pem_free(struct pem *pem);

/* Both functions fail if the file holds nothing of their kind. */
bool pem_read_certificates(struct pem *pem, const char *path, struct status *status);
bool pem_read_crls(struct pem *pem, const char *path, struct status *status);

/* Read the certificates first: the key has to match the first of them. */
bool pem_read_key(struct pem *pem, const char *path, struct status *status);

void pem_add_text(struct buffer *out, const struct pem *pem);
bool pem_write(const struct pem *pem, const char *path, struct status *status);

/* The text of OpenSSL's last error on this thread. Clears the error queue. */
const char *pem_last_error(void);
