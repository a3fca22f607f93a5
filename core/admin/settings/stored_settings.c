#include "admin/settings/stored_settings.h"

#include "base/fields.h"

/* The record is a list of keys and values. A reader skips a key that names no setting. */
#define WRITER_KEY "writer"

enum {
	RECORD_ID = 1
};

bool stored_settings_open(struct admin *admin, struct status *status)
{
	struct setting_layers *layers = &(admin->stored = NEW(struct stored_settings))->layers;

	settings_copy(&layers->configured, admin->settings);
	if (!settings_read_own(&layers->stored, admin->directory, status))
		return false;
	settings_overlay(admin->settings, &layers->stored);
	return true;
}

void stored_settings_free(struct admin *admin)
{
	if (!admin->stored)
		return;
	settings_free(&admin->stored->layers.configured);
	settings_free(&admin->stored->layers.stored);
	free(admin->stored);
	admin->stored = NULL;
}

bool stored_settings_are_seeded(const struct admin *admin)
{
	return admin->stored->writer == WRITER_CLUSTER || admin->stored->writer == WRITER_UNNAMED;
}

void stored_settings_resolve(const struct admin *admin, const struct setting_layers *layers,
			     struct settings *out)
{
	bool is_shared = admin->cluster && stored_settings_are_seeded(admin);

	settings_copy(out, &layers->configured);
	each_setting(setting)
		if (setting_source(setting, &layers->stored) == FROM_STORED ||
		    (is_shared && setting_is_shared(setting)))
			setting_copy(setting, out, &layers->stored);
}

static void put_in_force(struct admin *admin)
{
	struct settings wanted;

	stored_settings_resolve(admin, &admin->stored->layers, &wanted);

	bool logins_change = settings_differ_in_logins(&wanted, admin->settings);

	each_setting(setting)
		if (setting_is_shared(setting) && (setting->live || !admin->stored->has_started) &&
		    setting_differs(setting, admin->settings, &wanted))
			setting_copy(setting, admin->settings, &wanted);
	settings_free(&wanted);
	if (logins_change)
		auth_settings_changed(admin->auth);
	admin->settings_changed(admin);
}

static void write_record(struct admin *admin)
{
	const struct settings *stored = &admin->stored->layers.stored;
	struct buffer record = {0};
	struct buffer value = {0};

	admin->stored->writer = admin->cluster ? WRITER_CLUSTER : WRITER_BROKER;
	fields_add_sized(&record, SLICE(WRITER_KEY));
	fields_add_sized(&record, slice_of(admin->cluster ? "cluster" : "broker"));
	each_setting(setting) {
		if (!setting_is_shared(setting) || setting_source(setting, stored) != FROM_STORED)
			continue;
		value.length = 0;
		setting_add_value(setting, stored, &value);
		fields_add_sized(&record, slice_of(setting->key));
		fields_add_sized(&record, buffer_slice(&value));
	}
	journal_put_record(&admin->broker->journal, RECORD_SETTINGS, RECORD_ID,
			   buffer_slice(&record));
	buffer_free(&value);
	buffer_free(&record);
}

/* A value that this version does not accept must not keep the broker from starting. */
static bool read_record(struct admin *admin, struct slice record, struct settings *values,
			enum settings_writer *writer)
{
	struct reader reader = reader_of(record);
	struct status fault;

	*writer = WRITER_UNNAMED;
	while (reader_has_more(&reader)) {
		struct slice key = reader_sized(&reader);
		struct slice value = reader_sized(&reader);
		const struct setting *setting = setting_find(key, &fault);

		if (slice_is(key, WRITER_KEY))
			*writer = slice_is(value, "cluster") ? WRITER_CLUSTER : WRITER_BROKER;
		else if (setting && setting_set(setting, values, value, &fault))
			setting_note_source(setting, values, FROM_STORED);
		else if (setting)
			log_event(admin->log, LOG_WARNING, "A stored setting is not used. %s",
				  fault.detail);
	}
	return !reader.failed;
}

bool stored_settings_apply_record(struct admin *admin, const struct record *record)
{
	enum settings_writer writer;
	struct settings values;

	settings_init(&values);

	bool intact = read_record(admin, blob_slice(record->bytes), &values, &writer);

	if (intact && (admin->cluster || writer != WRITER_UNNAMED)) {
		admin->stored->writer = writer;
		each_setting(setting)
			if (setting_is_shared(setting))
				setting_copy(setting, &admin->stored->layers.stored, &values);
		put_in_force(admin);
	}
	settings_free(&values);
	return intact;
}

void stored_settings_seed(struct admin *admin)
{
	struct setting_layers *layers = &admin->stored->layers;

	if (admin->stored->writer == WRITER_CLUSTER)
		return;
	each_setting(setting) {
		if (stored_settings_are_seeded(admin) || !setting_is_shared(setting) ||
		    setting_source(setting, &layers->stored) == FROM_STORED ||
		    !setting_differs(setting, &layers->configured, &layers->stored))
			continue;
		setting_copy(setting, &layers->stored, &layers->configured);
		setting_note_source(setting, &layers->stored, FROM_STORED);
	}
	write_record(admin);
}

void stored_settings_finish_start(struct admin *admin)
{
	admin->stored->has_started = true;
	settings_warn_of_overrides(&admin->stored->layers.configured, admin->settings, admin->log);
}

static bool any_differs(const struct settings *a, const struct settings *b, bool shared)
{
	each_setting(setting)
		if (setting_is_shared(setting) == shared &&
		    (setting_differs(setting, a, b) ||
		     setting_source(setting, a) != setting_source(setting, b)))
			return true;
	return false;
}

/* The file is written first, since only that write can fail. */
bool stored_settings_save(struct admin *admin, const struct settings *stored, struct status *status)
{
	struct settings *present = &admin->stored->layers.stored;
	bool changes_record = any_differs(stored, present, true);

	if (any_differs(stored, present, false) &&
	    !settings_write_own(stored, admin->directory, status))
		return false;
	settings_free(present);
	settings_copy(present, stored);
	if (changes_record)
		write_record(admin);
	return true;
}
