/*
 * A bridge's client connection to one destination on a remote broker, by AMQP or STOMP. Loop
 * thread. A client never reconnects, and raises no event once it has been closed.
 */
#pragma once

#include "bridge/attributes.h"
#include "bridge/local_broker.h"
#include "bridge/visited.h"
#include "proto/connector.h"

struct bridge_client;

/* The name of the AMQP link, and in either protocol of the remote durable subscription. */
#define REMOTE_SUBSCRIPTION_NAME "bridge"

struct client_id {
	char text[64];
};

/*
 * The client id is stable, because a remote durable subscription is keyed by it. Its exclusive use
 * also keeps a new connection from overtaking messages that are still assigned to the previous one.
 */
struct client_id bridge_client_id(const struct broker *broker, uint64_t bridge_id);

/* A message from the remote broker. Every member is borrowed for the `on_message` event. */
struct incoming_message {
	struct message *message; /* with the source added to its visited list */
	const char *fault;       /* why the message could be kept only as raw bytes, or NULL */
	struct slice source_id;  /* an id that is the same at every delivery, or empty */
	/* A hash of the headers that are the same at every delivery; may be 0. */
	uint64_t headers_hash;
	bool is_new;          /* the source guarantees that this is the first delivery */
	struct slice visited; /* the visited list as it arrived */
	struct slice token;   /* identifies the delivery to the `accept` operation */
};

/* A message for the remote broker, with what the bridge adds to it. */
struct outgoing_message {
	const struct envelope *envelope;
	uint64_t tag;
	struct slice stable_id;
	struct slice visited;
};

/* Calls from a client to its owner. Only `ready` and `progress` may close the client. */
struct bridge_client_events {
	void (*ready)(void *owner);

	/* After false, nothing more is read until bridge_client_wake(). */
	bool (*may_receive)(void *owner);
	void (*on_message)(void *owner, const struct incoming_message *incoming);

	/* Reports the outcome of a send. `refusal` is NULL if the message was accepted. */
	void (*on_outcome)(void *owner, uint64_t tag, const char *refusal);

	/* Follows each batch of input, and any other change that may have raised the credit. */
	void (*progress)(void *owner);

	/* The client has closed itself. `is_remote_error` if the remote broker sent the reason. */
	void (*lost)(void *owner, const struct status *reason, bool is_remote_error);
};

struct bridge_client_spec {
	struct broker *broker;
	struct connector *connector;
	uint64_t bridge_id;
	bool is_test; /* only log in and attach; needs only the `ready` and `lost` events */
	const struct bridge_client_events *events;
	void *owner;
};

/*
 * The protocol-specific part of a client. `bytes` is the size of its state, which starts with a
 * struct bridge_client.
 */
struct bridge_client_ops {
	size_t bytes;
	void (*start)(struct bridge_client *client);
	struct receive_result (*receive)(struct bridge_client *client, struct slice input);
	void (*send_heart_beat)(struct bridge_client *client);
	void (*disconnect)(struct bridge_client *client);
	void (*free)(struct bridge_client *client); /* called only if `start` was */

	uint32_t (*credit)(struct bridge_client *client);
	void (*send)(struct bridge_client *client, const struct outgoing_message *outgoing);
	void (*accept)(struct bridge_client *client, struct slice token);
};

extern const struct bridge_client_ops amqp_bridge_client_ops, stomp_bridge_client_ops;

struct bridge_client {
	struct bridge_client_spec spec; /* its `events` is NULL once the client is closed */
	struct bridge_attributes attributes;
	struct connect_request connect_request;
	const struct bridge_client_ops *ops;
	struct transport *transport; /* NULL while connecting */
	size_t message_bytes;
	char client_id[sizeof(struct client_id) + sizeof("-test")];

	bool ready;
	bool backed_up;
	char product[64]; /* the remote broker's name for its software */
	struct destination_fingerprint fingerprint;
};

/* Starts connecting. The attributes must be valid. */
struct bridge_client *bridge_client_open(const struct bridge_client_spec *spec,
					 const struct bridge_attributes *attributes);

/* No event follows. The client frees itself once its connection has closed. */
void bridge_client_close(struct bridge_client *client);

void bridge_client_wake(struct bridge_client *client);

/* For amqp_client.c and stomp_client.c. */

static inline bool bridge_client_is_closed(const struct bridge_client *client)
{
	return !client->spec.events;
}

static inline bool bridge_client_pulls(const struct bridge_client *client)
{
	return client->attributes.direction == DIRECTION_PULL;
}

/* `identity` is the remote broker's if that is a Penstock, and else empty. */
void bridge_client_set_ready(struct bridge_client *client, struct slice identity,
			     struct slice name);
void bridge_client_set_product(struct bridge_client *client, struct slice product);
bool bridge_client_product_is(const struct bridge_client *client, const char *part);
PRINTF_LIKE(3)
void bridge_client_fail(struct bridge_client *client, bool is_remote_error, const char *format,
			...);

/*
 * Raises `on_message`. If `incoming` has no message, one is made of `raw` and marked with `fault`.
 */
void bridge_client_deliver(struct bridge_client *client, struct incoming_message *incoming,
			   struct slice raw, const struct status *fault);
