/*
 * The broker's listening sockets, and the routing of each accepted connection, through TLS if need
 * be, to messaging, HTTP or the cluster. Loop thread. Nothing is accepted until it is started.
 */
#pragma once

#include "admin/state/admin.h"
#include "http/service.h"
#include "net/messaging.h"
#include "net/proxy_protocol.h"

/* What takes a client port's connections, after any PROXY header. */
struct port_acceptor {
	struct proxy_protocol *proxy_protocol;
	struct acceptor next;
};

struct listen_ports {
	struct admin *admin;
	struct listeners *listeners[LISTENER_KIND_COUNT];
	struct port_acceptor acceptors[LISTENER_KIND_COUNT];
	struct listeners *link; /* for links from the other nodes of the cluster */
	const char *link_address;
	struct proxy_protocol *proxy_protocol;
	struct handshakes *handshakes;
	struct tls_relays *relays;

	/* The daemon sets these before it starts the listeners. */
	struct messaging *messaging;
	struct http_service *http;
	SSL_CTX *link_tls; /* freed by listen_ports_free() */

	/* Borrowed from a standby, which gets the HTTP connections until listen_ports_start(). */
	struct standby_server *standby;
	SSL_CTX *standby_tls; /* NULL until the standby has a certificate */
};

enum port_kinds {
	PORTS_HTTP, /* with and without TLS */
	PORTS_ALL,  /* for messaging too */
};

/* Binds the TCP ports for clients that are not bound yet. It may be repeated after a failure. */
bool listen_ports_bind_kinds(struct listen_ports *ports, struct event_base *events,
			     struct admin *admin, enum port_kinds wanted, struct status *status);

/* Binds every listener, and records its addresses in `admin`. Free `ports` even on failure. */
bool listen_ports_bind(struct listen_ports *ports, struct event_base *events, struct admin *admin,
		       struct status *status);
void listen_ports_start_link(struct listen_ports *ports);
/* Starts the HTTP listeners that are bound, for the standby's server. */
void listen_ports_start_standby(struct listen_ports *ports, struct standby_server *server);
void listen_ports_start(struct listen_ports *ports);

/* Call after the HTTP server is freed, so that its last responses pass through the TLS relays. */
void listen_ports_free(struct listen_ports *ports);

/* Print the lines of the start-up banner that say where the broker can be reached. */
void listen_ports_print_consoles(const struct listen_ports *ports);
void listen_ports_print_probes(const struct listen_ports *ports);
void listen_ports_print_messaging(const struct listen_ports *ports);
