#include "os/tls_client.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "format/endpoint.h"

SSL *tls_client_create(const char *host, const char *ca_file)
{
	SSL_CTX *context = memory_require(SSL_CTX_new(TLS_client_method()));
	bool trusts = ca_file && *ca_file ? SSL_CTX_load_verify_file(context, ca_file)
					  : SSL_CTX_set_default_verify_paths(context);
	SSL *tls = trusts ? memory_require(SSL_new(context)) : NULL;

	SSL_CTX_free(context);
	ERR_clear_error();
	if (!tls)
		return NULL;
	SSL_set_min_proto_version(tls, TLS1_2_VERSION);
	SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	SSL_set_verify(tls, SSL_VERIFY_PEER, NULL);
	/* A trusted certificate need not be a root, as with curl and Java. */
	X509_VERIFY_PARAM_set_flags(SSL_get0_param(tls), X509_V_FLAG_PARTIAL_CHAIN);
	if (!host_is_address(slice_of(host)))
		SSL_set_tlsext_host_name(tls, host);
	if (!SSL_set1_host(tls, host))
		memory_exhausted();
	return tls;
}

void tls_client_explain(const SSL *tls, const char *host, const char *ca_setting,
			struct status *status)
{
	long verify_result = SSL_get_verify_result(tls);
	const char *reason = ERR_reason_error_string(ERR_peek_last_error());

	if (verify_result != X509_V_OK)
		status_set(status, STATUS_UNAVAILABLE,
			   "The certificate of %s is not trusted: %s; set %s to a copy of the "
			   "broker's ca.pem, and use a name that the certificate has.",
			   host, X509_verify_cert_error_string(verify_result), ca_setting);
	else
		status_set(status, STATUS_UNAVAILABLE,
			   "TLS with %s failed: %s; check that the port is one for TLS.", host,
			   reason ? reason : "it closed the connection, or did not answer");
	ERR_clear_error();
}
