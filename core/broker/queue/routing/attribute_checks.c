#include "broker/queue/routing/attribute_checks.h"

#include "broker/queue/dead_letter.h"
#include "broker/queue/routing/virtual_topic.h"
#include "message/mqtt/names.h"

static bool check_type(const struct attributes *own, enum policy_scope scope, struct status *status)
{
	if (scope == POLICY_FOR_TOPICS && own->ordered)
		return status_fail(
			status, STATUS_INVALID,
			"ordered applies only to queues; forward the topic to an ordered queue.");
	if (scope == POLICY_FOR_TOPICS && own->selector_aware)
		return status_fail(
			status, STATUS_INVALID,
			"selector_aware applies only to queues; set it on those that the "
			"topic feeds.");
	if (scope == POLICY_FOR_QUEUES && (*own->virtual_prefix || own->history_messages))
		return status_fail(status, STATUS_INVALID,
				   "virtual_prefix and history_messages apply only to topics; set "
				   "them on one.");
	return true;
}

/* Whoever could send to the source would then choose where a firing goes, whatever its grants. */
static bool check_target(struct address target, const char *what, struct status *status)
{
	return address_check_single(target, what, status) &&
	       ((!is_broker_queue(target.type, target.name) &&
		 !is_session_topic(target.type, target.name)) ||
		status_fail(status, STATUS_INVALID,
			    "%.*s takes no forwarded messages and no dead letters; "
			    "name another queue.",
			    SLICE_ARGS(target.name)));
}

static bool check_dead_letter_queue(struct slice template, struct status *status)
{
	struct buffer sample = {0};
	struct address address = dead_letter_address(template, SLICE("x"), &sample);
	bool valid = address.type == DESTINATION_QUEUE && !slice_contains(address.name, SLICE("${"))
			     ? check_target(address, "dead_letter_queue", status)
			     : status_fail(status, STATUS_INVALID,
					   "dead_letter_queue must name a queue, and its only "
					   "variable is ${name}; write it like DLQ.${name}");

	buffer_free(&sample);
	return valid;
}

static bool check_forward_to(struct slice forward_to, struct status *status)
{
	struct reader forwards = reader_of(forward_to);

	for (struct property forward; properties_next(&forwards, &forward);) {
		struct address target = address_parse(forward.name, DESTINATION_QUEUE);

		if (!check_target(target, "A destination in forward_to", status))
			return false;
		if (name_is_pattern(target.name) || slice_contains(target.name, SLICE("${")))
			return status_fail(
				status, STATUS_INVALID,
				"forward_to takes no wildcard or variable, as in \"%.*s\"; "
				"name each destination.",
				SLICE_ARGS(target.name));
	}
	return true;
}

bool attribute_checks_run(const struct blob *present, const struct attributes *own,
			  enum policy_scope scope, struct status *status)
{
	struct slice dead_letter_queue = slice_of(own->dead_letter_queue);
	struct attributes before;

	schema_init(&destination_schema, &before);
	schema_set(&destination_schema, &before, blob_slice(present), status);
	return check_type(own, scope, status) &&
	       (!dead_letter_queue.length ||
		slice_is(dead_letter_queue, before.dead_letter_queue) ||
		check_dead_letter_queue(dead_letter_queue, status)) &&
	       (slice_equal(own->forward_to, before.forward_to) ||
		check_forward_to(own->forward_to, status)) &&
	       (!*own->virtual_prefix ||
		virtual_topic_check_prefix(slice_of(own->virtual_prefix), status));
}
