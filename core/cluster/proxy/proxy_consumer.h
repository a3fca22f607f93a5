/*
 * A proxy's consumers. Loop thread.
 *
 * A consumer has an attachment to the node that serves its destination. A consumer of a list has
 * one for each member, and a wildcard over queues has one on every node. When a destination changes
 * owner, its attachment follows it without the client noticing.
 *
 * A consumer's demand is its prefetch, its credit and its pending pull. Each attachment is sent the
 * whole demand.
 */
#pragma once

#include "cluster/proxy/pipeline.h"

struct proxy_attachment {
	struct link link;
	struct link detached_link;
	struct proxy_consumer *consumer;
	uint64_t number;             /* changes each time it is attached */
	int node_index;              /* -1 while it is detached */
	uint64_t received;           /* deliveries, since it was attached */
	uint64_t received_to_settle; /* those of them that were tracked */
	struct id_map deliveries;    /* by the node session's tag */
	bool exhausted;              /* the node has nothing for the current demand */
	struct address address;

	/* Scratch: this attachment's share of the settlement that is being sent. */
	const struct proxy_delivery *first;
	const struct proxy_delivery *last;
	uint64_t count;

	char name[]; /* what `address` borrows from */
};

struct proxy_consumer {
	struct link link;
	struct proxy *proxy;
	uint64_t number;
	void *context;                /* NULL once the protocol has closed the consumer */
	struct blob *subscribe_frame; /* the encoded FRAME_SUBSCRIBE, for each attachment */
	enum ack_mode ack_mode;
	bool is_on_every_node; /* it consumes from queues by wildcard, or from advisory topics */
	bool is_non_durable_subscriber; /* so the loss of an attachment loses messages */
	struct list attachments;
	size_t attachment_count;
	struct list deliveries; /* oldest first */

	/* The demand. */
	uint32_t prefetch;
	uint32_t credit;
	bool draining;
	bool pulling;
	int64_t pull_until_ms;
	uint64_t demand_version;
};

/* A delivery that its node session has not released yet. */
struct proxy_delivery {
	struct link link;
	struct proxy_attachment *attachment;
	uint64_t tag;      /* by which the client knows it */
	uint64_t node_tag; /* by which the node session knows it; differs only for ACK_RANGES */
};

static inline struct proxy_consumer *proxy_consumer_of(struct consumer *consumer)
{
	return (struct proxy_consumer *)consumer;
}

/* Attaches each detached attachment that has a route. */
void proxy_consumers_reattach(struct proxy *proxy);

void proxy_consumers_on_node_joined(struct proxy *proxy, unsigned node_index);

/* False if the client held a message from that node, or may miss one. */
bool proxy_consumers_on_node_lost(struct proxy *proxy, unsigned node_index);
void proxy_consumers_free(struct proxy *proxy);

/* Whether the protocol still takes events for the consumer. */
bool proxy_consumer_is_open(const struct proxy_consumer *consumer);

/* Tells the protocol at once, and frees the consumer after the settlements in the backlog. */
void proxy_consumer_cancel(struct proxy_consumer *consumer, const struct status *reason);

/* Detaches, to follow the destination to its new owner. A wildcard's attachment is freed. */
void proxy_attachment_reroute(struct proxy_attachment *attachment);

/* Starts a new version of the demand, so that a FRAME_EXHAUSTED for an older one is ignored. */
void proxy_demand_invalidate(struct proxy_consumer *consumer);
void proxy_demand_send(struct proxy_consumer *consumer);

/* Ends a pull or a drain if every attachment is exhausted. */
void proxy_demand_check_exhausted(struct proxy_consumer *consumer);

void proxy_delivery_free(struct proxy *proxy, struct proxy_delivery *delivery);

/* Handles FRAME_DELIVER, FRAME_RELEASED, FRAME_EXHAUSTED and FRAME_CANCELLED. */
void proxy_consumers_receive(struct proxy *proxy, unsigned node_index, const struct frame *frame);

/* Reopens a node session's window for deliveries, if the client's socket can take more. */
void proxy_reopen_window(struct proxy *proxy, unsigned node_index);
