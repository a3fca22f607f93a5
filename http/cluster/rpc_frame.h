/*
 * What the management services of two nodes say to each other. Private to http. Any thread.
 * As with the cluster's frames, only ever add at the ends.
 */
#pragma once

#include "base/buffer.h"

enum rpc_kind {
	/* From the asker. */
	RPC_REQUEST,
	RPC_UPLOAD, /* body, or `ends` */
	RPC_PULL,   /* more of a stream */
	RPC_CANCEL, /* fate; it also follows an answer that has taken messages */

	/* To it. */
	RPC_RESPONSE,  /* status, headers, body, slots; unless it `ends`, a stream follows */
	RPC_STREAM,    /* body, ends, broken */
	RPC_READY,     /* for more of an upload */
	RPC_NOT_OWNER, /* the request is not this node's */
};

/* clang-format off */
#define RPC_FIELDS(NUMBER, BYTES) \
	NUMBER(kind) NUMBER(number) BYTES(headers) BYTES(body) NUMBER(ends) NUMBER(broken) \
	NUMBER(status) NUMBER(slots) \
	/* A request. */ BYTES(method) BYTES(route) BYTES(query) NUMBER(id) NUMBER(is_topic) \
	NUMBER(has_name) BYTES(name) NUMBER(has_subscription) BYTES(subscription) NUMBER(is_partial) \
	/* Its caller. */ BYTES(peer) BYTES(user) BYTES(rights) NUMBER(user_id) NUMBER(token_id) \
	NUMBER(local) NUMBER(saw_password) \
	/* A cancel. */ NUMBER(fate)
/* clang-format on */

/* Borrows its slices. Headers are names and values in turn, each ended by a NUL. */
#define RPC_NUMBER(name) uint64_t name;
#define RPC_BYTES(name) struct slice name;
struct rpc_frame {
	RPC_FIELDS(RPC_NUMBER, RPC_BYTES)
};
#undef RPC_NUMBER
#undef RPC_BYTES

struct cluster;

void rpc_frame_send(struct cluster *cluster, unsigned node_index, const struct rpc_frame *frame);
struct rpc_frame rpc_frame_decode(struct slice bytes);

void header_list_add(struct buffer *headers, const char *name, const char *value);

/* Takes the next off them. */
bool header_list_next(struct slice *headers, const char **name, const char **value);
