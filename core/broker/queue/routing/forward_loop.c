#include "broker/queue/routing/forward_loop.h"

#include "broker/queue/policy.h"
#include "broker/queue/routing/virtual_topic.h"

/* A destination on the path from the start, and the targets that are still to be searched. */
struct path_step {
	struct address address;
	ARRAY_OF(struct address) targets;
};

typedef ARRAY_OF(struct path_step) search_path;

static bool is_same(struct address a, struct address b)
{
	return a.type == b.type && slice_equal(a.name, b.name);
}

static void add_virtual_queues(const struct forward_search *search, struct path_step *step)
{
	const struct registry *registry = search->broker->registry;
	const struct destination *topic =
		registry_find_permanent(registry, DESTINATION_TOPIC, step->address.name);
	id_set ids = {0};

	if (topic)
		virtual_topic_add_queues(topic, &ids);
	array_each(id, &ids)
		array_push(&step->targets,
			   destination_address(registry_destination(registry, *id)));
	array_free(&ids);
	if (!topic && search->changed.type == DESTINATION_QUEUE) {
		struct slice feeding = virtual_topic_feeding(search->broker, search->changed.name);

		if (feeding.length && name_matches(feeding, step->address.name))
			array_push(&step->targets, search->changed);
	}
}

static struct path_step step_to(const struct forward_search *search, struct address address)
{
	struct path_step step = {.address = address};
	struct reader forwards = reader_of(
		is_same(address, search->changed)
			? search->changed_forward_to
			: policies_in_force(search->broker, address.type, address.name).forward_to);

	for (struct property forward; properties_next(&forwards, &forward);)
		array_push(&step.targets,
			   registry_resolve(search->broker->registry,
					    address_parse(forward.name, DESTINATION_QUEUE)));
	if (address.type == DESTINATION_TOPIC)
		add_virtual_queues(search, &step);
	return step;
}

static bool is_on(const search_path *path, struct address address)
{
	array_each(step, path)
		if (is_same(step->address, address))
			return true;
	return false;
}

bool forward_search_check(struct forward_search *search, struct address start,
			  struct status *status)
{
	search_path path = {0};
	bool has_loop = false;

	array_push(&path, step_to(search, start));
	while (path.count) {
		struct path_step *last = &path.items[path.count - 1];

		if (has_loop || !last->targets.count) {
			name_tree_add(&search->cleared[last->address.type], last->address.name,
				      ++search->cleared_count);
			array_free(&last->targets);
			path.count--;
			continue;
		}

		struct address next = last->targets.items[--last->targets.count];

		has_loop = is_on(&path, next);
		if (has_loop)
			status_set(
				status, STATUS_INVALID,
				"forward_to would make a loop, in which %s \"%.*s\" leads back to "
				"%s \"%.*s\"; remove one of its steps.",
				destination_type_names[last->address.type],
				SLICE_ARGS(last->address.name), destination_type_names[next.type],
				SLICE_ARGS(next.name));
		else if (!name_tree_get(&search->cleared[next.type], next.name)->count)
			array_push(&path, step_to(search, next));
	}
	array_free(&path);
	return !has_loop;
}

void forward_search_free(struct forward_search *search)
{
	for (size_t i = 0; i < COUNT_OF(search->cleared); i++)
		name_tree_free(&search->cleared[i]);
}
