/*
 * One send of a session, from its arrival until it is completed or refused. Loop thread.
 * Every send is answered exactly once. In between it may be parked; see flow_control.h.
 */
#pragma once

#include "broker/ingress/enqueue.h"
#include "broker/session/session_state.h"

struct send {
	struct session *session;
	struct transaction *transaction; /* may be NULL */
	struct request *request;         /* may be NULL */
	struct enqueue enqueue;
	uint16_t packet_id; /* as in struct send_spec */

	/* These two flags are those of struct send_spec. */
	bool refuse_at_commit;
	bool refusal_fails_commit;
	bool wants_no_confirm; /* the client believes it sent; never set in a transaction */

	/* While the send is parked. */
	uint64_t waits_for_id; /* the destination in whose line it waits */
	size_t message_bytes;  /* as they count against its session's limit */
	size_t resident_bytes; /* the part of those that is in memory */
	struct link in_line;
	struct link in_session;
	struct link in_transaction;
};

/* As enqueue_admit(), for a send that may wait. Arms a retry if it waits for memory or disk. */
bool send_admit(struct send *send, struct admission *admission, struct status *status);

/*
 * Applies a send that was just admitted, adds it to its transaction, or drops it as a duplicate.
 * Then answers and frees it. If its transaction was waiting to complete, that may end here too.
 */
void send_complete(struct send *send, uint64_t changes_before);

/* Refuses and frees the send. As for send_complete(), its transaction may end. */
void send_refuse(struct send *send, const struct status *reason);

/* The send must not be parked. */
void send_free(struct send *send);
