#include "net/socket_stream.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/memory.h"

enum {
	ENCRYPT_BYTES = 512 * KIB /* the most to encrypt for one peer in one turn of the loop */
};

static bool would_block(void)
{
	return errno == EAGAIN || errno == EINTR;
}

/*
 * OpenSSL's error queue belongs to the thread, so an error left in it would be taken for the next
 * connection's.
 */
static bool tls_would_block(const struct socket_stream *stream)
{
	int error = SSL_get_error(stream->tls, 0);

	if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
		return true;
	ERR_clear_error();
	return false;
}

static ssize_t read_tls(struct socket_stream *stream, char *room, size_t room_bytes)
{
	size_t total = 0;

	for (size_t got; total < room_bytes &&
			 SSL_read_ex(stream->tls, room + total, room_bytes - total, &got);)
		total += got;
	/* If the stream ended after some data, the next read reports the end. */
	stream->has_input = total == room_bytes || !tls_would_block(stream);
	return !total && stream->has_input ? -1 : (ssize_t)total;
}

ssize_t socket_stream_read(struct socket_stream *stream, char *room, size_t room_bytes)
{
	if (stream->tls)
		return read_tls(stream, room, room_bytes);
	ssize_t got = read(stream->fd, room, room_bytes);

	if (got > 0)
		return got;
	return got < 0 && would_block() ? 0 : -1;
}

/*
 * OpenSSL requires a retried write to offer at least the same bytes. That holds, since `output`
 * only grows until it is drained here.
 */
static ssize_t write_tls(struct socket_stream *stream, struct evbuffer *output)
{
	size_t total = 0;

	for (size_t sent; total < ENCRYPT_BYTES && evbuffer_get_length(output); total += sent) {
		size_t record = MIN(evbuffer_get_length(output), SSL3_RT_MAX_PLAIN_LENGTH);

		if (!SSL_write_ex(stream->tls,
				  memory_require(evbuffer_pullup(output, (ssize_t)record)), record,
				  &sent))
			return tls_would_block(stream) ? (ssize_t)total : -1;
		evbuffer_drain(output, sent);
	}
	return (ssize_t)total;
}

ssize_t socket_stream_write(struct socket_stream *stream, struct evbuffer *output)
{
	if (!evbuffer_get_length(output))
		return 0;
	if (stream->tls)
		return write_tls(stream, output);
	int sent = evbuffer_write(output, stream->fd);

	return sent < 0 && would_block() ? 0 : sent;
}

void socket_stream_shutdown(struct socket_stream *stream)
{
	if (stream->tls && !(SSL_get_shutdown(stream->tls) & SSL_SENT_SHUTDOWN)) {
		SSL_shutdown(stream->tls);
		ERR_clear_error();
	}
	shutdown(stream->fd, SHUT_WR);
}

void socket_stream_close(struct socket_stream *stream)
{
	if (stream->tls)
		socket_stream_shutdown(stream);
	SSL_free(stream->tls);
	close(stream->fd);
}
