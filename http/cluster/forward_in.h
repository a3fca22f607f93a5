/*
 * The form of exchange that has no connection: a request that another node has forwarded, or that
 * this node makes itself. Loop thread.
 *
 * The forwarder owns each one, and frees it once its response is sent or its asker cancels it.
 */
#pragma once

#include "http/cluster/forwarder.h"

struct forward_in {
	struct exchange exchange;
	struct link link;
	struct link due;
	struct buffer headers; /* of the request; see header_list.h */
	bool is_suspended;

	/* For a request from another node. */
	uint64_t number; /* the asker's, or 0; modulo MAX_NODES, it is the asker's index */
	slot_set slots;  /* that this node served when the request began */
	bool owes_ready; /* the asker waits for RPC_READY before it uploads more */
	bool has_responded;
	bool is_pulled; /* the asker waits for more of the stream */

	/* For a request that this node makes: called with the response, in place of sending it. */
	void (*done)(struct forward_in *incoming);
	void *context;
};

/* The caller fills in the rest of the exchange, and then passes it to forward_out_begin(). */
struct forward_in *forward_in_create(struct forwarder *forwarder, const struct http_route *route,
				     struct principal *principal, struct slice peer);
void forward_in_free(struct forward_in *incoming);

/*
 * For a request that this node does not own. If another node forwarded it, tells that node to look
 * for the owner again and returns true, so that no request is forwarded twice.
 */
bool forward_in_decline(struct exchange *exchange);

/* Takes a frame from an asking node. */
void forward_in_receive(struct forwarder *forwarder, const struct rpc_frame *frame);

void forward_in_node_lost(struct forwarder *forwarder, unsigned node_index);

/* Sends the frames that are due, and frees the requests that are over. */
void forward_in_run_due(struct forwarder *forwarder);
