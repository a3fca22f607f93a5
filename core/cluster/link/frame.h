/*
 * What nodes say to each other. Any thread.
 *
 * A frame is its length, its type and tagged fields. A node passes over types and fields that it
 * does not know, so nodes of neighbouring versions work together: only ever add at the ends.
 */
#pragma once

#include "base/buffer.h"
#include "message/name.h"

enum frame_type {
	/* Between nodes. */
	FRAME_HELLO, /* epoch, seat; id: the epoch that it believes it has reached */
	FRAME_HEARTBEAT,
	FRAME_SERVING,       /* slots, draining */
	FRAME_POLL_NOW,      /* number: of news that it should hear, if any */
	FRAME_CHANGELOG_ACK, /* number */
	FRAME_BARRIER,       /* number */
	FRAME_BARRIER_ACK,   /* number */
	FRAME_LOAD_REPORT,   /* fields, head, ids, key; see load_report.c */
	FRAME_RPC,           /* body */

	/* From a pact's home to its parts, and back. */
	FRAME_PREPARE, /* session, key, id, pact, number */
	FRAME_VOTE,    /* number, id, seat: its slot, gate, count, acks, ids, body: records */
	FRAME_ABORT,   /* session, key, id, text: the cause, way */
	FRAME_REJOIN,  /* session, key */

	/* From a proxy to its legs. Each has `session`, and `call` if it wants an answer. */
	FRAME_OPEN,
	FRAME_RIGHTS,
	FRAME_END,
	FRAME_DRAIN,
	FRAME_SYNC,
	FRAME_DELIVERY_WINDOW, /* count: of bytes in deliveries */
	FRAME_SEND,
	FRAME_DECLARE,
	FRAME_TEMPORARY, /* it is deleted unless `exists` */
	FRAME_WATCH,
	FRAME_BROWSE,
	FRAME_DELETE_SUBSCRIPTION,
	FRAME_SUBSCRIBE,
	FRAME_DEMAND,
	FRAME_LAST_SEEN,
	FRAME_RETRACT, /* count: of deliveries to be settled that have reached the proxy */
	FRAME_UNSUBSCRIBE,
	FRAME_SETTLE,
	FRAME_SETTLE_RANGE,
	FRAME_BEGIN,
	FRAME_COMMIT, /* with `ids`, the epochs of its parts, as the home of a pact */
	FRAME_ROLLBACK,
	FRAME_XA_START,
	FRAME_XA_ENLIST, /* epoch: of a part, or code and text: why it is doomed */
	FRAME_XA_END,
	FRAME_XA_PREPARE,
	FRAME_XA_COMMIT,
	FRAME_XA_ROLLBACK,
	FRAME_XA_FORGET,
	FRAME_XA_COLLECT,

	/* From a leg to its proxy. Each has `session`. */
	FRAME_REPLY,       /* call; code and text if it is refused */
	FRAME_PARKED,      /* call */
	FRAME_SEND_WINDOW, /* count: of bytes in sends */
	FRAME_REFUSED,
	FRAME_TERMINATED,
	FRAME_TEMPORARY_EVENT, /* a temporary destination has come or gone */
	FRAME_BROWSE_ITEM,     /* of a browse */
	FRAME_XID,             /* of a survey */
	FRAME_DELIVER,
	FRAME_RELEASED,
	FRAME_EXHAUSTED,
	FRAME_CANCELLED,
	FRAME_TYPE_COUNT,
};

/* clang-format off */
#define FRAME_FIELDS(NUMBER, BYTES) \
	NUMBER(session) NUMBER(call) NUMBER(attachment) NUMBER(tag) NUMBER(id) NUMBER(number) NUMBER(count) \
	NUMBER(code) NUMBER(position) BYTES(text) \
	/* An address. */ NUMBER(topic) NUMBER(temporary) BYTES(name) \
	/* A message, and its entry. */ BYTES(head) BYTES(body) BYTES(fields) \
	NUMBER(settled) NUMBER(first_of_group) \
	/* A send. */ BYTES(key) BYTES(producer) NUMBER(refuse_at_commit) NUMBER(refusal_fails_commit) \
	NUMBER(consumes) \
	/* A settlement. */ NUMBER(outcome) NUMBER(first_tag) NUMBER(has_delay) NUMBER(delay_ms) \
	/* What a consumer wants. */ NUMBER(prefetch) NUMBER(credit) NUMBER(draining) \
	NUMBER(pulling) NUMBER(exact) \
	/* A consumer. */ BYTES(selector) BYTES(durable_name) BYTES(shared_name) NUMBER(shared) \
	NUMBER(global) NUMBER(ack_mode) NUMBER(batches_acks) NUMBER(no_local) NUMBER(exclusive) \
	NUMBER(priority) \
	/* A session. */ BYTES(protocol) BYTES(peer) BYTES(user) BYTES(rights) BYTES(client_id) \
	BYTES(identity) NUMBER(resends) NUMBER(resumes) NUMBER(supersedes) NUMBER(allows_shared_client_id) \
	NUMBER(own_temporary_names) NUMBER(lost) NUMBER(exists) \
	/* Transactions. */ NUMBER(one_phase) NUMBER(read_only) NUMBER(repeats) NUMBER(distributed) \
	NUMBER(fence_counter) NUMBER(acks) NUMBER(return_to) BYTES(ids) \
	/* Nodes. */ NUMBER(epoch) NUMBER(node_index) NUMBER(slots) \
	/* A send. */ NUMBER(unconfirmed)
/* clang-format on */

/* Borrows its slices. A signed number travels as its bits. */
#define NUMBER_MEMBER(name) uint64_t name;
#define BYTES_MEMBER(name) struct slice name;
struct frame {
	enum frame_type type;
	FRAME_FIELDS(NUMBER_MEMBER, BYTES_MEMBER)
};
#undef NUMBER_MEMBER
#undef BYTES_MEMBER

void frame_encode(const struct frame *frame, struct buffer *out);

enum frame_decode_result {
	FRAME_INCOMPLETE, /* more has to come */
	FRAME_COMPLETE,
	FRAME_DAMAGED,
};

/* Takes the next frame off the input, if it is whole. */
enum frame_decode_result frame_decode(struct slice *input, struct frame *frame);

/* For a designated initialiser. */
#define FRAME_ADDRESS(address)                                                          \
	.topic = (address).type == DESTINATION_TOPIC, .temporary = (address).temporary, \
	.name = (address).name

struct address frame_address(const struct frame *frame);

/* `status` may be NULL, and a frame without a code gives NULL. */
void frame_set_status(struct frame *frame, const struct status *status);
const struct status *frame_status(const struct frame *frame, struct status *storage);

/* About what it takes on a link and at its other end. */
static inline size_t flow_control_cost(const struct frame *frame)
{
	return 128 + frame->head.length + frame->body.length;
}
