/*
 * The links between simulated nodes. A link behaves as TCP does: its bytes keep their order, and
 * arrive late, in pieces or, once it is reset, not at all. A cut holds them up in one direction.
 */
#pragma once

#include "proto/connector.h"

struct node;

/* One node's side of the network. */
struct network_interface {
	struct connector connector;
	struct list sockets;
	struct list connects;
};

void network_init(struct node *node);

/* When network_receive() next has work for the node, or NEVER_MS. */
int64_t network_next_ms(const struct node *node);

/* In the node's turn: completes connects, passes on input, and sends heart-beats. */
void network_receive(struct node *node);

/* Breaks the links between two nodes. Each end learns of it at a different time. */
void network_reset(struct node *node, const struct node *other);

/* Closes all of the node's links. If it is `silent`, the other ends are left to time out. */
void network_close_all(struct node *node, bool silent);
