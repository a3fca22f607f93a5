#include "admin/alerts/alert_list.h"

#include "admin/alerts/monitor.h"
#include "auth/crypto/keyring.h"
#include "base/fields.h"
#include "base/text.h"

/* What the keyring binds the secrets to, so that they cannot pass for a bridge's password. */
#define SECRETS_PURPOSE SLICE("alert")

enum alert_tag {
	TAG_NAME = 1,
	TAG_ATTRIBUTES,
	TAG_ENCRYPTED_SECRETS,
	TAG_SILENCED_UNTIL,
	TAG_COUNT,
};

static size_t position_of(const struct admin *admin, struct slice name)
{
	size_t index = admin->alerts.count;

	while (index && slice_compare(slice_of(admin->alerts.items[index - 1]->name), name) >= 0)
		index--;
	return index;
}

struct alert *alerts_find(const struct admin *admin, struct slice name)
{
	array_each(alert, &admin->alerts)
		if (slice_is(name, (*alert)->name))
			return *alert;
	return NULL;
}

struct alert *alerts_find_by_id(const struct admin *admin, uint64_t id)
{
	array_each(alert, &admin->alerts)
		if ((*alert)->id == id)
			return *alert;
	return NULL;
}

struct alert *alerts_require(const struct admin *admin, struct slice name, struct status *status)
{
	struct alert *alert = alerts_find(admin, name);

	if (!alert)
		status_set(status, STATUS_NOT_FOUND,
			   "There is no alert \"%.*s\"; check the name, or create it first.",
			   SLICE_ARGS(text_excerpt(name)));
	return alert;
}

struct alert *alerts_add(struct admin *admin, uint64_t id, struct slice name)
{
	struct alert *alert = alert_create(admin->broker, id, name);
	size_t index = position_of(admin, name);

	array_insert(&admin->alerts, index, alert);
	alert_monitor_note_added(admin->alert_monitor, index);
	return alert;
}

void alerts_discard(struct admin *admin, struct alert *alert)
{
	size_t index = position_of(admin, slice_of(alert->name));

	/* Another node may tell of an alert's successor, which has its name, before its deletion.
	 */
	while (admin->alerts.items[index] != alert)
		index++;
	array_remove(&admin->alerts, index);
	alert_monitor_dispose(admin->alert_monitor, alert);
}

bool alerts_encrypt_secrets(struct admin *admin, const struct alert_attributes *attributes,
			    struct blob **encrypted, struct status *status)
{
	struct buffer secrets = {0};
	struct buffer bytes = {0};

	alert_encode_secrets(attributes, &secrets);

	bool done = !secrets.length || keyring_encrypt(admin->keyring, buffer_slice(&secrets),
						       SECRETS_PURPOSE, &bytes, status);

	*encrypted = done && bytes.length ? blob_create(buffer_slice(&bytes)) : NULL;
	buffer_free(&secrets);
	buffer_free(&bytes);
	return done;
}

void alerts_save(const struct alert *alert)
{
	struct buffer attributes = {0};
	struct buffer record = {0};

	alert_encode_public(&alert->attributes, &attributes);
	fields_put_bytes(&record, TAG_NAME, slice_of(alert->name));
	fields_put_bytes(&record, TAG_ATTRIBUTES, buffer_slice(&attributes));
	fields_put_bytes(&record, TAG_ENCRYPTED_SECRETS, blob_slice(alert->encrypted_secrets));
	fields_put_number(&record, TAG_SILENCED_UNTIL, (uint64_t)alert->silenced_until_ms);
	journal_put_record(&alert->broker->journal, RECORD_ALERT, alert->id, buffer_slice(&record));
	buffer_free(&attributes);
	buffer_free(&record);
}

/* An incident names its alert by id, so whichever node owns it deletes it with the old alert. */
void alerts_forget_incidents(struct admin *admin)
{
	struct journal *journal = &admin->broker->journal;

	for (size_t i = 0; i < admin->alerts.count; i++) {
		struct alert *old = admin->alerts.items[i];
		struct alert *alert =
			alerts_add(admin, journal_take_id(journal), slice_of(old->name));

		alert->attributes = old->attributes;
		alert->encrypted_secrets = blob_retain(old->encrypted_secrets);
		alert->secrets_are_unreadable = old->secrets_are_unreadable;
		alert->secrets_need_encrypting = old->secrets_need_encrypting;
		alert->silenced_until_ms = old->silenced_until_ms;
		journal_delete_record(journal, RECORD_ALERT, old->id);
		alerts_discard(admin, old);
		alerts_save(alert);
	}
}

bool alerts_add_configuration(const struct admin *admin, struct slice name, struct buffer *out)
{
	const struct alert *alert = alerts_find(admin, name);

	if (!alert)
		return false;
	fields_add_sized(out, blob_slice(alert->encrypted_secrets));
	alert_encode_public(&alert->attributes, out);
	return true;
}

static void load_secrets(struct admin *admin, struct alert *alert, struct slice encrypted)
{
	struct buffer secrets = {0};
	struct status unused;
	enum decryption decryption =
		keyring_decrypt(admin->keyring, encrypted, SECRETS_PURPOSE, &secrets);

	blob_release(alert->encrypted_secrets);
	alert->encrypted_secrets = encrypted.length ? blob_create(encrypted) : NULL;
	alert->secrets_are_unreadable = encrypted.length && decryption == DECRYPTION_FAILED;
	alert->secrets_need_encrypting = decryption == DECRYPTION_BY_FORMER_KEY;
	if (decryption != DECRYPTION_FAILED)
		schema_set(&alert_schema, &alert->attributes, buffer_slice(&secrets), &unused);
	buffer_free(&secrets);
}

bool alerts_load(struct admin *admin, const struct record *record)
{
	struct alert *alert = alerts_find_by_id(admin, record->id);
	struct field field[TAG_COUNT];
	struct alert_attributes attributes;
	struct status unused;

	schema_init(&alert_schema, &attributes);
	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT) ||
	    !alert_check_name(field[TAG_NAME].bytes, &unused) ||
	    !schema_set(&alert_schema, &attributes, field[TAG_ATTRIBUTES].bytes, &unused))
		return false;
	if (!alert)
		alert = alerts_add(admin, record->id, field[TAG_NAME].bytes);
	alert_set_attributes(alert, &attributes);
	alert->silenced_until_ms = (int64_t)field[TAG_SILENCED_UNTIL].number;
	load_secrets(admin, alert, field[TAG_ENCRYPTED_SECRETS].bytes);
	return true;
}

static void reencrypt_secrets(struct admin *admin, struct alert *alert)
{
	struct blob *encrypted;
	struct status failure;

	if (!alerts_encrypt_secrets(admin, &alert->attributes, &encrypted, &failure)) {
		log_event(admin->log, LOG_ERROR,
			  "The secrets of alert \"%s\" were not encrypted with the current key. %s",
			  alert->name, failure.detail);
		return;
	}
	blob_release(alert->encrypted_secrets);
	alert->encrypted_secrets = encrypted;
	alert->secrets_need_encrypting = false;
	alerts_save(alert);
}

void alerts_note_slots(struct admin *admin)
{
	array_each(alert, &admin->alerts) {
		if ((*alert)->secrets_need_encrypting && admin->slots & slot_bit(MAIN_SLOT))
			reencrypt_secrets(admin, *alert);
		alert_release_slots(*alert);
	}
	alert_monitor_note_slots(admin->alert_monitor);
}

void alerts_free(struct admin *admin)
{
	array_each(alert, &admin->alerts)
		alert_free(*alert);
	array_free(&admin->alerts);
}
