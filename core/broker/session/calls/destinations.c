/*
 * A client's requests to create and to delete permanent destinations. Loop thread.
 */
#include "broker/session/advisories/producers.h"
#include "broker/session/delete_checks.h"

void session_declare(struct session *session, struct address address, uint64_t producer_number,
		     struct request *request)
{
	uint64_t changes_before = session_change_count(session);
	struct status refusal;
	id_set ids = {0};

	address = registry_resolve(session->broker->registry, address);
	if (address_is_service(address)) {
		session_answer(session, changes_before, request);
		return;
	}

	bool allowed = session_require(session, RIGHT_CONSUME, address, &refusal) ||
		       session_require(session, RIGHT_SEND, address, &refusal);

	if (allowed && route_resolve(session->broker, address, false, &ids, &refusal)) {
		if (producer_number)
			producers_open(session, producer_number, &ids);
		session_answer(session, changes_before, request);
	} else {
		session_refuse(session, request, &refusal);
	}
	array_free(&ids);
}

static bool may_destroy(const struct destination *destination, struct status *status)
{
	if (destination->remote)
		return status_fail(status, STATUS_UNAVAILABLE,
				   "%s is served by another node now; try again.",
				   destination_label(destination).text);
	if (destination->consumers)
		return status_fail(
			status, STATUS_BUSY,
			"%s has a consumer, so a client cannot delete it; close that first.",
			destination_label(destination).text);
	return destination_may_delete(destination, true, status);
}

void session_destroy(struct session *session, struct address address, struct request *request)
{
	struct broker *broker = session->broker;
	uint64_t changes_before = session_change_count(session);
	struct status refusal;

	address = registry_resolve(broker->registry, address);

	struct destination *found =
		registry_find_permanent(broker->registry, address.type, address.name);

	if (!principal_require(session->principal, RIGHT_MANAGE,
			       (struct queue_ref){.type = address.type, .name = address.name},
			       &refusal) ||
	    !(found ? may_destroy(found, &refusal)
		    : address_check_single(address, "The destination's name", &refusal))) {
		session_refuse(session, request, &refusal);
		return;
	}
	if (found && broker->options.note_deletion)
		broker->options.note_deletion(broker->options.context, found,
					      session->principal->name, session->client.peer);
	if (found)
		destination_delete_as_asked(found);
	session_answer(session, changes_before, request);
}
