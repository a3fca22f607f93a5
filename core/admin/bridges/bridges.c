#include "admin/bridges/bridges.h"

#include <inttypes.h>
#include <string.h>

#include "admin/bridges/bridge_change.h"
#include "admin/bridges/bridge_list.h"
#include "admin/bridges/bridge_passwords.h"
#include "admin/destinations/deletion.h"
#include "base/fields.h"
#include "broker/queue/subscription.h"
#include "broker/session/delete_checks.h"

static struct audit_subject subject_of(struct slice name)
{
	return (struct audit_subject){.kind = "bridge", .name = name};
}

static void audit_attributes(const struct admin_op *op, struct slice name, bool created,
			     struct slice attributes)
{
	struct reader reader = reader_of(attributes);
	struct buffer shown = {0};

	for (struct property property; properties_next(&reader, &property);)
		properties_add(&shown, property.name,
			       slice_is(property.name, "password") ? value_string(HIDDEN_PASSWORD)
								   : property.value);
	admin_op_audit_attributes(op, subject_of(name), label_of_named("Bridge", name).text,
				  created, buffer_slice(&shown));
	buffer_free(&shown);
}

void admin_put_bridge(struct admin_op *op, struct slice name, struct slice attributes, bool replace,
		      bool *created)
{
	struct admin *admin = op->admin;
	struct bridge_change change = {0};
	struct status status;
	bool put = (replace || bridges_require(admin, name, &status)) &&
		   bridge_change_plan(&change, admin, name, attributes, replace, &status) &&
		   (change.bridge || bridges_have_room(admin, 1, &status)) &&
		   bridge_change_apply(&change, op, &status);

	*created = !change.bridge;
	if (put && change.differs)
		audit_attributes(op, name, *created, attributes);
	bridge_change_free(&change);
	admin_op_finish(op, put, &status);
}

static bool may_delete(const struct queue *subscription, bool force, uint64_t expected_messages,
		       struct status *status)
{
	uint64_t messages = subscription->load.messages;

	if (!subscription_is_free(subscription, status))
		return false;
	if (messages > expected_messages)
		return status_fail(status, STATUS_CHANGED,
				   "%s holds more messages than expected, %" PRIu64
				   " and not %" PRIu64 ", so it was not deleted; confirm the new "
				   "count, or pause its producers first.",
				   queue_label(subscription).text, messages, expected_messages);
	return force || !messages ||
	       status_fail(status, STATUS_NOT_EMPTY,
			   "%s holds messages that the bridge has not carried; let it, or delete "
			   "with force.",
			   queue_label(subscription).text);
}

static void audit_deletion(const struct admin_op *op, const struct bridge *bridge,
			   const struct queue *subscription)
{
	struct audit_subject subject = subject_of(slice_of(bridge->name));
	struct label label = label_of_named("Bridge", subject.name);

	if (subscription && subscription->load.messages)
		admin_op_audit(op, "delete", subject, "%s was deleted with %" PRIu64 " messages",
			       label.text, subscription->load.messages);
	else if (bridge_pulls_from_topic(&bridge->attributes))
		admin_op_audit(
			op, "delete", subject,
			"%s was deleted, and the durable subscription of client %s stays on %s",
			label.text, bridge_client_id(bridge->broker, bridge->id).text,
			bridge->attributes.url);
	else
		admin_op_audit(op, "delete", subject, "%s was deleted", label.text);
}

void admin_delete_bridge(struct admin_op *op, struct slice name, bool force,
			 uint64_t expected_messages)
{
	struct admin *admin = op->admin;
	struct status status;
	struct bridge *bridge = bridges_require(admin, name, &status);
	struct queue *subscription = bridge && bridge_pushes_from_topic(&bridge->attributes)
					     ? bridge_source_queue(bridge)
					     : NULL;

	if (!bridge ||
	    (subscription && !may_delete(subscription, force, expected_messages, &status))) {
		admin_op_finish(op, false, &status);
		return;
	}
	audit_deletion(op, bridge, subscription);
	journal_delete_record(&admin->broker->journal, RECORD_BRIDGE, bridge->id);
	bridges_discard(admin, bridge);
	if (subscription && list_empty(&subscription->dispatch.cursors)) {
		admin_announce_deletion(op, subscription, false);
		queue_delete(subscription);
	}
	admin_op_finish(op, true, NULL);
}

void admin_pause_bridge(struct admin_op *op, struct slice name, bool paused)
{
	struct status status;
	struct bridge *bridge = bridges_require(op->admin, name, &status);

	/* Resuming a bridge that waits to reconnect makes it try at once. */
	if (bridge && (paused != bridge->paused || (!paused && !bridge->client))) {
		bridge->paused = paused;
		bridges_save(bridge);
		bridge_restart(bridge);
		admin_op_audit(op, paused ? "pause" : "resume", subject_of(name), "%s was %s",
			       label_of_named("Bridge", name).text, paused ? "paused" : "resumed");
	}
	admin_op_finish(op, bridge, &status);
}

void bridge_test_abandon(struct bridge_test *test)
{
	if (test->client)
		bridge_client_close(test->client);
	test->client = NULL;
}

static void on_test_ready(void *owner)
{
	struct bridge_test *test = owner;

	memcpy(test->product, test->client->product, sizeof(test->product));
	bridge_test_abandon(test);
	test->op->request.done(&test->op->request, NULL);
}

static void on_test_lost(void *owner, const struct status *reason, bool objected)
{
	struct bridge_test *test = owner;

	(void)objected;
	test->client = NULL;
	test->failure = *reason;
	test->op->request.done(&test->op->request, NULL);
}

void admin_test_bridge(struct admin_op *op, struct slice name, struct slice attributes,
		       struct bridge_test *test)
{
	static const struct bridge_client_events events = {.ready = on_test_ready,
							   .lost = on_test_lost};
	struct admin *admin = op->admin;
	struct bridge_client_spec spec = {.broker = admin->broker,
					  .connector = admin->connector,
					  .bridge_id = 0,
					  .is_test = true,
					  .events = &events,
					  .owner = test};
	struct bridge_attributes wanted;
	struct status status;
	const struct bridge *bridge = bridges_require(admin, name, &status);

	if ((!bridge && !attributes.length) ||
	    (bridge && !bridge_password_is_given(attributes) &&
	     !bridge_check_password(bridge, &status)) ||
	    !bridge_merge_attributes(&wanted, bridge, attributes, false, &status)) {
		admin_op_finish(op, false, &status);
		return;
	}
	test->op = op;
	test->client = bridge_client_open(&spec, &wanted);
}

struct bridge_view bridge_view_of(const struct bridge *bridge)
{
	if (bridge->attributes.direction == DIRECTION_PULL)
		return (struct bridge_view){
			.bridge = bridge, .waiting = -1, .lag_ms = bridge_pull_lag_ms(bridge)};
	return (struct bridge_view){.bridge = bridge,
				    .waiting = (int64_t)bridge_push_backlog(bridge),
				    .lag_ms = bridge_push_lag_ms(bridge)};
}

bool admin_view_bridge(const struct admin *admin, struct slice name, struct bridge_view *view,
		       struct status *status)
{
	const struct bridge *bridge = bridges_require(admin, name, status);

	if (bridge)
		*view = bridge_view_of(bridge);
	return bridge;
}

bool admin_add_bridge_configuration(const struct admin *admin, struct slice name,
				    struct buffer *out)
{
	const struct bridge *bridge = bridges_find(admin, name);

	if (!bridge)
		return false;
	fields_add_sized(out, blob_slice(bridge->encrypted_password));
	bridge_encode_without_password(&bridge->attributes, out);
	return true;
}
