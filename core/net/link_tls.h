/*
 * TLS between the nodes of a cluster. Any thread. Both ends authenticate with a pre-shared key that
 * they read from the store, so there are no certificates to distribute.
 */
#pragma once

#include <openssl/ssl.h>

#include "broker/ports/lease_port.h"

/* Creates the context for both ends of a link. It borrows the secret. */
SSL_CTX *link_tls_create(const char secret[CLUSTER_SECRET_BYTES]);

/* Creates the SSL of the connecting end, for the caller to free. */
SSL *link_tls_create_client(SSL_CTX *context);
