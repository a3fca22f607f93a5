#include "broker/queue/registry.h"

#include "base/text.h"
#include "broker/queue/subscription.h"

void registry_free(struct registry *registry)
{
	array_free(&registry->by_name);
	id_map_free(&registry->destinations);
	id_map_free(&registry->queues);
	array_free(&registry->fanout_ids);
}

static int compare(const struct destination *destination, enum destination_type type,
		   struct slice name)
{
	int order = slice_compare(destination->name, name);

	return order ? order : (int)destination->type - (int)type;
}

static size_t first_not_before(const struct registry *registry, enum destination_type type,
			       struct slice name)
{
	size_t low = 0;

	for (size_t span = registry->by_name.count; span;) {
		size_t half = span / 2;
		bool before = compare(registry->by_name.items[low + half], type, name) < 0;

		low += before ? half + 1 : 0;
		span = before ? span - half - 1 : half;
	}
	return low;
}

static struct destination *named_at(const struct registry *registry, size_t index,
				    enum destination_type type, struct slice name)
{
	if (index < registry->by_name.count && !compare(registry->by_name.items[index], type, name))
		return registry->by_name.items[index];
	return NULL;
}

/* The index in `by_name` that the address's destination has, or would have. */
static size_t index_of(const struct registry *registry, struct address address)
{
	size_t index = first_not_before(registry, address.type, address.name);
	const struct destination *first = named_at(registry, index, address.type, address.name);

	return index + (address.temporary && first && !first->owner_session_id);
}

/* Whether the destination gets copies from topics: a wildcard topic, or a virtual topic queue. */
static bool is_fanout_target(const struct destination *destination)
{
	if (destination->type == DESTINATION_TOPIC)
		return destination->wildcard;
	return !destination->owner_session_id && name_is_virtual_consumer(destination->name);
}

void registry_add(struct registry *registry, struct destination *destination)
{
	size_t index = index_of(registry, destination_address(destination));

	array_insert(&registry->by_name, index, destination);
	id_map_put(&registry->destinations, destination->id, destination);
	if (is_fanout_target(destination)) {
		id_set_add(&registry->fanout_ids, destination->id);
		registry->fanout_version++;
	}
}

void registry_remove(struct registry *registry, const struct destination *destination)
{
	array_remove(&registry->by_name, index_of(registry, destination_address(destination)));
	id_map_remove(&registry->destinations, destination->id);
	if (id_set_remove(&registry->fanout_ids, destination->id))
		registry->fanout_version++;
}

struct destination *registry_find(const struct registry *registry, enum destination_type type,
				  struct slice name)
{
	return named_at(registry, first_not_before(registry, type, name), type, name);
}

struct destination *registry_find_permanent(const struct registry *registry,
					    enum destination_type type, struct slice name)
{
	struct destination *found = registry_find(registry, type, name);

	return found && !found->owner_session_id ? found : NULL;
}

struct destination *registry_find_temporary(const struct registry *registry,
					    enum destination_type type, struct slice name)
{
	struct address address = {.type = type, .temporary = true, .name = name};

	return named_at(registry, index_of(registry, address), type, name);
}

struct destination *registry_find_address(const struct registry *registry, struct address address)
{
	return address.temporary ? registry_find_temporary(registry, address.type, address.name)
				 : registry_find(registry, address.type, address.name);
}

struct destination *registry_require(const struct registry *registry, enum destination_type type,
				     struct slice name, struct status *status)
{
	struct destination *destination = registry_find(registry, type, name);

	if (!destination && name_check(name, "The destination's name", status))
		status_set(status, STATUS_NOT_FOUND,
			   "There is no %s \"%.*s\"; check the name, or create it first.",
			   destination_type_names[type], SLICE_ARGS(name));
	return destination;
}

struct queue *registry_find_queue(const struct registry *registry, struct queue_ref ref)
{
	const struct destination *destination = registry_find(registry, ref.type, ref.name);

	if (!destination)
		return NULL;
	return ref.type == DESTINATION_QUEUE ? destination_own_queue(destination)
					     : subscription_find(destination, ref.subscription);
}

struct queue *registry_require_queue(const struct registry *registry, struct queue_ref ref,
				     struct status *status)
{
	struct queue *queue = registry_find_queue(registry, ref);

	if (queue)
		return queue;
	const struct destination *topic = registry_require(registry, ref.type, ref.name, status);
	struct slice shown = text_excerpt(ref.subscription);

	if (topic)
		status_set(status, STATUS_NOT_FOUND,
			   "%s has no subscription \"%.*s\"; list its subscriptions for their ids.",
			   destination_label(topic).text, SLICE_ARGS(shown));
	return NULL;
}
