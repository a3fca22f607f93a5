/*
 * One node's store port and lease port, on the shared database.
 *
 * Like the PostgreSQL store, it has three connections that work independently of each other and of
 * the node's turns. Each takes time to reach the database and to answer, and each can be cut.
 */
#pragma once

#include "broker/ports/lease_port.h"

struct node;

enum store_role {
	STORE_WRITER,
	STORE_READER,
	STORE_LEASE_POLLER,
	STORE_ROLE_COUNT,
};

enum store_cut {
	STORE_CUT_HANGS,         /* requests and answers are held up */
	STORE_CUT_LOSES_ANSWERS, /* requests are carried out, but the connection breaks afterwards
				  */
	STORE_CUT_REFUSES,       /* nothing gets through, and the node is told so at once */
};

struct store_connection {
	struct list waiting;
	struct list current; /* one read, one lease poll, or a group of batches */
	struct list answered;
	enum {
		REQUEST_SENT,
		REQUEST_ACTED, /* a lease poll, between its two transactions */
		REQUEST_EXECUTED,
	} stage;
	int64_t due_ms; /* when the current request takes its next step */
	bool is_broken; /* it must connect again, and will then verify the lease */
	enum store_cut cut;
	int64_t cut_until_ms;
};

struct store_client {
	struct store_port port;
	struct lease_port lease_port;
	struct node *node;
	struct store_connection connections[STORE_ROLE_COUNT];
};

/* Takes a new lease. Any cuts of the node's earlier connections are lifted. */
void store_client_open(struct store_client *client, struct node *node, struct slice node_info);

/* When store_client_advance() next has work, or NEVER_MS. */
int64_t store_client_next_ms(const struct store_client *client);

/* Takes one step of one connection. */
void store_client_advance(struct store_client *client);

/* Whether the port's `poll` would answer anything, or fail. */
bool store_client_has_answers(const struct store_client *client);

/* Call when the node is killed: a commit that is on its way may still be stored. */
void store_client_kill(struct store_client *client);

/* Answers all that a killed node has asked, without the database, so that it can be freed. */
void store_client_discard(struct store_client *client);
