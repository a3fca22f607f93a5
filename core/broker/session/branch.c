#include "broker/session/branch.h"

#include <inttypes.h>

#include "base/fields.h"
#include "base/quick_hash.h"

const char *const branch_state_names[] = {"active",          "prepared", "forced_commit",
					  "forced_rollback", "aborted",  NULL};

struct branch_member {
	struct link in_branch;
	struct link in_session;
	struct branch *branch;
	struct session *session;
};

/* The global id and the branch qualifier come last, unescaped, so a decoded xid can borrow them. */
void xid_encode(struct buffer *out, struct xid xid)
{
	fields_add_varint(out, (uint32_t)xid.format);
	fields_add_sized(out, xid.global);
	buffer_add(out, xid.branch);
}

struct xid xid_decode(struct slice bytes)
{
	struct reader reader = reader_of(bytes);
	struct xid xid = {.format = (int32_t)reader_varint(&reader)};

	xid.global = reader_sized(&reader);
	xid.branch = reader.rest;
	return xid;
}

unsigned xid_slot(struct xid xid)
{
	return (unsigned)(quick_hash(xid.branch, quick_hash(xid.global, 0)) % SLOT_COUNT);
}

struct branch *branch_find(const struct broker *broker, struct xid xid)
{
	struct buffer name = {0};

	xid_encode(&name, xid);

	struct branch *branch =
		name_map_find(&broker->branches->by_xid, buffer_slice(&name), struct branch);

	buffer_free(&name);
	return branch;
}

struct branch *branch_by_id(const struct broker *broker, uint64_t id)
{
	return id_map_get(&broker->branches->by_id, id);
}

static size_t expiry(struct task *task)
{
	branch_forget(CONTAINER_OF(task, struct branch, expiry));
	return 0;
}

static struct branch *insert(struct broker *broker, uint64_t id, size_t xid_bytes)
{
	struct branch *branch = memory_zeroed(1, sizeof(*branch) + xid_bytes);
	struct link *next = &broker->branches->all.ends;

	branch->broker = broker;
	branch->id = id;
	branch->expiry.run = expiry;
	list_init(&branch->members);
	while (next->previous != &broker->branches->all.ends &&
	       CONTAINER_OF(next->previous, struct branch, link)->id > id)
		next = next->previous;
	link_insert_before(next, &branch->link);
	id_map_put(&broker->branches->by_id, id, branch);
	return branch;
}

struct branch *branch_create(struct broker *broker, uint64_t id, struct xid xid)
{
	struct buffer name = {0};

	xid_encode(&name, xid);

	struct branch *branch = insert(broker, id, name.length);

	slice_copy(branch->encoded_xid, buffer_slice(&name));
	branch->named.name = (struct slice){branch->encoded_xid, name.length};
	branch->xid = xid_decode(branch->named.name);
	branch->slot = xid_slot(xid);
	name_map_put(&broker->branches->by_xid, &branch->named);
	buffer_free(&name);
	return branch;
}

struct branch *branch_create_participant(struct broker *broker, uint64_t id,
					 uint64_t distributed_id)
{
	struct branch *participant = insert(broker, id, 0);

	participant->distributed_id = distributed_id;
	return participant;
}

bool branch_begin(struct session *session, struct xid xid, struct status *status)
{
	struct broker *broker = session->broker;

	if (xid.global.length > LIMIT_NAME_BYTES || xid.branch.length > LIMIT_NAME_BYTES)
		return status_fail(status, STATUS_INVALID,
				   "A part of the xid has more than %d bytes; shorten it.",
				   LIMIT_NAME_BYTES);
	if (broker->branches->by_xid.count >= LIMIT_BRANCHES)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The broker knows %d XA branches, which is the limit; decide or "
				   "forget some.",
				   LIMIT_BRANCHES);

	struct transaction *transaction = transaction_create(broker, session, status);

	if (!transaction)
		return false;
	struct branch *branch = branch_create(broker, journal_take_id(&broker->journal), xid);

	transaction->branch = branch;
	branch->transaction = transaction;
	branch->user = slice_to_string(slice_of(session->principal->name));
	branch->client_id = slice_to_string(slice_of(session->client.id));
	branch->started_ms = broker_now_ms(broker);
	branch_join(branch, session);
	return true;
}

bool branch_has_member(const struct branch *branch, const struct session *session)
{
	list_each(member, &branch->members, struct branch_member, in_branch)
		if (member->session == session)
			return true;
	return false;
}

static bool would_be_resent(const struct branch *branch)
{
	list_each(member, &branch->members, struct branch_member, in_branch)
		if (member->session->failover.resends)
			return true;
	return false;
}

void branch_join(struct branch *branch, struct session *session)
{
	if (branch_has_member(branch, session))
		return;
	struct branch_member *member = NEW(struct branch_member);

	branch->shared = !list_empty(&branch->members);
	member->branch = branch;
	member->session = session;
	list_append(&branch->members, &member->in_branch);
	list_append(&session->transactions.branch_memberships, &member->in_session);
	/*
	 * Store the branch, or after a restart one client's replayed part could pass for the whole
	 * of it.
	 */
	if (branch->shared && !branch->stored && would_be_resent(branch))
		branch_save(branch);
}

bool branch_refuse(const struct branch *branch, struct status *status)
{
	if (branch_is_forced(branch)) {
		bool committed = branch->state == BRANCH_FORCED_COMMIT;

		return status_fail(
			status, committed ? STATUS_FORCED_COMMIT : STATUS_FORCED_ROLLBACK,
			"XA branch %" PRIu64 " was %s by the operator %s; forget it.", branch->id,
			committed ? "committed" : "rolled back", branch->forced_by);
	}
	if (branch->state == BRANCH_ABORTED)
		return status_fail(status, STATUS_ROLLED_BACK,
				   "XA branch %" PRIu64
				   " was rolled back, by an operator or with one of its "
				   "connections; do the work again.",
				   branch->id);
	return status_fail(status, STATUS_WRONG_STATE, "XA branch %" PRIu64 " is %s.", branch->id,
			   branch->state == BRANCH_PREPARED
				   ? "prepared; commit it in two phases, or roll it back"
				   : "not prepared; let it be prepared, or roll it back");
}

static void add_queue(const struct broker *broker, uint64_t queue_id, id_set *ids)
{
	const struct queue *queue = registry_queue(broker->registry, queue_id);

	if (!queue)
		return;
	id_set_add(ids, queue->id);
	id_set_add(ids, queue->destination->id);
}

/* Adds the ids of the destinations and queues that the branch sends to or consumes from. */
static void add_used_ids(const struct branch *branch, id_set *ids)
{
	if (!branch->transaction)
		return;
	if (branch->transaction->extension)
		array_each(id, &branch->transaction->extension->used_ids)
			id_set_add(ids, *id);
	array_each(item, &branch->transaction->reservation.destinations.items)
		id_set_add(ids, (*item)->id);
	array_each(item, &branch->transaction->reservation.queues.items)
		add_queue(branch->broker, (*item)->id, ids);
	array_each(held, &branch->transaction->held)
		add_queue(branch->broker, (*held)->entry.queue_id, ids);
}

struct branch_summary branch_summarize(const struct branch *branch)
{
	const struct transaction *transaction = branch->transaction;
	struct branch_summary summary = {.sends = branch->ended.sends,
					 .acknowledgements = branch->ended.acknowledgements};
	id_set used_ids = {0};

	if (!transaction) {
		buffer_add(&summary.destinations, buffer_slice(&branch->ended.destinations));
		return summary;
	}
	summary.sends = transaction->extension ? transaction->extension->sends
					       : transaction->enqueues.count;
	summary.acknowledgements = transaction->extension ? transaction->extension->acknowledgements
							  : transaction->held.count;
	add_used_ids(branch, &used_ids);
	array_each(id, &used_ids) {
		const struct destination *destination =
			registry_destination(branch->broker->registry, *id);

		if (!destination)
			continue;
		fields_add_varint(&summary.destinations, destination->type);
		fields_add_sized(&summary.destinations, destination->name);
	}
	array_free(&used_ids);
	return summary;
}

bool branch_next_destination(struct reader *destinations, struct queue_ref *ref)
{
	if (!reader_has_more(destinations))
		return false;
	*ref = (struct queue_ref){.type = reader_varint(destinations) == DESTINATION_TOPIC
						  ? DESTINATION_TOPIC
						  : DESTINATION_QUEUE};
	ref->name = reader_sized(destinations);
	return !destinations->failed;
}

slot_set branch_used_slots(const struct branch *branch)
{
	slot_set slots = 0;

	array_each(id, &branch->used_ids) {
		const struct destination *destination =
			registry_destination(branch->broker->registry, *id);

		if (destination && !destination->remote && !destination->owner_session_id)
			slots |= slot_bit(destination->slot);
	}
	return slots;
}

slot_set branch_slots(const struct branch *branch)
{
	return branch_used_slots(branch) | slot_bit(branch->slot);
}

/* A coordinator's branch pins nothing itself: its participants do. */
void branch_pin_queues(struct branch *branch)
{
	if (branch->transaction && branch->transaction->extension)
		return;
	add_used_ids(branch, &branch->used_ids);
	array_each(id, &branch->used_ids) {
		struct queue *queue = registry_queue(branch->broker->registry, *id);

		if (queue)
			id_set_add(&queue->prepared_ids, branch->id);
	}
}

static void unpin_queues(struct branch *branch)
{
	array_each(id, &branch->used_ids) {
		struct queue *queue = registry_queue(branch->broker->registry, *id);

		if (queue)
			id_set_remove(&queue->prepared_ids, branch->id);
	}
	array_free(&branch->used_ids);
}

bool branch_has_room_to_prepare(const struct transaction *transaction, struct status *status)
{
	const struct broker *broker = transaction->broker;

	return broker->sessions->prepared_bytes + transaction->bytes <=
		       broker->options.transaction_bytes ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "The sends of all prepared branches would pass %zu bytes; "
			   "decide some, or raise limits.transaction_bytes.",
			   broker->options.transaction_bytes);
}

bool branch_prepare(struct branch *branch, struct status *status)
{
	if (!branch_has_room_to_prepare(branch->transaction, status))
		return false;
	transaction_leave_session_quota(branch->transaction);
	branch->state = BRANCH_PREPARED;
	/* A coordinator's record has already been stored, together with its participants. */
	if (branch->transaction->extension)
		return true;
	branch->prepared_ms = broker_now_ms(branch->broker);
	branch_save(branch);
	branch_save_sends(branch);
	branch_pin_queues(branch);
	return true;
}

static void drop_transaction(struct branch *branch)
{
	branch->transaction = NULL;
	array_each(id, &branch->send_record_ids)
		journal_delete_record(&branch->broker->journal, RECORD_UNAPPLIED_SEND, *id);
	array_free(&branch->send_record_ids);
	unpin_queues(branch);
}

void branch_commit(struct branch *branch, struct session *session)
{
	transaction_commit(branch->transaction, session);
	drop_transaction(branch);
}

void branch_roll_back(struct branch *branch, const char *cause, enum return_to return_to)
{
	struct status reason;

	if (!branch->transaction)
		return;
	struct tx_completion completion = branch->transaction->completion;

	transaction_rollback(branch->transaction, cause, return_to);
	drop_transaction(branch);
	if (!completion.run)
		return;
	status_set(
		&reason, STATUS_ROLLED_BACK,
		"The XA branch was rolled back while its sends were waiting; do the work again.");
	session_refuse(completion.session, completion.request, &reason);
}

void branch_mark_aborted(struct branch *branch)
{
	struct broker *broker = branch->broker;

	branch->state = BRANCH_ABORTED;
	scheduler_wake_at(&broker->scheduler, &branch->expiry,
			  broker_steady_ms(broker) + broker->options.resend_window_ms);
}

static void member_free(struct branch_member *member)
{
	link_remove(&member->in_branch);
	link_remove(&member->in_session);
	free(member);
}

static void branch_free(struct branch *branch)
{
	if (branch->transaction)
		transaction_free(branch->transaction);
	list_each(member, &branch->members, struct branch_member, in_branch)
		member_free(member);
	scheduler_cancel(&branch->broker->scheduler, &branch->expiry);
	if (!branch->distributed_id)
		name_map_remove(&branch->broker->branches->by_xid, &branch->named);
	id_map_remove(&branch->broker->branches->by_id, branch->id);
	link_remove(&branch->link);
	array_free(&branch->send_record_ids);
	array_free(&branch->used_ids);
	buffer_free(&branch->ended.destinations);
	free(branch->user);
	free(branch->client_id);
	free(branch->forced_by);
	free(branch);
}

void branch_forget(struct branch *branch)
{
	assert(!branch->transaction);
	if (branch->stored)
		journal_delete_record(&branch->broker->journal, RECORD_BRANCH, branch->id);
	branch_free(branch);
}

bool branch_force(struct branch *branch, bool commit, struct slice by, struct status *status)
{
	if (!branch->transaction || (commit && branch->state != BRANCH_PREPARED))
		return branch_refuse(branch, status);
	branch->ended = branch_summarize(branch);
	if (commit)
		branch_commit(branch, NULL);
	else
		branch_roll_back(branch, NULL, RETURN_TO_QUEUE);

	if (branch->state == BRANCH_ACTIVE)
		branch_mark_aborted(branch);
	else
		branch->state = commit ? BRANCH_FORCED_COMMIT : BRANCH_FORCED_ROLLBACK;
	branch->forced_by = slice_to_string(by);
	branch_save(branch);
	return true;
}

void branches_leave(struct session *session, const char *cause)
{
	list_each(member, &session->transactions.branch_memberships, struct branch_member,
		  in_session) {
		struct branch *branch = member->branch;

		member_free(member);
		if (branch->state != BRANCH_ACTIVE)
			continue;
		if (branch->shared)
			branch->ended = branch_summarize(branch);
		branch_roll_back(branch, cause, RETURN_TO_QUEUE);
		if (branch->shared)
			branch_mark_aborted(branch);
		else
			branch_forget(branch);
	}
}

void branches_release(struct broker *broker, slot_set slots)
{
	list_each(branch, &broker->branches->all, struct branch, link) {
		if (slots & slot_bit(branch->slot)) {
			branch_save_non_durable_held(branch);
			unpin_queues(branch);
			branch_free(branch);
		}
	}
}

void branches_init(struct broker *broker)
{
	broker->branches = NEW(struct branches);
	list_init(&broker->branches->all);
}

void branches_free(struct broker *broker)
{
	list_each(branch, &broker->branches->all, struct branch, link)
		branch_free(branch);
	id_map_free(&broker->branches->by_id);
	free(broker->branches);
}
