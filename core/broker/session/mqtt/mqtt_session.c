/*
 * The life of one MQTT session on the main slot's owner: its connections, and its end. Loop thread.
 */
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/mqtt/mqtt_state.h"

struct mqtt_session *mqtt_session_find(const struct broker *broker, struct slice client_id)
{
	return name_map_find(&mqtt_sessions_of(broker)->by_client_id, client_id,
			     struct mqtt_session);
}

static size_t footprint_bytes(const struct mqtt_session *session)
{
	return sizeof(*session) + session->named.name.length;
}

struct mqtt_session *mqtt_session_obtain(struct broker *broker, struct slice client_id)
{
	struct mqtt_session *session = mqtt_session_find(broker, client_id);

	if (session)
		return session;
	session = memory_zeroed(1, sizeof(*session) + client_id.length);
	slice_copy(session->client_id, client_id);
	session->named.name = (struct slice){session->client_id, client_id.length};
	session->broker = broker;
	session->subscriber.client_hash = slice_hash(client_id);
	list_init(&session->filters);
	list_init(&session->due_wills);
	received_ids_init(session);
	name_map_put(&mqtt_sessions_of(broker)->by_client_id, &session->named);
	list_append(&mqtt_sessions_of(broker)->all, &session->link);
	memory_budget_add(&broker->memory, MEMORY_OBJECTS, footprint_bytes(session));
	return session;
}

struct mqtt_session *mqtt_session_of_backlog(struct broker *broker, uint64_t queue_id)
{
	struct queue *backlog = registry_queue(broker->registry, queue_id);

	if (!backlog || !backlog->destination->is_session_topic)
		return NULL;

	struct mqtt_session *session =
		mqtt_session_obtain(broker, slice_of(backlog->subscription.id));

	session->lasts = true;
	session->subscriber.backlog = backlog;
	return session;
}

void mqtt_session_tidy(struct mqtt_session *session)
{
	if (session->connection || session->filter_count || session->received_ids.count ||
	    session->will || !list_empty(&session->due_wills))
		return;
	/* The deletion of its record may be waiting for the end of the batch. */
	if (link_listed(&session->received_record.link))
		session->received_record.write(&session->received_record);
	received_ids_clear(session, false);
	name_map_remove(&mqtt_sessions_of(session->broker)->by_client_id, &session->named);
	link_remove(&session->link);
	memory_budget_remove(&session->broker->memory, MEMORY_OBJECTS, footprint_bytes(session));
	free(session);
}

void mqtt_session_clear(struct mqtt_session *session, bool deletes)
{
	list_each(filter, &session->filters, struct session_filter, link)
		session_filter_free(filter, deletes);
	received_ids_clear(session, deletes);
	session->subscriber.backlog = NULL;
}

struct queue *mqtt_session_backlog(struct mqtt_session *session)
{
	if (!session->subscriber.backlog)
		session->subscriber.backlog =
			backlog_find(session->broker, session->named.name, session->lasts);
	return session->subscriber.backlog;
}

/* Without its backlog, a lasting session could store no packet id, and nothing would end it. */
bool mqtt_check_connected(const struct session *connection, struct status *status)
{
	if (!connection->mqtt)
		return status_fail(status, STATUS_UNAVAILABLE,
				   "The topics have moved to another node; connect again.");
	return !connection->mqtt->lasts || mqtt_session_backlog(connection->mqtt) ||
	       status_fail(status, STATUS_UNAVAILABLE,
			   "The session has been deleted; connect again.");
}

struct mqtt_session *mqtt_session_require(struct session *connection, struct request *request)
{
	struct status refusal;

	if (mqtt_check_connected(connection, &refusal))
		return connection->mqtt;
	session_refuse(connection, request, &refusal);
	return NULL;
}

static bool check_will(const struct session *connection, const struct will_spec *will,
		       struct status *status)
{
	return !will->message ||
	       (session_require(connection, RIGHT_SEND, will->address, status) &&
		route_check_target(connection->broker, will->address, true, status));
}

static bool admits(const struct session *connection, const struct mqtt_connect_spec *spec,
		   struct status *status)
{
	const struct mqtt_session *session =
		mqtt_session_find(connection->broker, slice_of(connection->client.id));

	if (!ownership_serves(&connection->broker->ownership, MAIN_SLOT))
		return mqtt_check_connected(connection, status);
	return check_will(connection, &spec->will, status) &&
	       (!session || filters_admit_user(session, connection, status));
}

void mqtt_explain_takeover(const struct session *connection, struct status *reason)
{
	status_set(
		reason, STATUS_CLIENT_ID_IN_USE,
		"The client id \"%s\" has connected again, from %s; give each client its own id.",
		connection->client.id, connection->client.peer);
}

static void end_predecessor(const struct session *connection)
{
	const struct mqtt_session *session =
		mqtt_session_find(connection->broker, slice_of(connection->client.id));
	struct status reason;

	if (!session || !session->connection)
		return;
	mqtt_explain_takeover(connection, &reason);
	session_terminate(session->connection, &reason);
}

void mqtt_connect(struct session *connection, const struct mqtt_connect_spec *spec,
		  struct request *request)
{
	struct broker *broker = connection->broker;
	struct slice client_id = slice_of(connection->client.id);
	uint64_t changes_before = session_change_count(connection);
	struct status refusal;

	assert(connection->client.is_mqtt && !connection->mqtt);
	if (!admits(connection, spec, &refusal)) {
		session_refuse(connection, request, &refusal);
		return;
	}
	end_predecessor(connection);

	struct mqtt_session *session = mqtt_session_obtain(broker, client_id);
	bool has_lasted = backlog_find(broker, client_id, true);

	connection->mqtt = session;
	session->connection = connection;
	session->subscriber.is_connected = true;
	session->lasts = spec->lasts || has_lasted;
	mqtt_sessions_of(broker)->connected_count++;
	if (session->will)
		will_settle(session->will, spec->clean_start || !has_lasted);
	if (spec->will.message)
		will_create(session, &spec->will);
	if (has_lasted)
		connection->events->recalled(connection->context,
					     &(struct session_recall){.kind = RECALL_LASTING});
	if (!spec->clean_start)
		filters_resume(session);
	/* The client may rely on what its earlier connection has changed. */
	if (has_lasted)
		session_answer_when_durable(connection, request);
	else
		session_answer(connection, changes_before, request);
}

void mqtt_end_connection(struct session *connection)
{
	struct mqtt_session *session = connection->mqtt;

	if (!session->lasts)
		mqtt_session_clear(session, true);
	if (session->will)
		will_start_delay(session->will);
	connection->mqtt = NULL;
	session->connection = NULL;
	session->subscriber.is_connected = false;
	mqtt_sessions_of(session->broker)->connected_count--;
	mqtt_session_tidy(session);
}

void mqtt_end_session(struct queue *backlog)
{
	struct broker *broker = backlog->broker;
	struct mqtt_session *session =
		mqtt_session_find(broker, slice_of(backlog->subscription.id));

	if (backlog->subscription.lasting) {
		journal_delete_record(&broker->journal, RECORD_MQTT_BACKLOG, backlog->id);
		backlog_free(backlog->subscription.lasting);
	}
	if (!backlog->destination->remote)
		spare_topics_note_emptied(backlog->destination);
	if (session && session->will && !session->connection && backlog->durable)
		will_end_delay(session->will);
	if (!session || session->subscriber.backlog != backlog)
		return;
	mqtt_session_clear(session, true);
	mqtt_session_tidy(session);
}
