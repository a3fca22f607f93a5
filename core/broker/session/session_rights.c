/*
 * Checks a session's rights, at each request and again when they change. Loop thread. No session
 * goes on using a right that its user has lost.
 */
#include "broker/ingress/access.h"
#include "broker/queue/queue_cursor.h"
#include "broker/session/consumer.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/session_state.h"

bool session_require(const struct session *session, enum right right, struct address address,
		     struct status *status)
{
	const struct principal *principal = session->principal;

	/* Ownership of a temporary destination is checked where the destination is looked up. */
	if (address.temporary && principal_has(principal, right))
		return true;
	return access_require_each(principal, right, session->broker, address, status);
}

static bool may_continue_consuming(const struct consumer *consumer, struct status *status)
{
	const struct session *session = consumer->session;

	if (consumer->recipient.by_wildcard)
		return session_require(
			session, RIGHT_CONSUME,
			(struct address){.type = consumer->type, .name = slice_of(consumer->name)},
			status);
	list_each(cursor, &consumer->cursors, struct queue_cursor, in_consumer) {
		const struct queue *queue =
			registry_queue(session->broker->registry, cursor->queue_id);

		if (!session_require(session, RIGHT_CONSUME,
				     destination_address(queue->destination), status))
			return false;
	}
	return true;
}

/*
 * A future send is checked when it arrives, but parked and uncommitted sends must be checked again
 * here.
 */
static bool may_continue(const struct session *session, struct status *status)
{
	const struct principal *principal = session->principal;

	if (principal_has_expired(principal))
		return status_fail(status, STATUS_UNAUTHORIZED,
				   "The access token of user \"%s\" has expired; connect again "
				   "with a new one.",
				   principal->name);
	if (principal_is_revoked(principal))
		return status_fail(status, STATUS_UNAUTHORIZED,
				   "The login of user \"%s\" was withdrawn; ask an administrator.",
				   principal->name);
	if (!principal_has(principal, RIGHT_SEND))
		return principal_require(principal, RIGHT_SEND, (struct queue_ref){0}, status);
	if (session->mqtt && !mqtt_check_filters(session, status))
		return false;
	list_each(consumer, &session->consumers.all, struct consumer, link)
		if (!session->client.is_mqtt && !may_continue_consuming(consumer, status))
			return false;
	if (list_empty(&session->flow.parked_sends) && !session->transactions.count)
		return true;
	array_each(id, &session->producer.destination_ids) {
		const struct destination *destination =
			registry_destination(session->broker->registry, *id);

		if (destination &&
		    !session_require(session, RIGHT_SEND, destination_address(destination), status))
			return false;
	}
	return true;
}

void session_recheck_rights(struct session *session)
{
	struct status reason;

	principal_bind_client(&session->principal, slice_of(session->client.id));
	if (!may_continue(session, &reason))
		session_terminate(session, &reason);
}

void sessions_recheck_rights(struct broker *broker)
{
	broker->ownership.rights_version++;
	list_each(session, &broker->sessions->all, struct session, link)
		session_recheck_rights(session);
}
