#include "auth/tls/certificates.h"

#include <arpa/inet.h>
#include <openssl/x509v3.h>

#include "auth/tls/local_ca.h"
#include "base/limits.h"

static SSL_CTX *create_context(void)
{
	SSL_CTX *context = memory_require(SSL_CTX_new(TLS_server_method()));

	SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
	SSL_CTX_set_security_level(context, 2);
	/* Every protocol here frames its messages, so truncation shows without close_notify. */
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET |
					     SSL_OP_IGNORE_UNEXPECTED_EOF);
	/*
	 * No resumption, so each connection is verified against the current authorities and CRLs.
	 */
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE |
					  SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
					  SSL_MODE_NO_AUTO_CHAIN);
	SSL_CTX_set_read_ahead(context, 1);
	SSL_CTX_set_max_cert_list(context, LIMIT_HANDSHAKE_BYTES);
	return context;
}

static bool load_own(struct certificates *certificates, const char *key_path, struct status *status)
{
	const char *path = certificates->path.text;
	struct pem *own = &certificates->own;

	if (!pem_read_certificates(own, path, status) ||
	    !pem_read_key(own, *key_path ? key_path : path, status))
		return false;

	bool taken = SSL_CTX_use_certificate(certificates->context, own->certificates.items[0]) &&
		     SSL_CTX_use_PrivateKey(certificates->context, own->key);

	for (size_t i = 1; taken && i < own->certificates.count; i++)
		taken = SSL_CTX_add1_chain_cert(certificates->context, own->certificates.items[i]);
	return taken || status_fail(status, STATUS_INVALID,
				    "The certificate in %s cannot be used: %s; have one issued "
				    "with an EC key, or RSA of 2048 bits or more.",
				    path, pem_last_error());
}

/* The issuer of a client's certificate must have a CRL. The authorities above it need not. */
static int on_verified(int is_valid, X509_STORE_CTX *verification)
{
	if (is_valid || !X509_STORE_CTX_get_error_depth(verification) ||
	    X509_STORE_CTX_get_error(verification) != X509_V_ERR_UNABLE_TO_GET_CRL)
		return is_valid;
	X509_STORE_CTX_set_error(verification, X509_V_OK);
	return true;
}

static bool load_revocations(struct certificates *certificates, const struct settings *settings,
			     struct status *status)
{
	X509_STORE *store = SSL_CTX_get_cert_store(certificates->context);

	if (!*settings->tls_client_crl)
		return true;
	if (!*settings->tls_client_ca)
		return status_fail(status, STATUS_INVALID,
				   "tls.client_crl is set without tls.client_ca; set that too.");
	if (!pem_read_crls(&certificates->revocations, settings->tls_client_crl, status))
		return false;
	array_each(list, &certificates->revocations.crls)
		if (!X509_STORE_add_crl(store, *list))
			memory_exhausted();
	X509_STORE_set_flags(store, X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL);
	return true;
}

static bool load_client_authorities(struct certificates *certificates,
				    const struct settings *settings, struct status *status)
{
	SSL_CTX *context = certificates->context;

	if (!*settings->tls_client_ca)
		return !settings->tls_require_client_certificate ||
		       status_fail(status, STATUS_INVALID,
				   "tls.require_client_certificate would turn everyone away; set "
				   "tls.client_ca too.");
	if (!pem_read_certificates(&certificates->client_authorities, settings->tls_client_ca,
				   status))
		return false;
	array_each(authority, &certificates->client_authorities.certificates)
		if (!X509_STORE_add_cert(SSL_CTX_get_cert_store(context), *authority) ||
		    !SSL_CTX_add_client_CA(context, *authority))
			memory_exhausted();
	/* Allows trusting an intermediate alone, without all else that its root has signed. */
	X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_PARTIAL_CHAIN);
	SSL_CTX_set_verify(context,
			   SSL_VERIFY_PEER | (settings->tls_require_client_certificate
						      ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT
						      : 0),
			   on_verified);
	return true;
}

static bool load(struct certificates *certificates, const struct settings *settings,
		 const char *directory, struct status *status)
{
	if (!load_client_authorities(certificates, settings, status) ||
	    !load_revocations(certificates, settings, status))
		return false;
	if (!certificates->generated) {
		snprintf(certificates->path.text, sizeof(certificates->path.text), "%s",
			 settings->tls_certificate);
		return load_own(certificates, settings->tls_key, status);
	}
	if (*settings->tls_key)
		return status_fail(status, STATUS_INVALID,
				   "tls.key is set without tls.certificate; set both, or neither.");
	if (!directory)
		return true;
	certificates->path = path_in(directory, ISSUED_FILE);
	return local_ca_ensure_certificate(directory, settings, status) &&
	       load_own(certificates, "", status);
}

struct certificates *certificates_load(const struct settings *settings, const char *directory,
				       struct status *status)
{
	struct certificates *certificates = NEW(struct certificates);

	certificates->context = create_context();
	certificates->generated = !*settings->tls_certificate;
	if (load(certificates, settings, directory, status))
		return certificates;
	certificates_free(certificates);
	return NULL;
}

void certificates_free(struct certificates *certificates)
{
	if (!certificates)
		return;
	SSL_CTX_free(certificates->context);
	pem_free(&certificates->own);
	pem_free(&certificates->client_authorities);
	pem_free(&certificates->revocations);
	free(certificates);
}

const X509 *certificates_first_to_expire(const struct certificates *certificates)
{
	const X509 *first = NULL;

	array_each(certificate, &certificates->own.certificates)
		if (!first || certificate_end_ms(*certificate) < certificate_end_ms(first))
			first = *certificate;
	return first;
}

void certificates_add_anchor(struct buffer *out, const struct certificates *certificates)
{
	struct pem anchor = {.certificates = certificates->own.certificates};

	anchor.certificates.items += anchor.certificates.count - 1;
	anchor.certificates.count = 1;
	pem_add_text(out, &anchor);
}

static int64_t ms_of(const ASN1_TIME *time)
{
	struct tm parts;

	return ASN1_TIME_to_tm(time, &parts) ? (int64_t)timegm(&parts) * 1000 : 0;
}

int64_t certificate_start_ms(const X509 *certificate)
{
	return ms_of(X509_get0_notBefore(certificate));
}

int64_t certificate_end_ms(const X509 *certificate)
{
	return ms_of(X509_get0_notAfter(certificate));
}

void certificate_add_name(struct buffer *out, const X509_NAME *name)
{
	BIO *written = memory_require(BIO_new(BIO_s_mem()));
	struct slice text;

	X509_NAME_print_ex(written, name, 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
	text.length = (size_t)BIO_get_mem_data(written, &text.data);
	buffer_add(out, text);
	BIO_free(written);
}

static struct slice bytes_of(const ASN1_STRING *string)
{
	return (struct slice){(const char *)ASN1_STRING_get0_data(string),
			      (size_t)ASN1_STRING_length(string)};
}

void certificate_add_hosts(struct buffer *out, const X509 *certificate)
{
	GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
	char address[INET6_ADDRSTRLEN];

	for (int i = 0; i < sk_GENERAL_NAME_num(names); i++) {
		const GENERAL_NAME *name = sk_GENERAL_NAME_value(names, i);
		struct slice host = name->type == GEN_DNS ? bytes_of(name->d.dNSName) : SLICE("");
		struct slice octets =
			name->type == GEN_IPADD ? bytes_of(name->d.iPAddress) : SLICE("");

		if (octets.length == sizeof(struct in_addr) ||
		    octets.length == sizeof(struct in6_addr))
			host = slice_of(inet_ntop(
				octets.length == sizeof(struct in_addr) ? AF_INET : AF_INET6,
				octets.data, address, sizeof(address)));
		if (host.length)
			buffer_printf(out, "%s%.*s", out->length ? ", " : "", SLICE_ARGS(host));
	}
	GENERAL_NAMES_free(names);
}

void certificate_add_fingerprint(struct buffer *out, const X509 *certificate)
{
	uint8_t digest[EVP_MAX_MD_SIZE];
	unsigned length = 0;

	X509_digest(certificate, EVP_sha256(), digest, &length);
	for (unsigned i = 0; i < length; i++)
		buffer_printf(out, "%s%02X", i ? ":" : "", digest[i]);
}
