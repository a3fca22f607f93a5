/*
 * An XA branch: a transaction that several sessions may share. Loop thread. Once it is prepared it
 * outlives its sessions and any restart, until it is decided.
 *
 * A participant of a distributed transaction is also kept as a branch, without an xid; see
 * partition/two_phase_commit.h.
 */
#pragma once

#include "base/fields.h"
#include "broker/api/xa.h"
#include "broker/session/transaction.h"

/* Stored: never renumber. Only an active or a prepared branch has a transaction. */
enum branch_state {
	BRANCH_ACTIVE,
	BRANCH_PREPARED,

	/*
	 * The two heuristic outcomes: an operator has decided the branch. It is kept until the
	 * transaction manager forgets it.
	 */
	BRANCH_FORCED_COMMIT,
	BRANCH_FORCED_ROLLBACK,
	/*
	 * Rolled back before it was prepared. Kept for the resend window, so that a client cannot
	 * replay its own part as if that were the whole branch.
	 */
	BRANCH_ABORTED,
	BRANCH_STATE_COUNT,
};

extern const char *const branch_state_names[];

/* What a branch's transaction does or did, for operators. */
struct branch_summary {
	uint64_t sends;
	uint64_t acknowledgements;

	/* By name, since they may be deleted. Read with branch_next_destination(). */
	struct buffer destinations;
};

struct branch {
	struct named named; /* the encoded xid */
	struct link link;
	struct broker *broker;
	uint64_t id;
	struct xid xid;
	unsigned slot; /* the node that serves this slot owns the branch */

	/* For a participant, the id of its distributed transaction; else 0. */
	uint64_t distributed_id;

	/* For a participant that is not yet stored: its node's fence counter at the prepare. */
	uint64_t fence_counter;
	enum branch_state state;
	struct transaction *transaction;

	struct list members;
	bool shared;        /* more than one session has joined */
	struct task expiry; /* forgets an aborted branch */

	bool stored;
	id_set send_record_ids;
	id_set used_ids; /* the destinations and queues that a prepared branch pins */

	char *user;
	char *client_id;
	char *forced_by;
	int64_t started_ms;
	int64_t prepared_ms;
	struct branch_summary ended; /* set when a branch is kept after its transaction has ended */

	char encoded_xid[];
};

/* All branches of a broker. */
struct branches {
	struct list all; /* sorted by id */
	struct name_map by_xid;
	struct id_map by_id;
};

static inline bool branch_is_forced(const struct branch *branch)
{
	return branch->state == BRANCH_FORCED_COMMIT || branch->state == BRANCH_FORCED_ROLLBACK;
}

/* The id that operators see. A participant goes by the id of its distributed transaction. */
static inline uint64_t branch_public_id(const struct branch *branch)
{
	return branch->distributed_id ? branch->distributed_id : branch->id;
}

/* In a cluster, the node that serves this slot coordinates the xid's branch. */
unsigned xid_slot(struct xid xid);

/* Equal xids have equal encodings. A decoded xid borrows from `bytes`. */
void xid_encode(struct buffer *out, struct xid xid);
struct xid xid_decode(struct slice bytes);

struct branch *branch_find(const struct broker *broker, struct xid xid);
struct branch *branch_by_id(const struct broker *broker, uint64_t id);

/* Registers a branch that has no transaction yet. The xid must be new. */
struct branch *branch_create(struct broker *broker, uint64_t id, struct xid xid);
struct branch *branch_create_participant(struct broker *broker, uint64_t id,
					 uint64_t distributed_id);

/* Creates an active branch, with the session as its first member. */
bool branch_begin(struct session *session, struct xid xid, struct status *status);

bool branch_has_member(const struct branch *branch, const struct session *session);
void branch_join(struct branch *branch, struct session *session);

/* Fills in the refusal that fits the branch's state, and returns false. */
bool branch_refuse(const struct branch *branch, struct status *status);

/* Checks the limit on the total size of all prepared transactions. */
bool branch_has_room_to_prepare(const struct transaction *transaction, struct status *status);

/* Marks the branch prepared, and puts it in the open batch. False if there is no room for it. */
bool branch_prepare(struct branch *branch, struct status *status);

/*
 * Commit and rollback end the branch's transaction. The caller then sets the branch's state, or
 * forgets it. A rollback does nothing if there is no transaction. `session` is as for
 * transaction_commit().
 */
void branch_commit(struct branch *branch, struct session *session);
void branch_roll_back(struct branch *branch, const char *cause, enum return_to return_to);

/* Sets BRANCH_ABORTED, and forgets the branch once the resend window has passed. */
void branch_mark_aborted(struct branch *branch);

/* Frees a branch that has no transaction, and deletes it from the store. */
void branch_forget(struct branch *branch);

/* Applies an operator's heuristic decision. Only a prepared branch can be committed. */
bool branch_force(struct branch *branch, bool commit, struct slice by, struct status *status);

/* The caller frees the result's `destinations`. */
struct branch_summary branch_summarize(const struct branch *branch);

/* Reads the next destination of a summary into `ref`, which borrows its name. False at the end. */
bool branch_next_destination(struct reader *destinations, struct queue_ref *ref);

/*
 * The slots of the local, non-temporary destinations in `used_ids`. branch_slots() adds the
 * branch's own slot.
 */
slot_set branch_used_slots(const struct branch *branch);
slot_set branch_slots(const struct branch *branch);

/*
 * Records which queues a prepared branch uses, so that they are not deleted and do not change owner
 * before it is decided.
 */
void branch_pin_queues(struct branch *branch);

/* Takes an ending session out of its branches, and rolls back those that are not prepared. */
void branches_leave(struct session *session, const char *cause);

void branches_init(struct broker *broker);

/* Releasing and freeing drop branches from memory, and leave their records in the store. */
void branches_release(struct broker *broker, slot_set slots);
void branches_free(struct broker *broker);

/* Defined in branch_record.c. */

/* An active branch is stored as aborted, which is what a restart would make of it. */
void branch_save(struct branch *branch);
void branch_save_sends(struct branch *branch);

/*
 * A prepared branch's record names only the durable entries that it holds. Call this before the
 * others are stored for their queue's new owner, which would otherwise deliver them again.
 */
void branch_save_non_durable_held(struct branch *branch);

/*
 * Each restore skips a record that belongs to none of `slots`, and returns false if the record is
 * damaged. `restore_extension` decodes what tx_extension_ops.encode wrote.
 */
bool branch_restore(struct broker *broker, const struct record *record, slot_set slots,
		    bool (*restore_extension)(struct transaction *transaction, struct slice bytes));
bool branch_restore_send(struct broker *broker, uint64_t record_id, const struct field *field,
			 slot_set slots);
