#include "admin/bridges.h"

#include <string.h>

#include "admin/bridge_passwords.h"
#include "admin/bridge_roster.h"
#include "admin/call.h"
#include "broker/subscription.h"

static struct subject subject_of(struct slice name)
{
	return (struct subject){"bridge", .name = name};
}

/* The queue or subscription that it pushes from, if that exists. */
static struct queue *source_of(const struct bridge *bridge)
{
	struct address local = bridge_local_address(&bridge->attributes);
	struct buffer name = {0};
	struct queue *queue = NULL;

	if (local.type == DESTINATION_TOPIC)
		bridge_add_subscription_name(&name, slice_of(bridge->name));
	if (bridge->attributes.direction == DIRECTION_PUSH)
		queue = registry_find_queue(
			&bridge->broker->registry,
			(struct place){local.type, local.name, buffer_slice(&name)});
	buffer_free(&name);
	return queue;
}

static bool subscribes(const struct bridge_attributes *attributes)
{
	return attributes->direction == DIRECTION_PUSH &&
	       attributes->local_type == DESTINATION_TOPIC;
}

/* So that a topic's messages are kept from now on, even if the other broker is away. */
static bool subscribe(const struct admin_call *call, struct slice name,
		      const struct bridge_attributes *attributes, struct status *status)
{
	struct buffer id = {0};

	bridge_add_subscription_name(&id, name);

	bool made =
		!subscribes(attributes) ||
		call_put_subscription(call,
				      (struct place){DESTINATION_TOPIC, slice_of(attributes->local),
						     buffer_slice(&id)},
				      slice_of(attributes->selector), false, status);

	buffer_free(&id);
	return made;
}

static bool gives_password(struct slice attributes)
{
	struct reader reader = reader_of(attributes);

	for (struct property property; properties_next(&reader, &property);)
		if (slice_is(property.name, "password"))
			return true;
	return false;
}

/* Otherwise a stored password could be had back, by pointing the bridge at one's own server. */
static bool apply(struct bridge_attributes *wanted, const struct bridge *old,
		  struct slice attributes, bool replace, struct status *status)
{
	if (old && !replace)
		*wanted = old->attributes;
	else
		schema_init(&bridge_schema, wanted);
	if (!schema_apply(&bridge_schema, wanted, attributes, status))
		return false;
	if (!old || !(*old->attributes.password || old->encrypted_password) ||
	    gives_password(attributes))
		return true;
	if (strcmp(wanted->url, old->attributes.url) != 0)
		return status_fail(status, STATUS_INVALID,
				   "url has changed, and a stored password is not sent elsewhere; "
				   "give password again, or null.");
	if (*old->attributes.password)
		bridge_attributes_set_password(wanted, slice_of(old->attributes.password));
	return true;
}

static bool check_change(const struct admin *admin, const struct bridge *old,
			 const struct bridge_attributes *wanted, struct status *status)
{
	if (!old)
		return admin->bridges.count < LIMIT_BRIDGES ||
		       status_fail(status, STATUS_TOO_LARGE,
				   "There are %d bridges, which is the limit; delete one.",
				   LIMIT_BRIDGES);
	return !subscribes(&old->attributes) ||
	       (subscribes(wanted) && strcmp(wanted->local, old->attributes.local) == 0) ||
	       status_fail(
		       status, STATUS_INVALID,
		       "The bridge has a subscription to its topic; to change direction, local or "
		       "local_type, delete it and create another.");
}

static void record_attributes(const struct admin_call *call, struct slice name, bool created,
			      struct slice attributes)
{
	struct reader reader = reader_of(attributes);
	struct buffer shown = {0};

	for (struct property property; properties_next(&reader, &property);)
		properties_add(&shown, property.name,
			       slice_is(property.name, "password") ? value_string(SLICE("(hidden)"))
								   : property.value);
	call_record_attributes(call, subject_of(name), label_of_named("Bridge", name).text, created,
			       buffer_slice(&shown));
	buffer_free(&shown);
}

void admin_put_bridge(struct admin_call *call, struct slice name, struct slice attributes,
		      bool replace, bool *created)
{
	struct admin *admin = call->admin;
	struct bridge_attributes wanted;
	struct status status;
	struct blob *encrypted = NULL;
	struct bridge *bridge = bridges_require(admin, name, &status);
	bool put = (bridge || replace) && bridges_check_name(name, &status) &&
		   apply(&wanted, bridge, attributes, replace, &status) &&
		   check_change(admin, bridge, &wanted, &status) &&
		   bridge_encrypt_password(admin, &wanted, &encrypted, &status) &&
		   subscribe(call, name, &wanted, &status);

	*created = !bridge;
	if (put && (!bridge || !schema_equal(&bridge_schema, &wanted, &bridge->attributes))) {
		if (!bridge)
			bridge = bridges_add(admin, journal_take_id(&admin->broker->journal), name);
		bridge->attributes = wanted;
		/* One that no key here decrypts is kept, in case the key is brought later. */
		if (encrypted || gives_password(attributes))
			bridge_set_encrypted_password(bridge, blob_retain(encrypted));
		bridges_save(bridge);
		bridges_restart(admin, bridge);
		record_attributes(call, name, *created, attributes);
	}
	blob_release(encrypted);
	call_finish(call, put, &status);
}

static bool may_delete(const struct queue *subscription, bool force, struct status *status)
{
	return subscription_is_free(subscription, status) &&
	       (force || !subscription->load.messages ||
		status_fail(status, STATUS_NOT_EMPTY,
			    "%s holds messages that the bridge has not carried; let it, or delete "
			    "with force.",
			    queue_label(subscription).text));
}

void admin_delete_bridge(struct admin_call *call, struct slice name, bool force)
{
	struct admin *admin = call->admin;
	struct status status;
	struct bridge *bridge = bridges_require(admin, name, &status);
	struct queue *subscription =
		bridge && subscribes(&bridge->attributes) ? source_of(bridge) : NULL;

	if (!bridge || (subscription && !may_delete(subscription, force, &status))) {
		call_finish(call, false, &status);
		return;
	}
	call_record(call, "delete", subject_of(name), "%s was deleted",
		    label_of_named("Bridge", name).text);
	journal_delete_record(&admin->broker->journal, RECORD_BRIDGE, bridge->id);
	bridges_discard(admin, bridge);
	if (subscription && list_empty(&subscription->taps))
		queue_delete(subscription);
	call_finish(call, true, NULL);
}

void admin_pause_bridge(struct admin_call *call, struct slice name, bool paused)
{
	struct status status;
	struct bridge *bridge = bridges_require(call->admin, name, &status);

	/* Resuming one that waits to reconnect makes it try at once. */
	if (bridge && (paused != bridge->paused || (!paused && !bridge->remote))) {
		bridge->paused = paused;
		bridges_save(bridge);
		bridge_restart(bridge);
		call_record(call, paused ? "pause" : "resume", subject_of(name), "%s was %s",
			    label_of_named("Bridge", name).text, paused ? "paused" : "resumed");
	}
	call_finish(call, bridge, &status);
}

void bridge_test_abandon(struct bridge_test *test)
{
	if (test->remote)
		remote_drop(test->remote);
	test->remote = NULL;
}

static void on_test_ready(void *owner)
{
	struct bridge_test *test = owner;

	memcpy(test->product, test->remote->product, sizeof(test->product));
	bridge_test_abandon(test);
	test->call->request.done(&test->call->request, NULL);
}

static void on_test_lost(void *owner, const struct status *reason, bool objected)
{
	struct bridge_test *test = owner;

	(void)objected;
	test->remote = NULL;
	test->failure = *reason;
	test->call->request.done(&test->call->request, NULL);
}

void admin_test_bridge(struct admin_call *call, struct slice name, struct slice attributes,
		       struct bridge_test *test)
{
	static const struct remote_events events = {.ready = on_test_ready, .lost = on_test_lost};
	struct admin *admin = call->admin;
	struct remote_spec spec = {admin->broker, admin->dialer, 0, true, &events, test};
	struct bridge_attributes wanted;
	struct status status;
	const struct bridge *bridge = bridges_require(admin, name, &status);

	if ((!bridge && !attributes.length) ||
	    (bridge && !gives_password(attributes) && !bridge_check_password(bridge, &status)) ||
	    !apply(&wanted, bridge, attributes, false, &status)) {
		call_finish(call, false, &status);
		return;
	}
	test->call = call;
	test->remote = remote_open(&spec, &wanted);
}

struct bridge_view admin_view_of_bridge(const struct bridge *bridge)
{
	const struct queue *source = source_of(bridge);
	const struct entry *oldest =
		source ? entry_index_next(&source->index, MARK_PRESENT, 0) : NULL;

	if (bridge->attributes.direction == DIRECTION_PULL)
		return (struct bridge_view){bridge, -1, bridge->lag_ms};
	return (struct bridge_view){
		bridge, source ? (int64_t)source->load.messages : 0,
		oldest ? MAX(broker_now_ms(bridge->broker) - oldest->arrived_ms, 0) : 0};
}

bool admin_view_bridge(const struct admin *admin, struct slice name, struct bridge_view *view,
		       struct status *status)
{
	const struct bridge *bridge = bridges_require(admin, name, status);

	if (bridge)
		*view = admin_view_of_bridge(bridge);
	return bridge;
}
