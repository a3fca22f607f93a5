#include "net/channel.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/memory.h"

enum {
	ENCRYPT_BYTES = 512 * KIB /* for one peer in one turn */
};

static bool would_block(void)
{
	return errno == EAGAIN || errno == EINTR;
}

/* The queue of errors is the thread's, so one that is left would be laid at the next peer's door.
 */
static bool tls_would_block(const struct channel *channel)
{
	int error = SSL_get_error(channel->tls, 0);

	if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
		return true;
	ERR_clear_error();
	return false;
}

static ssize_t read_tls(struct channel *channel, char *room, size_t room_bytes)
{
	size_t total = 0;

	for (size_t got; total < room_bytes &&
			 SSL_read_ex(channel->tls, room + total, room_bytes - total, &got);)
		total += got;
	/* An end that came behind data is met again at the next read. */
	channel->has_input = total == room_bytes || !tls_would_block(channel);
	return !total && channel->has_input ? -1 : (ssize_t)total;
}

ssize_t channel_read(struct channel *channel, char *room, size_t room_bytes)
{
	if (channel->tls)
		return read_tls(channel, room, room_bytes);
	ssize_t got = read(channel->fd, room, room_bytes);

	if (got > 0)
		return got;
	return got < 0 && would_block() ? 0 : -1;
}

/* A write that has to be repeated must offer no less, and `output` only grows until it is drained.
 */
static ssize_t write_tls(struct channel *channel, struct evbuffer *output)
{
	size_t total = 0;

	for (size_t sent; total < ENCRYPT_BYTES && evbuffer_get_length(output); total += sent) {
		size_t record = MIN(evbuffer_get_length(output), SSL3_RT_MAX_PLAIN_LENGTH);

		if (!SSL_write_ex(channel->tls,
				  memory_require(evbuffer_pullup(output, (ssize_t)record)), record,
				  &sent))
			return tls_would_block(channel) ? (ssize_t)total : -1;
		evbuffer_drain(output, sent);
	}
	return (ssize_t)total;
}

ssize_t channel_write(struct channel *channel, struct evbuffer *output)
{
	if (!evbuffer_get_length(output))
		return 0;
	if (channel->tls)
		return write_tls(channel, output);
	int sent = evbuffer_write(output, channel->fd);

	return sent < 0 && would_block() ? 0 : sent;
}

void channel_shut(struct channel *channel)
{
	if (channel->tls && !(SSL_get_shutdown(channel->tls) & SSL_SENT_SHUTDOWN)) {
		SSL_shutdown(channel->tls);
		ERR_clear_error();
	}
	shutdown(channel->fd, SHUT_WR);
}

void channel_close(struct channel *channel)
{
	if (channel->tls)
		channel_shut(channel);
	SSL_free(channel->tls);
	close(channel->fd);
}
