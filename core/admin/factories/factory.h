/*
 * A connection factory: named settings for JMS clients, and their rendering as a URL and as
 * jndi.properties. Any thread.
 */
#pragma once

#include "base/limits.h"
#include "broker/attributes/attribute_schema.h"
#include "message/name.h"

enum {
	FACTORY_ADDRESSES_BYTES = 1024
};

struct factory_attributes {
	uint64_t own;

	char addresses[FACTORY_ADDRESSES_BYTES + 1]; /* empty for null */
	int64_t tls;
	char client_id[LIMIT_NAME_BYTES + 1];
	int64_t xa;
	int64_t prefetch;
	int64_t reconnect;
	int64_t reconnect_attempts;
	int64_t reconnect_delay_ms;
	int64_t reconnect_max_delay_ms;
	int64_t max_redeliveries;
	int64_t redelivery_delay_ms;
};

extern const struct schema factory_schema;

struct factory {
	uint64_t id;
	char name[LIMIT_NAME_BYTES + 1];
	struct factory_attributes attributes;
};

/* This broker's messaging addresses as a client would use them, separated by commas. */
struct factory_default_address {
	struct buffer text;
	bool tls;
};

bool factory_check_name(struct slice name, struct status *status);

/* Appends the URL for ActiveMQ's client. `own` is used if the factory has no addresses. */
void factory_add_url(struct buffer *out, const struct factory *factory,
		     const struct factory_default_address *own);

/* Appends the part of a jndi.properties that binds the factory. */
void factory_add_jndi(struct buffer *out, const struct factory *factory,
		      const struct factory_default_address *own);

/*
 * Appends a destination's binding as "queue/NAME" or "topic/NAME", and as plain NAME unless that is
 * `taken`.
 */
void factory_add_binding(struct buffer *out, const struct factory *factory, struct address address,
			 bool taken);
