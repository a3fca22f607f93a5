#include "broker/session/flow_control.h"

#include "broker/queue/resources.h"
#include "broker/session/deadlock.h"
#include "broker/session/transaction.h"
#include "broker/session/tx_turns.h"

enum {
	/* Nothing signals that other sessions' parked sends have come back within their share. */
	POLL_PARKED_SHARE_MS = 1000,
	/* A parked send with its lists of destinations and its request. */
	SEND_BYTES = sizeof(struct send) + 128,
};

/*
 * Back-pressure cannot stop reading from a session that consumes, since its acknowledgements may be
 * what makes room. So past this many bytes its sends are refused. Other producers stop at one share
 * of memory, which leaves a second share for such sessions.
 */
static size_t most_parked_by_consumer(const struct broker *broker)
{
	return memory_budget_is_far_over(&broker->memory, MEMORY_PARKED)
		       ? MIN(broker->options.parked_bytes, LARGE_MESSAGE_BYTES)
		       : broker->options.parked_bytes;
}

static bool is_near_refusal(const struct session *session)
{
	return session_consumes(session) &&
	       session->flow.parked_bytes > most_parked_by_consumer(session->broker) / 2;
}

/*
 * A session that consumes cannot be slowed, and its sends are refused once too many are parked. A
 * slow subscriber must not cause that loss, so the line passes the limits of its backlog first.
 */
static void waive_backlog_if_due(const struct session *session, struct destination *destination)
{
	if (destination->type != DESTINATION_TOPIC || destination->backlog_waived ||
	    !is_near_refusal(session))
		return;
	destination->backlog_waived = true;
	destination_wake_producers(destination);
}

/*
 * A session that consumes may wait for a waived line that is moving, since that needs no consumer.
 * It could otherwise outrun the line, and be refused after all.
 */
static bool must_await_waived_line(struct session *session)
{
	if (!is_near_refusal(session))
		return false;

	struct broker *broker = session->broker;
	const struct send *last =
		CONTAINER_OF(session->flow.parked_sends.ends.previous, struct send, in_session);
	struct destination *line = registry_destination(broker->registry, last->waits_for_id);

	if (!line)
		return false;
	waive_backlog_if_due(session, line);
	if (!line->backlog_waived || !line->admit_parked.runnable)
		return false;
	scheduler_wake(&broker->scheduler, &session->flow.resume);
	return true;
}

/* If true, the session is resumed when that may have changed. */
static bool must_await_parked_sends(struct session *session)
{
	struct broker *broker = session->broker;

	if (!session->flow.parked_bytes || session->flow.peer_closed)
		return false;
	if (session_consumes(session))
		return must_await_waived_line(session);
	if (session->flow.parked_bytes > broker->options.parked_bytes)
		return true;
	if (!memory_budget_is_over(&broker->memory, MEMORY_PARKED))
		return false;
	scheduler_wake_at(&broker->scheduler, &session->flow.resume,
			  broker_steady_ms(broker) + POLL_PARKED_SHARE_MS);
	return true;
}

bool session_may_send(struct session *session)
{
	struct broker *broker = session->broker;
	bool awaits_store =
		!session->flow.peer_closed || broker->journal.store->health.state == STORE_UP;
	bool may_send = false;

	if (awaits_store && journal_is_congested(&broker->journal))
		journal_wake_at_commit(&broker->journal, &session->flow.resume);
	else if (list_empty(&session->transactions.pending_commits) &&
		 !must_await_parked_sends(session))
		may_send = send_budget_allows(&broker->send_budget, broker->options.turn_send_units,
					      &session->flow.account, &session->flow.resume);
	session->flow.held_back |= !may_send;
	return may_send;
}

void session_note_peer_closed(struct session *session)
{
	session->flow.peer_closed = true;
}

/* A send has left the session's parked list, which may be what the session waits for. */
static void wake_session(struct session *session)
{
	if (session->flow.held_back || session->flow.drain || session->orphaned)
		scheduler_wake(&session->broker->scheduler, &session->flow.resume);
}

static void count_parked(const struct send *send, bool is_parked)
{
	struct memory_budget *budget = &send->session->broker->memory;
	__typeof__(memory_budget_add) *count = is_parked ? memory_budget_add : memory_budget_remove;

	count(budget, MEMORY_PARKED, SEND_BYTES + send->resident_bytes);
	count(budget, MEMORY_CONNECTIONS, SEND_BYTES);
	if (send->resident_bytes > LARGE_MESSAGE_BYTES)
		count(budget, MEMORY_PARKED_LARGE, send->resident_bytes);
	array_each(id, &send->enqueue.destination_ids) {
		struct destination *named =
			registry_destination(send->session->broker->registry, *id);

		if (named && is_parked)
			named->usage.waiting_sends++;
		else if (named)
			named->usage.waiting_sends--;
	}
}

/*
 * Puts the send last in a destination's line. Its place among its session's and its transaction's
 * sends does not change.
 */
static void join_line(struct send *send, struct destination *destination)
{
	if (list_empty(&destination->parked_sends))
		destination->backlog_waived = false;
	send->waits_for_id = destination->id;
	list_move_last(&destination->parked_sends, &send->in_line);
}

/*
 * A large message that would pass the share waits in the store. A transaction needs it in memory.
 */
static bool should_spill(const struct send *send)
{
	const struct broker *broker = send->session->broker;
	size_t bytes = send->enqueue.message->content.length;

	return bytes > LARGE_MESSAGE_BYTES && !send->transaction &&
	       broker->memory.bytes[MEMORY_PARKED] + bytes >
		       memory_budget_share_bytes(&broker->memory) &&
	       !resources_disk_is_full(broker, bytes);
}

static void park(struct send *send, struct destination *destination)
{
	send->message_bytes = message_footprint_bytes(send->enqueue.message);
	if (should_spill(send))
		enqueue_spill(&send->enqueue, destination->broker);
	send->resident_bytes = message_footprint_bytes(send->enqueue.message);
	join_line(send, destination);
	count_parked(send, true);
	list_append(&send->session->flow.parked_sends, &send->in_session);
	send->session->flow.parked_bytes += send->message_bytes;
	waive_backlog_if_due(send->session, destination);
	if (!send->transaction)
		return;
	list_append(&send->transaction->parked, &send->in_transaction);
	deadlock_watch(destination->broker);
}

static bool check_room_to_park(const struct send *send, const struct destination *destination,
			       struct status *status)
{
	const struct session *session = send->session;
	enum status_code code =
		pause_of_destination(destination) & PAUSE_PRODUCERS ? STATUS_PAUSED : STATUS_FULL;

	if (session_consumes(session) &&
	    session->flow.parked_bytes > most_parked_by_consumer(session->broker))
		return status_fail(
			status, code,
			"%s is paused or full, and this connection has %zu bytes of sends waiting "
			"already; "
			"wait for their confirms, or send on a connection that does not consume.",
			destination_label(destination).text, session->flow.parked_bytes);
	if (message_footprint_bytes(send->enqueue.message) > LARGE_MESSAGE_BYTES &&
	    memory_budget_is_far_over(&session->broker->memory, MEMORY_PARKED_LARGE) &&
	    !should_spill(send))
		return status_fail(
			status, code,
			"%s is paused or full, and waiting sends have taken their part of "
			"limits.memory_bytes; send it again later, or raise the limit.",
			destination_label(destination).text);
	return true;
}

/*
 * Keeps a transacted send from being refused only because it was another transaction's turn. True
 * if the send was completed.
 */
static bool complete_without_turn(struct send *send, struct destination *destination)
{
	struct transaction *transaction = send->transaction;
	struct admission admission;
	struct status unused;

	if (!transaction || transaction->is_implicit)
		return false;
	tx_turns_waive(destination);
	flow_control_admit_out_of_turn(transaction);
	if (!list_empty(&transaction->parked) || flow_control_line_of_earlier_send(send) ||
	    !send_admit(send, &admission, &unused))
		return false;
	send_complete(send, session_change_count(send->session));
	return true;
}

void flow_control_park(struct send *send, struct destination *destination)
{
	struct status refusal;

	if (!check_room_to_park(send, destination, &refusal) &&
	    complete_without_turn(send, destination))
		return;
	if (check_room_to_park(send, destination, &refusal))
		park(send, destination);
	else
		send_refuse(send, &refusal);
}

void flow_control_unpark(struct send *send)
{
	if (!link_listed(&send->in_session))
		return;
	count_parked(send, false);
	link_remove(&send->in_line);
	link_remove(&send->in_session);
	send->session->flow.parked_bytes -= send->message_bytes;
	link_remove(&send->in_transaction);
	wake_session(send->session);
}

void flow_control_leave_line(struct send *send)
{
	struct destination *destination =
		registry_destination(send->session->broker->registry, send->waits_for_id);

	flow_control_unpark(send);
	if (destination)
		destination_wake_producers(destination);
}

/* Whether another parked send, or an implicit transaction, may name one of its destinations. */
static bool may_have_earlier_sends(const struct send *send)
{
	array_each(id, &send->enqueue.destination_ids) {
		const struct destination *named =
			registry_destination(send->session->broker->registry, *id);

		if (named &&
		    (named->usage.waiting_sends > (link_listed(&send->in_session) ? 1 : 0) ||
		     (named->usage.uncommitted_sends && send->session->cluster.is_node_session)))
			return true;
	}
	return false;
}

static bool share_destination(const struct enqueue *a, const struct enqueue *b)
{
	array_each(id, &a->destination_ids)
		if (id_set_has(&b->destination_ids, *id))
			return true;
	return false;
}

/* The transaction that the client knows the send to be in, or NULL. */
static const struct transaction *client_transaction_of(const struct send *send)
{
	return send->transaction && !send->transaction->is_implicit ? send->transaction : NULL;
}

/* While one member of a list waits, its implicit transaction holds back the admitted ones too. */
static bool must_follow(const struct send *earlier, const struct send *send)
{
	const struct transaction *transaction = earlier->transaction;

	if (client_transaction_of(earlier) != client_transaction_of(send))
		return false;
	if (transaction && transaction->is_implicit && transaction != send->transaction)
		array_each(admitted, &transaction->enqueues)
			if (share_destination(admitted, &send->enqueue))
				return true;
	return share_destination(&earlier->enqueue, &send->enqueue);
}

struct destination *flow_control_line_of_earlier_send(const struct send *send)
{
	const struct link *end = &send->session->flow.parked_sends.ends;
	const struct link *own = link_listed(&send->in_session) ? &send->in_session : end;

	if (own->previous == end || !may_have_earlier_sends(send))
		return NULL;
	for (const struct link *link = own->previous; link != end; link = link->previous) {
		const struct send *earlier = CONTAINER_OF(link, struct send, in_session);

		if (must_follow(earlier, send))
			return registry_destination(send->session->broker->registry,
						    earlier->waits_for_id);
	}
	return NULL;
}

static struct send *next_in_line(const struct destination *destination)
{
	struct send *has_turn = tx_turns_first_send(destination);

	return has_turn ? has_turn : list_first(&destination->parked_sends, struct send, in_line);
}

size_t flow_control_admit_parked(struct task *task)
{
	struct destination *destination = CONTAINER_OF(task, struct destination, admit_parked);
	struct journal *journal = &destination->broker->journal;
	struct admission admission;
	struct status refusal;
	size_t used = 0;

	for (struct send *send;
	     // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed send has left the list
	     (send = next_in_line(destination));) {
		if (journal_is_congested(journal)) {
			journal_wake_at_commit(journal, task);
			break;
		}
		if (used >= SLICE_UNITS) {
			destination_wake_producers(destination);
			break;
		}

		struct destination *behind = flow_control_line_of_earlier_send(send);

		if (behind)
			join_line(send, behind);
		else if (send_admit(send, &admission, &refusal))
			send_complete(send, session_change_count(send->session));
		else if (!admission.blocker)
			send_refuse(send, &refusal);
		else if (admission.blocker == destination)
			break;
		else
			join_line(send, admission.blocker);
		used += MAX(destination->broker->route->targets.count, 1);
	}
	return used;
}

/*
 * A send stays behind an earlier one of its own producer, unless that one may be waiting for room
 * that a transaction holds. Keeping their order could then be a deadlock.
 */
static bool must_keep_order(const struct send *send)
{
	const struct destination *line = flow_control_line_of_earlier_send(send);

	if (!line)
		return false;
	if (pause_of_destination(line) & PAUSE_PRODUCERS ||
	    (line->attributes.max_messages == NO_LIMIT && line->attributes.max_bytes == NO_LIMIT))
		return true;
	list_each(queue, &line->queues, struct queue, link)
		if (queue->uncommitted || queue->counts[ENTRY_HELD])
			return false;
	return true;
}

void flow_control_admit_out_of_turn(struct transaction *transaction)
{
	struct admission admission;
	struct status refusal;

	list_each(send, &transaction->parked, struct send, in_transaction) {
		if (must_keep_order(send))
			return;
		if (send_admit(send, &admission, &refusal)) {
			flow_control_leave_line(send);
			send_complete(send, session_change_count(send->session));
		} else if (!admission.blocker) {
			send_refuse(send, &refusal);
		} else {
			return;
		}
	}
}

bool flow_control_can_never_admit(struct send *send,
				  struct load (*load)(const void *context,
						      const struct queue *queue),
				  const void *context)
{
	struct admission admission = {.may_wait = true, .own_load = load, .context = context};
	struct status unused;

	return !enqueue_admit(&send->enqueue, send->session->broker, &admission, &unused) &&
	       !admission.blocker;
}

void flow_control_change_session(struct send *send, struct session *session)
{
	struct request *request = send->request;

	send->session->flow.parked_bytes -= send->message_bytes;
	session->flow.parked_bytes += send->message_bytes;
	send->session = session;
	list_move_last(&session->flow.parked_sends, &send->in_session);
	send->request = NULL;
	if (request)
		request->done(request, NULL);
}

void flow_control_flush_unconfirmed(struct broker *broker)
{
	struct status refusal;

	list_each(session, &broker->sessions->all, struct session, link) {
		list_each(send, &session->flow.parked_sends, struct send, in_session) {
			if (!send->wants_no_confirm)
				continue;
			if (enqueue_route(&send->enqueue, broker, &refusal)) {
				flow_control_leave_line(send);
				send_complete(send, session_change_count(session));
			} else {
				send_refuse(send, &refusal);
			}
		}
	}
}

void flow_control_refuse_destination(struct destination *destination, const struct status *reason)
{
	for (struct send *send;
	     (send = list_take(&destination->parked_sends, struct send, in_line));)
		send_refuse(send, reason);
}

void flow_control_refuse_session(struct session *session, const struct status *reason)
{
	list_each(send, &session->flow.parked_sends, struct send, in_session)
		send_refuse(send, reason);
}

void flow_control_refuse_transaction(struct transaction *transaction, const struct status *reason)
{
	list_each(send, &transaction->parked, struct send, in_transaction)
		send_refuse(send, reason);
}

void flow_control_withdraw(struct transaction *transaction)
{
	list_each(send, &transaction->parked, struct send, in_transaction) {
		/* Confirm it like the transaction's other sends, which are rolled back too. */
		flow_control_leave_line(send);
		session_answer(send->session, session_change_count(send->session), send->request);
		send_free(send);
	}
}
