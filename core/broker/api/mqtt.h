/*
 * The calls that keep an MQTT session in the broker, beside those of session.h. Loop thread. The
 * session must have been opened with `is_mqtt`.
 *
 * A connection calls mqtt_connect() first. It then consumes from its backlog, which all of its
 * filters feed, by subscribing to mqtt_session_address(). For each shared filter it has one more
 * consumer, whose address is the pattern and whose `shared_name` is the group.
 */
#pragma once

#include "broker/api/session.h"
#include "message/mqtt/qos.h"

struct will_spec {
	struct address address;
	struct message *message; /* NULL if there is no will; the broker takes its own reference */
	int64_t delay_ms;
};

struct mqtt_connect_spec {
	bool clean_start;
	bool lasts; /* the session is to outlive the connection */
	struct will_spec will;
};

/* As MQTT numbers them. */
enum retain_handling {
	RETAINED_ALWAYS,
	RETAINED_IF_NEW,
	RETAINED_NEVER,
};

struct filter_options {
	enum qos qos;
	bool no_local;
	bool retain_as_published;
	enum retain_handling retain_handling;
	uint32_t subscription_id; /* or 0 */
};

struct topic_filter_spec {
	struct slice pattern;
	struct slice group; /* empty unless the filter is shared */
	struct filter_options options;
};

/* How far a delivery with QoS 2 has come. */
enum packet_stage {
	PACKET_SENT,     /* the client may have the message under that id */
	PACKET_RECEIVED, /* it has said so, and the message has left the backlog */
	PACKET_COMPLETE, /* the id is free again */
};

struct packet_note {
	uint16_t packet_id;
	enum packet_stage stage;
	uint64_t tag; /* of the delivery */
};

/* One fact about the session as an earlier connection left it; see the `recalled` event. */
struct session_recall {
	enum recall_kind {
		/* From mqtt_connect(). */
		RECALL_LASTING, /* the connection must use the lasting backlog, if only to end it */
		RECALL_SHARED_FILTER,

		/* From subscribing to a lasting backlog. */
		RECALL_RESUMED,
		RECALL_PACKET,
	} kind;
	struct topic_filter_spec filter;
	struct packet_note packet;
};

/* Ends any other connection with the client id, settles that one's will, and stores the new one. */
void mqtt_connect(struct session *connection, const struct mqtt_connect_spec *spec,
		  struct request *request);

/* Sets how long after the connection's end the will is sent. NEVER_MS discards it. */
void mqtt_delay_will(struct session *connection, int64_t delay_ms);

/* Sets how long a lasting session outlives the connection. */
void mqtt_set_expiry(struct session *connection, int64_t expiry_ms);

/* Adds a filter, or replaces its options. The session must be consuming from its backlog. */
void mqtt_add_filter(struct session *connection, const struct topic_filter_spec *spec,
		     struct request *request);

/* Refuses with STATUS_NOT_FOUND if the session has no such filter. */
void mqtt_remove_filter(struct session *connection, const struct topic_filter_spec *spec,
			struct request *request);

/* Forgets the `packet_id` of a send. Refuses with STATUS_NOT_FOUND if that is unknown. */
void mqtt_release(struct session *connection, uint16_t packet_id, struct request *request);

/*
 * Stores the stage of a delivery from a lasting backlog. PACKET_RECEIVED acknowledges the delivery
 * in the same commit.
 */
void mqtt_note_packet(struct session *connection, struct packet_note note, struct request *request);

/*
 * Settles a delivery of a shared filter by moving its message to the session's lasting backlog, so
 * that no other member can get it while its exchange with QoS 2 is unfinished.
 */
void mqtt_adopt(struct session *connection, uint64_t tag, uint32_t subscription_id,
		bool keeps_retain_flag, struct request *request);
