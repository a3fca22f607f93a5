/*
 * The management service of a cluster: any node takes any request. Private to http. Loop thread.
 *
 * The node that is asked checks the login. If the route's `home` is another node, it passes the
 * request on as a commission, which that node carries out as an errand: an exchange without a
 * connection. A route with a `merge` goes to every node, and each answers for its own share.
 */
#pragma once

#include <event2/event.h>

#include "http/exchange.h"
#include "http/note.h"

struct network {
	struct courier courier;
	struct http_server *server;
	struct cluster *cluster;

	struct id_map commissions; /* by number */
	struct list all_commissions;
	uint64_t last_number;
	struct event *on_retry;
	bool retry_is_due;

	struct id_map errands; /* by their askers' numbers, which tell the seat */
	struct list all_errands;
	struct list due_errands;
};

/* network.c */
struct network *network_create(struct http_server *server);

/* Drops the errands. Free it after every exchange. */
void network_close(struct network *network);
void network_free(struct network *network);
void network_run(struct network *network);

/* commission.c */

/* Has the request handled where it belongs. */
void commission_begin(struct exchange *exchange);

/* Whether it has yet to hear from its home. */
bool commission_is_pending(const struct exchange *exchange);
void commission_upload(struct exchange *exchange, struct slice part);
void commission_end(struct exchange *exchange);

/* Answers the exchange with the answer to another route, which gets that body and no query. */
void commission_redirect(struct exchange *exchange, const struct http_route *route,
			 struct slice body);

void commissions_take(struct network *network, unsigned node_index, const struct note *note,
		      struct slice encoded);
void commissions_lose_seat(struct network *network, unsigned node_index);
void commissions_retry(struct network *network);

/* errand.c */
struct errand {
	struct link link;
	struct link due;
	struct exchange *exchange;
	struct buffer headers;
	struct buffer answer; /* its body, unless that is a stream */
	bool saw_password;
	bool busy; /* it is suspended */

	/* Of another node's. */
	uint64_t number;
	slot_set slots; /* that were served when it began */
	bool owes_ready;
	bool answered;
	bool wanted;

	/* Of one that this node gives itself. */
	void (*done)(struct errand *errand);
	void *context;
};

/* The caller may change its exchange, and must then begin a commission for that. */
struct errand *errand_create(struct network *network, const struct http_route *route,
			     struct principal *principal, struct slice peer);
void errand_free(struct errand *errand);
void errand_wake(struct errand *errand);

/* The request of another node is not this one's. */
void errand_decline(struct errand *errand);

void errands_take(struct network *network, const struct note *note);
void errands_lose_seat(struct network *network, unsigned node_index);
void errands_run(struct network *network);
