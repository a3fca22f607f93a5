/*
 * The state of a session, for the broker and for operators' views; protocols use api/session.h.
 * Loop thread. A session refers to destinations and entries by id, and holds no pointer to one.
 */
#pragma once

#include "broker/api/session.h"
#include "broker/ingress/enqueue.h"
#include "message/name_tree.h"

/* The consumers of queues by pattern. Their ids rise in the order that they subscribed. */
struct wildcard_consumers {
	struct name_tree patterns;
	struct id_map by_id;
	uint64_t last_id;
};

/* The state that all sessions of a broker share. */
struct sessions {
	struct broker *broker;
	struct list all;       /* sorted by id */
	size_t local_count;    /* sessions whose client is connected to this node */
	uint64_t opened_count; /* such sessions since the start, including those that have ended */
	size_t orphaned_count;
	struct name_map by_client_id;
	struct name_map by_identity;
	struct wildcard_consumers wildcard_consumers;
	struct list temporary_watchers; /* sessions that asked for `temporary` events */
	uint64_t last_tag;              /* the last delivery tag issued under ACK_RANGES */
	size_t prepared_bytes;          /* total size of the sends in prepared transactions */
	size_t committed_bytes;         /* likewise in pending commits */
	struct list pending_commits;    /* oldest first */
	ARRAY_OF(enqueue_array) unfreed_sends; /* of large transactions that have rolled back */
	struct task free_sends;
	struct task break_deadlocks;
	struct list tx_turns; /* see tx_turns.h */
	struct id_map tx_turns_by_destination;
	struct log_throttle release_log; /* see release_loop.h */
	struct log_throttle client_log;  /* see broker_warn_of_client() */
	struct list retained_copies;     /* see ingress/retained_copies.h */
	struct mqtt_sessions *mqtt;
};

/* Who is at the other end of a session. */
struct session_client {
	const char *protocol;
	char *peer;
	const char *bridge; /* the name of the bridge that pushes through the session, or NULL */
	char *id;           /* the JMS client id; may be empty */
	bool shares_id;     /* the id matches clients.shared_ids */
	struct named by_id; /* has a name only while the session holds the id exclusively */
	bool own_temporary_names; /* as in struct session_spec */
	bool is_mqtt;
};

/* How a client that reconnects is recognised. The flags are those of struct session_spec. */
struct session_failover {
	struct buffer identity; /* the user, and the client's own name for its connection */
	struct named by_identity;
	bool resends;
	bool resumes;
};

/* Zero in a broker that runs alone. */
struct session_cluster {
	bool is_node_session;    /* one node's part of a clustered client's session */
	bool remote;             /* the client is connected to another node */
	bool consumes_elsewhere; /* the client has consumers on other nodes */

	/* Steady clock. Until then the client counts as blocked on another node; see deadlock.h. */
	int64_t stuck_elsewhere_until_ms;
};

struct session_stats {
	int64_t opened_ms; /* wall clock */
	uint64_t sent;
	uint64_t delivered;
};

struct session_consumers {
	struct list all;
	size_t count;
	struct id_map deliveries; /* unsettled deliveries, by tag */
	uint64_t last_number;
	uint64_t first_tag; /* lower tags were issued before the session opened */
	uint64_t highest_delivered_id;
	bool writable; /* the connection can take more deliveries */
};

struct session_transactions {
	struct list local;
	struct list branch_memberships; /* the XA branches that the session has joined */
	struct list pending_commits;    /* oldest first; its sends and answers wait for them */

	/* The quota used by local transactions, and by unprepared branches that it began. */
	size_t count;
	size_t bytes;
};

/* See flow_control.h. */
struct session_flow {
	struct list parked_sends; /* in order of arrival */
	size_t parked_bytes;
	bool peer_closed;
	bool held_back;        /* session_may_send() returned false, so `resumed` is owed */
	struct request *drain; /* a session_drain() that waits for the parked sends, or NULL */
	struct task resume;
	struct send_account account;
};

struct session_producer {
	bool declares;    /* `declares_producers` of struct session_spec */
	struct list open; /* see advisories/producers.h */
	struct id_map open_by_number;

	id_set destination_ids; /* that count the session among their `producers` */
	size_t prune_at;        /* the count at which the ids of deleted destinations are dropped */
};

struct session_temporaries {
	id_set ids;
	struct link among_watchers;
};

struct session {
	struct link link; /* in `sessions->all`, until the session ends */
	struct broker *broker;
	uint64_t id;
	const struct session_events *events;
	void *context;
	struct principal *principal;
	struct sender sender;
	struct blob *actor;    /* the client, as the trace records it */
	bool orphaned;         /* has no client, and frees itself; see orphaned_sends.h */
	uint64_t latest_batch; /* the last journal batch that its answers must wait for */

	struct session_client client;
	struct session_failover failover;
	struct session_cluster cluster;
	struct session_stats stats;
	struct session_consumers consumers;
	struct session_transactions transactions;
	struct session_flow flow;
	struct session_producer producer;
	struct session_temporaries temporaries;
	struct mqtt_session *mqtt; /* set by mqtt_connect(), so only on the main slot's owner */
};

void sessions_init(struct broker *broker);

/* Ends and frees the sessions that have no client. Call before the broker is freed. */
void sessions_terminate_orphans(struct broker *broker);

/* Every session must have ended. */
void sessions_free(struct broker *broker);

static inline bool session_consumes(const struct session *session)
{
	return session->consumers.count || session->cluster.consumes_elsewhere;
}

/* Read this before an operation, and pass it to session_answer() afterwards. */
static inline uint64_t session_change_count(const struct session *session)
{
	return session->broker->journal.change_count;
}

/*
 * Answers a request that succeeded, once the session's own changes are durable. `changes_before`
 * shows whether this operation added to them. `request` may be NULL.
 */
void session_answer(struct session *session, uint64_t changes_before, struct request *request);

/*
 * Answers a request that succeeded, once every session's changes so far are durable. Use it when
 * the success rests on other work, as that of a duplicate send rests on the original.
 */
void session_answer_when_durable(struct session *session, struct request *request);

/* Answers with a refusal or, if `request` is NULL, raises the `refused` event. */
void session_refuse(struct session *session, struct request *request, const struct status *reason);

/* Counts the session as a producer of each destination. False if one is at `max_producers`. */
bool session_produce_to(struct session *session, const id_set *destination_ids,
			struct status *status);

/* The client's own id for its connection, or else one that is built in `scratch`. */
struct slice session_connection_id(const struct session *session, struct buffer *scratch);

/* Sets `actor`. Call again after changing what the session knows of its client. */
void session_describe_actor(struct session *session);

/* Lets another session use the client id. */
void session_release_client_id(struct session *session);

/* Ends a session from the broker's side, and raises `terminated`. No failure is counted. */
void session_terminate(struct session *session, const struct status *reason);

/* NULL if no open session has that id. */
struct session *session_find(const struct broker *broker, uint64_t id);

/* Checks a right of the session's user. Temporary destinations need no grant. */
bool session_require(const struct session *session, enum right right, struct address address,
		     struct status *status);

/* Call after rights have changed. Terminates each session that uses a right which it has lost. */
void sessions_recheck_rights(struct broker *broker);
void session_recheck_rights(struct session *session);
