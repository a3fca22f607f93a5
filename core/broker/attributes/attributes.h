/*
 * The attributes of a destination, declared once in a table. Any thread.
 */
#pragma once

#include "base/limits.h"
#include "broker/attributes/attribute_schema.h"

enum limit_behavior {
	LIMIT_FLOW_CONTROL,
	LIMIT_REJECT_NEWEST,
	LIMIT_REMOVE_OLDEST,
	LIMIT_REMOVE_LOW_PRIORITY,
	LIMIT_SAME, /* only in `non_durable_limit_behavior`: follow `limit_behavior` */
};

static inline bool limit_behavior_evicts(enum limit_behavior behavior)
{
	return behavior == LIMIT_REMOVE_OLDEST || behavior == LIMIT_REMOVE_LOW_PRIORITY;
}

enum paused_send {
	PAUSED_SEND_WAIT,
	PAUSED_SEND_REJECT,
};

enum traced_messages {
	TRACED_PERSISTENT,
	TRACED_ALL,
	TRACED_NONE,
};

/* The table in attributes.c describes each member. NO_LIMIT stands for null. */
struct attributes {
	/* A bit for each attribute that was set explicitly; see struct schema. */
	uint64_t own;

	int64_t max_messages;
	int64_t max_bytes;
	int64_t max_message_bytes;
	int64_t max_producers;
	int64_t max_consumers;
	int64_t max_active_consumers;
	int64_t limit_behavior;
	int64_t paused_send;
	int64_t no_acknowledge;
	int64_t ordered;
	int64_t local_only;
	struct slice forward_to;
	int64_t forward_only;
	char virtual_prefix[LIMIT_NAME_BYTES + 1]; /* empty for null */
	int64_t selector_aware;
	char last_value_key[LIMIT_NAME_BYTES + 1]; /* empty for null */
	int64_t history_messages;
	int64_t history_bytes;
	int64_t history_ms;
	int64_t trace;
	int64_t retain_ms;
	int64_t ack_timeout_ms;
	int64_t max_redeliveries;
	int64_t redelivery_delay_ms;
	double redelivery_multiplier;
	int64_t redelivery_max_delay_ms;
	char dead_letter_queue[LIMIT_NAME_BYTES + 1]; /* empty for null */
	int64_t dead_letter_expired;
	int64_t dead_letter_non_persistent;
	int64_t dead_letter_evicted;
	int64_t non_durable_max_messages;
	int64_t non_durable_max_bytes;
	int64_t non_durable_limit_behavior;
	int64_t non_durable_stall_ms;
};

extern const struct schema destination_schema;

/* Lifts the default limits of non-durable subscriptions if the topic has limits for all of them. */
void attributes_yield_default_limits(struct attributes *attributes);

/* Whether the destination or a policy sets `max_redeliveries`, even to its default. */
bool attributes_limit_redeliveries(const struct attributes *attributes);
