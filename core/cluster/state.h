/*
 * The inside of a cluster, and what its parts call of each other. Private to core/cluster.
 *
 * A client's session is a `proxy` on the node that it is connected to, with a `leg` on each node
 * that it has dealings with. A leg is an ordinary session of that node's broker. Proxies reach
 * their own node's legs by a link too, which only lacks the socket, so there is one way for all.
 */
#pragma once

#include "broker/partition/partition.h"
#include "broker/partition/two_phase_commit.h"
#include "cluster/cluster.h"
#include "cluster/link/frame.h"

/* A link to a node, which may be this one. */
struct peer {
	struct cluster *cluster;
	struct transport *transport; /* NULL for this node */
	bool joined;                 /* and not yet dropped */
	bool dropped;
	bool has_greeted; /* we have */
	unsigned node_index;
	uint64_t epoch;
	struct buffer out;
	slot_set serving;
	bool draining;
	uint64_t heard;      /* the last news that it is known to have */
	uint64_t owed_news;  /* that it waits for us to hear */
	uint64_t present_at; /* the last roll call that it has answered */
	struct list legs;
	struct list replies;
};

/* What is known of the node in a seat, besides its lease. */
struct seat {
	struct cluster *cluster;
	struct peer *peer;
	uint64_t epoch;
	uint64_t beat;
	int64_t beat_seen_ms;
	struct dial dial;
	bool dialing;
	bool has_warned;
	int64_t dial_at_ms;
};

enum transfer_stage {
	TRANSFER_NONE,
	TRANSFER_HOLDING,    /* nothing more is delivered, so that what is out gets settled */
	TRANSFER_ANNOUNCING, /* until no call is on its way, and no part is in doubt */
	TRANSFER_STORING,
	TRANSFER_GIVING,
};

struct balance {
	struct task task;
	enum transfer_stage stage;
	slot_set plan[MAX_NODES]; /* by heir */
	slot_set moving;          /* all of those */
	int64_t until_ms;
	int64_t next_try_ms;
	int64_t backoff_ms;
	struct request waiting;
	struct request adoption;
	slot_set adopting;
	struct list drains; /* their requests */
};

struct cluster {
	struct cluster_options options;
	struct lease_port *lease_port;
	struct broker *broker; /* once it has started */
	struct dialer *dialer;
	struct rpc_channel *courier;
	int64_t started_ms; /* steady, as are all its times */
	bool draining;
	bool stopping;

	/* See lease.c. */
	struct task tick;
	struct lease_poll look;
	bool looking;
	bool wants_look;
	int64_t look_ms;        /* when the latest was asked for */
	int64_t answered_ms;    /* the same, of the latest that was answered */
	int64_t valid_until_ms; /* its lease */
	bool lapsed;
	ARRAY_OF(struct lease_row) leases;
	uint64_t changelog_number;
	uint64_t forgotten_epoch;
	struct list forgetters;
	struct buffer plain_addresses;
	struct buffer secure_addresses;

	/* See peer.c. */
	struct seat seats[MAX_NODES];
	struct peer self;
	struct dial reception;
	struct peer *servers[SLOT_COUNT];

	/* See changelog_commit.c. */
	struct list shipments;
	uint64_t published;
	uint64_t roll_number;
	struct list roll_calls;

	struct balance balance;

	/* See coordinator.c. */
	uint64_t fence_counter;
	struct id_map gatherings;
	struct list vote;
	uint64_t last_gathering;

	struct id_map legs; /* by session */
	struct list ended_legs;
	struct node_reply *fresh_reply; /* until it is answered, or another is made */

	struct id_map proxies_by_id;
	struct list proxies;
	struct list woken_proxies;
	struct list blocked_proxies;
	uint64_t rights_version;
	uint64_t last_tag;
};

static inline int64_t cluster_now_ms(const struct cluster *cluster)
{
	return broker_steady_ms(cluster->broker);
}

/* Declares the variable, and visits each peer that is joined, this node's own too. */
#define peers_each(each, cluster)                                                       \
	for (unsigned each##_seat = 0; each##_seat < MAX_NODES; each##_seat++)          \
		for (struct peer * (each) = (cluster)->seats[each##_seat].peer; (each); \
		     (each) = NULL)

/* lease.c */
void roster_start(struct cluster *cluster);
void roster_want_look(struct cluster *cluster);
void roster_review_lease(struct cluster *cluster);
const struct lease_row *roster_lease(const struct cluster *cluster, unsigned node_index);
bool roster_has_ended(const struct cluster *cluster, uint64_t epoch);
slot_set roster_owned(const struct cluster *cluster);

static inline int64_t roster_beat_ms(const struct cluster *cluster)
{
	return cluster->options.lease_ms / 12;
}

/* peer.c */
void peers_start(struct cluster *cluster);
void peers_review(struct cluster *cluster);
void peers_stop(struct cluster *cluster);
void peers_announce(struct cluster *cluster);
struct peer *peers_find(const struct cluster *cluster, uint64_t epoch);
void peer_send(struct peer *peer, const struct frame *frame);
void peers_broadcast(struct cluster *cluster, const struct frame *frame);
size_t peer_receive(struct peer *peer, struct slice input);

/* changelog_commit.c */
void barrier_commit(struct cluster *cluster, struct batch *batch);
void barrier_review(struct cluster *cluster);
void barrier_take(struct peer *peer, const struct frame *frame);

/* load_report.c */
void loads_tell(struct cluster *cluster);
void loads_forget_told(struct cluster *cluster);
void loads_take(struct cluster *cluster, const struct frame *frame);

/* rebalance.c */
void balance_start(struct cluster *cluster);
void balance_wake(struct cluster *cluster);
void balance_try_again(struct cluster *cluster);
bool balance_next_gift(const struct cluster *cluster, struct lease_poll *look);

/* The slots that it takes calls for. */
slot_set balance_open_slots(const struct cluster *cluster);

/* coordinator.c */
void pacts_gather(struct transaction *transaction);
void pacts_dismiss(struct transaction *transaction, const char *cause, enum return_to return_to);
void pacts_take_sealed(struct peer *peer, const struct frame *frame);
void pacts_lose_peer(struct peer *peer);

/* participant.c */
void parts_take(struct peer *peer, const struct frame *frame);
void parts_lose_peer(struct peer *peer);
bool parts_in_doubt(const struct cluster *cluster);

/* node_session.c */
void node_sessions_receive(struct peer *peer, const struct frame *frame);
void node_sessions_on_peer_lost(struct peer *peer);
void node_sessions_free_ended(struct cluster *cluster);

/* proxy.c */
void proxies_receive(struct peer *peer, const struct frame *frame);
void proxies_on_peer_joined(struct peer *peer);
void proxies_on_peer_lost(struct peer *peer);
void proxies_propagate_rights(struct cluster *cluster);
void proxies_on_addresses_changed(struct cluster *cluster);
void proxies_terminate(struct cluster *cluster, const struct status *reason);
void proxies_run(struct cluster *cluster);
void proxies_free(struct cluster *cluster);

/* pipeline.c */
void proxies_retry_unrouted(struct cluster *cluster);

extern const struct session_ops proxy_session_ops;
