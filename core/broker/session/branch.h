/*
 * An XA branch: a transaction that several sessions may share, and that outlives them all once it
 * is prepared. Loop thread.
 */
#pragma once

#include "broker/api/xa.h"
#include "broker/session/transaction.h"

/* Stored: never renumber. Only the first two have a transaction. */
enum branch_state {
	BRANCH_ACTIVE,
	BRANCH_PREPARED,
	BRANCH_FORCED_COMMIT, /* by an operator; kept until the transaction manager forgets it */
	BRANCH_FORCED_ROLLBACK,
	/* Rolled back before it was prepared. Kept a while, so that no part of it starts anew. */
	BRANCH_ABORTED,
	BRANCH_STATE_COUNT,
};

extern const char *const branch_state_names[];

/* What a branch's transaction does or did, for operators. */
struct branch_summary {
	uint64_t sends;
	uint64_t acknowledgements;
	struct buffer destinations; /* by name, since they may go; see branch_next_destination() */
};

struct branch {
	struct named named; /* the encoded xid */
	struct link link;
	struct broker *broker;
	uint64_t id;
	struct xid xid;
	unsigned slot;           /* in a cluster, it goes with that */
	uint64_t distributed_id; /* not 0 if it is only a part, and has no xid; see
				  * two_phase_commit.h
				  */
	uint64_t fence_counter;  /* of a part that is not stored: its node's, when it was sealed */
	enum branch_state state;
	struct transaction *transaction;

	struct list members;
	bool shared;        /* it has had more than one */
	struct task expiry; /* of one that is aborted */

	bool stored;
	id_set send_record_ids;
	id_set used_ids; /* of a prepared one */

	char *user;
	char *client_id;
	char *forced_by;
	int64_t started_ms;
	int64_t prepared_ms;
	struct branch_summary ended; /* of one that is kept after its transaction has ended */

	char encoded_xid[];
};

/* All branches of a broker. */
struct branches {
	struct list all; /* by id */
	struct name_map by_xid;
	struct id_map by_id;
};

static inline bool branch_is_forced(const struct branch *branch)
{
	return branch->state == BRANCH_FORCED_COMMIT || branch->state == BRANCH_FORCED_ROLLBACK;
}

/* By which operators know it. */
static inline uint64_t branch_public_id(const struct branch *branch)
{
	return branch->distributed_id ? branch->distributed_id : branch->id;
}

/* The owner of that slot is the home of the xid's branch. */
unsigned xid_slot(struct xid xid);

/* The same bytes for the same xid. Decoding borrows them. */
void xid_encode(struct buffer *out, struct xid xid);
struct xid xid_decode(struct slice bytes);

struct branch *branch_find(const struct broker *broker, struct xid xid);
struct branch *branch_by_id(const struct broker *broker, uint64_t id);

/* Lists one without a transaction. The xid must be new. */
struct branch *branch_create(struct broker *broker, uint64_t id, struct xid xid);
struct branch *branch_create_participant(struct broker *broker, uint64_t id,
					 uint64_t distributed_id);

/* Makes an active one, of which the session is the first participant. */
bool branch_begin(struct session *session, struct xid xid, struct status *status);

bool branch_has_member(const struct branch *branch, const struct session *session);
void branch_join(struct branch *branch, struct session *session);

/* Refuses because of its state. */
bool branch_refuse(const struct branch *branch, struct status *status);

bool branch_has_room_to_prepare(const struct transaction *transaction, struct status *status);
bool branch_prepare(struct branch *branch, struct status *status);

/* These end its transaction, if it has one. The caller then sets its state, or forgets it. */
void branch_commit(struct branch *branch);
void branch_roll_back(struct branch *branch, const char *cause, enum return_to return_to);

/* Has an aborted one forgotten once the resend window has passed. */
void branch_mark_aborted(struct branch *branch);

/* Frees one that has no transaction, and deletes it from the store. */
void branch_forget(struct branch *branch);

/* An operator's decision. Only a prepared one can be committed. */
bool branch_force(struct branch *branch, bool commit, struct slice by, struct status *status);

/* Adds the ids of the destinations and queues that its transaction sends to or takes from. */
void branch_add_used_ids(const struct branch *branch, id_set *ids);

/* The caller frees `destinations`. */
struct branch_summary branch_summarize(const struct branch *branch);

/* Reads the next of a summary's destinations, and borrows its name. False at the end. */
bool branch_next_destination(struct reader *destinations, struct queue_ref *ref);

/* The slots of the lasting destinations among those. The second adds its own. */
slot_set branch_used_slots(const struct branch *branch);
slot_set branch_slots(const struct branch *branch);

/* Notes what one that is prepared uses, in it and in those queues. */
void branch_pin_queues(struct branch *branch);

/* Rolls back each branch of an ending session that is not prepared. */
void branches_leave(struct session *session, const char *cause);

void branches_init(struct broker *broker);

/* These change nothing that is stored. */
void branches_release(struct broker *broker, slot_set slots);
void branches_free(struct broker *broker);

/* branch_record.c */

/* An active one is stored as aborted, which is what a restart would make of it. */
void branch_save(struct branch *branch);
void branch_save_sends(struct branch *branch);

/* Each passes over what belongs to none of those slots. */
bool branch_restore(struct broker *broker, const struct record *record, slot_set slots,
		    bool (*restore_extension)(struct transaction *transaction, struct slice bytes));
bool branch_restore_send(struct broker *broker, const struct record *record, slot_set slots);
