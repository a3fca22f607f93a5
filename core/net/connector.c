#include "net/connector.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

#include "net/link_tls.h"
#include "os/tls_client.h"
#include "os/worker.h"

struct socket_connector {
	struct connector connector;
	struct event_base *events;
	struct messaging *messaging;
	int wake_fd;
	SSL_CTX *link_tls;
	struct worker *worker; /* started on first use */
	struct list ready;
};

struct attempt {
	struct link link; /* in the worker's list, or in `ready` */
	struct socket_connector *owner;
	struct connect_request *connect_request; /* NULL once it is cancelled */
	bool with_worker;

	/* The worker thread uses only this group of members. */
	struct endpoint endpoint;
	char *ca_file; /* NULL without TLS */
	struct addrinfo *addresses;
	struct socket_stream stream;
	struct status failure;

	const struct addrinfo *address; /* the one of `addresses` that is being tried */
	struct event *on_ready;
	bool timed_out;
	bool connected;
};

/* Runs on the worker: resolves the host, and loads the CA file, since both can block. */
static void prepare(void *context, struct list *attempts)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};

	(void)context;
	list_each(attempt, attempts, struct attempt, link) {
		const struct endpoint *endpoint = &attempt->endpoint;
		int error =
			getaddrinfo(endpoint->host, endpoint->port, &hints, &attempt->addresses);

		if (error)
			status_set(&attempt->failure, STATUS_UNAVAILABLE,
				   "Cannot look up %s: %s; check the host in url.", endpoint->host,
				   gai_strerror(error));
		else if (attempt->ca_file && !(attempt->stream.tls = tls_client_create(
						       endpoint->host, attempt->ca_file)))
			status_set(
				&attempt->failure, STATUS_INVALID,
				"ca_file does not name a PEM file of certificates that the broker "
				"can read; check the path.");
	}
}

static void close_socket(struct attempt *attempt)
{
	if (attempt->on_ready)
		event_free(attempt->on_ready);
	if (attempt->stream.fd >= 0)
		evutil_closesocket(attempt->stream.fd);
	attempt->on_ready = NULL;
	attempt->stream.fd = -1;
}

static void attempt_free(struct attempt *attempt)
{
	link_remove(&attempt->link);
	close_socket(attempt);
	SSL_free(attempt->stream.tls);
	if (attempt->addresses)
		freeaddrinfo(attempt->addresses);
	free(attempt->ca_file);
	free(attempt);
}

static void on_ready(evutil_socket_t fd, short what, void *context)
{
	struct attempt *attempt = context;

	(void)fd;
	attempt->timed_out = what == EV_TIMEOUT;
	list_append_once(&attempt->owner->ready, &attempt->link);
}

static void await(struct attempt *attempt, short what, int64_t ms)
{
	if (attempt->on_ready)
		event_free(attempt->on_ready);
	attempt->on_ready = memory_require(
		event_new(attempt->owner->events, attempt->stream.fd, what, on_ready, attempt));
	event_add(attempt->on_ready, &(struct timeval){ms / 1000, ms % 1000 * 1000});
}

static void start(struct connector *connector, struct connect_request *connect_request)
{
	struct socket_connector *owner =
		CONTAINER_OF(connector, struct socket_connector, connector);
	struct worker_spec spec = {.name = "names", .wake_fd = owner->wake_fd, .work = prepare};
	struct attempt *attempt = NEW(struct attempt);

	*attempt = (struct attempt){.owner = owner,
				    .connect_request = connect_request,
				    .endpoint = connect_request->endpoint,
				    .stream.fd = -1};
	attempt->ca_file =
		connect_request->tls ? slice_to_string(slice_of(connect_request->ca_file)) : NULL;
	if (connect_request->is_cluster_link)
		attempt->stream.tls = link_tls_create_client(owner->link_tls);
	connect_request->attempt = attempt;
	if (!owner->worker)
		owner->worker = worker_start(&spec, &attempt->failure);
	attempt->with_worker = owner->worker;
	if (owner->worker)
		worker_submit(owner->worker, &attempt->link);
	else
		await(attempt, 0, 0);
}

static void cancel(struct connect_request *connect_request)
{
	connect_request->attempt->connect_request = NULL;
	if (!connect_request->attempt->with_worker)
		attempt_free(connect_request->attempt);
}

/* Starts to connect to the next address. `error` is the errno of the previous one. */
static void try_next_address(struct attempt *attempt, int error)
{
	const struct addrinfo *address;

	for (address = attempt->address ? attempt->address->ai_next : attempt->addresses; address;
	     address = address->ai_next) {
		close_socket(attempt);
		attempt->stream.fd =
			socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
		if (attempt->stream.fd >= 0 &&
		    (!connect(attempt->stream.fd, address->ai_addr, address->ai_addrlen) ||
		     errno == EINPROGRESS))
			break;
		error = errno;
	}
	attempt->address = address;
	if (address)
		await(attempt, EV_WRITE, attempt->connect_request->timeout_ms);
	else
		status_set(
			&attempt->failure, STATUS_UNAVAILABLE,
			"Cannot reach %s:%s: %s; check that the other broker is running, and %s.",
			attempt->endpoint.host, attempt->endpoint.port, strerror(error),
			attempt->connect_request->is_cluster_link ? "its cluster.address" : "url");
}

static bool finish_connecting(struct attempt *attempt)
{
	int fd = attempt->stream.fd;
	int error = ETIMEDOUT;

	if (attempt->address && !attempt->timed_out)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)});
	if (error) {
		try_next_address(attempt, error);
		return false;
	}
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	if (attempt->stream.tls && !SSL_set_fd(attempt->stream.tls, fd))
		memory_exhausted();
	return attempt->connected = true;
}

static void explain_link(struct attempt *attempt)
{
	ERR_clear_error();
	status_set(&attempt->failure, STATUS_UNAVAILABLE,
		   "%s:%s does not answer as a node of this cluster; check its cluster.address.",
		   attempt->endpoint.host, attempt->endpoint.port);
}

static bool shake_hands(struct attempt *attempt)
{
	SSL *tls = attempt->stream.tls;
	int error = SSL_get_error(tls, SSL_connect(tls));

	if (error == SSL_ERROR_NONE)
		return attempt->stream.has_input = true;
	if (!attempt->timed_out && (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE))
		await(attempt, error == SSL_ERROR_WANT_READ ? EV_READ : EV_WRITE,
		      attempt->connect_request->timeout_ms);
	else if (attempt->connect_request->is_cluster_link)
		explain_link(attempt);
	else
		tls_client_explain(tls, attempt->endpoint.host, "ca_file", &attempt->failure);
	return false;
}

static void advance(struct attempt *attempt)
{
	struct connect_request *connect_request = attempt->connect_request;
	bool open = connect_request && !attempt->failure.code &&
		    (attempt->connected || finish_connecting(attempt)) &&
		    (!attempt->stream.tls || shake_hands(attempt));

	if (open) {
		event_del(attempt->on_ready);
		messaging_adopt(attempt->owner->messaging, attempt->stream,
				attempt->address->ai_addr, connect_request);
		attempt->stream = (struct socket_stream){.fd = -1};
	} else if (connect_request && attempt->failure.code) {
		connect_request->failed(connect_request, &attempt->failure);
	} else if (connect_request) {
		return;
	}
	attempt_free(attempt);
}

void connector_poll(struct connector *connector)
{
	struct socket_connector *owner =
		CONTAINER_OF(connector, struct socket_connector, connector);

	if (owner->worker)
		worker_collect(owner->worker, &owner->ready);
}

void connector_run(struct connector *connector)
{
	struct socket_connector *owner =
		CONTAINER_OF(connector, struct socket_connector, connector);

	for (struct attempt *attempt; (attempt = list_take(&owner->ready, struct attempt, link));) {
		attempt->with_worker = false;
		advance(attempt);
	}
}

struct connector *connector_create(struct event_base *events, struct messaging *messaging,
				   SSL_CTX *link_tls, int wake_fd)
{
	struct socket_connector *owner = NEW(struct socket_connector);

	*owner = (struct socket_connector){.connector = {.start = start, .cancel = cancel},
					   .events = events,
					   .messaging = messaging,
					   .wake_fd = wake_fd,
					   .link_tls = link_tls};
	list_init(&owner->ready);
	return &owner->connector;
}

void connector_free(struct connector *connector)
{
	if (!connector)
		return;
	struct socket_connector *owner =
		CONTAINER_OF(connector, struct socket_connector, connector);

	worker_stop(owner->worker, &owner->ready);
	list_each(attempt, &owner->ready, struct attempt, link)
		attempt_free(attempt);
	free(owner);
}
