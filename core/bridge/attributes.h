/*
 * The attributes that an operator sets on a bridge, and their validation. Any thread. A member's
 * name is also its name in the API.
 */
#pragma once

#include "base/limits.h"
#include "broker/attributes/attribute_schema.h"
#include "format/endpoint.h"
#include "message/name.h"

enum direction {
	DIRECTION_PULL,
	DIRECTION_PUSH,
};

enum {
	BRIDGE_TEXT_BYTES = 1024
};

struct bridge_attributes {
	uint64_t own;

	int64_t direction;
	char url[BRIDGE_TEXT_BYTES + 1];
	char remote[BRIDGE_TEXT_BYTES + 1];
	int64_t remote_type;
	char local[LIMIT_NAME_BYTES + 1];
	int64_t local_type;
	char selector[LIMIT_SELECTOR_BYTES + 1];
	char user[LIMIT_NAME_BYTES + 1];
	char password[LIMIT_PASSWORD_BYTES + 1];
	char virtual_host[LIMIT_NAME_BYTES + 1];
	char ca_file[BRIDGE_TEXT_BYTES + 1];
	int64_t window;
	int64_t remembered_ids;
	int64_t heart_beat_ms;
	int64_t reconnect_delay_ms;
	int64_t reconnect_max_delay_ms;
};

extern const struct schema bridge_schema;

struct bridge_url {
	bool is_amqp; /* false for STOMP */
	bool tls;
	struct endpoint endpoint;
};

bool bridge_url_parse(const char *text, struct bridge_url *url, struct status *status);

struct address bridge_local_address(const struct bridge_attributes *attributes);

/* A bridge that pushes from a topic has a durable subscription on this broker. */
static inline bool bridge_pushes_from_topic(const struct bridge_attributes *attributes)
{
	return attributes->direction == DIRECTION_PUSH &&
	       attributes->local_type == DESTINATION_TOPIC;
}

/* A bridge that pulls from a topic has a durable subscription on the remote broker. */
static inline bool bridge_pulls_from_topic(const struct bridge_attributes *attributes)
{
	return attributes->direction == DIRECTION_PULL &&
	       attributes->remote_type == DESTINATION_TOPIC;
}
