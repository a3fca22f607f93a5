#include "broker/session/send.h"

#include "broker/ingress/duplicate_detection.h"
#include "broker/session/deadlock.h"
#include "broker/session/transaction.h"

enum {
	POLL_RESOURCES_MS = 100
};

static void send_free(struct send *send)
{
	enqueue_free(&send->enqueue, send->session->broker);
	free(send);
}

static void count_parked(const struct send *send, bool waits)
{
	array_each(id, &send->enqueue.destination_ids) {
		struct destination *named =
			registry_destination(send->session->broker->registry, *id);

		if (named && waits)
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
	send->waits_for_id = destination->id;
	list_move_last(&destination->parked_sends, &send->in_line);
}

static void park(struct send *send, struct destination *destination)
{
	join_line(send, destination);
	count_parked(send, true);
	list_append(&send->session->flow.parked_sends, &send->in_session);
	send->session->flow.parked_bytes += message_footprint_bytes(send->enqueue.message);
	if (!send->transaction)
		return;
	list_append(&send->transaction->parked, &send->in_transaction);
	deadlock_watch(destination->broker);
}

static void unpark(struct send *send)
{
	if (!link_listed(&send->in_session))
		return;
	count_parked(send, false);
	link_remove(&send->in_line);
	link_remove(&send->in_session);
	send->session->flow.parked_bytes -= message_footprint_bytes(send->enqueue.message);
	link_remove(&send->in_transaction);
	session_unparked(send->session);
}

/* The send may have been first in its line, so wake the sends behind it. */
static void leave_line(struct send *send)
{
	struct destination *destination =
		registry_destination(send->session->broker->registry, send->waits_for_id);

	unpark(send);
	if (destination)
		destination_wake_producers(destination);
}

static void refuse(struct send *send, const struct status *reason)
{
	struct transaction *transaction = send->transaction;

	leave_line(send);
	if (!transaction && !link_listed(&send->session->link))
		discards_add_send(send->session->broker, DISCARD_UNCONFIRMED,
				  &send->enqueue.destination_ids);
	else if (send->wants_no_confirm)
		discards_add_send(send->session->broker, DISCARD_REFUSED,
				  &send->enqueue.destination_ids);
	/* The client may commit without having seen this refusal, so the commit must fail. */
	if (transaction && (!send->request || send->refuse_at_commit ||
			    send->refusal_fails_commit || transaction->completion.run))
		transaction_set_rollback_only(transaction, reason);
	if (send->refuse_at_commit)
		session_answer(send->session, session_change_count(send->session), send->request);
	else
		session_refuse(send->session, send->request, reason);
	send_free(send);
	if (transaction)
		transaction_complete_if_ready(transaction);
}

static void complete(struct send *send, uint64_t changes_before)
{
	struct session *session = send->session;
	struct transaction *transaction = send->transaction;
	struct status refusal;

	unpark(send);
	if (enqueue_is_duplicate(&send->enqueue, session->broker)) {
		discards_add_send(session->broker, DISCARD_DUPLICATE,
				  &send->enqueue.destination_ids);
		session_answer_when_durable(session, send->request);
	} else if (transaction && !transaction_add(transaction, &send->enqueue, &refusal)) {
		refuse(send, &refusal);
		return;
	} else {
		if (!transaction)
			enqueue_apply(&send->enqueue, session->broker);
		session->stats.sent++;
		session_answer(session, changes_before, send->request);
	}
	send_free(send);
	if (transaction)
		transaction_complete_if_ready(transaction);
}

static bool admit(struct send *send, struct admission *admission, struct status *status)
{
	struct broker *broker = send->session->broker;

	*admission = (struct admission){
		.may_wait = true,
		.own_load = send->transaction ? transaction_load : NULL,
		.context = send->transaction,
	};

	bool admitted = enqueue_admit(&send->enqueue, broker, admission, status);

	if (admission->polls)
		scheduler_wake_at(&broker->scheduler, &admission->blocker->admit_parked,
				  broker_steady_ms(broker) + POLL_RESOURCES_MS);
	return admitted;
}

/* Whether any other parked send names one of this send's destinations. */
static bool has_other_parked_sends(const struct send *send)
{
	array_each(id, &send->enqueue.destination_ids) {
		const struct destination *named =
			registry_destination(send->session->broker->registry, *id);

		if (named && named->usage.waiting_sends > (link_listed(&send->in_session) ? 1 : 0))
			return true;
	}
	return false;
}

static bool share_destination(const struct send *a, const struct send *b)
{
	array_each(id, &a->enqueue.destination_ids)
		if (id_set_has(&b->enqueue.destination_ids, *id))
			return true;
	return false;
}

/*
 * Finds the nearest earlier parked send of the same session and transaction to one of the same
 * destinations, and returns the destination where it waits, or NULL. That can be a queue which this
 * send never reaches: another member of a list, or one with a selector in `forward_to`. This send
 * must still wait behind it, to keep their order.
 */
static struct destination *line_of_earlier_send(const struct send *send)
{
	const struct link *end = &send->session->flow.parked_sends.ends;
	const struct link *own = link_listed(&send->in_session) ? &send->in_session : end;

	if (own->previous == end || !has_other_parked_sends(send))
		return NULL;
	for (const struct link *link = own->previous; link != end; link = link->previous) {
		const struct send *earlier = CONTAINER_OF(link, struct send, in_session);

		if (earlier->transaction == send->transaction && share_destination(earlier, send))
			return registry_destination(send->session->broker->registry,
						    earlier->waits_for_id);
	}
	return NULL;
}

/* The sends in line may be waiting for the room that this send's transaction holds. */
static bool may_go_out_of_turn(const struct send *send)
{
	return send->transaction && list_empty(&send->transaction->parked) &&
	       transaction_holds_room(send->transaction);
}

static void wait_or_refuse(struct send *send, struct destination *destination)
{
	const struct session *session = send->session;
	struct status refusal;

	/*
	 * Back-pressure cannot stop reading from a session that consumes, since its
	 * acknowledgements may be what makes room. So its parked sends are limited by refusal.
	 */
	if (!session_consumes(session) ||
	    session->flow.parked_bytes <= session->broker->options.parked_bytes) {
		park(send, destination);
		return;
	}
	status_set(
		&refusal,
		pause_of_destination(destination) & PAUSE_PRODUCERS ? STATUS_PAUSED : STATUS_FULL,
		"%s is paused or full, and this connection has %zu bytes of sends waiting already; "
		"wait for their confirms, or send on a connection that does not consume.",
		destination_label(destination).text, session->flow.parked_bytes);
	refuse(send, &refusal);
}

static void set_sender(struct enqueue *enqueue, const struct session *session,
		       const struct send_spec *spec)
{
	struct buffer name = {0};

	enqueue->sender = session->sender;
	if (!spec->send_id.producer.length)
		return;

	struct send_id send_id =
		send_id_of_user(&name, slice_of(session->principal->name), spec->send_id);

	enqueue->producer = blob_create(
		send_id_in_slot(session->broker, &name, send_id, spec->address).producer);
	enqueue->number = send_id.number;
	buffer_free(&name);
}

void session_send(struct session *session, const struct send_spec *spec, struct request *request)
{
	uint64_t changes_before = session_change_count(session);
	struct admission admission = {0};
	struct send *send = NEW(struct send);
	struct status refusal;

	send->session = session;
	send->transaction = spec->transaction;
	send->refuse_at_commit = spec->transaction && spec->refuse_at_commit;
	send->refusal_fails_commit = spec->refusal_fails_commit;
	send->wants_no_confirm = !spec->transaction && (!request || spec->unconfirmed);
	send->request = request;

	bool resolved = session_require(session, RIGHT_SEND, spec->address, &refusal) &&
			enqueue_init(&send->enqueue, session->broker, spec->address, spec->message,
				     &refusal);

	set_sender(&send->enqueue, session, spec);

	bool repeats = enqueue_is_duplicate(&send->enqueue, session->broker);
	bool admitted = !repeats && resolved &&
			session_produce_to(session, &send->enqueue.destination_ids, &refusal) &&
			admit(send, &admission, &refusal);

	if (admitted && !admission.waited_for)
		admission.waited_for = line_of_earlier_send(send);
	if (repeats || (admitted && (!admission.waited_for || may_go_out_of_turn(send))))
		complete(send, changes_before);
	else if (admitted || admission.blocker)
		wait_or_refuse(send, admitted ? admission.waited_for : admission.blocker);
	else
		refuse(send, &refusal);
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
	     (send = list_first(&destination->parked_sends, struct send, in_line));) {
		if (journal_is_congested(journal)) {
			journal_wake_at_commit(journal, task);
			break;
		}
		if (++used > SLICE_UNITS) {
			destination_wake_producers(destination);
			break;
		}

		struct destination *behind = line_of_earlier_send(send);

		if (behind)
			join_line(send, behind);
		else if (admit(send, &admission, &refusal))
			complete(send, session_change_count(send->session));
		else if (!admission.blocker)
			refuse(send, &refusal);
		else if (admission.blocker == destination)
			break;
		else
			join_line(send, admission.blocker);
	}
	return used;
}

void send_change_session(struct send *send, struct session *session)
{
	size_t bytes = message_footprint_bytes(send->enqueue.message);
	struct request *request = send->request;

	send->session->flow.parked_bytes -= bytes;
	session->flow.parked_bytes += bytes;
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
				leave_line(send);
				complete(send, session_change_count(session));
			} else {
				refuse(send, &refusal);
			}
		}
	}
}

void flow_control_refuse_destination(struct destination *destination, const struct status *reason)
{
	for (struct send *send;
	     (send = list_take(&destination->parked_sends, struct send, in_line));)
		refuse(send, reason);
}

void flow_control_refuse_session(struct session *session, const struct status *reason)
{
	list_each(send, &session->flow.parked_sends, struct send, in_session)
		refuse(send, reason);
}

void flow_control_refuse_transaction(struct transaction *transaction, const struct status *reason)
{
	list_each(send, &transaction->parked, struct send, in_transaction)
		refuse(send, reason);
}

void flow_control_admit_out_of_turn(struct transaction *transaction)
{
	struct admission admission;
	struct status refusal;

	list_each(send, &transaction->parked, struct send, in_transaction) {
		if (admit(send, &admission, &refusal)) {
			leave_line(send);
			complete(send, session_change_count(send->session));
		} else if (!admission.blocker) {
			refuse(send, &refusal);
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
	struct admission admission = {true, load, .context = context};
	struct status unused;

	return !enqueue_admit(&send->enqueue, send->session->broker, &admission, &unused) &&
	       !admission.blocker;
}

void flow_control_withdraw(struct transaction *transaction)
{
	list_each(send, &transaction->parked, struct send, in_transaction) {
		/*
		 * Confirm it like the transaction's other sends: it was accepted, and is now rolled
		 * back.
		 */
		leave_line(send);
		session_answer(send->session, session_change_count(send->session), send->request);
		send_free(send);
	}
}
