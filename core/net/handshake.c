#include "net/handshake.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include "auth/tls/pem.h"
#include "base/limits.h"
#include "base/timeout_list.h"
#include "net/proxy_protocol.h"
#include "os/clock.h"
#include "os/socket.h"

struct handshakes {
	struct event_base *events;
	struct log *log;
	int64_t timeout_ms;
	struct timeout_list timeouts;
};

struct handshake {
	struct timeout_entry timeout;
	struct handshakes *handshakes;
	struct socket_stream stream;
	struct peer_address peer;
	struct acceptor acceptor;
	struct event *on_ready;
	bool has_proxy_header;
};

static void handshake_free(struct handshake *handshake)
{
	timeout_cancel(&handshake->timeout);
	event_free(handshake->on_ready);
	free(handshake);
}

static uint64_t bytes_read(const struct handshake *handshake)
{
	return BIO_number_read(SSL_get_rbio(handshake->stream.tls));
}

/* Closes the connection. A peer that sent nothing, such as a port monitor, is not logged. */
static void drop(struct handshake *handshake, const char *why)
{
	struct socket_stream stream = handshake->stream;

	if (why && bytes_read(handshake))
		log_event(handshake->handshakes->log, LOG_WARNING,
			  "The TLS handshake with %s failed: %s.",
			  socket_name_of((struct sockaddr *)&handshake->peer.socket).text, why);
	ERR_clear_error();
	handshake_free(handshake);
	socket_stream_close(&stream);
}

/* Returns the cause of a failed handshake, for the log. Also answers a plain HTTP request. */
static const char *explain(const struct handshake *handshake)
{
	static const char answer[] = "HTTP/1.0 400 Bad Request\r\nContent-Type: text/plain\r\n\r\n"
				     "This port speaks TLS; use https://.\n";
	long verify_result = SSL_get_verify_result(handshake->stream.tls);

	if (handshake->has_proxy_header)
		return PROXY_HEADER_REFUSAL;
	if (verify_result != X509_V_OK && verify_result != X509_V_ERR_UNSPECIFIED)
		return X509_verify_cert_error_string(verify_result);
	switch (ERR_GET_REASON(ERR_peek_last_error())) {
	case SSL_R_HTTP_REQUEST:
		(void)!write(handshake->stream.fd, answer, sizeof(answer) - 1);
		return "it speaks plain HTTP; use https://";
	case SSL_R_WRONG_VERSION_NUMBER:
	case SSL_R_HTTPS_PROXY_REQUEST: /* STOMP starts with CONNECT too */
		return "it does not speak TLS; turn that on in the client, as with ssl://";
	case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
	case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
	case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
		return "it does not trust the broker's certificate; check its trust store, and "
		       "that the certificate has the name that it uses";
	case 0:
		return "it closed the connection";
	default:
		return pem_last_error();
	}
}

static void on_ready(evutil_socket_t fd, short what, void *context)
{
	struct handshake *handshake = context;

	/* OpenSSL does not give back the bytes that it refuses. */
	if (!bytes_read(handshake))
		handshake->has_proxy_header = proxy_protocol_is_spoken(fd);

	int result = SSL_accept(handshake->stream.tls);
	int error = SSL_get_error(handshake->stream.tls, result);

	(void)what;
	if (error == SSL_ERROR_NONE) {
		struct handshake done = *handshake;

		handshake_free(handshake);
		done.stream.has_input = true;
		done.acceptor.accept(done.acceptor.context, done.stream, &done.peer);
	} else if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) {
		drop(handshake, explain(handshake));
	} else if (bytes_read(handshake) > LIMIT_HANDSHAKE_BYTES) {
		drop(handshake, "it sent too much");
	} else {
		event_assign(handshake->on_ready, handshake->handshakes->events, fd,
			     error == SSL_ERROR_WANT_READ ? EV_READ : EV_WRITE, on_ready,
			     handshake);
		event_add(handshake->on_ready, NULL);
	}
}

/* Drops handshakes that began before `before_ms`, and the oldest of any beyond the limit. */
static void evict(struct handshakes *handshakes, int64_t before_ms, const char *why)
{
	for (struct timeout_entry *timeout;
	     (timeout = timeout_list_take_overdue(&handshakes->timeouts, before_ms,
						  LIMIT_UNAUTHENTICATED_PEERS));)
		drop(CONTAINER_OF(timeout, struct handshake, timeout), why);
}

void handshake_begin(struct handshakes *handshakes, SSL_CTX *context, int fd,
		     const struct peer_address *peer, struct acceptor acceptor)
{
	struct handshake *handshake = NEW(struct handshake);

	*handshake = (struct handshake){
		.handshakes = handshakes,
		.stream = {.fd = fd, .tls = memory_require(SSL_new(context))},
		.peer = *peer,
		.acceptor = acceptor,
		.on_ready = memory_require(
			event_new(handshakes->events, fd, EV_READ, on_ready, handshake)),
	};
	if (!SSL_set_fd(handshake->stream.tls, fd))
		memory_exhausted();
	event_add(handshake->on_ready, NULL);
	timeout_start(&handshake->timeout, &handshakes->timeouts, clock_steady_ms());
	evict(handshakes, INT64_MIN, "too many others have begun since");
}

void handshakes_run(struct handshakes *handshakes)
{
	if (handshakes->timeouts.count)
		evict(handshakes, clock_steady_ms() - handshakes->timeout_ms,
		      "it took longer than limits.login_ms");
}

struct handshakes *handshakes_create(struct event_base *events, struct log *log, int64_t timeout_ms)
{
	struct handshakes *handshakes = NEW(struct handshakes);

	*handshakes = (struct handshakes){.events = events, .log = log, .timeout_ms = timeout_ms};
	list_init(&handshakes->timeouts.entries);
	return handshakes;
}

void handshakes_free(struct handshakes *handshakes)
{
	if (handshakes)
		evict(handshakes, INT64_MAX, NULL);
	free(handshakes);
}

void handshakes_set_timeout(struct handshakes *handshakes, int64_t timeout_ms)
{
	handshakes->timeout_ms = timeout_ms;
}
