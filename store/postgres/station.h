/*
 * What the threads of a PostgreSQL store share, and how each of them waits for the server.
 */
#pragma once

#include <pthread.h>

#include "store/postgres/tenure.h"

/* Each is a thread with a connection of its own. */
enum station_part {
	PART_WRITER,
	PART_READER,
	PART_LEDGER,
	PART_COUNT,
};

struct station {
	struct site site;
	struct tenure tenure;
	int wake_fd;
	_Atomic int64_t own_bytes;   /* what this broker's commits have added to the messages */
	_Atomic int64_t other_bytes; /* the rest of them, as of the last look */
	_Atomic int64_t
		unrenewed_since_ms; /* steady; INT64_MAX if the last look renewed the lease */

	pthread_mutex_t lock; /* guards the rest */
	struct status failure;
	/* A code is set while the server fails that part, as a full disk does only the writer. */
	struct status outages[PART_COUNT];
	struct status
		failed_takeover; /* its code is set while another node's lease cannot be ended */
};

/* One thread's connection. Start with `client.site` and the next three set. */
struct tether {
	struct pg_client client;
	struct station *station;
	enum station_part part;
	void (*prepare)(struct pg_client *client);
};

/* Connects unless it is connected. Check the client afterwards. */
void tether_connect(struct tether *tether);

enum tether_state {
	TETHER_WELL,
	TETHER_DOWN,   /* it has hung up, and may try again */
	TETHER_FAILED, /* and so has the store */
};

/* After a piece of work: tells the loop of any change in how the server is. */
enum tether_state tether_review(struct tether *tether);

/* Connects and tries until it succeeds, or the store has failed. */
bool tether_insist(struct tether *tether, void (*attempt)(struct tether *tether, void *context),
		   void *context);
