#include "admin/alerts/alert_change.h"

#include "admin/state/secret_placeholders.h"

static bool is_given(struct slice attributes, const char *name)
{
	struct reader reader = reader_of(attributes);

	for (struct property property; properties_next(&reader, &property);)
		if (slice_is(property.name, name))
			return true;
	return false;
}

/*
 * A stored password is not kept across a change of URL. Otherwise anyone who may configure the
 * alert could read it, by pointing the alert at a server of their own.
 */
bool alert_merge_attributes(struct alert_attributes *wanted, const struct alert *old,
			    struct slice attributes, bool replace, struct status *status)
{
	struct buffer kept = {0};

	schema_init(&alert_schema, wanted);
	if (old)
		alert_encode_secrets(&old->attributes, &kept);
	if (old && !replace)
		alert_encode_public(&old->attributes, &kept);

	bool merged = schema_set(&alert_schema, wanted, buffer_slice(&kept), status) &&
		      schema_set(&alert_schema, wanted, attributes, status);

	buffer_free(&kept);
	if (merged && old && *wanted->password && !is_given(attributes, "password") &&
	    strcmp(wanted->url, old->attributes.url) != 0)
		return status_fail(status, STATUS_INVALID,
				   "url has changed, and a stored password is not sent elsewhere; "
				   "give password again, or null.");
	return merged && alert_schema.check(wanted, status);
}

bool alerts_have_room(const struct admin *admin, size_t more, struct status *status)
{
	return admin->alerts.count + more <= LIMIT_ALERTS ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "There are %d alerts, which is the limit; delete one.", LIMIT_ALERTS);
}

void alert_change_add_hidden_secrets(const struct alert_change *change, struct buffer *before,
				     struct buffer *after)
{
	for (const struct attribute *row = alert_schema.table;
	     row < alert_schema.table + alert_schema.count; row++) {
		if (!row->secret)
			continue;

		struct value wanted = attribute_get(row, &change->wanted);
		struct slice old = change->alert
					   ? attribute_get(row, &change->alert->attributes).text
					   : SLICE("");

		if (slice_equal(wanted.text, old))
			continue;
		if (before && old.length)
			properties_add(before, slice_of(row->name), value_string(STORED_PASSWORD));
		properties_add(after, slice_of(row->name),
			       wanted.text.length ? value_string(HIDDEN_PASSWORD) : wanted);
	}
}

/* An alert inherits nothing, so to spell out a default is no change. */
static bool differs(const struct alert_change *change)
{
	for (const struct attribute *row = alert_schema.table;
	     row < alert_schema.table + alert_schema.count; row++)
		if (!value_equal(attribute_get(row, &change->alert->attributes),
				 attribute_get(row, &change->wanted)))
			return true;
	return false;
}

bool alert_change_plan(struct alert_change *change, struct admin *admin, struct slice name,
		       struct slice attributes, bool replace, struct status *status)
{
	change->name = name;
	change->alert = alerts_find(admin, name);
	if (!alert_check_name(name, status) ||
	    !alert_merge_attributes(&change->wanted, change->alert, attributes, replace, status))
		return false;
	change->differs = !change->alert || differs(change);
	return alerts_encrypt_secrets(admin, &change->wanted, &change->encrypted_secrets, status);
}

bool alert_change_keep_stored(struct alert_change *change, const struct admin *admin,
			      const struct status *refusal)
{
	if (!change->alert)
		return false;
	log_event(admin->log, LOG_WARNING,
		  "Alert \"%s\" stays as it is stored, and not as definitions.file has it: %s",
		  change->alert->name, refusal->detail);
	change->wanted = change->alert->attributes;
	change->differs = false;
	return true;
}

void alert_change_apply(const struct alert_change *change, struct admin *admin)
{
	struct alert *alert = change->alert;

	if (!change->differs)
		return;
	if (!alert)
		alert = alerts_add(admin, journal_take_id(&admin->broker->journal), change->name);
	/* Keep secrets that no key here decrypts, in case the key is supplied later. */
	if (change->encrypted_secrets || !alert->secrets_are_unreadable) {
		blob_release(alert->encrypted_secrets);
		alert->encrypted_secrets = blob_retain(change->encrypted_secrets);
		alert->secrets_are_unreadable = alert->secrets_need_encrypting = false;
	}
	alert_set_attributes(alert, &change->wanted);
	alerts_save(alert);
}

void alert_change_free(struct alert_change *change)
{
	blob_release(change->encrypted_secrets);
}
