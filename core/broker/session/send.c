#include "broker/session/send.h"

#include "broker/ingress/duplicate_detection.h"
#include "broker/session/flow_control.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/transaction.h"
#include "broker/session/tx_turns.h"

enum {
	POLL_RESOURCES_MS = 100
};

void send_free(struct send *send)
{
	if (send->enqueue.spilled_id)
		cache_release_spill(&send->session->broker->cache, send->enqueue.spilled_id);
	enqueue_free(&send->enqueue);
	free(send);
}

void send_refuse(struct send *send, const struct status *reason)
{
	struct transaction *transaction = send->transaction;

	flow_control_leave_line(send);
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

static bool is_repeated(const struct send *send)
{
	return enqueue_is_duplicate(&send->enqueue, send->session->broker) ||
	       (send->packet_id && mqtt_has_received(send->session, send->packet_id));
}

void send_complete(struct send *send, uint64_t changes_before)
{
	struct session *session = send->session;
	struct transaction *transaction = send->transaction;
	struct status refusal;

	flow_control_unpark(send);
	if (is_repeated(send)) {
		discards_add_send(session->broker, DISCARD_DUPLICATE,
				  &send->enqueue.destination_ids);
		session_answer_when_durable(session, send->request);
	} else if (transaction && !transaction_add(transaction, &send->enqueue, &refusal)) {
		send_refuse(send, &refusal);
		return;
	} else {
		if (!transaction)
			enqueue_apply(&send->enqueue, session->broker);
		if (send->packet_id)
			mqtt_note_received(session, send->packet_id);
		session->stats.sent++;
		session_answer(session, changes_before, send->request);
	}
	send_free(send);
	if (transaction)
		transaction_complete_if_ready(transaction);
}

bool send_admit(struct send *send, struct admission *admission, struct status *status)
{
	struct broker *broker = send->session->broker;

	if (send->session->mqtt)
		mqtt_send_due_wills(send->session);
	*admission = (struct admission){
		.may_wait = true,
		.own_load = send->transaction ? transaction_load : NULL,
		.context = send->transaction,
	};

	bool admitted = enqueue_admit(&send->enqueue, broker, admission, status);

	if (admission->polls)
		scheduler_wake_at(&broker->scheduler, &admission->blocker->admit_parked,
				  broker_steady_ms(broker) + POLL_RESOURCES_MS);

	struct destination *contended = admitted ? tx_turns_blocker(send) : NULL;

	if (!contended)
		return admitted;
	status_set(status, STATUS_BUSY,
		   "Open transactions hold half of its room, so they take turns; commit more "
		   "often, or raise the limit.");
	admission_wait_at(admission, contended, status);
	return false;
}

/*
 * The sends in line may be waiting for the room that this send's transaction holds, so the send may
 * pass them. It never passes an earlier send of its own producer.
 */
static bool may_go_out_of_turn(const struct send *send)
{
	return send->transaction && list_empty(&send->transaction->parked) &&
	       transaction_holds_room(send->transaction) &&
	       !flow_control_line_of_earlier_send(send);
}

/* Artemis's property is an idempotency key, and wins over a number that the library has given. */
static struct send_id choose_send_id(const struct send_spec *spec, struct address address,
				     struct buffer *name)
{
	struct value key =
		properties_find(spec->message->headers.properties, SLICE("_AMQ_DUPL_ID"));

	return key.type >= VALUE_STRING && key.text.length
		       ? send_id_of_key(name, "artemis", address, key.text)
		       : spec->send_id;
}

static void set_sender(struct enqueue *enqueue, const struct session *session,
		       const struct send_spec *spec, struct address address)
{
	struct buffer key = {0};
	struct buffer name = {0};
	struct send_id send_id = choose_send_id(spec, address, &key);

	enqueue->sender = session->sender;
	enqueue->origin.actor = blob_retain(session->actor);
	if (!send_id.producer.length)
		return;
	send_id = send_id_of_user(&name, slice_of(session->principal->name), send_id);
	enqueue->producer =
		blob_create(send_id_in_slot(session->broker, &name, send_id, address).producer);
	enqueue->number = send_id.number;
	buffer_free(&key);
	buffer_free(&name);
}

void session_send(struct session *session, const struct send_spec *spec, struct request *request)
{
	uint64_t changes_before = session_change_count(session);
	struct address address = registry_resolve(session->broker->registry, spec->address);
	struct admission admission = {0};
	struct send *send = NEW(struct send);
	struct status refusal;

	send->session = session;
	send->transaction = spec->transaction;
	send->refuse_at_commit = spec->transaction && spec->refuse_at_commit;
	send->refusal_fails_commit = spec->refusal_fails_commit;
	send->wants_no_confirm = !spec->transaction && (!request || spec->unconfirmed);
	send->request = request;
	send->packet_id = session->mqtt ? spec->packet_id : 0;

	bool resolved = (!spec->packet_id || mqtt_check_connected(session, &refusal)) &&
			session_require(session, RIGHT_SEND, address, &refusal) &&
			enqueue_init(&send->enqueue, session->broker, address,
				     session->client.is_mqtt, spec->message, &refusal);

	set_sender(&send->enqueue, session, spec, address);

	bool is_duplicate = is_repeated(send);
	bool admitted = !is_duplicate && resolved &&
			session_produce_to(session, &send->enqueue.destination_ids, &refusal) &&
			send_admit(send, &admission, &refusal);

	send_budget_charge(&session->broker->send_budget, &session->flow.account,
			   admitted || admission.blocker ? session->broker->route->targets.count
							 : 0);
	if (admitted && !admission.waited_for)
		admission.waited_for = flow_control_line_of_earlier_send(send);
	if (is_duplicate || (admitted && (!admission.waited_for || may_go_out_of_turn(send))))
		send_complete(send, changes_before);
	else if (admitted || admission.blocker)
		flow_control_park(send, admitted ? admission.waited_for : admission.blocker);
	else
		send_refuse(send, &refusal);
}
