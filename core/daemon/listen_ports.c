#include "daemon/listen_ports.h"

#include <stdio.h>
#include <unistd.h>

#include "auth/tls/local_ca.h"
#include "format/keywords.h"
#include "http/standby_server.h"
#include "net/handshake.h"
#include "net/listener.h"
#include "net/tls_relay.h"
#include "os/local_socket.h"

static void accept_messaging(void *ports, struct socket_stream stream,
			     const struct peer_address *peer)
{
	messaging_accept(((struct listen_ports *)ports)->messaging, stream,
			 (const struct sockaddr *)&peer->socket);
}

static void accept_http(void *context, struct socket_stream stream, const struct peer_address *peer)
{
	struct listen_ports *ports = context;
	struct http_arrival arrival = {.fd = stream.fd,
				       .peer = (const struct sockaddr *)&peer->socket,
				       .peer_length = peer->length,
				       .secure = stream.tls};

	if (stream.tls) {
		arrival.certificate = client_certificate_of(stream.tls);
		arrival.fd = tls_relay_open(ports->relays, stream);
	}
	if (arrival.fd < 0)
		client_certificate_free(arrival.certificate);
	else if (ports->standby)
		standby_server_accept(ports->standby, arrival);
	else
		http_service_accept(ports->http, arrival);
}

static void accept_messaging_tls(void *context, struct socket_stream stream,
				 const struct peer_address *peer)
{
	struct listen_ports *ports = context;

	handshake_begin(ports->handshakes, ports->admin->certificates->context, stream.fd, peer,
			(struct acceptor){.accept = accept_messaging, .context = ports});
}

static void accept_https(void *context, struct socket_stream stream,
			 const struct peer_address *peer)
{
	struct listen_ports *ports = context;
	const struct certificates *certificates = ports->admin->certificates;
	SSL_CTX *tls = ports->standby_tls;

	if (!tls && certificates)
		tls = certificates->context;
	if (tls)
		handshake_begin(ports->handshakes, tls, stream.fd, peer,
				(struct acceptor){.accept = accept_http, .context = ports});
	else
		close(stream.fd);
}

static void accept_client(void *context, struct socket_stream stream,
			  const struct peer_address *peer)
{
	const struct port_acceptor *acceptor = context;

	proxy_protocol_accept(acceptor->proxy_protocol, stream.fd, peer, acceptor->next);
}

static void accept_node(void *context, struct socket_stream stream, const struct peer_address *peer)
{
	struct listen_ports *ports = context;

	messaging_adopt(ports->messaging, stream, (const struct sockaddr *)&peer->socket,
			cluster_link_acceptor(ports->admin->cluster));
}

static void accept_link(void *context, struct socket_stream stream, const struct peer_address *peer)
{
	struct listen_ports *ports = context;

	handshake_begin(ports->handshakes, ports->link_tls, stream.fd, peer,
			(struct acceptor){.accept = accept_node, .context = ports});
}

static bool is_http(enum listener_kind port)
{
	return port == LISTENER_HTTP || port == LISTENER_HTTPS;
}

/*
 * Another broker, such as Mosquitto, often has MQTT's port. That must not keep this one from
 * starting, unless the operator has asked for the port.
 */
static struct slice optional_address(const struct settings *settings, enum listener_kind port)
{
	struct status unused;
	const struct setting *setting = setting_find(SLICE("listen.messaging"), &unused);

	return port == LISTENER_MESSAGING && setting_source(setting, settings) == FROM_DEFAULT
		       ? SLICE("127.0.0.1:1883")
		       : SLICE("");
}

bool listen_ports_bind_kinds(struct listen_ports *ports, struct event_base *events,
			     struct admin *admin, enum port_kinds wanted, struct status *status)
{
	const struct settings *settings = admin->settings;
	const struct {
		const char *setting;
		const char *addresses;
		struct acceptor acceptor;
	} kinds[LISTENER_KIND_COUNT] = {
		[LISTENER_MESSAGING] = {"listen.messaging",
					settings->listen_messaging,
					{accept_messaging, ports}},
		[LISTENER_HTTP] = {"listen.http", settings->listen_http, {accept_http, ports}},
		[LISTENER_MESSAGING_TLS] = {"listen.messaging_tls",
					    settings->listen_messaging_tls,
					    {accept_messaging_tls, ports}},
		[LISTENER_HTTPS] = {"listen.https", settings->listen_https, {accept_https, ports}},
	};

	if (!ports->admin)
		*ports = (struct listen_ports){
			.admin = admin,
			.proxy_protocol = proxy_protocol_create(events, admin->log, settings),
			.handshakes =
				handshakes_create(events, admin->log, settings->limits_login_ms),
			.relays = tls_relays_create(events)};
	for (enum listener_kind port = 0; port < LISTENER_KIND_COUNT; port++) {
		if (ports->listeners[port] || (wanted == PORTS_HTTP && !is_http(port)))
			continue;
		ports->acceptors[port] = (struct port_acceptor){
			.proxy_protocol = ports->proxy_protocol, .next = kinds[port].acceptor};
		ports->listeners[port] = listeners_create(&(struct listeners_spec){
			.events = events,
			.log = admin->log,
			.peers = is_http(port) ? PEER_OPERATOR : PEER_CLIENT,
			.optional_address = optional_address(settings, port),
			.acceptor = {accept_client, &ports->acceptors[port]}});
		if (!listeners_bind(ports->listeners[port], kinds[port].addresses,
				    kinds[port].setting, status)) {
			listeners_free(ports->listeners[port]);
			ports->listeners[port] = NULL;
			return false;
		}
		admin->addresses[port] = listeners_addresses(ports->listeners[port]);
	}
	return true;
}

bool listen_ports_bind(struct listen_ports *ports, struct event_base *events, struct admin *admin,
		       struct status *status)
{
	const struct settings *settings = admin->settings;

	if (!listen_ports_bind_kinds(ports, events, admin, PORTS_ALL, status))
		return false;
	ports->link = listeners_create(&(struct listeners_spec){.events = events,
								.log = admin->log,
								.peers = PEER_TRUSTED,
								.acceptor = {accept_link, ports}});
	if (!listeners_bind(ports->link, settings->cluster_listen, "cluster.listen", status))
		return false;
	ports->link_address = listeners_addresses(ports->link);

	int fd = local_socket_listen(admin->directory, status);

	if (fd >= 0)
		listeners_adopt(ports->listeners[LISTENER_HTTP], fd);
	return fd >= 0;
}

void listen_ports_start_link(struct listen_ports *ports)
{
	listeners_start(ports->link);
}

void listen_ports_start_standby(struct listen_ports *ports, struct standby_server *server)
{
	ports->standby = server;
	for (enum listener_kind port = 0; port < LISTENER_KIND_COUNT; port++)
		if (is_http(port) && ports->listeners[port])
			listeners_start(ports->listeners[port]);
}

void listen_ports_start(struct listen_ports *ports)
{
	ports->standby = NULL;
	ports->standby_tls = NULL;
	for (enum listener_kind port = 0; port < LISTENER_KIND_COUNT; port++)
		listeners_start(ports->listeners[port]);
}

void listen_ports_free(struct listen_ports *ports)
{
	for (enum listener_kind port = 0; port < LISTENER_KIND_COUNT; port++)
		listeners_free(ports->listeners[port]);
	listeners_free(ports->link);
	proxy_protocol_free(ports->proxy_protocol);
	handshakes_free(ports->handshakes);
	SSL_CTX_free(ports->link_tls);
	tls_relays_free(ports->relays);
}

static void print_url(const struct admin *admin, const char *title, const char *scheme,
		      enum listener_kind port)
{
	struct slice addresses = slice_of(admin->addresses[port]);
	struct slice first;

	if (!keywords_next(&addresses, &first))
		return;

	bool is_wildcard =
		slice_take_prefix(&first, "0.0.0.0") || slice_take_prefix(&first, "[::]");

	printf("  %-10s %s://%s%.*s/\n", title, scheme, is_wildcard ? admin->host_name : "",
	       SLICE_ARGS(first));
}

void listen_ports_print_consoles(const struct listen_ports *ports)
{
	print_url(ports->admin, "Console", "http", LISTENER_HTTP);
	print_url(ports->admin, "Console", "https", LISTENER_HTTPS);
}

void listen_ports_print_probes(const struct listen_ports *ports)
{
	print_url(ports->admin, "Probes", "http", LISTENER_HTTP);
	print_url(ports->admin, "Probes", "https", LISTENER_HTTPS);
}

void listen_ports_print_messaging(const struct listen_ports *ports)
{
	const struct admin *admin = ports->admin;

	if (*admin->addresses[LISTENER_MESSAGING])
		printf("  Messaging  %s\n", admin->addresses[LISTENER_MESSAGING]);
	if (*admin->addresses[LISTENER_MESSAGING_TLS])
		printf("  Over TLS   %s\n", admin->addresses[LISTENER_MESSAGING_TLS]);
	if (admin->cluster)
		printf("  Cluster    %s, as node %s\n", ports->link_address, admin->node_name);
	if (admin->certificates && admin->certificates->generated)
		printf("  Trust      %s/" AUTHORITY_FILE "\n", admin->directory);
}
