/*
 * Opens connections to other brokers: the name, on a worker, and then the socket and TLS. Loop
 * thread.
 */
#pragma once

#include "net/messaging.h"
#include "proto/dial.h"

/* `link_tls` is NULL outside a cluster. */
struct dialer *dialer_create(struct event_base *events, struct messaging *messaging,
			     SSL_CTX *link_tls, int wake_fd);

/* Every dial must have been answered or cancelled. */
void dialer_free(struct dialer *dialer);

/* Takes what the worker has finished. */
void dialer_poll(struct dialer *dialer);

/* Once in each turn: moves on with the attempts that can, and answers. */
void dialer_run(struct dialer *dialer);
