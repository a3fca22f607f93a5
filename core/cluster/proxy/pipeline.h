/*
 * Keeps a proxy's work in order, in both directions. Loop thread.
 *
 * Each call of the protocol becomes an operation, which sends frames to node sessions. Operations
 * are sent in order. One that cannot be sent yet, as while its destination changes owner, waits in
 * the backlog and holds up the rest.
 *
 * An operation that needs replies has a proxy call. The protocol's requests are answered in the
 * order of those calls, whichever node replies first.
 */
#pragma once

#include "cluster/proxy/proxy.h"

struct proxy_call {
	struct link link;
	uint64_t number;
	struct list requester; /* holds the protocol's request, unless that has been abandoned */
	bool reports_refusal;  /* there was no request, so a refusal raises the `refused` event */
	bool unordered; /* it finishes when its replies are in, and later calls may pass it */
	bool blocking;
	size_t pending_replies; /* plus one until proxy_call_mark_sent() */
	node_set nodes;         /* that frames of this call were sent to */
	struct status *refusal;

	/* Gets each reply as it arrives. May be NULL. */
	void (*on_reply)(struct proxy *proxy, struct proxy_call *call, const struct frame *reply);
	/* Is called after the request has been answered. May be NULL. */
	void (*on_finish)(struct proxy *proxy, struct proxy_call *call);
	void *context;
	uint64_t context_number;
};

/* The request may be NULL. A call frees itself when it finishes. */
struct proxy_call *proxy_call_create(struct proxy *proxy, struct request *request);

/* NULL if the request is NULL. */
struct proxy_call *proxy_call_if_requested(struct proxy *proxy, struct request *request);

/* For the proxy's own purposes. A refusal reaches only the call's callbacks. */
struct proxy_call *proxy_call_create_unordered(struct proxy *proxy);

/* A call keeps its first refusal. With a NULL call, this raises the `refused` event. */
void proxy_call_refuse(struct proxy *proxy, struct proxy_call *call, const struct status *refusal);

/*
 * Until the call finishes, later sends, subscribes, commits, drains and XA commands wait. This is
 * for a call whose effect reaches nodes by another path than the later frames, which could pass it.
 */
void proxy_call_set_blocking(struct proxy *proxy, struct proxy_call *call);

/* Says that all of a call's frames have been sent. The pipeline does this for operations. */
void proxy_call_mark_sent(struct proxy *proxy, struct proxy_call *call);

struct proxy_op {
	/* Returns false if the operation has to wait. It is tried again whenever the proxy runs. */
	bool (*attempt)(struct proxy *proxy, struct proxy_op *op);
	struct proxy_call *call; /* may be NULL */
	struct frame frame;
	struct proxy_tx *tx;
	uint64_t consumer_number; /* not a pointer, since the consumer may be freed first */

	/* While the operation is in the backlog. */
	struct link link;
	struct blob *frame_bytes; /* what `frame` borrows from */
};

/* Attempts the operation at once if the backlog is empty. If it has to wait, it is copied. */
void pipeline_submit(struct proxy *proxy, struct proxy_op *op);

/* An `attempt` that sends nothing, for a call that only has to be answered in its turn. */
bool pipeline_no_op(struct proxy *proxy, struct proxy_op *op);

/* Both return a node index, or -1 for no route. The proxy is then woken when routes change. */
int proxy_route(struct proxy *proxy, struct address address);
int proxy_route_slot(struct proxy *proxy, unsigned slot);

/* As proxy_route(), but there is no route while an earlier send could still be overtaken. */
int proxy_route_send(struct proxy *proxy, struct address address);

/* Opens the node session if need be, and fills in `session` and `call`. The call may be NULL. */
void proxy_send_frame(struct proxy *proxy, unsigned node_index, struct frame *frame,
		      struct proxy_call *call);

/* Sends what it can of the backlog. Terminates the proxy if that is too large or too old. */
void pipeline_run(struct proxy *proxy);

/* Handles FRAME_REPLY and FRAME_PARKED. */
void pipeline_receive_reply(struct proxy *proxy, unsigned node_index, const struct frame *frame);

/* Whether an unfinished call has been sent to that node. */
bool pipeline_awaits_node(const struct proxy *proxy, unsigned node_index);

/* Drops the backlog, and refuses every call. */
void pipeline_fail_all(struct proxy *proxy, const struct status *reason);
