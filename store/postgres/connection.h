/*
 * The state that a PostgreSQL store's threads share, and each thread's reconnecting connection. A
 * connection is used by its own thread only, and verifies the lease whenever it connects.
 */
#pragma once

#include <pthread.h>

#include "store/postgres/lease.h"

/* Each of these threads has its own connection. */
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
	_Atomic int64_t own_bytes;   /* net bytes of messages that this lease has added */
	_Atomic int64_t other_bytes; /* all other message bytes, as of the last lease poll */
	/* The steady time of the first in a series of failed lease polls, or INT64_MAX. */
	_Atomic int64_t unrenewed_since_ms;

	pthread_mutex_t lock; /* guards the members below */
	/* The first permanent failure, after which the process must exit. */
	struct status failure;
	/* Set while the server fails that thread. A full disk, say, fails only the writer. */
	struct status outages[THREAD_COUNT];
	/* Set while the lease of a node that has stopped answering cannot be ended. */
	struct status failed_takeover;
};

/* One thread's connection. Initialise `client.url` and the other three members. */
struct pg_connection {
	struct pg_client client;
	struct pg_shared *shared;
	enum pg_thread thread;
	void (*prepare)(struct pg_client *client);
};

/* Connects and prepares statements, unless connected. Check the client for failure afterwards. */
void pg_connection_ensure(struct pg_connection *connection);

enum pg_connection_state {
	PG_CONNECTION_UP,
	PG_CONNECTION_DOWN,   /* disconnected after a transient error; a retry may succeed */
	PG_CONNECTION_FAILED, /* the store has failed permanently */
};

/*
 * Call after each piece of work. Publishes its success or error, wakes the loop if the store's
 * health has changed, and disconnects after an error.
 */
enum pg_connection_state pg_connection_report(struct pg_connection *connection);

/* Repeats `attempt`, reconnecting as needed, until it succeeds. False if the store has failed. */
bool pg_connection_retry(struct pg_connection *connection,
			 void (*attempt)(struct pg_connection *connection, void *context),
			 void *context);
