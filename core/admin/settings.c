/* Changes the settings of a running broker. */
#include "admin/call.h"

/* Live settings are all numbers, so a copy of the struct can be changed and then dropped. */
static bool change(struct settings *settings, struct property property, struct status *status)
{
	const struct setting *setting = setting_find(property.name, status);
	struct buffer text = {0};

	if (!setting)
		return false;
	if (!setting->live)
		return status_fail(status, STATUS_INVALID,
				   "%s cannot change while the broker runs; change it in the "
				   "configuration file, and restart.",
				   setting->key);
	if (property.value.type == VALUE_NULL)
		buffer_add_string(&text, setting->default_text);
	value_add_text(&text, property.value);

	bool changed = setting_set(setting, settings, buffer_slice(&text), status);

	buffer_free(&text);
	return changed;
}

void admin_change_settings(struct admin_call *call, struct slice changes)
{
	struct settings wanted = *call->admin->settings;
	struct reader reader = reader_of(changes);
	struct status status;
	bool valid = true;

	for (struct property property; valid && properties_next(&reader, &property);)
		valid = change(&wanted, property, &status);
	if (valid && changes.length) {
		call_record_attributes(call, (struct subject){.kind = "broker"}, "The broker",
				       false, changes);
		*call->admin->settings = wanted;
		call->admin->follow_settings(call->admin);
	}
	call_finish(call, valid, &status);
}
