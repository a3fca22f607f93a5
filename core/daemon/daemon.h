/*
 * A running broker, and what the parts of the daemon call of each other. Loop thread.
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
	struct housekeeping housekeeping;
	int64_t backup_taken_ms; /* if the store was restored */
	int lock_fd;
	int wake_fd; /* the other threads' way to wake the loop */

	struct event_base *events;
	struct event *on_wake;
	struct event *on_signals[3];
	struct event *on_deadline;
	bool woken;
	uint64_t peak_entries; /* since memory was last given back */

	struct store_port *store;
	struct store_watch store_watch;
	struct broker *broker;
	struct admin admin;
	struct messaging *messaging;
	struct http_service *http;
	struct listen_ports ports;
	struct buffer card;
};

/* loop.c */
struct instant loop_read_clocks(void);
bool loop_start(struct daemon *daemon, struct status *status);
void loop_turn(struct daemon *daemon);
void loop_free(struct daemon *daemon);

/*
 * Has another thread open or close the store, so that this one can say that it is slow, and obey a
 * signal to stop. `step` is "open" or "close". False if `work` could not be started.
 */
bool loop_await_store(struct daemon *daemon, const char *step,
		      void (*work)(void *context, struct list *unused), void *context,
		      struct status *status);

/* An answer that the daemon turns the loop for. */
struct awaited_request {
	struct request request;
	bool answered;
	struct status refusal;
};

struct request *awaited_request_init(struct awaited_request *awaited);

/* False if it is refused, or has not come after that long. */
bool loop_await(struct daemon *daemon, struct awaited_request *awaited, int64_t timeout_ms,
		struct status *status);

/* startup.c */
bool startup_run(struct daemon *daemon, bool paused, struct status *status);
void startup_on_slots_changed(void *context, slot_set slots);

/* cluster_node.c */

/* What the node's lease is to say of it. */
struct slice cluster_node_describe(struct daemon *daemon);

/* Hands its slots to the other nodes, if there are any. */
void cluster_node_leave(struct daemon *daemon);

/* Starts the program anew in this process, since all that it has in memory is stale. */
void cluster_node_restart(void);
