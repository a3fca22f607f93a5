#include "admin/records.h"

#include "admin/accounts/accounts.h"
#include "admin/accounts/groups.h"
#include "admin/alerts/alert_records.h"
#include "admin/audit/audit.h"
#include "admin/backups/backups.h"
#include "admin/bridges/bridge_list.h"
#include "admin/factories/factories.h"
#include "admin/settings/stored_settings.h"

bool admin_restore_record(struct admin *admin, const struct record *record, slot_set slots)
{
	switch (record->kind) {
	case RECORD_USER:
	case RECORD_TOKEN:
		return users_restore(auth_users(admin->auth), record);
	case RECORD_GROUP:
		return stored_groups_apply_record(auth_groups(admin->auth), record, false);
	case RECORD_FACTORY:
		return factories_restore_record(admin, record);
	case RECORD_BRIDGE:
	case RECORD_BRIDGE_ID_CACHE:
	case RECORD_BRIDGE_TOTALS:
		return bridges_restore_record(admin, record, slots);
	case RECORD_BACKUP_STATE:
		return backups_apply_record(admin->backups, record);
	case RECORD_ALERT:
	case RECORD_ALERT_INCIDENT:
	case RECORD_NODE_WARNINGS:
		return alerts_restore_record(admin, record, slots);
	case RECORD_SETTINGS:
		return stored_settings_apply_record(admin, record);
	case RECORD_LOGIN_SESSION:
		if (admin->broker->phase == BROKER_LOADING)
			login_sessions_keep_record(admin->login_sessions, record);
		return true;
	default:
		return false;
	}
}

bool admin_apply_remote_change(struct admin *admin, const struct record *record, bool deleted)
{
	switch (record->kind) {
	case RECORD_USER:
	case RECORD_TOKEN:
		return accounts_apply_remote_change(admin, record, deleted);
	case RECORD_GROUP:
		return admin_apply_remote_group(admin, record, deleted);
	case RECORD_FACTORY:
		return factories_apply_remote_change(admin, record, deleted);
	case RECORD_AUDIT:
		if (!deleted)
			audit_note_remote_entry(admin, record);
		return true;
	case RECORD_BRIDGE:
		return bridges_apply_remote_change(admin, record, deleted);
	case RECORD_BACKUP_STATE:
		return deleted || backups_apply_record(admin->backups, record);
	case RECORD_ALERT:
	case RECORD_NODE_WARNINGS:
		return alerts_apply_remote_change(admin, record, deleted);
	case RECORD_SETTINGS:
		return deleted || stored_settings_apply_record(admin, record);
	default:
		return false;
	}
}
