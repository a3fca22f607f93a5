#include "admin/definitions.h"

#include "admin/alerts/alert_change.h"
#include "admin/bridges/bridge_change.h"
#include "admin/bridges/bridge_list.h"
#include "admin/bridges/bridge_passwords.h"
#include "admin/destinations/destinations.h"
#include "admin/factories/factories.h"
#include "admin/group_definitions.h"
#include "admin/user_definitions.h"
#include "broker/queue/catalog.h"
#include "broker/queue/destination.h"
#include "broker/queue/policy.h"
#include "broker/queue/queue.h"
#include "broker/queue/queues.h"
#include "broker/queue/registry.h"
#include "message/selector/selector.h"

enum {
	NAMES_IN_AUDIT = 10
};

const char *const definition_kind_names[] = {"policy",  "destination", "subscription",
					     "factory", "bridge",      "alert",
					     "group",   "user",        NULL};

const struct schema *definition_schema(enum definition_kind kind)
{
	if (kind == DEFINITION_SUBSCRIPTION || definition_has_rights(kind))
		return NULL;
	if (kind == DEFINITION_BRIDGE)
		return &bridge_schema;
	if (kind == DEFINITION_ALERT)
		return &alert_schema;
	return kind == DEFINITION_FACTORY ? &factory_schema : &destination_schema;
}

bool definition_check(const struct definition *definition, struct status *status)
{
	const struct schema *schema = definition_schema(definition->kind);
	union attribute_values values;

	if (definition->kind == DEFINITION_GROUP)
		return group_check(definition->ref.name, &definition->rights, status);
	if (definition->kind == DEFINITION_USER)
		return name_check(definition->ref.name, "The user's name", status) &&
		       rights_check(&definition->rights, status);
	if (!schema)
		return durable_subscription_check(definition->ref, definition->selector, status);
	schema_init(schema, &values);
	if (definition->kind == DEFINITION_FACTORY)
		return factory_check_name(definition->ref.name, status) &&
		       schema_apply(schema, &values, definition->attributes, status);
	if (definition->kind == DEFINITION_BRIDGE)
		return bridges_check_name(definition->ref.name, status) &&
		       schema_apply(schema, &values, definition->attributes, status);
	if (definition->kind == DEFINITION_ALERT)
		return alert_check_name(definition->ref.name, status) &&
		       schema_apply(schema, &values, definition->attributes, status);
	return name_check(definition->ref.name, "The name", status) &&
	       schema_set(schema, &values, definition->attributes, status);
}

static struct definition of_policy(const struct policy *policy)
{
	return (struct definition){.kind = DEFINITION_POLICY,
				   .ref = {.name = slice_of(policy->pattern)},
				   .scope = (int)policy->scope,
				   .attributes = blob_slice(policy->attributes)};
}

static struct definition of_destination(const struct destination *destination)
{
	return (struct definition){.kind = DEFINITION_DESTINATION,
				   .ref = {.type = destination->type, .name = destination->name},
				   .attributes = blob_slice(destination->own_attributes),
				   .is_auto_created = !destination->configured};
}

static struct definition of_subscription(const struct queue *queue)
{
	return (struct definition){.kind = DEFINITION_SUBSCRIPTION,
				   .ref = queue_ref_of(queue),
				   .selector = selector_text(queue->subscription.selector),
				   .no_local = queue->subscription.no_local.client_hash};
}

static struct definition of_factory(const struct factory *factory, struct buffer *encoded)
{
	encoded->length = 0;
	schema_encode(&factory_schema, &factory->attributes, encoded);
	return (struct definition){.kind = DEFINITION_FACTORY,
				   .ref = {.name = slice_of(factory->name)},
				   .attributes = buffer_slice(encoded)};
}

static struct definition of_bridge(struct slice name, const struct bridge_attributes *attributes,
				   struct buffer *encoded)
{
	encoded->length = 0;
	bridge_encode_without_password(attributes, encoded);
	return (struct definition){.kind = DEFINITION_BRIDGE,
				   .ref = {.name = name},
				   .attributes = buffer_slice(encoded)};
}

static struct definition of_alert(struct slice name, const struct alert_attributes *attributes,
				  struct buffer *encoded)
{
	encoded->length = 0;
	alert_encode_public(attributes, encoded);
	return (struct definition){.kind = DEFINITION_ALERT,
				   .ref = {.name = name},
				   .attributes = buffer_slice(encoded)};
}

void admin_audit_definitions_export(const struct admin_op *op)
{
	admin_op_audit(op, "export", (struct audit_subject){.kind = "definitions"},
		       "The definitions were exported");
}

/* MQTT's clients make and end their sessions and groups, and the broker its retained messages. */
static bool is_definable(const struct destination *destination)
{
	return !destination->owner_session_id && !destination->cluster.is_placeholder &&
	       (destination->configured ||
		!(destination->is_session_topic || destination->holds_retained));
}

static bool is_definable_subscription(const struct admin *admin, const struct queue *queue)
{
	return queue->subscription.id && queue->durable && !queue->destination->is_session_topic &&
	       !queue->subscription.is_mqtt_group && !bridges_push_from(admin, queue);
}

void admin_list_definitions(const struct admin_op *op,
			    void (*item)(void *context, const struct definition *definition),
			    void *context)
{
	const struct broker *broker = op->admin->broker;
	struct definition definition;
	struct buffer encoded = {0};

	array_each(policy, &broker->queues->policies) {
		definition = of_policy(*policy);
		item(context, &definition);
	}
	registry_sort(broker->registry);
	array_each(destination, &broker->registry->all) {
		definition = of_destination(*destination);
		if (is_definable(*destination))
			item(context, &definition);
		list_each(queue, &(*destination)->queues, struct queue, link) {
			definition = of_subscription(queue);
			if (is_definable_subscription(op->admin, queue))
				item(context, &definition);
		}
	}
	array_each(factory, &op->admin->factories) {
		definition = of_factory(*factory, &encoded);
		item(context, &definition);
	}
	array_each(bridge, &op->admin->bridges) {
		definition = of_bridge(slice_of((*bridge)->name), &(*bridge)->attributes, &encoded);
		item(context, &definition);
	}
	array_each(alert, &op->admin->alerts) {
		definition = of_alert(slice_of((*alert)->name), &(*alert)->attributes, &encoded);
		item(context, &definition);
	}
	if (principal_has(op->principal, RIGHT_ADMINISTER))
		array_each(group, &auth_groups(op->admin->auth)->all) {
			definition = group_definition_of(*group);
			item(context, &definition);
		}
	if (principal_has(op->principal, RIGHT_ADMINISTER))
		array_each(user, &auth_users(op->admin->auth)->all) {
			definition = user_definition_of(*user);
			item(context, &definition);
		}
	buffer_free(&encoded);
}

/* One definition before and after the change. It owns a copy of the former text, for undoing. */
struct definition_change {
	bool existed;
	bool differs;
	struct definition before;
	struct definition after;
	struct buffer text_before;
	struct buffer text_after;
	struct bridge_change *bridge_change; /* NULL for other kinds */
	struct alert_change *alert_change;   /* likewise */
};

static bool find_present(const struct admin_op *op, const struct definition *wanted,
			 struct definition *present, struct buffer *scratch)
{
	const struct broker *broker = op->admin->broker;
	struct queue_ref ref = wanted->ref;
	const void *found = NULL;
	struct status unused;

	if (wanted->kind == DEFINITION_POLICY && (found = policy_find(broker, ref.name)))
		*present = of_policy(found);
	if (wanted->kind == DEFINITION_DESTINATION &&
	    (found = registry_find(broker->registry, ref.type, ref.name)))
		*present = of_destination(found);
	if (wanted->kind == DEFINITION_SUBSCRIPTION &&
	    (found = registry_find_queue(broker->registry, ref)))
		*present = of_subscription(found);
	if (wanted->kind == DEFINITION_FACTORY &&
	    (found = admin_view_factory(op, ref.name, &unused)))
		*present = of_factory(found, scratch);
	return found;
}

static void plan(const struct admin_op *op, const struct definition *wanted, bool replace,
		 struct definition_change *change)
{
	const struct schema *schema = definition_schema(wanted->kind);
	struct slice *text = schema ? &change->before.attributes : &change->before.selector;
	union attribute_values values;
	struct buffer scratch = {0};
	struct status unused;

	change->existed = find_present(op, wanted, &change->before, &scratch);
	buffer_add(&change->text_before, *text);
	buffer_free(&scratch);
	*text = buffer_slice(&change->text_before);
	change->before.ref = wanted->ref;
	change->after = *wanted;
	if (wanted->scope < 0)
		change->after.scope = replace ? POLICY_FOR_BOTH : change->before.scope;
	if (change->existed)
		change->after.no_local = change->before.no_local;
	if (schema) {
		schema_init(schema, &values);
		schema_set(schema, &values, replace ? SLICE("") : *text, &unused);
		schema_set(schema, &values, wanted->attributes, &unused);
		schema_encode(schema, &values, &change->text_after);
		change->after.attributes = buffer_slice(&change->text_after);
	}
	/* Declaring an auto-created destination keeps it from being deleted, and exports it. */
	change->differs = !change->existed || change->before.is_auto_created ||
			  change->before.scope != change->after.scope ||
			  !slice_equal(*text, schema ? change->after.attributes : wanted->selector);
}

/* A conflict with a bridge that an operator has changed must not stop the broker from starting. */
static bool may_keep_bridge(const struct admin_op *op, struct slice name,
			    const struct status *refusal)
{
	struct status unused;

	if (strcmp(op->principal->name, DEFINITIONS_FILE_USER) != 0 ||
	    !bridges_require(op->admin, name, &unused))
		return false;
	log_event(op->admin->log, LOG_WARNING,
		  "Bridge \"%.*s\" stays as it is stored, and not as definitions.file has it: %s",
		  SLICE_ARGS(name), refusal->detail);
	return true;
}

/*
 * A bridge starts at once and cannot be undone, so every check that could refuse it is made here.
 */
static bool plan_bridge(const struct admin_op *op, const struct definition *wanted, bool replace,
			struct definition_change *change, struct status *status)
{
	struct slice name = wanted->ref.name;
	struct bridge_change *planned = change->bridge_change = NEW(struct bridge_change);

	if (!bridge_change_plan(planned, op->admin, name, wanted->attributes, replace, status) &&
	    !(may_keep_bridge(op, name, status) &&
	      bridge_change_plan(planned, op->admin, name, SLICE(""), false, status)))
		return false;
	change->existed = planned->bridge;
	change->differs = planned->differs;
	if (change->existed)
		change->before =
			of_bridge(name, &planned->bridge->attributes, &change->text_before);
	change->after = of_bridge(name, &planned->wanted, &change->text_after);
	if (planned->changes_password && planned->bridge && planned->bridge->encrypted_password)
		properties_add(&change->text_before, SLICE("password"),
			       value_string(STORED_PASSWORD));
	change->before.attributes = buffer_slice(&change->text_before);
	if (planned->changes_password)
		properties_add(
			&change->text_after, SLICE("password"),
			value_string(*planned->wanted.password ? HIDDEN_PASSWORD : SLICE("null")));
	change->after.attributes = buffer_slice(&change->text_after);
	return true;
}

/* Like a bridge, an alert is applied only once nothing else can be refused. */
static bool plan_alert(const struct admin_op *op, const struct definition *wanted, bool replace,
		       struct definition_change *change, struct status *status)
{
	struct slice name = wanted->ref.name;
	struct alert_change *planned = change->alert_change = NEW(struct alert_change);

	if (!alert_change_plan(planned, op->admin, name, wanted->attributes, replace, status) &&
	    !(strcmp(op->principal->name, DEFINITIONS_FILE_USER) == 0 &&
	      alert_change_keep_stored(planned, op->admin, status)))
		return false;
	change->existed = planned->alert;
	change->differs = planned->differs;
	if (change->existed)
		change->before = of_alert(name, &planned->alert->attributes, &change->text_before);
	change->after = of_alert(name, &planned->wanted, &change->text_after);
	alert_change_add_hidden_secrets(planned, &change->text_before, &change->text_after);
	change->before.attributes = buffer_slice(&change->text_before);
	change->after.attributes = buffer_slice(&change->text_after);
	return true;
}

/* A subscription's topic is created with it, even with `destinations.auto_create` off. */
static bool declare_topic(struct broker *broker, struct slice name, struct status *status)
{
	if (registry_find(broker->registry, DESTINATION_TOPIC, name))
		return true;
	if (!address_check_single((struct address){.type = DESTINATION_TOPIC, .name = name},
				  "The topic's name", status))
		return false;
	destination_create(broker, DESTINATION_TOPIC, name, 0);
	return true;
}

static void put_bridge(const struct admin_op *op, const struct bridge_change *change)
{
	struct status unused;

	if (bridge_pushes_from_topic(&change->wanted))
		declare_topic(op->admin->broker, slice_of(change->wanted.local), &unused);
	bridge_change_apply(change, op, &unused);
}

static bool put(const struct admin_op *op, const struct definition *definition,
		struct status *status)
{
	struct attribute_change change = {.properties = definition->attributes, .replaces = true};
	struct broker *broker = op->admin->broker;
	struct queue_ref ref = definition->ref;

	if (definition->kind == DEFINITION_FACTORY)
		return factories_put(op, ref.name, definition->attributes, true, status);
	if (definition->kind == DEFINITION_POLICY)
		return policy_put(broker, ref.name, (enum policy_scope)definition->scope, change,
				  status);
	if (definition->kind == DEFINITION_DESTINATION)
		return policies_configure(broker, ref, change, status);
	return declare_topic(broker, ref.name, status) &&
	       durable_subscription_put(op, ref, definition->selector, definition->no_local,
					status);
}

/* The broker has not run since the change, so what it created is still empty and unused. */
static void undo(const struct admin_op *op, const struct definition_change *change)
{
	struct broker *broker = op->admin->broker;
	struct queue_ref ref = change->after.ref;
	struct status unused;

	if (change->existed)
		put(op, &change->before, &unused);
	else if (change->after.kind == DEFINITION_FACTORY)
		factories_delete(op, ref.name);
	else if (change->after.kind == DEFINITION_POLICY)
		policy_delete(broker, policy_find(broker, ref.name), &unused);
	else if (change->after.kind == DEFINITION_DESTINATION)
		destination_delete(registry_find(broker->registry, ref.type, ref.name));
	else
		queue_delete(registry_find_queue(broker->registry, ref));
	if (change->before.is_auto_created) {
		struct destination *destination =
			registry_find(broker->registry, ref.type, ref.name);

		destination->configured = false;
		catalog_save_destination(destination);
	}
}

static bool put_all(const struct admin_op *op, const struct definition_change *changes,
		    size_t count, size_t *refused, struct status *status)
{
	for (*refused = 0; *refused < count; ++*refused)
		if (changes[*refused].differs && !put(op, &changes[*refused].after, status))
			break;
	for (size_t i = *refused; *refused < count && i-- > 0;)
		if (changes[i].differs)
			undo(op, &changes[i]);
	return *refused == count;
}

static bool is_served(const struct admin_op *op, const struct definition *definition)
{
	return ownership_serves(&op->admin->broker->ownership,
				definition->kind == DEFINITION_DESTINATION
					? slot_of(definition->ref.type, definition->ref.name)
					: MAIN_SLOT);
}

/*
 * Undoes the changes to other nodes' queues, which were made only to validate them and are not
 * stored.
 */
static void undo_remote_changes(const struct admin_op *op, const struct definition_change *changes,
				size_t count)
{
	for (size_t i = count; i-- > 0;)
		if (changes[i].differs && !is_served(op, &changes[i].after))
			undo(op, &changes[i]);
}

static void report(const struct admin_op *op, const struct definitions_request *request,
		   const struct definition_change *changes)
{
	struct buffer names = {0};
	size_t count = 0;

	for (const struct definition_change *change = changes; change < changes + request->count;
	     change++) {
		if (!change->differs)
			continue;
		if (request->difference)
			request->difference(request->context,
					    change->existed ? &change->before : NULL,
					    &change->after);
		if (count++ < NAMES_IN_AUDIT)
			buffer_printf(&names, "%s%s \"%.*s\"", names.length ? ", " : "",
				      definition_kind_names[change->after.kind],
				      SLICE_ARGS(change->after.ref.name));
	}
	if (count > NAMES_IN_AUDIT)
		buffer_printf(&names, " and %zu more", count - NAMES_IN_AUDIT);
	if (count && !request->dry_run)
		admin_op_audit(op, "apply", (struct audit_subject){.kind = "definitions"},
			       "Definitions were applied to %s", buffer_string(&names));
	buffer_free(&names);
}

/* A change of a user cannot be undone, so every check that could refuse it is made here. */
static bool plan_users(const struct admin_op *op, const struct definitions_request *request,
		       struct definition_change *changes, user_updates *updates, size_t *refused,
		       struct status *status)
{
	for (size_t i = 0; i < request->count; i++) {
		const struct definition *wanted = &request->items[i];

		if (wanted->kind != DEFINITION_USER || request->only_own_slots)
			continue;

		const struct user *user = users_find(auth_users(op->admin->auth), wanted->ref.name);

		changes[i].existed = user;
		changes[i].differs =
			user_definition_plan(user, wanted, &changes[i].before, &changes[i].after);
		array_push(updates, user_definition_update(&changes[i].after));
	}
	if (admin_check_user_updates(op, updates->items, updates->count, refused, status))
		return true;
	*refused += request->count - updates->count;
	return false;
}

static bool plan_groups(const struct admin_op *op, const struct definitions_request *request,
			struct definition_change *changes, group_updates *updates, size_t *refused,
			struct status *status)
{
	for (size_t i = 0; i < request->count; i++) {
		struct definition_change *change = &changes[i];

		if (request->items[i].kind != DEFINITION_GROUP || request->only_own_slots)
			continue;
		change->existed = group_definition_plan(op, &request->items[i], &change->before,
							&change->after);
		change->differs = !change->existed ||
				  !rights_equal(&change->before.rights, &change->after.rights);
		array_push(updates, (struct group_update){.name = change->after.ref.name,
							  .rights = &change->after.rights});
		*refused = i;
		if (!rights_check(&change->after.rights, status))
			return false;
	}
	return admin_check_group_updates(op, updates->items, updates->count, status);
}

static bool plan_all(const struct admin_op *op, const struct definitions_request *request,
		     struct definition_change *changes, size_t *refused, struct status *status)
{
	size_t new_bridges = 0;
	size_t new_alerts = 0;

	for (*refused = 0; *refused < request->count; ++*refused) {
		const struct definition *wanted = &request->items[*refused];
		struct definition_change *change = &changes[*refused];

		if (wanted->kind < DEFINITION_BRIDGE) {
			plan(op, wanted, request->replace, change);
			change->differs &= !request->only_own_slots || is_served(op, wanted);
		} else if (wanted->kind == DEFINITION_BRIDGE && !request->only_own_slots &&
			   (!plan_bridge(op, wanted, request->replace, change, status) ||
			    (!change->existed &&
			     !bridges_have_room(op->admin, ++new_bridges, status)))) {
			return false;
		}
		if (wanted->kind == DEFINITION_ALERT && !request->only_own_slots &&
		    !(plan_alert(op, wanted, request->replace, change, status) &&
		      (change->existed || alerts_have_room(op->admin, ++new_alerts, status))))
			return false;
	}
	return true;
}

/* Applies all but groups and users. Bridges and alerts come last, since they cannot be undone. */
static bool apply_all(const struct admin_op *op, const struct definitions_request *request,
		      const struct definition_change *changes, size_t *refused,
		      struct status *status)
{
	size_t first_bridge = 0;

	while (first_bridge < request->count &&
	       request->items[first_bridge].kind < DEFINITION_BRIDGE)
		first_bridge++;
	if (!put_all(op, changes, first_bridge, refused, status))
		return false;
	undo_remote_changes(op, changes, first_bridge);
	for (size_t i = first_bridge; i < request->count; i++)
		if (changes[i].bridge_change)
			put_bridge(op, changes[i].bridge_change);
		else if (changes[i].alert_change)
			alert_change_apply(changes[i].alert_change, op->admin);
	return true;
}

bool admin_apply_definitions(const struct admin_op *op, const struct definitions_request *request,
			     size_t *refused, struct status *status)
{
	struct definition_change *changes = memory_zeroed(request->count, sizeof(*changes));
	user_updates updates = {0};
	group_updates groups = {0};
	bool applied = plan_all(op, request, changes, refused, status) &&
		       plan_groups(op, request, changes, &groups, refused, status) &&
		       plan_users(op, request, changes, &updates, refused, status) &&
		       (request->dry_run || apply_all(op, request, changes, refused, status));

	if (applied && !request->dry_run)
		admin_update_groups(op, groups.items, groups.count);
	if (applied && !request->dry_run && updates.count)
		admin_update_users(op, updates.items, updates.count);
	if (applied && !request->only_own_slots)
		report(op, request, changes);
	for (size_t i = 0; i < request->count; i++) {
		buffer_free(&changes[i].text_before);
		buffer_free(&changes[i].text_after);
		rights_free(&changes[i].before.rights);
		rights_free(&changes[i].after.rights);
		if (changes[i].bridge_change)
			bridge_change_free(changes[i].bridge_change);
		free(changes[i].bridge_change);
		if (changes[i].alert_change)
			alert_change_free(changes[i].alert_change);
		free(changes[i].alert_change);
	}
	array_each(update, &updates)
		rights_free(&update->change.rights);
	array_free(&updates);
	array_free(&groups);
	free(changes);
	return applied;
}
