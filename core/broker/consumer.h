/*
 * A consumer: a session's wish for messages, with a tap on each queue that can meet it.
 * Loop thread. Only a wildcard consumer of queues has other than one tap.
 */
#pragma once

#include "broker/delivery.h"
#include "broker/session_state.h"

struct consumer {
	struct link link;            /* in its session */
	struct link among_wildcards; /* if it is one */
	struct session *session;
	void *context;
	enum destination_type type;
	char *name; /* as it asked */

	struct selector *selector; /* on a topic, the subscription has it instead */
	enum ack_mode ack_mode;
	uint32_t prefetch;
	int64_t redelivery_delay_ms;

	struct list taps;
	struct list starved_taps; /* whose queues found it without room */
	struct list deliveries;
	uint32_t unsettled;
};

static inline bool consumer_has_room(const struct consumer *consumer)
{
	return consumer->session->writable && consumer->unsettled < consumer->prefetch;
}

/* If it has room, tells the queues that found it without. */
void consumer_offer_room(struct consumer *consumer);

/* Gives back what it holds, and frees it. */
void consumer_close(struct consumer *consumer, enum ending ending);

/* Taps a new queue for each wildcard consumer that it matches. */
void consumers_attach_wildcards(struct queue *queue);

/* Takes every tap off a queue that is going. Consumers that named it are cancelled. */
void consumers_cancel(struct queue *queue, const struct status *reason);

/* Whether it has a consumer other than by wildcard. */
bool consumers_use_by_name(const struct queue *queue);
