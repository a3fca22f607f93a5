#include "admin/destinations/destinations.h"

#include "broker/ingress/access.h"
#include "broker/queue/catalog.h"
#include "broker/queue/dead_letter.h"
#include "broker/queue/policy.h"
#include "broker/queue/subscription.h"

static struct destination *require(const struct admin_op *op, struct queue_ref ref,
				   struct status *status)
{
	return registry_require(op->admin->broker->registry, ref.type, ref.name, status);
}

static bool may_send_to(const struct admin_op *op, struct address target, struct status *status)
{
	const struct broker *broker = op->admin->broker;

	return access_require_one(op->principal, RIGHT_SEND, broker,
				  registry_resolve(broker->registry, target), status);
}

/* Some attributes send messages on, so the requester needs the right to send to their targets. */
static bool may_send_to_targets(const struct admin_op *op, struct slice name,
				struct slice properties, struct status *status)
{
	struct buffer dead_letter_queue = {0};
	struct buffer virtual_queues = {0};
	struct attributes wanted;
	struct status unused;
	bool allowed = true;

	schema_init(&destination_schema, &wanted);
	schema_set(&destination_schema, &wanted, properties, &unused);
	if (*wanted.dead_letter_queue &&
	    properties_find(properties, SLICE("dead_letter_queue")).type != VALUE_NULL)
		allowed = may_send_to(op,
				      dead_letter_address(slice_of(wanted.dead_letter_queue), name,
							  &dead_letter_queue),
				      status);
	buffer_printf(&virtual_queues, "%s%.*s", wanted.virtual_prefix, SLICE_ARGS(name));
	if (allowed && *wanted.virtual_prefix)
		allowed = may_send_to(op,
				      (struct address){.type = DESTINATION_QUEUE,
						       .name = buffer_slice(&virtual_queues)},
				      status);

	struct reader reader = reader_of(wanted.forward_to);

	for (struct property forward; allowed && properties_next(&reader, &forward);)
		allowed = may_send_to(op, address_parse(forward.name, DESTINATION_QUEUE), status);
	buffer_free(&dead_letter_queue);
	buffer_free(&virtual_queues);
	return allowed;
}

bool admin_may_create(const struct admin_op *op, struct queue_ref ref, struct slice attributes,
		      struct status *status)
{
	const struct destination *found =
		registry_find_permanent(op->admin->broker->registry, ref.type, ref.name);

	return (found && found->configured) ||
	       (admin_op_require(op, RIGHT_MANAGE, ref, status) &&
		may_send_to_targets(op, ref.name, attributes, status));
}

static bool configure(const struct admin_op *op, struct queue_ref ref,
		      struct attribute_change change, struct status *status)
{
	struct broker *broker = op->admin->broker;
	const struct destination *found = registry_find(broker->registry, ref.type, ref.name);
	bool was_configured = found && found->configured;
	struct blob *before = found ? blob_retain(found->own_attributes) : NULL;
	const struct destination *destination =
		may_send_to_targets(op, ref.name, change.properties, status)
			? policies_configure(broker, ref, change, status)
			: NULL;

	if (destination &&
	    (!was_configured ||
	     !slice_equal(blob_slice(before), blob_slice(destination->own_attributes))))
		admin_op_audit_attributes(op, audit_subject_of(ref),
					  destination_label(destination).text, !found,
					  change.properties);
	blob_release(before);
	return destination;
}

void admin_put_destination(struct admin_op *op, struct queue_ref ref, struct slice attributes,
			   bool *created)
{
	struct status status;

	*created = !require(op, ref, &status);
	admin_op_finish(
		op,
		configure(op, ref,
			  (struct attribute_change){.properties = attributes, .replaces = true},
			  &status),
		&status);
}

void admin_change_destination(struct admin_op *op, struct queue_ref ref, struct slice attributes)
{
	struct status status;

	admin_op_finish(op,
			require(op, ref, &status) &&
				configure(op, ref,
					  (struct attribute_change){.properties = attributes,
								    .replaces = false},
					  &status),
			&status);
}

static struct destination *topic_for_subscription(struct broker *broker, struct slice name,
						  struct status *status)
{
	struct destination *topic = destination_obtain_for_consumer(
		broker, (struct address){.type = DESTINATION_TOPIC, .name = name}, status);

	return topic && subscription_may_be_durable(topic, status) ? topic : NULL;
}

/* A client id may contain colons, so the subscription's name is what follows the last colon. */
static bool read_subscription_id(struct slice id, struct subscription_spec *spec,
				 struct status *status)
{
	const char *colon = id.length ? memrchr(id.data, ':', id.length) : NULL;

	*spec = (struct subscription_spec){
		.id = id, .client_id = slice_prefix(id, colon ? (size_t)(colon - id.data) : 0)};
	return (!colon || name_check(spec->client_id, "The client id before the colon", status)) &&
	       name_check(slice_skip(id, colon ? spec->client_id.length + 1 : 0),
			  "The subscription's name", status);
}

/* Takes ownership of `selector` on success. */
static struct queue *put_subscription(const struct admin_op *op, struct queue_ref ref,
				      struct selector *selector, bool no_local,
				      struct status *status)
{
	struct subscription_spec spec;

	if (!read_subscription_id(ref.subscription, &spec, status))
		return NULL;
	struct destination *topic = topic_for_subscription(op->admin->broker, ref.name, status);

	if (!topic)
		return NULL;
	struct queue *queue = subscription_find(topic, spec.id);

	spec.no_local = no_local;
	if (!queue)
		return subscription_create_durable(topic, &spec, selector);
	if (!queue->durable) {
		status_set(status, STATUS_BUSY, "%s belongs to a connection; choose another id.",
			   queue_label(queue).text);
		return NULL;
	}
	/* Putting back the text that is shown keeps a STOMP selector's conversion of strings. */
	if (slice_equal(selector_text(selector), selector_given_text(queue->subscription.selector)))
		selector_free(selector);
	else
		queue_set_selector(queue, selector);
	catalog_save_subscription(queue);
	return queue;
}

bool durable_subscription_check(struct queue_ref ref, struct slice selector, struct status *status)
{
	struct subscription_spec spec;
	struct selector *parsed = NULL;
	bool valid = name_check(ref.name, "The topic's name", status) &&
		     read_subscription_id(ref.subscription, &spec, status) &&
		     selector_parse(selector, &parsed, status);

	selector_free(parsed);
	return valid;
}

struct queue *durable_subscription_put(const struct admin_op *op, struct queue_ref ref,
				       struct slice selector, bool no_local, struct status *status)
{
	struct selector *parsed;
	struct queue *queue = selector_parse(selector, &parsed, status)
				      ? put_subscription(op, ref, parsed, no_local, status)
				      : NULL;

	if (!queue)
		selector_free(parsed);
	return queue;
}

void admin_put_subscription(struct admin_op *op, struct queue_ref ref, struct slice selector,
			    bool *created)
{
	struct buffer attributes = {0};
	struct status status;
	const struct queue *found = registry_find_queue(op->admin->broker->registry, ref);
	bool is_unchanged =
		found && slice_equal(slice_trim(selector),
				     slice_trim(selector_given_text(found->subscription.selector)));
	const struct queue *queue = durable_subscription_put(op, ref, selector, false, &status);

	*created = !found;
	if (selector.length)
		properties_add(&attributes, SLICE("selector"), value_string(selector));
	if (queue && !is_unchanged)
		admin_op_audit_attributes(op, audit_subject_of(ref), queue_label(queue).text,
					  *created, buffer_slice(&attributes));
	buffer_free(&attributes);
	admin_op_finish(op, queue, &status);
}

bool admin_add_destination_configuration(const struct admin_op *op, struct queue_ref ref,
					 struct buffer *out)
{
	const struct registry *registry = op->admin->broker->registry;

	if (ref.subscription.data) {
		const struct queue *queue = registry_find_queue(registry, ref);

		if (!queue)
			return false;
		buffer_add_byte(out, queue->subscription.no_local.client_hash != 0);
		buffer_add(out, selector_text(queue->subscription.selector));
		return true;
	}
	const struct destination *destination = registry_find(registry, ref.type, ref.name);

	if (!destination)
		return false;
	buffer_add_byte(out, destination->configured);
	buffer_add(out, blob_slice(destination->own_attributes));
	return true;
}

/* The pause state of `ref`, or NULL if it does not exist. */
static const struct pause *pause_at(const struct broker *broker, struct queue_ref ref)
{
	if (!ref.name.data)
		return &broker->queues->pause;
	if (ref.subscription.data) {
		const struct queue *queue = registry_find_queue(broker->registry, ref);

		return queue ? &queue->pause : NULL;
	}
	const struct destination *destination = registry_find(broker->registry, ref.type, ref.name);

	return destination ? &destination->pause : NULL;
}

static bool apply_pause(const struct admin_op *op, struct queue_ref ref,
			const struct pause_command *command, struct label *label,
			struct status *status)
{
	if (!ref.name.data) {
		pause_broker(op->admin->broker, command);
		return true;
	}
	if (ref.subscription.data) {
		struct queue *queue =
			registry_require_queue(op->admin->broker->registry, ref, status);

		if (queue)
			*label = queue_label(queue);
		return queue && pause_subscription(queue, command, status);
	}
	struct destination *destination = require(op, ref, status);

	if (destination)
		*label = destination_label(destination);
	return destination && pause_destination(destination, command, status);
}

void admin_pause(struct admin_op *op, struct queue_ref ref, struct pause_command command)
{
	static const char *const scopes[] = {[PAUSE_PRODUCERS] = " for producers",
					     [PAUSE_CONSUMERS] = " for consumers",
					     [PAUSE_ALL] = ""};
	struct label label = {"The broker"};
	struct status status;

	command.by = slice_of(op->principal->name);
	command.reason = op->reason;

	const struct pause *pause = pause_at(op->admin->broker, ref);
	enum pause_scope before = pause ? pause->scope : PAUSE_NONE;
	bool has_new_reason = pause && !command.resume && command.reason.length &&
			      !slice_equal(command.reason, slice_of(pause->reason));
	bool applied = apply_pause(op, ref, &command, &label, &status);

	if (applied && pause && (pause->scope != before || has_new_reason))
		admin_op_audit(op, command.resume ? "resume" : "pause", audit_subject_of(ref),
			       "%s was %s%s", label.text, command.resume ? "resumed" : "paused",
			       scopes[command.scope]);
	admin_op_finish(op, applied, &status);
}
