/*
 * The wire format of the links between nodes. Any thread.
 *
 * A frame is a length, a type and tagged fields. A node skips the types and fields that it does not
 * know, so neighbouring versions can share a cluster. The position of a type or a field is its
 * number on the wire: add new ones only at the end.
 */
#pragma once

#include "base/blob.h"
#include "base/buffer.h"
#include "message/name.h"

/* The comment on a type lists its main fields. */
enum frame_type {
	/* Between nodes. */
	FRAME_HELLO, /* epoch, node_index; id: the epoch that the sender expects to reach */
	FRAME_HEART_BEAT,
	FRAME_SERVING,       /* slots, draining */
	FRAME_POLL_NOW,      /* number: a changelog number to apply and acknowledge, or 0 */
	FRAME_CHANGELOG_ACK, /* number */
	FRAME_BARRIER,       /* number */
	FRAME_BARRIER_ACK,   /* number */
	FRAME_LOAD_REPORT,   /* see cluster/load_report.h */
	FRAME_RPC,           /* body */

	/* Two-phase commit. `id` is the participant's branch, and `number` the prepare round. */
	FRAME_PREPARE, /* session, key, id, number, distributed_id */
	/* id, number, fence_counter, acks, ids; count: sends; node_index: slot; body: records */
	FRAME_VOTE,
	FRAME_ABORT,  /* session, key, id, return_to; text: the cause */
	FRAME_REJOIN, /* session, key; the client is replaying its work in an XA branch */

	/* From a proxy to a node session. Each has `session`, and `call` if it wants a reply. */
	FRAME_OPEN,
	FRAME_RIGHTS,
	FRAME_END,
	FRAME_DRAIN,
	FRAME_SYNC,            /* asks for a reply once all earlier calls are answered */
	FRAME_DELIVERY_WINDOW, /* count: bytes; see flow_control.h */
	FRAME_SEND,
	FRAME_DECLARE,   /* number: the producer, or 0 */
	FRAME_TEMPORARY, /* exists: creates a temporary destination, or else deletes it */
	FRAME_WATCH,     /* exists: starts FRAME_TEMPORARY_EVENT, or else stops it */
	FRAME_BROWSE,    /* see node_session/node_browse.h */
	FRAME_DELETE_SUBSCRIPTION,
	FRAME_SUBSCRIBE,
	FRAME_DEMAND, /* number: the demand's version; count: deliveries that the proxy has got */
	FRAME_LAST_SEEN,
	FRAME_RETRACT, /* count: deliveries to be settled that the proxy has got */
	FRAME_UNSUBSCRIBE,
	FRAME_SETTLE,
	FRAME_SETTLE_RANGE,
	FRAME_BEGIN,
	FRAME_COMMIT, /* ids: the participants' epochs, if the receiver is to coordinate */
	FRAME_ROLLBACK,
	FRAME_XA_START,
	FRAME_XA_ENLIST, /* epoch: a participant; or code, text: why the branch must roll back */
	FRAME_XA_END,
	FRAME_XA_PREPARE,
	FRAME_XA_COMMIT,
	FRAME_XA_ROLLBACK,
	FRAME_XA_FORGET,
	FRAME_XA_COLLECT,

	/* From a node session to its proxy. Each has `session`. */
	FRAME_REPLY,       /* call; code, text: a refusal */
	FRAME_PARKED,      /* call; its reply will come late */
	FRAME_SEND_WINDOW, /* count: bytes; see flow_control.h */
	FRAME_REFUSED,     /* code, text: the refusal of a frame that had no `call` */
	FRAME_TERMINATED,
	FRAME_TEMPORARY_EVENT, /* exists: a temporary destination was created, or else deleted */
	FRAME_BROWSE_ITEM,
	FRAME_XID, /* key: one result of FRAME_XA_COLLECT */
	FRAME_DELIVER,
	FRAME_RELEASED,
	FRAME_EXHAUSTED, /* number: the version of the demand */
	FRAME_CANCELLED,

	/* More from a proxy to a node session. */
	FRAME_CLOSE_PRODUCER, /* number */
	FRAME_DESTROY,
	FRAME_SERVICE, /* head: a request to the service at the address */

	/* More from a node session to its proxy. */
	FRAME_SERVICE_REPLY, /* call; head, body: a message for the proxy to send to the address */
	FRAME_RECALL,        /* number: its kind; a filter, or a packet */

	/* The calls of api/mqtt.h, from a proxy to a node session. */
	FRAME_MQTT_CONNECT,    /* clean_start, lasts; the will: an address, head, body, delay_ms */
	FRAME_MQTT_DELAY_WILL, /* delay_ms */
	FRAME_MQTT_SET_EXPIRY, /* expiry_ms */
	FRAME_MQTT_ADD_FILTER,
	FRAME_MQTT_REMOVE_FILTER,
	FRAME_MQTT_RELEASE,     /* packet_id */
	FRAME_MQTT_NOTE_PACKET, /* packet_id, stage, tag */
	FRAME_MQTT_ADOPT,       /* tag, subscription_id, retain_as_published */
	FRAME_TYPE_COUNT,
};

/* clang-format off */
#define FRAME_FIELDS(NUMBER, BYTES) \
	NUMBER(session) NUMBER(call) NUMBER(attachment) NUMBER(tag) NUMBER(id) NUMBER(number) \
	NUMBER(count) \
	/* A status. */ \
	NUMBER(code) NUMBER(position) BYTES(text) \
	/* An address. */ \
	NUMBER(topic) NUMBER(temporary) BYTES(name) \
	/* A message and its entry. */ \
	BYTES(head) BYTES(body) BYTES(fields) NUMBER(settled) NUMBER(first_of_group) \
	/* A send. */ \
	BYTES(key) BYTES(producer) NUMBER(refuse_at_commit) NUMBER(refusal_fails_commit) \
	NUMBER(consumes) \
	/* A settlement. */ \
	NUMBER(outcome) NUMBER(first_tag) NUMBER(has_delay) NUMBER(delay_ms) \
	/* A consumer's demand. */ \
	NUMBER(prefetch) NUMBER(credit) NUMBER(draining) NUMBER(pulling) NUMBER(exact) \
	/* A subscribe. */ \
	BYTES(selector) BYTES(durable_name) BYTES(shared_name) NUMBER(shared) NUMBER(global) \
	NUMBER(ack_mode) NUMBER(batches_acks) NUMBER(no_local) NUMBER(exclusive) NUMBER(priority) \
	/* A session. */ \
	BYTES(protocol) BYTES(peer) BYTES(user) BYTES(rights) BYTES(client_id) BYTES(identity) \
	NUMBER(resends) NUMBER(resumes) NUMBER(supersedes) NUMBER(allows_shared_client_id) \
	NUMBER(own_temporary_names) NUMBER(lost) NUMBER(exists) \
	/* Transactions. */ \
	NUMBER(one_phase) NUMBER(read_only) NUMBER(repeats) NUMBER(distributed_id) \
	NUMBER(fence_counter) NUMBER(acks) NUMBER(return_to) BYTES(ids) \
	/* Nodes. */ \
	NUMBER(epoch) NUMBER(node_index) NUMBER(slots) \
	/* A send. */ \
	NUMBER(unconfirmed) NUMBER(implicit_tx) \
	/* A subscribe. */ \
	NUMBER(retroactive) \
	/* A session. */ \
	NUMBER(declares_producers) \
	/* MQTT. A filter also has `name`, `shared_name` and `no_local`. */ \
	NUMBER(is_mqtt) NUMBER(clean_start) NUMBER(lasts) NUMBER(expiry_ms) NUMBER(packet_id) \
	NUMBER(stage) NUMBER(qos) NUMBER(retain_as_published) NUMBER(retain_handling) \
	NUMBER(subscription_id)
/* clang-format on */

/* A frame borrows its slices. A signed number travels as its bits. */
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
	FRAME_INCOMPLETE,
	FRAME_COMPLETE,
	FRAME_DAMAGED,
};

/* Removes the next frame from the input, unless that frame is incomplete. */
enum frame_decode_result frame_decode(struct slice *input, struct frame *frame);

/* Encodes a frame for keeping. The frame that is decoded from the blob borrows from it. */
struct blob *frame_to_blob(const struct frame *frame);
struct frame frame_from_blob(const struct blob *blob);

/* Sets the fields of an address, inside a frame's initialiser. */
#define FRAME_ADDRESS(address)                                                          \
	.topic = (address).type == DESTINATION_TOPIC, .temporary = (address).temporary, \
	.name = (address).name

struct address frame_address(const struct frame *frame);

/* The frame borrows the status's text. A NULL status changes nothing. */
void frame_set_status(struct frame *frame, const struct status *status);

/* Decodes the frame's status into `storage`. NULL if the frame has none. */
const struct status *frame_status(const struct frame *frame, struct status *storage);

/* A copy of `text` for the caller to free, or NULL if it is empty. */
char *frame_copy_cause(const struct frame *frame);

static inline bool frame_is_for_node_session(const struct frame *frame)
{
	return (frame->type >= FRAME_OPEN && frame->type < FRAME_REPLY) ||
	       (frame->type >= FRAME_CLOSE_PRODUCER && frame->type <= FRAME_SERVICE) ||
	       (frame->type >= FRAME_MQTT_CONNECT && frame->type <= FRAME_MQTT_ADOPT);
}

static inline bool frame_is_for_proxy(const struct frame *frame)
{
	return frame->type >= FRAME_REPLY && frame->type < FRAME_TYPE_COUNT &&
	       !frame_is_for_node_session(frame);
}
