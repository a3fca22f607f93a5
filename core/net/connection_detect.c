/* Opens the protocol that a new connection's first bytes show, or refuses it. Loop thread. */
#include <string.h>

#include "net/connection.h"
#include "net/proxy_protocol.h"
#include "os/proxy_header.h"
#include "proto/detect/detect.h"
#include "proto/websocket/upgrade.h"

static void refuse_protocol(struct connection *connection, const char *unsupported)
{
	struct transport *transport = &connection->transport;

	log_event(connection->messaging->options.protocol.log, LOG_WARNING,
		  "Closing the connection from %s: it speaks %s, and this port speaks OpenWire, "
		  "STOMP, AMQP and MQTT.",
		  connection->peer.text, unsupported);
	if (strcmp(unsupported, "HTTP") == 0)
		transport->write(transport,
				 SLICE(HTTP_REFUSAL("400 Bad Request", NOT_THE_CONSOLE)));
	transport->close(transport);
}

/* The client's protocol is not known yet, so the answer is in STOMP, which is readable text. */
static void refuse_proxy_header(struct connection *connection)
{
	struct transport *transport = &connection->transport;

	log_event(connection->messaging->options.protocol.log, LOG_WARNING,
		  "Closing the connection from %s: " PROXY_HEADER_REFUSAL ".",
		  connection->peer.text);
	transport->write(
		transport,
		SLICE("ERROR\nmessage:The broker refuses this peer, since " PROXY_HEADER_REFUSAL
		      ".\n\n\0"));
	transport->close(transport);
}

bool connection_detect_protocol(struct connection *connection, struct slice first_bytes)
{
	/* A trusted proxy's header was taken off before the connection came here. */
	enum proxy_header_state header = proxy_header_parse(first_bytes).state;

	if (proxy_header_is_present(header))
		refuse_proxy_header(connection);
	if (header != PROXY_HEADER_ABSENT)
		return false;

	struct detection detection = protocol_detect(first_bytes);

	if (detection.unsupported)
		refuse_protocol(connection, detection.unsupported);
	if (!detection.protocol)
		return false;
	connection->protocol = detection.protocol;
	connection->state = detection.protocol->open(&connection->transport,
						     &connection->messaging->options.protocol);
	return true;
}
