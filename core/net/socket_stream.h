/*
 * A connected, non-blocking socket that is read and written in the same way with or without TLS.
 * Loop thread. A stream is passed by value, and whoever it is passed to owns it.
 */
#pragma once

#include <event2/buffer.h>
#include <openssl/types.h>
#include <stdbool.h>
#include <sys/socket.h>

struct socket_stream {
	int fd;
	SSL *tls;       /* NULL for plain text */
	bool has_input; /* OpenSSL may have buffered input, which raises no event on the socket */
};

struct peer_address {
	struct sockaddr_storage socket;
	socklen_t length;
};

/* A callback that takes ownership of each new connection. */
struct acceptor {
	void (*accept)(void *context, struct socket_stream stream, const struct peer_address *peer);
	void *context;
};

/* Returns the number of bytes read, which may be 0, or -1 once the peer has closed or failed. */
ssize_t socket_stream_read(struct socket_stream *stream, char *room, size_t room_bytes);

/*
 * Sends what it can of `output` now, and drains that. Returns the number of bytes, or -1 if the
 * peer has gone.
 */
ssize_t socket_stream_write(struct socket_stream *stream, struct evbuffer *output);

/* Closes the sending side only. Reading can continue. */
void socket_stream_shutdown(struct socket_stream *stream);
void socket_stream_close(struct socket_stream *stream);
