#include "broker/session/temporaries.h"

#include "broker/queue/resources.h"

void temporaries_announce(const struct destination *destination, bool exists)
{
	if (!destination->owner_session_id)
		return;
	list_each(watcher, &destination->broker->sessions->temporary_watchers, struct session,
		  temporaries.among_watchers)
		watcher->events->temporary(watcher->context, destination_address(destination),
					   exists);
}

static void start_watching(struct session *session)
{
	list_append(&session->broker->sessions->temporary_watchers,
		    &session->temporaries.among_watchers);
	list_each(destination, &session->broker->registry->temporaries, struct destination,
		  registration.among_temporaries)
		session->events->temporary(session->context, destination_address(destination),
					   true);
}

void session_watch_temporaries(struct session *session, bool watch, struct request *request)
{
	link_remove(&session->temporaries.among_watchers);
	if (watch)
		start_watching(session);
	if (request)
		request->done(request, NULL);
}

static bool check_name(struct address address, struct status *status)
{
	bool is_virtual = address.type == DESTINATION_QUEUE ? name_is_virtual_consumer(address.name)
							    : name_is_virtual_topic(address.name);

	if (is_virtual)
		return status_fail(
			status, STATUS_INVALID,
			"A temporary destination cannot have the name of a virtual topic, "
			"or of one of its queues; choose another name.");
	return address_check_single(address, "The temporary destination's name", status);
}

bool session_create_temporary(struct session *session, struct address address,
			      struct status *status)
{
	struct broker *broker = session->broker;
	const struct destination *found =
		registry_find_temporary(broker->registry, address.type, address.name);

	if (found && found->owner_session_id == session->id)
		return true;
	/*
	 * For a remote session, the client's own node has already checked the name, and this node
	 * only mirrors it.
	 */
	if (!found && !session->cluster.remote)
		found = registry_find_permanent(broker->registry, address.type, address.name);
	if (found)
		return status_fail(status, STATUS_BUSY, "%s exists already; choose another name.",
				   destination_label(found).text);
	if (!check_name(address, status) ||
	    (!session->cluster.remote && !resources_admit_object(broker, status)))
		return false;
	/* A name of the client's choice could capture sends to a queue that does not exist yet. */
	if (!session->client.own_temporary_names &&
	    !slice_is(slice_prefix(address.name, 3), "ID:") &&
	    !principal_require(session->principal, RIGHT_CONSUME,
			       (struct queue_ref){.type = address.type, .name = address.name},
			       status))
		return false;
	if (session->temporaries.ids.count >= LIMIT_CONNECTION_TEMPORARIES)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The connection has %d temporary destinations, which is the "
				   "limit; reuse one.",
				   LIMIT_CONNECTION_TEMPORARIES);
	id_set_add(&session->temporaries.ids,
		   destination_create(broker, address.type, address.name, session->id)->id);
	return true;
}

bool session_delete_temporary(struct session *session, struct address address,
			      struct status *status)
{
	struct destination *found =
		registry_find_temporary(session->broker->registry, address.type, address.name);

	if (!found)
		return true;
	if (found->owner_session_id != session->id)
		return status_fail(status, STATUS_FORBIDDEN,
				   "%s is not a temporary destination of this connection; delete "
				   "it where it was made.",
				   destination_label(found).text);
	id_set_remove(&session->temporaries.ids, found->id);
	destination_delete(found);
	return true;
}

void temporaries_end(struct session *session)
{
	session_watch_temporaries(session, false, NULL);
	array_each(id, &session->temporaries.ids) {
		struct destination *destination =
			registry_destination(session->broker->registry, *id);

		if (destination)
			destination_delete(destination);
	}
}
