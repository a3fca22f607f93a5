#include "admin/bridges/bridge_change.h"

#include <string.h>

#include "admin/bridges/bridge_list.h"
#include "admin/bridges/bridge_passwords.h"
#include "admin/destinations/destinations.h"
#include "broker/queue/subscription.h"

bool bridge_password_is_given(struct slice attributes)
{
	struct reader reader = reader_of(attributes);

	for (struct property property; properties_next(&reader, &property);)
		if (slice_is(property.name, "password"))
			return true;
	return false;
}

/*
 * A stored password is not kept across a change of URL. Otherwise anyone who may configure the
 * bridge could read it, by pointing the bridge at a server of their own.
 */
bool bridge_merge_attributes(struct bridge_attributes *wanted, const struct bridge *old,
			     struct slice attributes, bool replace, struct status *status)
{
	if (old && !replace)
		*wanted = old->attributes;
	else
		schema_init(&bridge_schema, wanted);
	if (!schema_apply(&bridge_schema, wanted, attributes, status))
		return false;
	if (!old || !(*old->attributes.password || old->encrypted_password) ||
	    bridge_password_is_given(attributes))
		return true;
	if (strcmp(wanted->url, old->attributes.url) != 0)
		return status_fail(status, STATUS_INVALID,
				   "url has changed, and a stored password is not sent elsewhere; "
				   "give password again, or null.");
	if (*old->attributes.password)
		bridge_attributes_set_password(wanted, slice_of(old->attributes.password));
	return true;
}

bool bridges_have_room(const struct admin *admin, size_t more, struct status *status)
{
	return admin->bridges.count + more <= LIMIT_BRIDGES ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "There are %d bridges, which is the limit; delete one.", LIMIT_BRIDGES);
}

static bool keeps_subscription(const struct bridge_change *change, struct status *status)
{
	const struct bridge_attributes *wanted = &change->wanted;

	return !change->bridge || !bridge_pushes_from_topic(&change->bridge->attributes) ||
	       (bridge_pushes_from_topic(wanted) &&
		strcmp(wanted->local, change->bridge->attributes.local) == 0) ||
	       status_fail(
		       status, STATUS_INVALID,
		       "The bridge has a subscription to its topic; to change direction, local or "
		       "local_type, delete it and create another.");
}

/* The subscription that the bridge is to push from. The result borrows from `id`. */
static struct queue_ref subscription_of(const struct bridge_change *change, struct buffer *id)
{
	bridge_add_subscription_name(id, change->name);
	return (struct queue_ref){.type = DESTINATION_TOPIC,
				  .name = slice_of(change->wanted.local),
				  .subscription = buffer_slice(id)};
}

static bool may_subscribe(const struct bridge_change *change, const struct admin *admin,
			  struct status *status)
{
	if (!bridge_pushes_from_topic(&change->wanted))
		return true;
	struct buffer id = {0};
	struct queue_ref ref = subscription_of(change, &id);
	const struct destination *topic =
		registry_find(admin->broker->registry, ref.type, ref.name);
	bool allowed = durable_subscription_check(ref, slice_of(change->wanted.selector), status) &&
		       (!topic || subscription_may_be_durable(topic, status));

	buffer_free(&id);
	return allowed;
}

static void compare(struct bridge_change *change, bool gives_password)
{
	const struct bridge *old = change->bridge;
	struct buffer before = {0};
	struct buffer after = {0};
	struct status unused;

	if (old)
		bridge_encode_without_password(&old->attributes, &before);
	bridge_encode_without_password(&change->wanted, &after);
	change->changes_password =
		strcmp(change->wanted.password, old ? old->attributes.password : "") != 0 ||
		(gives_password && old && !bridge_check_password(old, &unused));
	change->differs = !old || change->changes_password ||
			  !slice_equal(buffer_slice(&before), buffer_slice(&after));
	buffer_free(&before);
	buffer_free(&after);
}

bool bridge_change_plan(struct bridge_change *change, struct admin *admin, struct slice name,
			struct slice attributes, bool replace, struct status *status)
{
	change->name = name;
	change->bridge = bridges_find(admin, name);
	if (!bridges_check_name(name, status) ||
	    !bridge_merge_attributes(&change->wanted, change->bridge, attributes, replace,
				     status) ||
	    !keeps_subscription(change, status) || !may_subscribe(change, admin, status))
		return false;
	compare(change, bridge_password_is_given(attributes));
	return bridge_encrypt_password(admin, &change->wanted, &change->encrypted_password, status);
}

/*
 * Subscribes at once, so that the topic's messages are kept even while the remote broker is down.
 */
static bool subscribe(const struct bridge_change *change, const struct admin_op *op,
		      struct status *status)
{
	struct buffer id = {0};
	bool made = !bridge_pushes_from_topic(&change->wanted) ||
		    durable_subscription_put(op, subscription_of(change, &id),
					     slice_of(change->wanted.selector), false, status);

	buffer_free(&id);
	return made;
}

/*
 * An unchanged password keeps its ciphertext, of which the bridge's entity tag is made. So does one
 * that no key here decrypts, in case the key is supplied later.
 */
static bool needs_new_ciphertext(const struct bridge_change *change, const struct bridge *bridge)
{
	return change->changes_password ||
	       (change->encrypted_password &&
		(bridge->password_needs_encrypting ||
		 strcmp(change->wanted.url, bridge->attributes.url) != 0));
}

bool bridge_change_apply(const struct bridge_change *change, const struct admin_op *op,
			 struct status *status)
{
	struct admin *admin = op->admin;
	struct bridge *bridge = change->bridge;

	if (!subscribe(change, op, status))
		return false;
	if (!change->differs)
		return true;
	if (!bridge)
		bridge = bridges_add(admin, journal_take_id(&admin->broker->journal), change->name);
	if (needs_new_ciphertext(change, bridge))
		bridge_set_encrypted_password(bridge, blob_retain(change->encrypted_password));
	bridge->attributes = change->wanted;
	bridges_save(bridge);
	bridges_restart(admin, bridge);
	return true;
}

void bridge_change_free(struct bridge_change *change)
{
	blob_release(change->encrypted_password);
}
