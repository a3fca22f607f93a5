#include "broker/queue/routing/virtual_topic.h"

#include "broker/queue/policy.h"

/* What follows the prefix in the name, or nothing. The prefix ends with a dot. */
static struct slice after_prefix(struct slice name, struct slice prefix)
{
	for (struct slice wanted, part; prefix.length && slice_next_part(&prefix, '.', &wanted);)
		if (!slice_next_part(&name, '.', &part) ||
		    !(slice_is(wanted, "*") || slice_equal(wanted, part)))
			return (struct slice){0};
	return name;
}

struct slice virtual_topic_feeding(const struct broker *broker, struct slice queue_name)
{
	if (name_is_virtual_consumer(queue_name))
		return name_of_virtual_topic(queue_name);
	array_each(prefix, &broker->registry->virtual_prefixes) {
		struct slice topic = after_prefix(queue_name, slice_of(*prefix));

		if (!topic.length)
			continue;

		struct attributes attributes = policies_in_force(broker, DESTINATION_TOPIC, topic);

		if (strcmp(attributes.virtual_prefix, *prefix) == 0)
			return topic;
	}
	return (struct slice){0};
}

bool virtual_topic_allows_pattern(const struct broker *broker, struct slice queue_name)
{
	struct slice topic = virtual_topic_feeding(broker, queue_name);
	struct status unused;

	return topic.length && name_check_pattern(queue_name, &unused) &&
	       !name_is_pattern(slice_prefix(queue_name, queue_name.length - topic.length));
}

static void find_by_own_prefix(const struct destination *topic, id_set *found)
{
	const struct registry *registry = topic->broker->registry;
	struct slice prefix = slice_of(topic->attributes.virtual_prefix);
	struct buffer pattern = {0};
	id_set candidates = {0};

	buffer_add(&pattern, prefix);
	buffer_add(&pattern, topic->name);
	name_tree_match_pattern(&registry->names, buffer_slice(&pattern), &candidates);
	array_each(id, &registry->pattern_queue_ids)
		id_set_add(&candidates, *id);
	array_each(id, &candidates) {
		const struct destination *queue = registry_destination(registry, *id);
		struct slice wanted = after_prefix(queue->name, prefix);

		if (queue->type == DESTINATION_QUEUE && !queue->owner_session_id && wanted.length &&
		    name_matches(wanted, topic->name) && !is_broker_queue(queue->type, queue->name))
			id_set_add(found, *id);
	}
	array_free(&candidates);
	buffer_free(&pattern);
}

/*
 * A wildcard consumer reads every queue that its pattern covers, so it needs no second copy.
 * Removes each queue whose name covers that of another.
 */
static void remove_covering(const struct registry *registry, id_set *found)
{
	struct name_tree patterns = {0};
	id_set matching = {0};
	id_set covering = {0};

	array_each(id, found)
		if (id_set_has(&registry->pattern_queue_ids, *id))
			name_tree_add(&patterns, registry_destination(registry, *id)->name, *id);
	array_each(id, found) {
		struct slice name = registry_destination(registry, *id)->name;

		name_tree_match_name(&patterns, name, &matching);
		array_each(other, &matching)
			if (*other != *id &&
			    name_covers(registry_destination(registry, *other)->name, name))
				id_set_add(&covering, *other);
	}
	array_each(id, &covering)
		id_set_remove(found, *id);
	array_free(&covering);
	array_free(&matching);
	name_tree_free(&patterns);
}

void virtual_topic_add_queues(const struct destination *topic, id_set *ids)
{
	const struct registry *registry = topic->broker->registry;
	id_set found = {0};

	if (topic->owner_session_id || topic->wildcard)
		return;
	if (name_is_virtual_topic(topic->name))
		name_tree_match_name(&registry->virtual_queues, topic->name, &found);
	if (*topic->attributes.virtual_prefix)
		find_by_own_prefix(topic, &found);
	remove_covering(registry, &found);
	array_each(id, &found)
		array_push(ids, *id);
	id_set_sort(ids);
	array_free(&found);
}

bool virtual_topic_check_prefix(struct slice prefix, struct status *status)
{
	return (prefix.length > 1 && prefix.data[prefix.length - 1] == '.' &&
		!slice_has(prefix, '>') &&
		name_check_pattern(slice_prefix(prefix, prefix.length - 1), status)) ||
	       status_fail(status, STATUS_INVALID,
			   "virtual_prefix must be words or * with a dot after each; write it like "
			   "Group.*.");
}
