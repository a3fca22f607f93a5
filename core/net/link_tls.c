#include "net/link_tls.h"

#include <stdio.h>
#include <string.h>

#define IDENTITY "penstock node"

static unsigned copy_key(SSL *tls, const char *identity, unsigned char *key, unsigned room)
{
	if (room < CLUSTER_SECRET_BYTES || strcmp(identity, IDENTITY) != 0)
		return 0;
	memcpy(key, SSL_CTX_get_app_data(SSL_get_SSL_CTX(tls)), CLUSTER_SECRET_BYTES);
	return CLUSTER_SECRET_BYTES;
}

static unsigned offer_key(SSL *tls, const char *hint, char *identity, unsigned identity_room,
			  unsigned char *key, unsigned room)
{
	(void)hint;
	snprintf(identity, identity_room, IDENTITY);
	return copy_key(tls, identity, key, room);
}

/* The context has no certificate, so a client without the key cannot complete a handshake. */
SSL_CTX *link_tls_create(const char secret[CLUSTER_SECRET_BYTES])
{
	SSL_CTX *context = memory_require(SSL_CTX_new(TLS_method()));

	SSL_CTX_set_app_data(context, secret);
	SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
	SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
	SSL_CTX_set_psk_client_callback(context, offer_key);
	SSL_CTX_set_psk_server_callback(context, copy_key);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_read_ahead(context, true);
	SSL_CTX_set_mode(context,
			 SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	return context;
}

/* Verification is on and no authority is trusted, so a server can authenticate only by the key. */
SSL *link_tls_create_client(SSL_CTX *context)
{
	SSL *tls = memory_require(SSL_new(context));

	SSL_set_verify(tls, SSL_VERIFY_PEER, NULL);
	return tls;
}
