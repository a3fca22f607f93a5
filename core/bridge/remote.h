/*
 * One connection to another broker, with one destination there, in whichever protocol. Loop thread.
 */
#pragma once

#include "bridge/attributes.h"
#include "bridge/path.h"
#include "proto/dial.h"

struct remote;

/* The name of the AMQP link, and so in either protocol that of a durable subscription there. */
#define REMOTE_SUBSCRIPTION_NAME "bridge"

struct client_id {
	char text[64];
};

/*
 * It stays the same, since a durable subscription there goes by it. Claiming it also keeps a new
 * link from overtaking the messages that the other broker still holds for the last one.
 */
struct client_id remote_client_id(const struct broker *broker, uint64_t bridge_id);

/* A message that has come. All of it is borrowed. */
struct parcel {
	struct message *message; /* with its path extended */
	const char *fault;       /* why it could be kept only as its raw bytes, or NULL */
	struct slice source_id;  /* empty if it has none that stays the same */
	uint64_t headers_hash;   /* of those that are the same at every delivery; may be 0 */
	bool is_new;             /* its source vouches that it has never been delivered */
	struct slice path;       /* as it came */
	struct slice token;      /* for remote_accept() */
};

/* A message to send, with what the bridge adds to it. */
struct shipment {
	const struct envelope *envelope;
	uint64_t tag;
	struct slice stable_id;
	struct slice path;
};

/* Only `ready` and `progress` may drop the remote. */
struct remote_events {
	void (*ready)(void *owner);

	/* If false, nothing more is read until remote_wake(). */
	bool (*may_take)(void *owner);
	void (*take)(void *owner, const struct parcel *parcel);

	/* `refusal` is NULL if it was accepted. */
	void (*answered)(void *owner, uint64_t tag, const char *refusal);

	/* After each run of the three above, and whenever remote_room() may have grown. */
	void (*progress)(void *owner);

	/* It has dropped itself. With `objected`, the other broker ended the link and said why. */
	void (*lost)(void *owner, const struct status *reason, bool objected);
};

struct remote_spec {
	struct broker *broker;
	struct dialer *dialer;
	uint64_t bridge_id;
	bool probing; /* it only logs in and attaches, and needs only `ready` and `lost` */
	const struct remote_events *events;
	void *owner;
};

/* What a protocol does for a remote. Its own state starts with that. */
struct dialect {
	size_t bytes;
	void (*greet)(struct remote *remote);
	struct receive_result (*receive)(struct remote *remote, struct slice input);
	void (*send_heart_beat)(struct remote *remote);
	void (*take_leave)(struct remote *remote);
	void (*free)(struct remote *remote); /* if it has greeted */

	uint32_t (*room)(struct remote *remote);
	void (*send)(struct remote *remote, const struct shipment *shipment);
	void (*accept)(struct remote *remote, struct slice token);
};

extern const struct dialect amqp_dialect, stomp_dialect;

struct remote {
	struct remote_spec spec; /* no events once it is dropped */
	struct bridge_attributes attributes;
	struct dial dial;
	const struct dialect *dialect;
	struct transport *transport; /* NULL while it dials */
	size_t message_bytes;
	char client_id[sizeof(struct client_id) + sizeof("-test")];

	bool ready;
	bool backed_up;
	char product[64]; /* what it calls itself */
	struct stamp stamp;
};

/* The attributes must be valid. */
struct remote *remote_open(const struct remote_spec *spec,
			   const struct bridge_attributes *attributes);

/* No event follows. It is freed once its connection has closed. */
void remote_drop(struct remote *remote);

void remote_wake(struct remote *remote);

/* For dialects. */

static inline bool remote_is_dropped(const struct remote *remote)
{
	return !remote->spec.events;
}

static inline bool remote_pulls(const struct remote *remote)
{
	return remote->attributes.direction == DIRECTION_PULL;
}

/* `identity` is that of a Penstock, and else empty. */
void remote_become_ready(struct remote *remote, struct slice identity, struct slice name);
void remote_name_product(struct remote *remote, struct slice product);
bool remote_product_is(const struct remote *remote, const char *part);
PRINTF_LIKE(3) void remote_fail(struct remote *remote, bool objected, const char *format, ...);

/* Hands a parcel to the owner. If it has no message, its raw bytes become one, with that fault. */
void remote_hand_over(struct remote *remote, struct parcel *parcel, struct slice raw,
		      const struct status *fault);
