#include "os/tls_client.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "format/endpoint.h"

bool tls_client_load_trust(SSL_CTX *context, const char *ca_file)
{
	bool loaded = ca_file && *ca_file ? SSL_CTX_load_verify_file(context, ca_file)
					  : SSL_CTX_set_default_verify_paths(context);

	ERR_clear_error();
	/* A trusted certificate need not be a root, as with curl and Java. */
	X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
	return loaded;
}

SSL *tls_client_create(const char *host, const char *ca_file)
{
	SSL_CTX *context = memory_require(SSL_CTX_new(TLS_client_method()));
	SSL *tls =
		tls_client_load_trust(context, ca_file) ? memory_require(SSL_new(context)) : NULL;

	SSL_CTX_free(context);
	if (!tls)
		return NULL;
	SSL_set_min_proto_version(tls, TLS1_2_VERSION);
	SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	SSL_set_verify(tls, SSL_VERIFY_PEER, NULL);
	if (!host_is_address(slice_of(host)))
		SSL_set_tlsext_host_name(tls, host);
	if (!SSL_set1_host(tls, host))
		memory_exhausted();
	return tls;
}

void tls_client_explain_untrusted(long verify_result, const char *host, const char *ca_setting,
				  struct status *status)
{
	status_set(status, STATUS_UNAVAILABLE,
		   "The certificate of %s is not trusted: %s; set %s to a copy of the "
		   "broker's ca.pem, and use a name that the certificate has.",
		   host, X509_verify_cert_error_string(verify_result), ca_setting);
}

void tls_client_explain_failed(const char *reason, const char *host, struct status *status)
{
	status_set(status, STATUS_UNAVAILABLE,
		   "TLS with %s failed: %s; check that the port is one for TLS.", host,
		   reason ? reason : "it closed the connection, or did not answer");
}

void tls_client_explain(const SSL *tls, const char *host, const char *ca_setting,
			struct status *status)
{
	long verify_result = SSL_get_verify_result(tls);

	if (verify_result != X509_V_OK)
		tls_client_explain_untrusted(verify_result, host, ca_setting, status);
	else
		tls_client_explain_failed(ERR_reason_error_string(ERR_peek_last_error()), host,
					  status);
	ERR_clear_error();
}
