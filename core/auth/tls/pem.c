#include "auth/tls/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/limits.h"
#include "base/text.h"
#include "os/file.h"

enum {
	FILE_BYTES = MIB,
	CRL_FILE_BYTES = 16 * MIB,
};

void pem_free(struct pem *pem)
{
	array_each(certificate, &pem->certificates)
		X509_free(*certificate);
	array_free(&pem->certificates);
	array_each(list, &pem->crls)
		X509_CRL_free(*list);
	array_free(&pem->crls);
	EVP_PKEY_free(pem->key);
	*pem = (struct pem){0};
}

const char *pem_last_error(void)
{
	const char *reason = ERR_reason_error_string(ERR_peek_last_error());

	ERR_clear_error();
	return reason ? reason : "no reason is known";
}

static void erase(struct buffer *text)
{
	if (text->length)
		explicit_bzero(text->data, text->length);
	buffer_free(text);
}

/*
 * Reads the file without indentation or blank lines. Pasted and joined files have them, and OpenSSL
 * rejects them.
 */
static BIO *open_tidied(const char *path, size_t max_bytes, struct status *status)
{
	struct buffer text = {0};
	BIO *tidied = file_read_text(path, max_bytes, &text, status)
			      ? memory_require(BIO_new(BIO_s_mem()))
			      : NULL;
	struct slice rest = buffer_slice(&text);

	for (struct slice line; tidied && text_next_line(&rest, &line);)
		if ((line = slice_trim(line)).length) {
			BIO_write(tidied, line.data, (int)line.length);
			BIO_puts(tidied, "\n");
		}
	if (tidied)
		BIO_set_mem_eof_return(tidied, 0);
	erase(&text);
	ERR_clear_error();
	return tidied;
}

bool pem_read_certificates(struct pem *pem, const char *path, struct status *status)
{
	BIO *in = open_tidied(path, FILE_BYTES, status);

	if (!in)
		return false;
	for (X509 *certificate; (certificate = PEM_read_bio_X509_AUX(in, NULL, NULL, (char *)""));)
		array_push(&pem->certificates, certificate);
	BIO_free(in);
	if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
		return status_fail(status, STATUS_INVALID,
				   "Certificate %zu in %s is damaged (%s); copy the file again.",
				   pem->certificates.count + 1, path, pem_last_error());
	ERR_clear_error();
	return pem->certificates.count ||
	       status_fail(status, STATUS_INVALID,
			   "%s has no line -----BEGIN CERTIFICATE-----; give a PEM file, which "
			   "openssl can make of DER or PKCS #12.",
			   path);
}

bool pem_read_crls(struct pem *pem, const char *path, struct status *status)
{
	BIO *in = open_tidied(path, CRL_FILE_BYTES, status);

	if (!in)
		return false;
	for (X509_CRL *list; (list = PEM_read_bio_X509_CRL(in, NULL, NULL, (char *)""));)
		array_push(&pem->crls, list);
	BIO_free(in);
	if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
		return status_fail(
			status, STATUS_INVALID,
			"Revocation list %zu in %s is damaged (%s); copy the file again.",
			pem->crls.count + 1, path, pem_last_error());
	ERR_clear_error();
	return pem->crls.count ||
	       status_fail(status, STATUS_INVALID,
			   "%s has no line -----BEGIN X509 CRL-----; give a PEM file, which "
			   "\"openssl crl -inform DER\" can make.",
			   path);
}

bool pem_read_key(struct pem *pem, const char *path, struct status *status)
{
	BIO *in = open_tidied(path, FILE_BYTES, status);
	struct slice text;

	if (!in)
		return false;
	text.length = (size_t)BIO_get_mem_data(in, &text.data);

	bool has_key = slice_contains(text, SLICE("PRIVATE KEY-----"));
	bool locked = slice_contains(text, SLICE("ENCRYPTED"));

	pem->key = PEM_read_bio_PrivateKey(in, NULL, NULL, (char *)"");
	BIO_free(in);

	bool fits = pem->key && X509_check_private_key(pem->certificates.items[0], pem->key);

	ERR_clear_error();
	return fits ||
	       status_fail(
		       status, STATUS_INVALID, "%s %s.", path,
		       pem->key
			       ? "has a key that is not that of the first certificate; give the "
				 "two that belong together, with the broker's own certificate first"
		       : locked  ? "has a key with a passphrase; take that off with \"openssl "
				   "pkey\", and guard the file by its permissions"
		       : has_key ? "has a damaged key; copy the file again"
				 : "has no line -----BEGIN PRIVATE KEY-----; set tls.key to the "
				   "key's PEM file");
}

void pem_add_text(struct buffer *out, const struct pem *pem)
{
	BIO *written = memory_require(BIO_new(BIO_s_mem()));
	bool whole =
		!pem->key || PEM_write_bio_PrivateKey(written, pem->key, NULL, NULL, 0, NULL, NULL);
	struct slice text;

	array_each(certificate, &pem->certificates)
		whole = whole && PEM_write_bio_X509(written, *certificate);
	if (!whole)
		memory_exhausted();
	text.length = (size_t)BIO_get_mem_data(written, &text.data);
	buffer_add(out, text);
	BIO_free(written);
}

bool pem_write(const struct pem *pem, const char *path, struct status *status)
{
	struct buffer text = {0};

	pem_add_text(&text, pem);

	bool written = file_write_private(path, buffer_slice(&text), status);

	erase(&text);
	return written;
}
