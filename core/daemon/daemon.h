/*
 * The state of a running broker process, and the functions that the daemon's files share. Private
 * to core/daemon. Loop thread.
 */
#pragma once

#include <limits.h>

#include "daemon/housekeeping.h"
#include "daemon/listen_ports.h"
#include "daemon/log_sink.h"
#include "daemon/store_watch.h"
#include "daemon/systemd.h"

struct daemon {
	struct settings *settings;
	const char *directory;
	char host_name[HOST_NAME_MAX + 1];
	struct buffer fresh_identity;
	struct log_sink sink;
	struct systemd systemd;
	struct standby *standby; /* NULL without --standby */
	struct housekeeping housekeeping;
	int64_t backup_taken_ms; /* nonzero from loading a restored store until it is paused */
	int lock_fd;
	int wake_fd; /* an eventfd, by which other threads wake the loop */

	struct event_base *events;
	struct event *on_wake;
	struct event *on_signals[3];
	struct event *on_deadline;
	bool woken;
	uint64_t peak_memory_bytes; /* the most that was counted since the heap was last trimmed */
	int64_t next_trim_ms;

	struct store_port *store;
	struct store_watch store_watch;
	struct broker *broker;
	struct admin admin;
	struct messaging *messaging;
	struct http_service *http;
	struct listen_ports ports;
	struct buffer node_info;
};

/* loop.c */
struct instant loop_read_clocks(void);
bool loop_start(struct daemon *daemon, struct status *status);
void loop_turn(struct daemon *daemon);
void loop_free(struct daemon *daemon);

/*
 * Runs `work`, which opens or closes the store, on another thread. This thread can then log that it
 * is slow, and obey a signal to stop. `step` is "open" or "close". False if the thread could not be
 * started.
 */
bool loop_await_store(struct daemon *daemon, const char *step,
		      void (*work)(void *context, struct list *unused), void *context,
		      struct status *status);

/* A request whose answer the daemon waits for by running the loop. */
struct awaited_request {
	struct request request;
	bool answered;
	struct status refusal;
};

struct request *awaited_request_init(struct awaited_request *awaited);

/* Runs the loop until the answer comes. False if it is a refusal, or on timeout. */
bool loop_await(struct daemon *daemon, struct awaited_request *awaited, int64_t timeout_ms,
		struct status *status);

/* startup.c */
/* Waits for the store to load, joins the cluster if any, and starts the listeners. */
bool startup_run(struct daemon *daemon, bool paused, struct status *status);
/* Call with the slots that this node serves, whenever they change. `context` is the daemon. */
void startup_on_slots_changed(void *context, slot_set slots);

/* cluster_node.c */

/* Returns the encoded node info for this node's lease. The daemon owns the bytes. */
struct slice cluster_node_describe(struct daemon *daemon);

/* Drains this node's slots to the other nodes, if any, waiting for at most one lease. */
void cluster_node_leave(struct daemon *daemon);

/*
 * Executes the program afresh, since all state in memory is stale once the lease is revoked.
 * Returns only on failure.
 */
void cluster_node_restart(void);
