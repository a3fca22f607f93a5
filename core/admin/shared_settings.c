#include "admin/shared_settings.h"

#include "base/fields.h"

enum {
	RECORD_ID = 1
};

#define each_shared(each)                                                                          \
	for (const struct setting *(each) = setting_table; (each) < setting_table + setting_count; \
	     (each)++)                                                                             \
		if (setting_is_shared(each))

void shared_settings_free(struct admin *admin)
{
	if (admin->shared)
		settings_free(admin->shared);
	free(admin->shared);
	admin->shared = NULL;
}

/* The record has the key and the value of each that is not at its default. */
static bool keep(struct admin *admin, struct slice record)
{
	struct reader reader = reader_of(record);
	struct status unused;

	shared_settings_free(admin);
	settings_init(admin->shared = NEW(struct settings));
	while (reader_has_more(&reader)) {
		const struct setting *setting = setting_find(reader_sized(&reader), &unused);
		struct slice value = reader_sized(&reader);

		/* A later version may have more of them. */
		if (setting && !setting_set(setting, admin->shared, value, &unused))
			return false;
	}
	return !reader.failed;
}

void shared_settings_save(struct admin *admin, const struct settings *settings)
{
	struct buffer record = {0};
	struct buffer value = {0};
	struct settings defaults;

	settings_init(&defaults);
	each_shared(setting)
	{
		if (!setting_differs(setting, settings, &defaults))
			continue;
		value.length = 0;
		setting_add_value(setting, settings, &value);
		fields_add_sized(&record, slice_of(setting->key));
		fields_add_sized(&record, buffer_slice(&value));
	}
	journal_put_record(&admin->broker->journal, RECORD_SETTINGS, RECORD_ID,
			   buffer_slice(&record));
	keep(admin, buffer_slice(&record));
	settings_free(&defaults);
	buffer_free(&value);
	buffer_free(&record);
}

void shared_settings_overlay(const struct admin *admin, struct settings *settings)
{
	each_shared(setting) if (admin->shared && setting_differs(setting, settings, admin->shared))
		setting_copy(setting, settings, admin->shared);
}

void shared_settings_adopt(struct admin *admin)
{
	struct settings defaults;

	settings_init(&defaults);
	each_shared(setting) if (setting_differs(setting, admin->settings, &defaults) &&
				 setting_differs(setting, admin->settings, admin->shared))
		log_event(admin->log, LOG_WARNING,
			  "This node's value of %s is not used, since the cluster has its "
			  "own; change that with \"penstock config set\".",
			  setting->key);
	settings_free(&defaults);
	shared_settings_overlay(admin, admin->settings);
	auth_follow_settings(admin->auth);
	admin->follow_settings(admin);
}

bool shared_settings_restore(struct admin *admin, const struct record *record)
{
	return keep(admin, blob_slice(record->bytes));
}

bool shared_settings_follow(struct admin *admin, const struct record *record)
{
	bool is_first = !admin->shared;

	if (!shared_settings_restore(admin, record))
		return false;
	if (is_first)
		return true;

	bool logins_change = settings_differ_in_logins(admin->shared, admin->settings);

	each_shared(setting) if (setting->live &&
				 setting_differs(setting, admin->settings, admin->shared))
		setting_copy(setting, admin->settings, admin->shared);
	if (logins_change)
		auth_follow_settings(admin->auth);
	admin->follow_settings(admin);
	return true;
}
