/* Many destinations: their order, their fan-out, and the slices of the sweep for idle ones. */
#include <stdio.h>

#include "broker/queue/subscription.h"
#include "support/rig.h"
#include "support/unit.h"

static struct destination *create(struct rig *rig, enum destination_type type, const char *name)
{
	return destination_create(rig->broker, type, slice_of(name), 0);
}

TEST(registry_sorts_by_name_after_any_additions_and_removals)
{
	uint64_t seed = 1;
	struct rig rig;

	rig_start(&rig);

	struct registry *registry = rig.broker->registry;

	for (int step = 0; step < 1000; step++) {
		char name[] = {(char)('a' + dice_roll(&seed, 26)), '\0'};
		struct destination *found =
			registry_find(registry, DESTINATION_TOPIC, slice_of(name));

		if (found)
			destination_delete(found);
		else
			create(&rig, DESTINATION_TOPIC, name);
		if (dice_roll(&seed, 4))
			continue;
		registry_sort(registry);
		assert_int_equal(registry->all.count, registry->destinations.count);
		for (size_t i = 1; i < registry->all.count; i++)
			assert_true(slice_compare(registry->all.items[i - 1]->name,
						  registry->all.items[i]->name) < 0);
	}
	rig_stop(&rig);
}

TEST(registry_gives_fanout_targets_in_the_order_of_their_creation)
{
	struct rig rig;

	rig_start(&rig);

	struct destination *topic = create(&rig, DESTINATION_TOPIC, "VirtualTopic.a");
	struct destination *first = create(&rig, DESTINATION_TOPIC, "VirtualTopic.*");
	uint64_t second = create(&rig, DESTINATION_QUEUE, "Consumer.x.VirtualTopic.a")->id;
	uint64_t third = create(&rig, DESTINATION_TOPIC, ">")->id;

	create(&rig, DESTINATION_TOPIC, "other.>");
	create(&rig, DESTINATION_QUEUE, "Consumer.x.VirtualTopic.a.b");

	const id_set *ids = destination_fanout_targets(topic);

	assert_int_equal(ids->count, 3);
	assert_memory_equal(ids->items, ((uint64_t[]){first->id, second, third}),
			    3 * sizeof(uint64_t));
	destination_delete(first);
	ids = destination_fanout_targets(topic);
	assert_int_equal(ids->count, 2);
	assert_int_equal(ids->items[0], second);
	rig_stop(&rig);
}

TEST(registry_finds_a_durable_subscription_until_its_topic_is_deleted)
{
	struct subscription_spec spec = {.id = SLICE("app:feed"), .client_id = SLICE("app")};
	struct subscription_spec unowned = {.id = spec.id};
	struct rig rig;

	rig_start(&rig);

	struct destination *b = create(&rig, DESTINATION_TOPIC, "b");
	struct destination *a = create(&rig, DESTINATION_TOPIC, "a");
	struct queue *on_b = subscription_create_durable(b, &spec, NULL);
	struct queue *on_a = subscription_create_durable(a, &spec, NULL);

	assert_ptr_equal(subscription_find(b, spec.id), on_b);
	assert_ptr_equal(subscription_find_durable(rig.broker, &spec), on_a);
	assert_null(subscription_find_durable(rig.broker, &unowned));
	destination_delete(a);
	assert_ptr_equal(subscription_find_durable(rig.broker, &spec), on_b);
	queue_delete(on_b);
	assert_null(subscription_find(b, spec.id));
	assert_null(subscription_find_durable(rig.broker, &spec));
	rig_stop(&rig);
}

TEST(registry_is_swept_for_idle_destinations_in_slices)
{
	enum {
		TOPICS = 3 * SLICE_UNITS
	};
	struct rig rig;
	size_t visits = 0;

	rig_start(&rig);
	rig_settle(&rig);
	for (int i = 0; i < TOPICS; i++) {
		char name[16];

		snprintf(name, sizeof(name), "t.%d", i);
		create(&rig, DESTINATION_TOPIC, name)->configured = i % 2;
	}
	rig.broker->options.idle_destination_ms = 0;

	struct idle_sweep *sweep = &rig.broker->queues->idle_sweep;

	do {
		size_t before = rig.broker->registry->all.count;
		size_t units = sweep->task.run(&sweep->task);

		assert_in_range(units, 0, SLICE_UNITS);
		assert_in_range(before - rig.broker->registry->all.count, 0, units);
		visits += units;
	} while (sweep->phase != SWEEP_WAITING);
	assert_int_equal(visits, 2 * TOPICS);
	assert_int_equal(rig.broker->registry->all.count, TOPICS / 2);
	rig_stop(&rig);
}
