#include "cli/bench/client.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "base/limits.h"
#include "cli/connect.h"

enum {
	READ_BYTES = 256 * KIB
};

bool bench_client_open(struct bench_client *client, const struct bench_target *target,
		       const char *client_id, struct status *status)
{
	int fd = connect_blocking_socket(&target->endpoint, status);
	struct buffer frame = {0};

	*client = (struct bench_client){.stream.fd = fd, .output = memory_require(evbuffer_new())};
	if (fd < 0 ||
	    (target->tls && !connect_start_tls(&client->stream, target->endpoint.host, status)))
		return false;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	fcntl(fd, F_SETFL, O_NONBLOCK);
	buffer_add_string(&frame, "CONNECT\naccept-version:1.2\nhost:/\nheart-beat:0,0\n");
	if (target->user)
		buffer_printf(&frame, "login:%s\npasscode:%s\n", target->user, target->password);
	if (client_id)
		buffer_printf(&frame, "client-id:%s\n", client_id);
	buffer_add(&frame, SLICE("\n\0"));
	bench_client_add(client, buffer_slice(&frame));
	buffer_free(&frame);
	return true;
}

void bench_client_close(struct bench_client *client)
{
	if (client->stream.fd >= 0)
		socket_stream_close(&client->stream);
	evbuffer_free(client->output);
	buffer_free(&client->input);
}

void bench_client_add(struct bench_client *client, struct slice bytes)
{
	if (evbuffer_add(client->output, bytes.data, bytes.length))
		memory_exhausted();
}

/* A failed write is ignored, so that the next read can find the broker's ERROR frame. */
void bench_client_write(struct bench_client *client)
{
	if (socket_stream_write(&client->stream, client->output) < 0)
		evbuffer_drain(client->output, evbuffer_get_length(client->output));
}

bool bench_client_read(struct bench_client *client)
{
	buffer_drop_front(&client->input, client->used_bytes);
	client->searched_bytes -= client->used_bytes;
	client->used_bytes = 0;

	ssize_t got = socket_stream_read(&client->stream,
					 buffer_reserve(&client->input, READ_BYTES), READ_BYTES);

	client->input.length += (size_t)MAX(got, 0);
	return got >= 0;
}

bool bench_client_next(struct bench_client *client, struct bench_frame *frame)
{
	struct slice input = buffer_slice(&client->input);
	struct slice tail;
	struct slice rest;
	bool whole = slice_cut(slice_skip(input, client->searched_bytes), '\0', &tail, &rest);

	client->searched_bytes += tail.length;
	if (!whole)
		return false;
	rest = slice_skip(slice_prefix(input, client->searched_bytes), client->used_bytes);
	client->used_bytes = ++client->searched_bytes;
	while (slice_take_prefix(&rest, "\n"))
		continue;
	slice_cut(rest, '\n', &frame->command, &rest);
	frame->headers = rest;
	for (struct slice line; slice_next_part(&rest, '\n', &line) && line.length;)
		continue;
	frame->headers.length -= rest.length;
	frame->body = rest;
	return true;
}

struct slice bench_header(const struct bench_frame *frame, const char *name)
{
	struct slice rest = frame->headers;

	for (struct slice line; slice_next_part(&rest, '\n', &line);)
		if (slice_take_prefix(&line, name))
			return line;
	return (struct slice){0};
}
