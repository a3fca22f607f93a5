/*
 * The simulated clients. Each acts through the session_ops of one node at a time, in its turns.
 *
 * A client may give up a connection before the node notices. The old session then lives on beside
 * the new one, and what the node tells it is still checked.
 */
#pragma once

#include "broker/api/session_ops.h"
#include "sim/cluster/history.h"

struct node;

enum {
	/* One more client acts only once the faults have stopped, and consumes what is left. */
	FINAL_CONSUMER = CLIENT_COUNT,
};

struct client {
	struct sim *sim;
	int number;
	struct node *node;             /* that it is connected to, or will try next */
	struct connection *connection; /* or NULL */
	int64_t next_ms;
	bool has_connected;
};

struct held_delivery {
	uint64_t tag;
	uint64_t turn; /* in which the queue's owner sent it */
	struct copy_history *copy;
};

struct connection {
	struct link link; /* in its node */
	struct node *node;
	struct client *client;
	const struct session_ops *ops;
	struct session *session;
	struct list requests;
	bool is_terminated; /* by the node, so the outcome of every open request is in doubt */
	int64_t close_ms;   /* when the node closes it, or NEVER_MS while its client uses it */

	struct consumer *consumer;
	enum sim_place subscription; /* that the consumer takes from; NOWHERE for queues */
	enum ack_mode ack_mode;
	bool is_subscribed; /* the subscription is confirmed */
	bool must_pull;     /* the consumer has no prefetch and no pull under way */
	bool has_prefetch;
	ARRAY_OF(struct held_delivery) held;

	int tx;                          /* the number of its open transaction, or 0 */
	struct transaction *transaction; /* NULL for an XA branch */
	bool is_blocked;                 /* it awaits the answer to a step of a transaction */
};

struct client_request {
	struct request request;
	struct link link; /* in its connection */
	struct connection *connection;
	const char *verb;
	void (*check)(struct client_request *request, const struct status *refusal); /* or NULL */
	unsigned number; /* of the message or the transaction */
	struct held_delivery delivery;
	uint64_t asked_turn;
	bool read_only;
};

/* What the clients' one transaction manager knows of an XA branch. */
struct branch_log {
	uint64_t prepared_turn; /* when it learnt that the branch is prepared, or 0 */
	unsigned nodes_lost;    /* by then */
	bool is_in_doubt;       /* a prepare was asked for, and no decision is confirmed */
	enum {
		BRANCH_UNDECIDED,
		BRANCH_TO_COMMIT,
		BRANCH_TO_ROLL_BACK
	} decision;
	unsigned decisions_sent;
	uint64_t ended_turn;
	const struct connection *asker; /* awaits the answer to its prepare or decision; or NULL */
};

/* clients.c */

void clients_init(struct sim *sim);
int64_t clients_next_ms(const struct node *node);
void clients_act(struct node *node);

/* Sends the clients of a node that has gone down to another. */
void clients_leave_node(const struct node *node);

/* The client connects elsewhere, and its node closes the old connection some time later. */
void client_give_up(struct client *client);

/* connection.c */

/* False if the node refuses. */
bool connection_open(struct client *client);
void connection_close(struct connection *connection, enum ending ending);
void connections_close_all(struct node *node);

/* Copies the template, and gives the request to pass to the broker. */
struct client_request *connection_request(struct connection *connection,
					  struct client_request template);
void connection_send(struct connection *connection);

/* consumer.c */

/* `place` is a queue or a durable subscription, or NOWHERE for a random address. */
void connection_subscribe(struct connection *connection, enum sim_place place);
void connection_unsubscribe(struct connection *connection);
void connection_pull(struct connection *connection);

/* Settles a random one of the deliveries that it holds, if there is any. */
void connection_settle(struct connection *connection, enum outcome outcome);
void connection_on_delivery(void *context, const struct envelope *envelope,
			    struct delivery_info info);
void connection_on_cancelled(void *context, const struct status *reason);

/* transactions.c */

void connection_begin(struct connection *connection);
void connection_end_transaction(struct connection *connection);

/* Gives NULL outside a transaction. False if the open XA branch takes no more work. */
bool connection_get_transaction(const struct connection *connection,
				struct transaction **transaction);

/* Sends a decision for one branch that is in doubt. False if there is none to send. */
bool connection_decide_branch(struct connection *connection);
void connection_recover_branches(struct connection *connection);

/* Lets other connections decide the branches whose answers this one awaits. */
void connection_release_branches(const struct connection *connection);
