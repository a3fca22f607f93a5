#include "admin/alerts/alert_records.h"

#include "admin/alerts/alert_list.h"
#include "admin/alerts/monitor.h"

static bool restore_incident(struct admin *admin, const struct record *record, slot_set slots)
{
	uint64_t alert_id;
	unsigned slot;

	if (!incident_record_owner(record, &alert_id, &slot))
		return false;
	if (!(slots & slot_bit(slot)))
		return true;

	struct alert *alert = alerts_find_by_id(admin, alert_id);

	/* A deleted alert's incidents go in slices, which a stop may have cut short. */
	if (alert)
		incident_restore(&alert->incidents, record);
	else
		journal_delete_record(&admin->broker->journal, RECORD_ALERT_INCIDENT, record->id);
	return true;
}

bool alerts_restore_record(struct admin *admin, const struct record *record, slot_set slots)
{
	return record->kind == RECORD_ALERT_INCIDENT
		       ? restore_incident(admin, record, slots)
		       : alerts_apply_remote_change(admin, record, false);
}

bool alerts_apply_remote_change(struct admin *admin, const struct record *record, bool deleted)
{
	if (record->kind == RECORD_NODE_WARNINGS)
		return node_warnings_load(alert_monitor_warnings(admin->alert_monitor), record,
					  deleted);
	if (!deleted)
		return alerts_load(admin, record);

	struct alert *alert = alerts_find_by_id(admin, record->id);

	if (alert)
		alerts_discard(admin, alert);
	return true;
}
