/*
 * The frames with which one node forwards a management request to another. Any thread. Nodes of
 * different versions exchange them, so add kinds and fields only at the ends of their lists.
 */
#pragma once

#include "base/buffer.h"

enum rpc_kind {
	/* From the asking node. The comments name the fields that a kind uses. */
	RPC_REQUEST,
	RPC_UPLOAD, /* body, or `ends` */
	RPC_PULL,   /* asks for more of a stream */
	RPC_CANCEL, /* fate; it also follows a response that has leased messages */

	/* To the asking node. */
	RPC_RESPONSE,  /* status, headers, body, slots; without `ends`, a stream follows */
	RPC_STREAM,    /* body, ends, broken */
	RPC_READY,     /* asks for more of an upload */
	RPC_NOT_OWNER, /* the asker must look for the owner again */
};

/* clang-format off */
#define RPC_FIELDS(NUMBER, BYTES) \
	NUMBER(kind) NUMBER(number) BYTES(headers) BYTES(body) NUMBER(ends) NUMBER(broken) \
	NUMBER(status) NUMBER(slots) \
	/* A request. */ BYTES(method) BYTES(route) BYTES(query) NUMBER(id) NUMBER(is_topic) \
	NUMBER(has_name) BYTES(name) NUMBER(has_subscription) BYTES(subscription) NUMBER(is_partial) \
	/* The caller. */ BYTES(peer) BYTES(user) BYTES(rights) NUMBER(user_id) NUMBER(token_id) \
	NUMBER(local) NUMBER(saw_password) \
	/* A cancel. */ NUMBER(fate)
/* clang-format on */

/* A frame borrows its slices. `headers` is as in header_list.h. */
#define RPC_NUMBER(name) uint64_t name;
#define RPC_BYTES(name) struct slice name;
struct rpc_frame {
	RPC_FIELDS(RPC_NUMBER, RPC_BYTES)
};
#undef RPC_NUMBER
#undef RPC_BYTES

struct cluster;

/* The frame is dropped if there is no link to that node. */
void rpc_frame_send(struct cluster *cluster, unsigned node_index, const struct rpc_frame *frame);
struct rpc_frame rpc_frame_decode(struct slice bytes);
