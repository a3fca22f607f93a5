/*
 * Decodes the packets that a client sends, and refuses what the specification forbids. Any thread.
 * The results borrow from the packet.
 */
#pragma once

#include "message/mqtt/qos.h"
#include "proto/mqtt/codec/properties.h"

/* A PUBLISH, or a will. */
struct mqtt_publication {
	struct slice topic; /* empty if an alias stands for it */
	struct slice payload;
	enum qos qos;
	bool retain;
	uint16_t packet_id;
	struct mqtt_properties properties;
};

struct connect_packet {
	enum mqtt_version version; /* set even if the rest is refused; 0 if it is unknown */
	bool is_bridge;            /* Mosquitto's sign that the client is another broker */
	bool clean_start;
	uint16_t keep_alive_s;
	struct mqtt_properties properties;
	struct slice client_id;
	bool has_will;
	struct mqtt_publication will;
	struct slice user;
	struct slice password;
};

/* PUBACK, PUBREC, PUBREL and PUBCOMP. DISCONNECT and AUTH are the same without a packet id. */
struct mqtt_answer {
	uint16_t packet_id;
	uint8_t reason;
	struct mqtt_properties properties;
};

/* A SUBSCRIBE or an UNSUBSCRIBE. */
struct filters_packet {
	uint16_t packet_id;
	struct mqtt_properties properties;
	size_t count;
	bool has_options;
	struct reader filters; /* for mqtt_next_filter() */
};

struct requested_filter {
	struct slice text;
	enum qos qos;
	bool no_local;
	bool retain_as_published;
	uint8_t retain_handling;
};

/* Checks the flags of the fixed header. Call before decoding the packet. */
bool mqtt_check_flags(const struct mqtt_packet *packet, enum mqtt_version version,
		      struct mqtt_fault *fault);

bool mqtt_decode_connect(struct slice body, struct connect_packet *connect,
			 struct mqtt_fault *fault);
bool mqtt_decode_publish(const struct mqtt_packet *packet, enum mqtt_version version,
			 struct mqtt_publication *publication, struct mqtt_fault *fault);
bool mqtt_decode_answer(const struct mqtt_packet *packet, enum mqtt_version version,
			struct mqtt_answer *answer, struct mqtt_fault *fault);
bool mqtt_decode_filters(const struct mqtt_packet *packet, enum mqtt_version version,
			 struct filters_packet *filters, struct mqtt_fault *fault);

bool mqtt_next_filter(struct filters_packet *filters, struct requested_filter *filter);

/* Splits `$share/GROUP/FILTER`, and checks the wildcards. The group is empty for any other. */
bool mqtt_parse_filter(struct slice text, struct slice *group, struct slice *filter,
		       struct status *status);
