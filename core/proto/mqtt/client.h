/*
 * The state of one MQTT connection, private to this folder. Loop thread.
 *
 * Events and confirms may not call the broker. So they only write packets and note what has
 * happened, and wake the connection; receive() then does the rest.
 */
#pragma once

#include "base/id_set.h"
#include "base/name_map.h"
#include "proto/mqtt/codec/decode.h"
#include "proto/protocol.h"

enum {
	/*
	 * Reading stops at this many, of which each filter counts as one. A proper client has at
	 * most one answer due for each packet id.
	 */
	MQTT_MAX_ANSWERS = 2 * UINT16_MAX
};

enum mqtt_phase {
	MQTT_AWAITING_CONNECT,
	MQTT_AWAITING_AUTH, /* the client's next step of SCRAM */
	MQTT_LOGGING_IN,
	MQTT_CLAIMING,  /* until mqtt_connect() is confirmed */
	MQTT_ATTACHING, /* to a lasting backlog */
	MQTT_OPEN,
	MQTT_CLOSING, /* until the pending confirms have been sent */
	MQTT_CLOSED,
};

/* One consumer: that of the session's backlog, or that of a shared filter. */
struct mqtt_source {
	struct mqtt_client *client;
	struct consumer *consumer; /* NULL until it is opened, and once the broker has freed it */
	bool is_shared;
	uint32_t uses; /* by unfinished deliveries and calls */
};

struct mqtt_share {
	struct mqtt_source source;
	struct link link;   /* in `shares` or, once it gets no more, in `closing_shares` */
	struct named named; /* the group, a slash and the pattern; in the map until it is closing */
	bool is_closing;
	struct topic_filter_spec filter;
	char key[];
};

/* A packet id of the broker's that is taken. */
struct in_flight {
	uint16_t packet_id;
	enum flight_stage {
		FLIGHT_RESERVED, /* an earlier connection sent it, and it has yet to come again */
		FLIGHT_AWAITS_PUBACK,
		FLIGHT_AWAITS_PUBREC,
		FLIGHT_AWAITS_PUBCOMP,
	} stage;
	bool uses_quota;
	uint64_t tag;
	struct mqtt_source *source; /* NULL once the delivery is settled */
};

struct mqtt_deliveries {
	struct list waiting; /* for the quota, or for receive() */
	struct list ready;   /* with a packet id, which the first may be waiting to have stored */
	struct list adopted; /* see mqtt_adopt() */
	size_t held_bytes;   /* of the three lists */
	size_t returning;    /* how many of the adopted have yet to come from the backlog */
	ARRAY_OF(struct in_flight) in_flight;
	uint32_t max_quota; /* how many with QoS 1 or 2 the client takes at once */
	uint32_t quota;     /* what is left of that */
};

struct mqtt_client {
	struct transport *transport;
	const struct protocol_options *options;
	const struct session_ops *ops;
	struct session *session;
	struct principal *principal;
	struct mqtt_handshake *handshake; /* until CONNACK */
	enum mqtt_phase phase;
	enum mqtt_version version; /* 0 until it is known */
	char *client_id;

	/* What the CONNECT has settled. */
	bool is_bridge;
	bool wants_reason_strings;
	bool has_authentication_method;
	bool lasts; /* the backlog is a lasting one, even if it ends with the connection */
	uint16_t max_aliases;
	uint32_t max_packet_bytes;
	int64_t expiry_ms;
	int64_t will_delay_ms;

	bool backed_up;
	struct blob *last_packet; /* to send before closing */
	struct mqtt_aliases *aliases;

	/* Answers. PUBACK and PUBREC must keep the order of their publishes. */
	struct list publish_answers;
	struct list other_answers;
	struct list filter_answers; /* SUBACK and UNSUBACK, which deliveries wait for */
	uint32_t answer_count;
	uint32_t unacknowledged; /* publishes with QoS 1 */
	id_set unreleased_ids;   /* of the publishes with QoS 2 on this connection */

	struct mqtt_source backlog;
	struct list shares;
	struct list closing_shares;
	struct name_map shares_by_key;
	struct mqtt_deliveries deliveries;
};

/* Of the packets that the client may send once it has logged in. */
static inline size_t mqtt_max_packet_bytes(const struct mqtt_client *client)
{
	return MIN(client->options->message_bytes + LIMIT_HEAD_BYTES, MQTT_MAX_BODY_BYTES);
}

/* client.c */

extern const struct session_events mqtt_events;

void mqtt_write(struct mqtt_client *client, struct slice bytes);

/* Closes the connection instead, if the packet is larger than the client takes. */
void mqtt_write_packet(struct mqtt_client *client, enum mqtt_type type, struct slice body);

/* Logs what was done to the connection, such as "Closing", at a limited rate. */
void mqtt_warn(const struct mqtt_client *client, const char *action, const char *cause);

/* Closes the connection, and tells the client why as far as its version allows. */
void mqtt_fail(struct mqtt_client *client, enum mqtt_reason reason, const struct status *status);

/* As mqtt_fail(), for a refusal by the broker. */
void mqtt_fail_refused(struct mqtt_client *client, const struct status *status);

/* Call after a change to `backed_up`, or to the deliveries that are held. */
void mqtt_update_writable(struct mqtt_client *client);

/* reasons.c */

/* The code that a packet of that type has for a refusal by the broker. */
enum mqtt_reason mqtt_reason_for(enum mqtt_type type, const struct status *status);

/*
 * Adds a list of properties with the reason, if the client takes that in a packet of this type and
 * with `other_bytes` more. Else the list is empty. `text` may be empty.
 */
void mqtt_add_reason_string(struct buffer *out, const struct mqtt_client *client,
			    enum mqtt_type type, struct slice text, size_t other_bytes);

/* The CONNACK or DISCONNECT that reports a failure. NULL if the client's version has none. */
struct blob *mqtt_failure_packet(const struct mqtt_client *client, enum mqtt_reason reason,
				 const struct status *status);

/* handshake.c */

bool mqtt_handle_connect(struct mqtt_client *client, const struct mqtt_packet *packet,
			 struct mqtt_fault *fault);
bool mqtt_handle_auth(struct mqtt_client *client, const struct mqtt_packet *packet,
		      struct mqtt_fault *fault);

/* Learns the version from the start of a CONNECT that is too large, so as to refuse it properly. */
void mqtt_note_version(struct mqtt_client *client, struct slice input);
void mqtt_logged_in(void *state, struct principal *principal, const struct status *refusal);
void mqtt_on_recalled(void *context, const struct session_recall *recall);

/* Takes the steps towards CONNACK whose confirms have come. */
void mqtt_continue_handshake(struct mqtt_client *client);
void mqtt_free_handshake(struct mqtt_client *client);

/* The client id of the CONNECT, until CONNACK. Else empty. */
struct slice mqtt_asked_id(const struct mqtt_client *client);

/* A session expiry interval in milliseconds, within the broker's limit. */
int64_t mqtt_expiry_ms(const struct mqtt_client *client, uint32_t seconds);

/* answers.c */

/* Returns a request whose confirm or refusal sends a PUBACK, PUBREC, PUBREL or PUBCOMP. */
struct request *mqtt_answer(struct mqtt_client *client, enum mqtt_type type, uint16_t packet_id);

/* Refuses such a request with a code of the protocol's own choosing. */
void mqtt_refuse_answer(struct request *request, const struct mqtt_fault *fault);
void mqtt_write_answer(struct mqtt_client *client, enum mqtt_type type, uint16_t packet_id,
		       enum mqtt_reason reason, struct slice text);
void mqtt_abandon_answers(struct mqtt_client *client);

/* incoming.c */

bool mqtt_handle_publish(struct mqtt_client *client, const struct mqtt_packet *packet,
			 struct mqtt_fault *fault);
void mqtt_handle_pubrel(struct mqtt_client *client, uint16_t packet_id);

/* Converts a PUBLISH or a will. The address borrows from `name`. NULL if it is refused. */
struct message *mqtt_read_message(const struct mqtt_client *client,
				  const struct mqtt_publication *publication, struct buffer *name,
				  struct address *address, struct mqtt_fault *fault);

/* aliases.c */

/* Stores or applies the publication's topic alias. */
bool mqtt_resolve_alias(struct mqtt_client *client, struct mqtt_publication *publication,
			struct mqtt_fault *fault);

/* The alias under which to send the topic, or 0. Sets `*is_new` if the client must learn it. */
uint16_t mqtt_alias_for(struct mqtt_client *client, struct slice topic, bool *is_new);
void mqtt_free_aliases(struct mqtt_client *client);

/* subscriptions.c */

bool mqtt_handle_filters(struct mqtt_client *client, const struct mqtt_packet *packet,
			 struct mqtt_fault *fault);
void mqtt_abandon_filter_answers(struct mqtt_client *client);

/* sources.c */

/* The request may be NULL. The consumer gets nothing until its prefetch is set. */
void mqtt_open_backlog(struct mqtt_client *client, bool clean_start, struct request *request);

/* The share takes the place of any with the same filter. It has no consumer until it is opened. */
struct mqtt_share *mqtt_add_share(struct mqtt_client *client,
				  const struct topic_filter_spec *filter);
void mqtt_open_share(struct mqtt_share *share, struct request *request);

/* A share that is closing gets no more, and ends once its deliveries are finished. */
void mqtt_close_share(struct mqtt_share *share);
void mqtt_close_share_of(struct mqtt_client *client, const struct topic_filter_spec *filter);
void mqtt_end_closed_shares(struct mqtt_client *client);

/* Call after the session has ended. */
void mqtt_free_shares(struct mqtt_client *client);

static inline struct mqtt_share *mqtt_share_of(struct mqtt_source *source)
{
	return source->is_shared ? CONTAINER_OF(source, struct mqtt_share, source) : NULL;
}

/* outgoing.c */

void mqtt_deliver(void *context, const struct envelope *envelope, struct delivery_info info);

/* Sends the held deliveries that can go. Only from receive(). */
void mqtt_send_held(struct mqtt_client *client);
void mqtt_free_deliveries(struct mqtt_client *client);

/* in_flight.c */

/* Whether the packet ids of the source's deliveries with QoS 2 are stored. */
static inline bool mqtt_stores_packets(const struct mqtt_source *source)
{
	return !source->is_shared && source->client->lasts;
}

/* The id under which an earlier connection sent the delivery, or NULL. */
struct in_flight *mqtt_find_reserved(const struct mqtt_client *client, uint64_t tag);

/* Takes a free id. One that follows from the entry's position is mostly the same on a resend. */
struct in_flight *mqtt_take_packet_id(const struct mqtt_source *source, uint64_t position);
void mqtt_recall_packet(struct mqtt_client *client, struct packet_note note);

/* Sends PUBREL again for the ids that an earlier connection has left at that stage. */
void mqtt_resend_releases(struct mqtt_client *client);

/*
 * Call before the session ends. What a clean session has got from a shared filter with QoS 2 must
 * not go to another member, so it becomes a dead letter.
 */
void mqtt_abandon_shared_exchanges(struct mqtt_client *client);

/* Handles PUBACK, PUBREC and PUBCOMP. */
bool mqtt_handle_acknowledgement(struct mqtt_client *client, enum mqtt_type type,
				 const struct mqtt_answer *answer, struct mqtt_fault *fault);
