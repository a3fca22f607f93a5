#include "admin/definitions.h"

#include "admin/bridges/bridge_change.h"
#include "admin/bridges/bridge_list.h"
#include "admin/bridges/bridge_passwords.h"
#include "admin/destinations/destinations.h"
#include "admin/factories/factories.h"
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
					     "factory", "bridge",      NULL};

const struct schema *definition_schema(enum definition_kind kind)
{
	if (kind == DEFINITION_SUBSCRIPTION)
		return NULL;
	if (kind == DEFINITION_BRIDGE)
		return &bridge_schema;
	return kind == DEFINITION_FACTORY ? &factory_schema : &destination_schema;
}

bool definition_check(const struct definition *definition, struct status *status)
{
	const struct schema *schema = definition_schema(definition->kind);
	union attribute_values values;

	if (!schema)
		return durable_subscription_check(definition->ref, definition->selector, status);
	schema_init(schema, &values);
	if (definition->kind == DEFINITION_FACTORY)
		return factory_check_name(definition->ref.name, status) &&
		       schema_apply(schema, &values, definition->attributes, status);
	if (definition->kind == DEFINITION_BRIDGE)
		return bridges_check_name(definition->ref.name, status) &&
		       schema_apply(schema, &values, definition->attributes, status);
	return name_check(definition->ref.name, "The name", status) &&
	       schema_set(schema, &values, definition->attributes, status);
}

static struct definition of_policy(const struct policy *policy)
{
	return (struct definition){DEFINITION_POLICY,
				   {.name = slice_of(policy->pattern)},
				   (int)policy->scope,
				   .attributes = blob_slice(policy->attributes)};
}

static struct definition of_destination(const struct destination *destination)
{
	return (struct definition){DEFINITION_DESTINATION,
				   {destination->type, .name = destination->name},
				   .attributes = blob_slice(destination->own_attributes)};
}

static struct definition of_subscription(const struct queue *queue)
{
	return (struct definition){DEFINITION_SUBSCRIPTION, queue_ref_of(queue),
				   .selector = selector_text(queue->subscription.selector),
				   .no_local = queue->subscription.no_local.client_hash};
}

static struct definition of_factory(const struct factory *factory, struct buffer *encoded)
{
	encoded->length = 0;
	schema_encode(&factory_schema, &factory->attributes, encoded);
	return (struct definition){DEFINITION_FACTORY,
				   {.name = slice_of(factory->name)},
				   .attributes = buffer_slice(encoded)};
}

static struct definition of_bridge(struct slice name, const struct bridge_attributes *attributes,
				   struct buffer *encoded)
{
	encoded->length = 0;
	bridge_encode_without_password(attributes, encoded);
	return (struct definition){
		DEFINITION_BRIDGE, {.name = name}, .attributes = buffer_slice(encoded)};
}

void admin_record_definitions_export(const struct admin_op *op)
{
	admin_op_audit(op, "export", (struct audit_subject){.kind = "definitions"},
		       "The definitions were exported");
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
	array_each(destination, &broker->registry->by_name) {
		definition = of_destination(*destination);
		if (!(*destination)->owner_session_id && !(*destination)->cluster.is_placeholder)
			item(context, &definition);
		list_each(queue, &(*destination)->queues, struct queue, link) {
			definition = of_subscription(queue);
			if (queue->subscription.id && queue->durable &&
			    !bridges_push_from(op->admin, queue))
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
	buffer_free(&encoded);
}

/* One definition as it is and as it is to be. It owns their text, so it can be undone. */
struct definition_change {
	bool existed;
	bool differs;
	bool passed_over;
	struct definition before;
	struct definition after;
	struct buffer text_before;
	struct buffer text_after;
	struct bridge_change *bridge_change; /* NULL unless it is a bridge */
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
		 struct definition_change *step)
{
	const struct schema *schema = definition_schema(wanted->kind);
	struct slice *text = schema ? &step->before.attributes : &step->before.selector;
	union attribute_values values;
	struct buffer scratch = {0};
	struct status unused;

	step->existed = find_present(op, wanted, &step->before, &scratch);
	buffer_add(&step->text_before, *text);
	buffer_free(&scratch);
	*text = buffer_slice(&step->text_before);
	step->before.ref = wanted->ref;
	step->after = *wanted;
	if (wanted->scope < 0)
		step->after.scope = replace ? POLICY_FOR_BOTH : step->before.scope;
	if (step->existed)
		step->after.no_local = step->before.no_local;
	if (schema) {
		schema_init(schema, &values);
		schema_set(schema, &values, replace ? SLICE("") : *text, &unused);
		schema_set(schema, &values, wanted->attributes, &unused);
		schema_encode(schema, &values, &step->text_after);
		step->after.attributes = buffer_slice(&step->text_after);
	}
	step->differs = !step->existed || step->before.scope != step->after.scope ||
			!slice_equal(*text, schema ? step->after.attributes : wanted->selector);
}

/* What an operator has since made of a bridge must not stop a start. */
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

/* A bridge starts work at once and cannot be undone, so all that can refuse it is checked here. */
static bool plan_bridge(const struct admin_op *op, const struct definition *wanted, bool replace,
			struct definition_change *step, struct status *status)
{
	struct slice name = wanted->ref.name;
	struct bridge_change *change = step->bridge_change = NEW(struct bridge_change);

	if (!bridge_change_plan(change, op->admin, name, wanted->attributes, replace, status) &&
	    !(may_keep_bridge(op, name, status) &&
	      bridge_change_plan(change, op->admin, name, SLICE(""), false, status)))
		return false;
	step->existed = change->bridge;
	step->differs = change->differs;
	if (step->existed)
		step->before = of_bridge(name, &change->bridge->attributes, &step->text_before);
	step->after = of_bridge(name, &change->wanted, &step->text_after);
	if (change->changes_password)
		properties_add(
			&step->text_after, SLICE("password"),
			value_string(*change->wanted.password ? HIDDEN_PASSWORD : SLICE("null")));
	step->after.attributes = buffer_slice(&step->text_after);
	return true;
}

/* A subscription's topic is declared with it, even with destinations.auto_create off. */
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
	struct attribute_change change = {definition->attributes, true};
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

/* Nothing has run since the step, so what it made is still empty and unused. */
static void undo(const struct admin_op *op, const struct definition_change *step)
{
	struct broker *broker = op->admin->broker;
	struct queue_ref ref = step->after.ref;
	struct status unused;

	if (step->existed)
		put(op, &step->before, &unused);
	else if (step->after.kind == DEFINITION_FACTORY)
		factories_delete(op, ref.name);
	else if (step->after.kind == DEFINITION_POLICY)
		policy_delete(broker, policy_find(broker, ref.name), &unused);
	else if (step->after.kind == DEFINITION_DESTINATION)
		destination_delete(registry_find(broker->registry, ref.type, ref.name));
	else
		queue_delete(registry_find_queue(broker->registry, ref));
}

/* A destination that came by first use is from now on configured, and so never dropped. */
static bool must_put(const struct admin_op *op, const struct definition_change *step)
{
	struct queue_ref ref = step->after.ref;

	return step->differs ||
	       (!step->passed_over && step->after.kind == DEFINITION_DESTINATION &&
		!registry_find(op->admin->broker->registry, ref.type, ref.name)->configured);
}

static bool put_all(const struct admin_op *op, const struct definition_change *steps, size_t count,
		    size_t *refused, struct status *status)
{
	for (*refused = 0; *refused < count; ++*refused)
		if (must_put(op, &steps[*refused]) && !put(op, &steps[*refused].after, status))
			break;
	for (size_t i = *refused; *refused < count && i-- > 0;)
		if (steps[i].differs)
			undo(op, &steps[i]);
	return *refused == count;
}

static bool is_served(const struct admin_op *op, const struct definition *definition)
{
	return ownership_serves(&op->admin->broker->ownership,
				definition->kind == DEFINITION_DESTINATION
					? slot_of(definition->ref.type, definition->ref.name)
					: MAIN_SLOT);
}

/* Another node's queue was put only to see whether it would be refused. Nothing of it is stored. */
static void undo_rehearsal(const struct admin_op *op, const struct definition_change *steps,
			   size_t count)
{
	for (size_t i = count; i-- > 0;)
		if (steps[i].differs && !is_served(op, &steps[i].after))
			undo(op, &steps[i]);
}

static void report(const struct admin_op *op, const struct definitions_request *order,
		   const struct definition_change *steps)
{
	struct buffer names = {0};
	size_t count = 0;

	for (const struct definition_change *step = steps; step < steps + order->count; step++) {
		if (!step->differs)
			continue;
		if (order->difference)
			order->difference(order->context, step->existed ? &step->before : NULL,
					  &step->after);
		if (count++ < NAMES_IN_AUDIT)
			buffer_printf(&names, "%s%s \"%.*s\"", names.length ? ", " : "",
				      definition_kind_names[step->after.kind],
				      SLICE_ARGS(step->after.ref.name));
	}
	if (count > NAMES_IN_AUDIT)
		buffer_printf(&names, " and %zu more", count - NAMES_IN_AUDIT);
	if (count && !order->dry_run)
		admin_op_audit(op, "apply", (struct audit_subject){.kind = "definitions"},
			       "Definitions were applied to %s", buffer_string(&names));
	buffer_free(&names);
}

static bool plan_all(const struct admin_op *op, const struct definitions_request *order,
		     struct definition_change *steps, size_t *refused, struct status *status)
{
	size_t new_bridges = 0;

	for (*refused = 0; *refused < order->count; ++*refused) {
		const struct definition *wanted = &order->items[*refused];
		struct definition_change *step = &steps[*refused];

		step->passed_over = order->only_share && !is_served(op, wanted);
		if (wanted->kind != DEFINITION_BRIDGE) {
			plan(op, wanted, order->replace, step);
			step->differs &= !step->passed_over;
		} else if (!order->only_share &&
			   (!plan_bridge(op, wanted, order->replace, step, status) ||
			    (!step->existed &&
			     !bridges_have_room(op->admin, ++new_bridges, status)))) {
			return false;
		}
	}
	return true;
}

/* The bridges come last, once nothing can be refused any more. */
static bool carry_out(const struct admin_op *op, const struct definitions_request *order,
		      const struct definition_change *steps, size_t *refused, struct status *status)
{
	size_t first_bridge = 0;

	while (first_bridge < order->count && order->items[first_bridge].kind != DEFINITION_BRIDGE)
		first_bridge++;
	if (!put_all(op, steps, first_bridge, refused, status))
		return false;
	undo_rehearsal(op, steps, first_bridge);
	for (size_t i = first_bridge; i < order->count; i++)
		if (steps[i].bridge_change)
			put_bridge(op, steps[i].bridge_change);
	return true;
}

bool admin_apply_definitions(const struct admin_op *op, const struct definitions_request *order,
			     size_t *refused, struct status *status)
{
	struct definition_change *steps = memory_zeroed(order->count, sizeof(*steps));
	bool applied = plan_all(op, order, steps, refused, status) &&
		       (order->dry_run || carry_out(op, order, steps, refused, status));

	if (applied && !order->only_share)
		report(op, order, steps);
	for (size_t i = 0; i < order->count; i++) {
		buffer_free(&steps[i].text_before);
		buffer_free(&steps[i].text_after);
		if (steps[i].bridge_change)
			bridge_change_free(steps[i].bridge_change);
		free(steps[i].bridge_change);
	}
	free(steps);
	return applied;
}
