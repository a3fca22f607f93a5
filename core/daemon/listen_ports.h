/*
 * The broker's listeners, and the way from each to what serves it. Loop thread.
 */
#pragma once

#include "admin/state/admin.h"
#include "http/service.h"
#include "net/messaging.h"

struct listen_ports {
	struct admin *admin;
	struct listeners *listeners[LISTENER_KIND_COUNT];
	struct listeners *link; /* for the other nodes of its cluster */
	const char *link_address;
	struct handshakes *handshakes;
	struct tls_relays *relays;

	/* The owner sets these before it starts them. */
	struct messaging *messaging;
	struct http_service *http;
	SSL_CTX *link_tls; /* they take it */
};

/* Also notes the addresses in `admin`. Free them whatever the result. */
bool listen_ports_bind(struct listen_ports *ports, struct event_base *events, struct admin *admin,
		       struct status *status);
void listen_ports_start_link(struct listen_ports *ports);
void listen_ports_start(struct listen_ports *ports);

/* After `http` is freed, so that its last words get out. */
void listen_ports_free(struct listen_ports *ports);

/* Prints where the broker can be reached. */
void listen_ports_print_consoles(const struct listen_ports *ports);
void listen_ports_print_messaging(const struct listen_ports *ports);
