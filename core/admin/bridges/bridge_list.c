#include "admin/bridges/bridge_list.h"

#include "admin/bridges/bridge_passwords.h"
#include "auth/crypto/keyring.h"
#include "base/fields.h"
#include "base/text.h"
#include "broker/queue/queue.h"

enum bridge_tag {
	TAG_NAME = 1,
	TAG_ATTRIBUTES,
	TAG_PAUSED,
	TAG_ENCRYPTED_PASSWORD,
	TAG_COUNT,
};

enum {
	/* Leaves room for BRIDGE_SUBSCRIPTION_PREFIX in the name of the bridge's subscription. */
	NAME_BYTES = 200
};

static size_t count_before(const struct admin *admin, struct slice name)
{
	size_t count = 0;

	while (count < admin->bridges.count &&
	       slice_compare(slice_of(admin->bridges.items[count]->name), name) < 0)
		count++;
	return count;
}

struct bridge *bridges_find(const struct admin *admin, struct slice name)
{
	size_t index = count_before(admin, name);

	if (index < admin->bridges.count && slice_is(name, admin->bridges.items[index]->name))
		return admin->bridges.items[index];
	return NULL;
}

bool bridges_push_from(const struct admin *admin, const struct queue *subscription)
{
	struct slice name = queue_ref_of(subscription).subscription;
	const struct bridge *bridge = slice_take_prefix(&name, BRIDGE_SUBSCRIPTION_PREFIX)
					      ? bridges_find(admin, name)
					      : NULL;

	return bridge && bridge_source_queue(bridge) == subscription;
}

struct bridge *bridges_require(const struct admin *admin, struct slice name, struct status *status)
{
	struct bridge *bridge = bridges_find(admin, name);

	if (!bridge)
		status_set(status, STATUS_NOT_FOUND,
			   "There is no bridge \"%.*s\"; check the name, or create it first.",
			   SLICE_ARGS(text_excerpt(name)));
	return bridge;
}

bool bridges_check_name(struct slice name, struct status *status)
{
	return name_check(name, "The bridge's name", status) &&
	       (name.length <= NAME_BYTES ||
		status_fail(status, STATUS_INVALID,
			    "The bridge's name has more than %d bytes; shorten it.", NAME_BYTES));
}

struct bridge *bridges_add(struct admin *admin, uint64_t id, struct slice name)
{
	struct bridge *bridge = bridge_create(admin->broker, admin->connector, id, name);

	bridge->elsewhere = true;
	array_insert(&admin->bridges, count_before(admin, name), bridge);
	return bridge;
}

void bridges_save(const struct bridge *bridge)
{
	struct buffer attributes = {0};
	struct buffer record = {0};

	bridge_encode_attributes(bridge, &attributes);
	fields_put_bytes(&record, TAG_NAME, slice_of(bridge->name));
	fields_put_bytes(&record, TAG_ATTRIBUTES, buffer_slice(&attributes));
	fields_put_number(&record, TAG_PAUSED, bridge->paused);
	fields_put_bytes(&record, TAG_ENCRYPTED_PASSWORD, blob_slice(bridge->encrypted_password));
	journal_put_record(&bridge->broker->journal, RECORD_BRIDGE, bridge->id,
			   buffer_slice(&record));
	buffer_free(&attributes);
	buffer_free(&record);
}

static struct bridge *find_by_id(const struct admin *admin, uint64_t id)
{
	array_each(bridge, &admin->bridges)
		if ((*bridge)->id == id)
			return *bridge;
	return NULL;
}

bool bridges_restore_record(struct admin *admin, const struct record *record, slot_set slots)
{
	struct field field[TAG_COUNT];
	struct status unused;
	struct bridge *bridge = find_by_id(admin, record->kind == RECORD_BRIDGE_ID_CACHE
							  ? id_cache_record_bridge_id(record)
							  : record->id);

	/* After a salvage, a progress record's bridge may be missing. */
	if (record->kind != RECORD_BRIDGE)
		return !bridge || !(slots & slot_bit(bridge_slot(bridge))) ||
		       bridge_restore_progress(bridge, record);
	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT) ||
	    !bridges_check_name(field[TAG_NAME].bytes, &unused))
		return false;
	if (!bridge)
		bridge = bridges_add(admin, record->id, field[TAG_NAME].bytes);
	bridge->paused = field[TAG_PAUSED].number;
	schema_init(&bridge_schema, &bridge->attributes);
	if (!schema_apply(&bridge_schema, &bridge->attributes, field[TAG_ATTRIBUTES].bytes,
			  &unused))
		return false;
	bridge_restore_password(admin, bridge, field[TAG_ENCRYPTED_PASSWORD].bytes);
	return true;
}

static void update_placement(const struct admin *admin, struct bridge *bridge)
{
	bridge_set_elsewhere(bridge, !(admin->slots & slot_bit(bridge_slot(bridge))));
}

/* A bridge whose new destination is on another node starts there without its progress. */
void bridges_restart(const struct admin *admin, struct bridge *bridge)
{
	update_placement(admin, bridge);
	if (!ownership_serves(&admin->broker->ownership, bridge_slot(bridge)))
		bridge_delete_progress(bridge);
	bridge_restart(bridge);
}

void bridges_discard(struct admin *admin, struct bridge *bridge)
{
	bridge_set_elsewhere(bridge, true);
	bridge_delete_progress(bridge);
	array_remove(&admin->bridges, count_before(admin, slice_of(bridge->name)));
	bridge_free(bridge);
}

bool bridges_apply_remote_change(struct admin *admin, const struct record *record, bool deleted)
{
	bool intact = deleted || bridges_restore_record(admin, record, 0);
	struct bridge *bridge = find_by_id(admin, record->id);

	if (bridge && deleted)
		bridges_discard(admin, bridge);
	else if (bridge && intact)
		bridges_restart(admin, bridge);
	return intact;
}

static void reencrypt_password(struct admin *admin, struct bridge *bridge)
{
	struct blob *encrypted;
	struct status failure;

	if (!bridge_encrypt_password(admin, &bridge->attributes, &encrypted, &failure)) {
		log_event(admin->log, LOG_ERROR,
			  "The password of bridge \"%s\" was not encrypted. %s", bridge->name,
			  failure.detail);
		return;
	}
	log_event(admin->log, LOG_INFO,
		  "The password of bridge \"%s\" is now encrypted with a key in " KEYRING_FILE ".",
		  bridge->name);
	admin->had_clear_passwords |= !bridge->encrypted_password;
	bridge_set_encrypted_password(bridge, encrypted);
	bridges_save(bridge);
}

void bridges_assign_slots(struct admin *admin, slot_set slots)
{
	admin->slots = slots;
	array_each(item, &admin->bridges) {
		struct bridge *bridge = *item;

		if (bridge->password_needs_encrypting && slots & slot_bit(MAIN_SLOT))
			reencrypt_password(admin, bridge);
		update_placement(admin, bridge);
		if (!ownership_serves(&admin->broker->ownership, bridge_slot(bridge)))
			bridge_unload_progress(bridge);
	}
}

void bridges_stop(struct admin *admin)
{
	array_each(bridge, &admin->bridges) {
		(*bridge)->stopped = true;
		bridge_restart(*bridge);
	}
}

bool bridges_any_connected(const struct admin *admin)
{
	array_each(bridge, &admin->bridges)
		if ((*bridge)->stopped && (*bridge)->client)
			return true;
	return false;
}

void bridges_free(struct admin *admin)
{
	array_each(bridge, &admin->bridges)
		bridge_free(*bridge);
	array_free(&admin->bridges);
}
