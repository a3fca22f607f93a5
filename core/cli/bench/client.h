/*
 * A connection that speaks just enough STOMP 1.2 to load a broker. It has to cost little, since it
 * often shares the broker's processors, so it expects no escape in a header and no NUL in a body.
 */
#pragma once

#include "base/buffer.h"
#include "format/endpoint.h"
#include "net/socket_stream.h"

struct bench_target {
	struct endpoint endpoint;
	bool tls;
	const char *user; /* NULL for no login */
	const char *password;
	const char *destination;
};

struct bench_frame {
	struct slice command;
	struct slice headers;
	struct slice body;
};

struct bench_client {
	struct socket_stream stream;
	struct evbuffer *output;
	struct buffer input;
	size_t used_bytes; /* of the input; and up to here it has no NUL after those: */
	size_t searched_bytes;
};

/* Blocks until it has a connection, and queues CONNECT. Close it either way. */
bool bench_client_open(struct bench_client *client, const struct bench_target *target,
		       const char *client_id, struct status *status);
void bench_client_close(struct bench_client *client);

void bench_client_add(struct bench_client *client, struct slice bytes);

/* Neither blocks. Reading gives false once the broker has gone. */
void bench_client_write(struct bench_client *client);
bool bench_client_read(struct bench_client *client);

/* Takes a frame of those that were read. It lasts until the next read. */
bool bench_client_next(struct bench_client *client, struct bench_frame *frame);

/* `name` has its colon. An absent header is empty. */
struct slice bench_header(const struct bench_frame *frame, const char *name);
