/*
 * TLS between the nodes of a cluster. Any thread.
 * Both ends prove a key that they have from the store, so there is no certificate to hand out.
 */
#pragma once

#include <openssl/ssl.h>

#include "broker/ports/lease_port.h"

/* For either end. It borrows the secret. */
SSL_CTX *link_tls_create(const char secret[CLUSTER_SECRET_BYTES]);

SSL *link_tls_create_client(SSL_CTX *context);
