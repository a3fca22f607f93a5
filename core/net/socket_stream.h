/*
 * A connected socket, with or without TLS. Loop thread. Nothing here blocks.
 */
#pragma once

#include <event2/buffer.h>
#include <openssl/types.h>
#include <stdbool.h>
#include <sys/socket.h>

struct socket_stream {
	int fd;
	SSL *tls;       /* NULL for plain text */
	bool has_input; /* TLS may hold more than was read, which no event will tell of */
};

struct peer_address {
	struct sockaddr_storage socket;
	socklen_t length;
};

/* Takes a new channel. */
struct acceptor {
	void (*accept)(void *context, struct socket_stream stream, const struct peer_address *peer);
	void *context;
};

/* How many bytes came, which may be none. -1 at the end, whether the peer closed or failed. */
ssize_t socket_stream_read(struct socket_stream *stream, char *room, size_t room_bytes);

/* Drains from `output` what can be sent now, and gives its size. -1 if the peer has gone. */
ssize_t socket_stream_write(struct socket_stream *stream, struct evbuffer *output);

/* Tells the peer that nothing more will be written. Reading can go on. */
void socket_stream_shutdown(struct socket_stream *stream);
void socket_stream_close(struct socket_stream *stream);
