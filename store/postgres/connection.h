/*
 * What the threads of a PostgreSQL store share, and how each of them waits for the server.
 */
#pragma once

#include <pthread.h>

#include "store/postgres/lease.h"

/* Each is a thread with a connection of its own. */
enum pg_thread {
	THREAD_WRITER,
	THREAD_READER,
	THREAD_LEASE,
	THREAD_COUNT,
};

struct pg_shared {
	struct pg_url url;
	struct pg_lease lease;
	int wake_fd;
	_Atomic int64_t own_bytes;   /* what this broker's commits have added to the messages */
	_Atomic int64_t other_bytes; /* the rest of them, as of the last look */
	_Atomic int64_t
		unrenewed_since_ms; /* steady; INT64_MAX if the last look renewed the lease */

	pthread_mutex_t lock; /* guards the rest */
	struct status failure;
	/* A code is set while the server fails that part, as a full disk does only the writer. */
	struct status outages[THREAD_COUNT];
	struct status
		failed_takeover; /* its code is set while another node's lease cannot be ended */
};

/* One thread's connection. Start with `client.site` and the next three set. */
struct pg_connection {
	struct pg_client client;
	struct pg_shared *shared;
	enum pg_thread thread;
	void (*prepare)(struct pg_client *client);
};

/* Connects unless it is connected. Check the client afterwards. */
void pg_connection_ensure(struct pg_connection *connection);

enum pg_connection_state {
	PG_CONNECTION_UP,
	PG_CONNECTION_DOWN,   /* it has hung up, and may try again */
	PG_CONNECTION_FAILED, /* and so has the store */
};

/* After a piece of work: tells the loop of any change in how the server is. */
enum pg_connection_state pg_connection_report(struct pg_connection *connection);

/* Connects and tries until it succeeds, or the store has failed. */
bool pg_connection_retry(struct pg_connection *connection,
			 void (*attempt)(struct pg_connection *connection, void *context),
			 void *context);
