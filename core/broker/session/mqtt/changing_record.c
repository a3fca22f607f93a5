/*
 * Defers the writing of a record that changes with each message. Loop thread. Its first change in a
 * batch is written at once, so that whoever awaits the journal awaits that batch.
 */
#include "broker/session/mqtt/mqtt_state.h"

void changing_record_note(struct broker *broker, struct changing_record *record)
{
	if (record->batch == journal_open_batch(&broker->journal)) {
		list_append_once(&mqtt_sessions_of(broker)->unsaved, &record->link);
		return;
	}
	record->write(record);
	record->batch = broker->journal.latest_batch;
}

void changing_record_cancel(struct changing_record *record)
{
	link_remove(&record->link);
}
