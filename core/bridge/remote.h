/*
 * A bridge's client connection to one destination on a remote broker, by AMQP or STOMP. Loop
 * thread. A client never reconnects, and raises no event once it has been closed.
 */
#pragma once

#include "bridge/attributes.h"
#include "bridge/path.h"
#include "proto/connector.h"

struct remote;

/* The name of the AMQP link, and in either protocol of the remote durable subscription. */
#define REMOTE_SUBSCRIPTION_NAME "bridge"

struct client_id {
	char text[64];
};

/*
 * The client id is stable, because a remote durable subscription is keyed by it. Its exclusive use
 * also keeps a new connection from overtaking messages that are still assigned to the previous one.
 */
struct client_id remote_client_id(const struct broker *broker, uint64_t bridge_id);

/* A message from the remote broker. Every member is borrowed for the `on_message` event. */
struct parcel {
	struct message *message; /* with the source added to its visited list */
	const char *fault;       /* why the message could be kept only as raw bytes, or NULL */
	struct slice source_id;  /* an id that is the same at every delivery, or empty */
	/* Of the headers that are the same at every delivery; may be 0. */
	uint64_t headers_hash;
	bool is_new;        /* the source guarantees that this is the first delivery */
	struct slice path;  /* the visited list as it arrived */
	struct slice token; /* identifies the delivery to the `accept` operation */
};

/* A message for the remote broker, with what the bridge adds to it. */
struct shipment {
	const struct envelope *envelope;
	uint64_t tag;
	struct slice stable_id;
	struct slice path;
};

/* Calls from a client to its owner. Only `ready` and `progress` may close the client. */
struct remote_events {
	void (*ready)(void *owner);

	/* After false, nothing more is read until bridge_client_wake(). */
	bool (*may_take)(void *owner);
	void (*take)(void *owner, const struct parcel *parcel);

	/* Reports the outcome of a send. `refusal` is NULL if the message was accepted. */
	void (*answered)(void *owner, uint64_t tag, const char *refusal);

	/* Follows each batch of input, and any other change that may have raised the credit. */
	void (*progress)(void *owner);

	/* The client has closed itself. `is_remote_error` if the remote broker sent the reason. */
	void (*lost)(void *owner, const struct status *reason, bool objected);
};

struct remote_spec {
	struct broker *broker;
	struct connector *connector;
	uint64_t bridge_id;
	bool probing; /* only log in and attach; needs only the `ready` and `lost` events */
	const struct remote_events *events;
	void *owner;
};

/*
 * The protocol's part of a client. Its state has `bytes`, and starts with a struct bridge_client.
 */
struct dialect {
	size_t bytes;
	void (*greet)(struct remote *remote);
	struct receive_result (*receive)(struct remote *remote, struct slice input);
	void (*send_heart_beat)(struct remote *remote);
	void (*take_leave)(struct remote *remote);
	void (*free)(struct remote *remote); /* called only if `start` was */

	uint32_t (*room)(struct remote *remote);
	void (*send)(struct remote *remote, const struct shipment *shipment);
	void (*accept)(struct remote *remote, struct slice token);
};

extern const struct dialect amqp_dialect, stomp_dialect;

struct remote {
	struct remote_spec spec; /* its `events` is NULL once the client is closed */
	struct bridge_attributes attributes;
	struct connect_request connect_request;
	const struct dialect *dialect;
	struct transport *transport; /* NULL while connecting */
	size_t message_bytes;
	char client_id[sizeof(struct client_id) + sizeof("-test")];

	bool ready;
	bool backed_up;
	char product[64]; /* the remote broker's name for its software */
	struct stamp stamp;
};

/* Starts connecting. The attributes must be valid. */
struct remote *remote_open(const struct remote_spec *spec,
			   const struct bridge_attributes *attributes);

/* No event follows. The client frees itself once its connection has closed. */
void remote_drop(struct remote *remote);

void remote_wake(struct remote *remote);

/* For amqp_client.c and stomp_client.c. */

static inline bool remote_is_dropped(const struct remote *remote)
{
	return !remote->spec.events;
}

static inline bool remote_pulls(const struct remote *remote)
{
	return remote->attributes.direction == DIRECTION_PULL;
}

/* `identity` is the remote broker's if that is a Penstock, and else empty. */
void remote_become_ready(struct remote *remote, struct slice identity, struct slice name);
void remote_name_product(struct remote *remote, struct slice product);
bool remote_product_is(const struct remote *remote, const char *part);
PRINTF_LIKE(3) void remote_fail(struct remote *remote, bool objected, const char *format, ...);

/*
 * Raises `on_message`. If `incoming` has no message, one is made of `raw` and marked with `fault`.
 */
void remote_hand_over(struct remote *remote, struct parcel *parcel, struct slice raw,
		      const struct status *fault);
