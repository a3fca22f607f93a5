/*
 * The packet ids of a session's sends with QoS 2, from each send until its release. Loop thread. A
 * lasting session stores an id in the commit of its message, so a send that is repeated after a
 * crash is recognised exactly if the message was stored.
 */
#include "base/fields.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/mqtt/mqtt_state.h"

static void write_record(struct changing_record *record)
{
	const struct mqtt_session *session =
		CONTAINER_OF(record, struct mqtt_session, received_record);
	struct journal *journal = &session->broker->journal;
	struct buffer ids = {0};

	array_each(id, &session->received_ids)
		fields_add_varint(&ids, *id);
	if (ids.length)
		journal_put_record(journal, RECORD_MQTT_RECEIVED, session->subscriber.backlog->id,
				   buffer_slice(&ids));
	else
		journal_delete_record(journal, RECORD_MQTT_RECEIVED,
				      session->subscriber.backlog->id);
	buffer_free(&ids);
}

void received_ids_init(struct mqtt_session *session)
{
	session->received_record.write = write_record;
}

static bool is_stored(struct mqtt_session *session)
{
	return session->lasts && mqtt_session_backlog(session);
}

void received_ids_clear(struct mqtt_session *session, bool deletes)
{
	bool has_record =
		session->received_ids.count || link_listed(&session->received_record.link);

	changing_record_cancel(&session->received_record);
	array_free(&session->received_ids);
	if (deletes && has_record && is_stored(session))
		write_record(&session->received_record);
}

bool received_ids_restore(struct broker *broker, const struct record *record)
{
	struct mqtt_session *session = mqtt_session_of_backlog(broker, record->id);
	struct reader ids = reader_of(blob_slice(record->bytes));

	if (!session)
		journal_delete_record(&broker->journal, record->kind, record->id);
	while (session && reader_has_more(&ids))
		id_set_add(&session->received_ids, reader_varint(&ids));
	return !ids.failed;
}

bool mqtt_has_received(const struct session *connection, uint16_t packet_id)
{
	return id_set_has(&connection->mqtt->received_ids, packet_id);
}

/* The connection's answers wait for the change, even if it is written only as the batch closes. */
static void note_change(struct session *connection)
{
	if (!is_stored(connection->mqtt))
		return;
	changing_record_note(connection->broker, &connection->mqtt->received_record);
	connection->latest_batch = connection->broker->journal.latest_batch;
}

void mqtt_note_received(struct session *connection, uint16_t packet_id)
{
	id_set_add(&connection->mqtt->received_ids, packet_id);
	note_change(connection);
}

void mqtt_release(struct session *connection, uint16_t packet_id, struct request *request)
{
	struct mqtt_session *session = mqtt_session_require(connection, request);
	struct status refusal;

	if (!session)
		return;

	bool is_known = id_set_remove(&session->received_ids, packet_id);

	if (is_known)
		note_change(connection);
	/* A repeated release must wait for the first to be durable, or the id could come back. */
	if (is_known || connection->latest_batch > connection->broker->journal.durable_batch) {
		session_answer(connection, session_change_count(connection), request);
		return;
	}
	status_set(&refusal, STATUS_NOT_FOUND,
		   "No message with that packet id awaits its release.");
	session_refuse(connection, request, &refusal);
}
