/*
 * The asking side of a forwarded request: finds the nodes that the request belongs to, sends it to
 * them, and replies with their response. Loop thread.
 *
 * A request is retried while it has no reachable owner. If its node is lost after it was sent, it
 * is retried only if it is a GET or goes to every node.
 */
#pragma once

#include "http/cluster/forwarder.h"

/* These implement struct http_cluster_ops, which describes them. */
void forward_out_begin(struct exchange *exchange);
bool forward_out_is_pending(const struct exchange *exchange);
void forward_out_upload(struct exchange *exchange, struct slice part);
void forward_out_end(struct exchange *exchange);

/* Replies to the exchange with the response of another route, which gets `body` and no query. */
void forward_out_redirect(struct exchange *exchange, const struct http_route *route,
			  struct slice body);

/* Takes a frame from a node that was asked. `encoded` is the same frame as it arrived. */
void forward_out_receive(struct forwarder *forwarder, unsigned node_index,
			 const struct rpc_frame *frame, struct slice encoded);

void forward_out_node_lost(struct forwarder *forwarder, unsigned node_index);
void forward_out_retry_all(struct forwarder *forwarder);
