/*
 * The inside of a session, for the broker and for operators' views. Protocols use session.h.
 * Loop thread. A session reaches destinations and entries by id, and holds no pointer to one.
 */
#pragma once

#include "broker/api/session.h"
#include "broker/queue/queue.h"

/* What the session layer keeps for the broker as a whole. */
struct sessions {
	struct broker *broker;
	struct list all;    /* by id */
	size_t local_count; /* of those with a client on this node */
	size_t orphaned_count;
	struct name_map by_client_id;
	struct name_map by_identity;
	struct list wildcard_consumers; /* of queues */
	struct list temporary_watchers;
	uint64_t last_tag;
	size_t prepared_bytes; /* of the sends in prepared transactions */
	struct task break_deadlocks;
	struct log_throttle release_log; /* see release_loop.h */
};

struct session {
	struct link link; /* in the broker, until it ends */
	struct broker *broker;
	uint64_t id;
	const struct session_events *events;
	void *context;

	const char *protocol;
	char *peer;
	const char *bridge; /* the name of the bridge that pushes through it, or NULL */
	struct principal *principal;
	char *client_id;
	bool own_temporary_names;
	bool shares_client_id;
	struct sender sender;
	struct named by_client_id; /* no name unless it holds the id alone */
	struct named by_identity;
	struct buffer identity; /* with its user */
	bool resends;
	bool resumes;
	bool is_node_session;
	bool orphaned;           /* it has no client, and frees itself; see orphaned_sends.h */
	bool remote;             /* its client is on another node */
	bool consumes_elsewhere; /* on other nodes */
	int64_t stuck_elsewhere_until_ms; /* steady; see deadlock.h */
	int64_t opened_ms;
	uint64_t sent;
	uint64_t delivered;

	struct list consumers;
	size_t consumer_count;
	struct id_map deliveries; /* by tag */
	uint64_t tags_from;       /* a lower tag went to an earlier connection */
	uint64_t highest_delivered_id;
	bool writable;

	struct list transactions;
	size_t transaction_count;
	size_t transaction_bytes;
	struct list branch_memberships; /* in XA branches */

	struct list parked_sends;
	size_t parked_bytes;
	struct task resume;
	bool held_back; /* session_may_send() said no */
	struct request *drain;

	id_set produced_to;
	size_t prune_produced_at;
	id_set temporaries;
	struct link among_watchers; /* of temporary destinations */
	uint64_t latest_batch;      /* that holds one of its changes */
};

void sessions_init(struct broker *broker);

/* Before the broker is freed: ends the sessions that have no client. */
void sessions_terminate_orphans(struct broker *broker);

/* No session may be left. */
void sessions_free(struct broker *broker);

static inline bool session_consumes(const struct session *session)
{
	return session->consumer_count || session->consumes_elsewhere;
}

/* Notes the journal's state at the start of a step, for session_answer(). */
static inline uint64_t session_change_count(const struct session *session)
{
	return session->broker->journal.change_count;
}

/* Answers a step that succeeded. If it changed nothing stored, it waits only for earlier ones. */
void session_answer(struct session *session, uint64_t changes_before, struct request *request);

/* Answers a step that repeats an earlier one, whose changes may still be on their way to disk. */
void session_answer_when_durable(struct session *session, struct request *request);

void session_refuse(struct session *session, struct request *request, const struct status *reason);

/* Counts the session among the producers of those destinations, unless one admits no more. */
bool session_produce_to(struct session *session, const id_set *destination_ids,
			struct status *status);

/* A waiting send has left the session's list. */
void session_unparked(struct session *session);

/* Another session may have it from now on. */
void session_release_client_id(struct session *session);

/* Ends the session, blaming no message, and tells its protocol why. */
void session_terminate(struct session *session, const struct status *reason);

struct session *session_find(const struct broker *broker, uint64_t id);

/* The session's check of a right. Its own temporary destinations need no grant. */
bool session_require(const struct session *session, enum right right, struct address address,
		     struct status *status);

/* After a change of rights: ends each session that is doing what it no longer may. */
void sessions_recheck_rights(struct broker *broker);
void session_recheck_rights(struct session *session);
