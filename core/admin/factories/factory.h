/*
 * A connection factory: named settings for JMS clients, and the text that hands them over.
 * Any thread.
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

/* How a client reaches this broker. */
struct own_address {
	struct buffer text;
	bool tls;
};

bool factory_check_name(struct slice name, struct status *status);

/* Adds the URL for ActiveMQ's client. `own_address` serves if the factory names none. */
void factory_add_url(struct buffer *out, const struct factory *factory,
		     const struct own_address *own);

/* Adds the start of a jndi.properties. */
void factory_add_jndi(struct buffer *out, const struct factory *factory,
		      const struct own_address *own);

/* Adds a destination to that. Unless its name is `taken`, it is bound under that alone too. */
void factory_add_binding(struct buffer *out, const struct factory *factory, struct address address,
			 bool taken);
