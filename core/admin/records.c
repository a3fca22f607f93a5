#include "admin/records.h"

#include "admin/accounts.h"
#include "admin/audit.h"
#include "admin/bridge_roster.h"
#include "admin/factories.h"
#include "admin/stored_settings.h"

bool admin_restore_record(struct admin *admin, const struct record *record, slot_set slots)
{
	switch (record->kind) {
	case RECORD_USER:
	case RECORD_TOKEN:
		return users_restore(auth_users(admin->auth), record);
	case RECORD_FACTORY:
		return admin_restore_factory(admin, record);
	case RECORD_BRIDGE:
	case RECORD_BRIDGE_SEEN:
	case RECORD_BRIDGE_TOTALS:
		return admin_restore_bridge(admin, record, slots);
	case RECORD_SETTINGS:
		return stored_settings_follow(admin, record);
	case RECORD_SESSION:
		if (admin->broker->phase == BROKER_LOADING)
			tickets_keep_record(admin->tickets, record);
		return true;
	default:
		return false;
	}
}

bool admin_follow_record(struct admin *admin, const struct record *record, bool deleted)
{
	switch (record->kind) {
	case RECORD_USER:
	case RECORD_TOKEN:
		return admin_follow_account(admin, record, deleted);
	case RECORD_FACTORY:
		return admin_follow_factory(admin, record, deleted);
	case RECORD_AUDIT:
		if (!deleted)
			audit_follow(admin, record);
		return true;
	case RECORD_BRIDGE:
		return admin_follow_bridge(admin, record, deleted);
	case RECORD_SETTINGS:
		return deleted || stored_settings_follow(admin, record);
	default:
		return false;
	}
}
