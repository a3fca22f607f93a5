/*
 * A client that speaks just enough STOMP 1.2 to load a broker. Main thread. It must be cheap, since
 * it often shares the broker's processors, so it assumes that no header has an escape and no body a
 * NUL.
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
	size_t used_bytes; /* the input before this offset has been returned as frames */
	/* The input has no NUL between `used_bytes` and this offset. */
	size_t searched_bytes;
};

/*
 * Connects, blocking, and queues a CONNECT frame. The caller closes the client whatever the result.
 */
bool bench_client_open(struct bench_client *client, const struct bench_target *target,
		       const char *client_id, struct status *status);
void bench_client_close(struct bench_client *client);

/* Queues bytes for bench_client_write(). */
void bench_client_add(struct bench_client *client, struct slice bytes);

/* Reading and writing do not block. bench_client_read() is false once the broker has closed. */
void bench_client_write(struct bench_client *client);
bool bench_client_read(struct bench_client *client);

/* Takes the next whole frame from the input, if there is one. It is valid until the next read. */
bool bench_client_next(struct bench_client *client, struct bench_frame *frame);

/* Returns a header's value, or an empty slice. `name` includes the colon. */
struct slice bench_header(const struct bench_frame *frame, const char *name);
