/*
 * The management service of a cluster: any node takes any request. Private to http. Loop thread.
 *
 * The node that is asked checks the login. If the route's `home` is another node, it passes the
 * request on as a commission, which that node carries out as an errand: an exchange without a
 * connection. A route with a `merge` goes to every node, and each answers for its own share.
 */
#pragma once

#include <event2/event.h>

#include "http/cluster/rpc_frame.h"
#include "http/server/exchange.h"

struct forwarder {
	struct rpc_channel courier;
	struct http_service *server;
	struct cluster *cluster;

	struct id_map outgoing_by_number; /* by number */
	struct list outgoing;
	uint64_t last_number;
	struct event *on_retry;
	bool retry_is_due;

	struct id_map incoming_by_number; /* by their askers' numbers, which tell the seat */
	struct list incoming;
	struct list due_incoming;
};

/* forwarder.c */
struct forwarder *forwarder_create(struct http_service *server);

/* Drops the errands. Free it after every exchange. */
void forwarder_close(struct forwarder *forwarder);
void forwarder_free(struct forwarder *forwarder);
void forwarder_run(struct forwarder *forwarder);

/* forward_out.c */

/* Has the request handled where it belongs. */
void forward_out_begin(struct exchange *exchange);

/* Whether it has yet to hear from its home. */
bool forward_out_is_pending(const struct exchange *exchange);
void forward_out_upload(struct exchange *exchange, struct slice part);
void forward_out_end(struct exchange *exchange);

/* Answers the exchange with the answer to another route, which gets that body and no query. */
void forward_out_redirect(struct exchange *exchange, const struct http_route *route,
			  struct slice body);

void forward_out_receive(struct forwarder *forwarder, unsigned node_index,
			 const struct rpc_frame *frame, struct slice encoded);
void forward_out_node_lost(struct forwarder *forwarder, unsigned node_index);
void forward_out_retry_all(struct forwarder *forwarder);

/* forward_in.c */
struct forward_in {
	struct link link;
	struct link due;
	struct exchange *exchange;
	struct buffer headers;
	struct buffer answer; /* its body, unless that is a stream */
	bool saw_password;
	bool busy; /* it is suspended */

	/* Of another node's. */
	uint64_t number;
	slot_set slots; /* that were served when it began */
	bool owes_ready;
	bool answered;
	bool wanted;

	/* Of one that this node gives itself. */
	void (*done)(struct forward_in *incoming);
	void *context;
};

/* The caller may change its exchange, and must then begin a commission for that. */
struct forward_in *forward_in_create(struct forwarder *forwarder, const struct http_route *route,
				     struct principal *principal, struct slice peer);
void forward_in_free(struct forward_in *incoming);
void forward_in_wake(struct forward_in *incoming);

/* The request of another node is not this one's. */
void forward_in_decline(struct forward_in *incoming);

void forward_in_receive(struct forwarder *forwarder, const struct rpc_frame *frame);
void forward_in_node_lost(struct forwarder *forwarder, unsigned node_index);
void forward_in_run_due(struct forwarder *forwarder);
