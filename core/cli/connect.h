/*
 * Connecting the command line to a broker over TCP: the timeout, the trusted authorities and the
 * error sentences that all commands share, and the blocking socket of `penstock bench`. Main
 * thread.
 */
#pragma once

#include "format/endpoint.h"
#include "net/socket_stream.h"

/* The variable that names a PEM file of trusted authorities, in place of the system's. */
#define CA_VARIABLE "PENSTOCK_CA"

enum {
	CONNECT_TIMEOUT_SECONDS = 10
};

/* Tries each address of the host in turn. Returns a blocking socket, or -1. */
int connect_blocking_socket(const struct endpoint *endpoint, struct status *status);

/* Does the TLS handshake, and verifies the certificate for `host`. The caller closes the stream. */
bool connect_start_tls(struct socket_stream *stream, const char *host, struct status *status);

void connect_explain_unreachable(const struct endpoint *endpoint, const char *cause,
				 struct status *status);
void connect_explain_bad_ca(struct status *status);
