/*
 * A proxy: a client's session, on the node that the client is connected to. Loop thread.
 *
 * In a cluster, a protocol's `struct session` handle is a proxy. The proxy holds no messages. It
 * routes each call to a node session on the node that serves the destination, and merges the
 * replies and events, so that the protocol sees one ordinary session.
 */
#pragma once

#include "cluster/proxy/proxies.h"

/* What a proxy knows of its node session on one node. */
struct proxy_node {
	bool open;
	bool needs_sync;            /* changes were sent that no pending reply will confirm */
	bool has_unconfirmed_sends; /* sends outside a transaction are among those changes */
	bool has_mqtt_session;      /* the node knows that the session has this connection */

	/* See link/flow_control.h. */
	uint32_t in_flight_send_bytes;
	uint32_t accepted_delivery_bytes; /* not yet given back to the node session's window */
};

struct proxy {
	struct link link;
	struct link ready_link;
	struct link unrouted_link;
	struct proxies *owner;
	uint64_t id;
	const struct session_events *events;
	void *context;
	struct principal *principal;
	struct blob *open_frame; /* the encoded FRAME_OPEN, for each further node session */
	bool is_named;           /* by a client id or an identity: it needs every node */
	struct proxy_node nodes[MAX_NODES];
	uint64_t last_number; /* of calls, consumers, attachments and transactions */
	bool writable;
	bool sends_paused;
	bool peer_closed;
	struct send_account local_account; /* in `owner->local_sends` */
	struct task resume_sends;
	bool must_send_addresses;
	unsigned mqtt_slot; /* of the session's lasting backlog */

	/* The proxy is freed once all three are true and its last call has finished. */
	bool ended;               /* the protocol gets no more events */
	bool node_sessions_ended; /* FRAME_END has been sent */
	bool released;            /* the protocol has freed its handle */

	/* See pipeline.h. */
	struct list backlog; /* of operations that could not be sent yet, in order */
	size_t backlog_bytes;
	int64_t unrouted_since_ms; /* 0 unless an operation or an attachment lacks a route */
	struct list calls;         /* in the order in which they are answered */
	struct list unordered_calls;
	struct id_map calls_by_number;
	unsigned blocking_calls; /* see proxy_call_set_blocking() */

	/* See proxy_consumer.h. */
	struct list consumers;
	struct id_map consumers_by_number;
	size_t consumer_count;
	struct id_map attachments_by_number;
	struct list detached;     /* the attachments that wait for a route */
	struct id_map deliveries; /* by the client's tag */
	uint64_t first_tag;       /* lower tags belong to earlier connections */
	uint64_t highest_delivered_id;

	/* See proxy_tx.h. */
	struct list txs;
	struct name_map txs_by_key; /* only work in XA branches */
	size_t tx_count;
	struct buffer recovered_xids; /* the keys that proxy_xa_collect() got, each with its size */
};

static inline struct proxy *proxy_of(const struct session *session)
{
	return (struct proxy *)session;
}

static inline struct broker *proxy_broker(const struct proxy *proxy)
{
	return proxy->owner->local->broker;
}

/* The broker's session behind the node session on this node. NULL once that has ended. */
struct session *proxy_local_session(const struct proxy *proxy);
struct session *proxy_require_local_session(const struct proxy *proxy, struct status *status);

/* Has proxies_run() run the proxy later in this turn. */
void proxy_wake(struct proxy *proxy);

/* May free the proxy. */
void proxy_run(struct proxy *proxy);

/* Disconnects the client. It gets no further reply, so its pending calls stay in doubt. */
void proxy_terminate(struct proxy *proxy, const struct status *reason);

/* The proxy must have no calls left. */
void proxy_free(struct proxy *proxy);

/*
 * Opens the node session on that node, unless it is open. Only a proxy that has just been opened
 * may pass `supersedes`, which ends any session of the same identity there. At a later time, such a
 * session might be this one's successor.
 */
void proxy_open_node_session(struct proxy *proxy, unsigned node_index, bool supersedes);

/* Sends a frame with the proxy's session id and its client's current rights. */
void proxy_send_with_rights(struct proxy *proxy, struct peer *peer, struct frame *frame);

/* Sends all of the session's temporary destinations to a node session that has just opened. */
void proxy_announce_temporaries(struct proxy *proxy, unsigned node_index);

/* Handles FRAME_BROWSE_ITEM. */
void proxy_browse_receive_item(struct proxy *proxy, const struct frame *frame);

/* Decodes a frame's message and entry. The envelope is valid only during the visit. */
void proxy_visit_envelope(const struct frame *frame,
			  void (*visit)(void *context, const struct envelope *), void *context);
