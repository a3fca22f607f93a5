#include "broker/queue/registry.h"

#include "base/text.h"
#include "broker/queue/subscription.h"

void registry_init(struct registry *registry)
{
	*registry = (struct registry){0};
	list_init(&registry->temporaries);
}

void registry_free(struct registry *registry)
{
	array_free(&registry->all);
	id_map_free(&registry->destinations);
	id_map_free(&registry->queues);
	name_tree_free(&registry->names);
	name_tree_free(&registry->durable_subscriptions);
	name_tree_free(&registry->wildcard_topics);
	name_tree_free(&registry->virtual_queues);
	array_free(&registry->pattern_queue_ids);
	array_each(prefix, &registry->virtual_prefixes)
		free(*prefix);
	array_free(&registry->virtual_prefixes);
}

/* Applies name_tree_add() or name_tree_remove() to each tree in which the destination belongs. */
static void update_trees(struct registry *registry, const struct destination *destination,
			 void (*update)(struct name_tree *tree, struct slice key, uint64_t id))
{
	struct slice name = destination->name;

	update(&registry->names, name, destination->id);
	if (destination->wildcard && !destination->is_session_topic) {
		update(&registry->wildcard_topics, name, destination->id);
		registry->fanout_version++;
	} else if (destination->type == DESTINATION_QUEUE && !destination->owner_session_id) {
		bool is_built_in = name_is_virtual_consumer(name);

		if (is_built_in)
			update(&registry->virtual_queues, name_of_virtual_topic(name),
			       destination->id);
		registry->fanout_version += is_built_in || registry->virtual_prefixes.count;
	}
}

static void place(struct registry *registry, struct destination *destination, size_t index,
		  bool is_sorted)
{
	registry->all.items[index] = destination;
	destination->registration.index = index;
	destination->registration.is_sorted = is_sorted;
}

void registry_add(struct registry *registry, struct destination *destination)
{
	destination->registration = (struct registration){.index = registry->all.count};
	array_push(&registry->all, destination);
	if (destination->owner_session_id)
		list_append(&registry->temporaries, &destination->registration.among_temporaries);
	id_map_put(&registry->destinations, destination->id, destination);
	if (address_is_queue_pattern(destination_address(destination)))
		id_set_add(&registry->pattern_queue_ids, destination->id);
	update_trees(registry, destination, name_tree_add);
}

void registry_remove(struct registry *registry, struct destination *destination)
{
	struct destination *last = registry->all.items[--registry->all.count];

	place(registry, last, destination->registration.index, false);
	link_remove(&destination->registration.among_temporaries);
	id_map_remove(&registry->destinations, destination->id);
	id_set_remove(&registry->pattern_queue_ids, destination->id);
	update_trees(registry, destination, name_tree_remove);
}

static int compare(const struct destination *a, const struct destination *b)
{
	int order = slice_compare(a->name, b->name);

	if (!order)
		order = (int)a->type - (int)b->type;
	return order ? order : (a->owner_session_id != 0) - (b->owner_session_id != 0);
}

static int compare_items(const void *a, const void *b)
{
	return compare(*(struct destination *const *)a, *(struct destination *const *)b);
}

static void sort(destination_array *destinations)
{
	if (destinations->count)
		qsort(destinations->items, destinations->count, sizeof(struct destination *),
		      compare_items);
}

void registry_sort(struct registry *registry)
{
	struct destination **items = registry->all.items;
	destination_array unsorted = {0};
	size_t sorted = 0;

	array_each(destination, &registry->all) {
		if ((*destination)->registration.is_sorted)
			place(registry, *destination, sorted++, true);
		else
			array_push(&unsorted, *destination);
	}
	sort(&unsorted);
	/* Merging from the end overwrites no item that has yet to be placed. */
	for (size_t left = unsorted.count; left;) {
		size_t index = sorted + left - 1;

		if (sorted && compare(items[sorted - 1], unsorted.items[left - 1]) > 0)
			place(registry, items[--sorted], index, true);
		else
			place(registry, unsorted.items[--left], index, true);
	}
	array_free(&unsorted);
}

destination_array registry_match(const struct registry *registry, struct slice pattern)
{
	destination_array matching = {0};
	id_set ids = {0};

	name_tree_match_pattern(&registry->names, pattern, &ids);
	array_each(id, &ids)
		array_push(&matching, registry_destination(registry, *id));
	array_free(&ids);
	sort(&matching);
	return matching;
}

void registry_find_wildcards(const struct registry *registry, const struct destination *topic,
			     id_set *ids)
{
	ids->count = 0;
	if (topic->owner_session_id)
		return;
	name_tree_match_name(&registry->wildcard_topics, topic->name, ids);
	id_set_remove(ids, topic->id);
}

void registry_note_prefix(struct registry *registry, struct slice prefix)
{
	if (!prefix.length)
		return;
	array_each(known, &registry->virtual_prefixes)
		if (slice_is(prefix, *known))
			return;
	array_push(&registry->virtual_prefixes, slice_to_string(prefix));
}

struct address registry_resolve(const struct registry *registry, struct address address)
{
	if (slice_equal(address.name, SLICE(ACTIVEMQ_DEAD_LETTER_QUEUE)) &&
	    address.type == DESTINATION_QUEUE && !address.temporary &&
	    !registry_find_permanent(registry, address.type, address.name))
		address.name = SLICE(DEFAULT_DEAD_LETTER_QUEUE);
	return address;
}

static struct destination *find(const struct registry *registry, enum destination_type type,
				struct slice name, bool temporary)
{
	const id_set *ids = name_tree_get(&registry->names, name);

	array_each(id, ids) {
		struct destination *destination = registry_destination(registry, *id);

		if (destination->type == type && (destination->owner_session_id != 0) == temporary)
			return destination;
	}
	return NULL;
}

struct destination *registry_find(const struct registry *registry, enum destination_type type,
				  struct slice name)
{
	struct destination *permanent = registry_find_permanent(registry, type, name);

	return permanent ? permanent : registry_find_temporary(registry, type, name);
}

struct destination *registry_find_permanent(const struct registry *registry,
					    enum destination_type type, struct slice name)
{
	return find(registry, type, name, false);
}

struct destination *registry_find_temporary(const struct registry *registry,
					    enum destination_type type, struct slice name)
{
	return find(registry, type, name, true);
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

	if (destination || !name_check(name, "The destination's name", status))
		return destination;
	if (type == DESTINATION_TOPIC && slice_has(name, '/'))
		status_set(status, STATUS_NOT_FOUND,
			   "There is no topic \"%.*s\"; write an MQTT topic with dots for its "
			   "slashes.",
			   SLICE_ARGS(name));
	else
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
