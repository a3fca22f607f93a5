#include "broker/session/mqtt/mqtt_sessions.h"

#include "broker/session/consumer.h"
#include "broker/session/mqtt/mqtt_state.h"

void mqtt_sessions_init(struct broker *broker)
{
	struct mqtt_sessions *sessions = broker->sessions->mqtt = NEW(struct mqtt_sessions);

	sessions->broker = broker;
	sessions->delete_groups.run = groups_delete_emptied;
	list_init(&sessions->all);
	list_init(&sessions->wills);
	list_init(&sessions->backlogs);
	list_init(&sessions->unsaved);
}

static void unload(struct broker *broker, slot_set slots)
{
	struct mqtt_sessions *sessions = mqtt_sessions_of(broker);

	list_each(backlog, &sessions->backlogs, struct lasting_backlog, link)
		if (slots & slot_bit(backlog->queue->slot))
			backlog_free(backlog);
	if (!(slots & slot_bit(MAIN_SLOT)))
		return;
	wills_free(broker);
	list_each(session, &sessions->all, struct mqtt_session, link) {
		mqtt_session_clear(session, false);
		mqtt_session_tidy(session);
	}
	scheduler_cancel(&broker->scheduler, &sessions->delete_groups);
	array_free(&sessions->emptied_group_ids);
}

void mqtt_sessions_free(struct broker *broker)
{
	unload(broker, ALL_SLOTS);
	log_throttle_flush(&mqtt_sessions_of(broker)->log);
	free(mqtt_sessions_of(broker));
}

void mqtt_sessions_release(struct broker *broker, slot_set slots)
{
	struct status moved;

	status_set(&moved, STATUS_UNAVAILABLE,
		   "The topics have moved to another node; connect again.");
	list_each(connection, &broker->sessions->all, struct session, link)
		if (connection->mqtt && slots & slot_bit(MAIN_SLOT))
			session_terminate(connection, &moved);
	mqtt_sessions_save(broker);
	unload(broker, slots);
}

slot_set mqtt_sessions_pinned_slots(const struct broker *broker)
{
	return mqtt_sessions_of(broker)->connected_count ? slot_bit(MAIN_SLOT) : 0;
}

void mqtt_sessions_save(struct broker *broker)
{
	for (struct changing_record *record; (record = list_take(&mqtt_sessions_of(broker)->unsaved,
								 struct changing_record, link));)
		record->write(record);
}

bool mqtt_sessions_restore(struct broker *broker, const struct record *record, slot_set slots)
{
	if (record->kind == RECORD_MQTT_BACKLOG)
		return backlog_restore(broker, record, slots);
	if (!(slots & slot_bit(MAIN_SLOT)))
		return true;
	if (record->kind == RECORD_MQTT_FILTER)
		return session_filter_restore(broker, record);
	if (record->kind == RECORD_MQTT_RECEIVED)
		return received_ids_restore(broker, record);
	return will_restore(broker, record);
}

void mqtt_sessions_resume(struct broker *broker, slot_set slots)
{
	if (slots & slot_bit(MAIN_SLOT))
		groups_review(broker);
	/* A session's topic is dropped in a later commit than its backlog. */
	array_each(topic, &broker->registry->all)
		if ((*topic)->is_session_topic && slots & slot_bit((*topic)->slot) &&
		    list_empty(&(*topic)->queues))
			spare_topics_note_emptied(*topic);
}

static bool attach_to_group(struct consumer *consumer, const struct consumer_spec *spec,
			    struct status *status)
{
	const struct session *connection = consumer->session;

	if (!mqtt_check_connected(connection, status))
		return false;

	const struct session_filter *filter =
		session_filter_find(connection->mqtt, spec->shared_name, spec->address.name);
	struct queue *group =
		filter ? queue_find_local(connection->broker, filter->group_queue_id) : NULL;

	if (!group)
		return status_fail(status, STATUS_NOT_FOUND,
				   "The shared subscription has been deleted; subscribe again.");
	if (!consumer_is_admitted(group->destination, connection, status))
		return false;
	consumer_attach(consumer, group);
	return true;
}

bool mqtt_attach(struct consumer *consumer, const struct consumer_spec *spec, struct status *status)
{
	return (spec->shared_name.length ? attach_to_group : backlog_attach)(consumer, spec,
									     status);
}
