#include "os/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

struct socket_name socket_name_of(const struct sockaddr *address)
{
	struct socket_name name = {"the local socket"};
	bool six = address->sa_family == AF_INET6;
	char host[INET6_ADDRSTRLEN];
	char port[sizeof("65535")];

	if (address->sa_family != AF_UNIX &&
	    !getnameinfo(address, six ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in),
			 host, sizeof(host), port, sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV))
		snprintf(name.text, sizeof(name.text), six ? "[%s]:%s" : "%s:%s", host, port);
	return name;
}

struct slice socket_name_host(const char *name)
{
	const char *port = strrchr(name, ':');

	return (struct slice){name,
			      port && !strchr(port, ']') ? (size_t)(port - name) : strlen(name)};
}

bool socket_peer_has_closed(int fd)
{
	return poll(&(struct pollfd){fd, .events = POLLRDHUP}, 1, 0) > 0;
}
