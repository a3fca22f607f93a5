#include "broker/ingress/reservation.h"

#include "broker/ingress/queue_limits.h"

void load_map_add(struct load_map *map, uint64_t id, struct load load)
{
	struct load_item *item = id_map_get(&map->by_id, id);

	if (!item) {
		item = NEW(struct load_item);
		item->id = id;
		id_map_put(&map->by_id, id, item);
		array_push(&map->items, item);
	}
	load_add(&item->load, load);
}

struct load load_map_get(const struct load_map *map, uint64_t id)
{
	const struct load_item *item = id_map_get(&map->by_id, id);

	return item ? item->load : (struct load){0};
}

void load_map_free(struct load_map *map)
{
	array_each(item, &map->items)
		free(*item);
	array_free(&map->items);
	id_map_free(&map->by_id);
}

void reservation_add(struct reservation *reservation, struct broker *broker,
		     const struct enqueue *enqueue)
{
	struct load load = enqueue_load(enqueue);

	array_each(id, &enqueue->destination_ids) {
		registry_destination(broker->registry, *id)->usage.uncommitted_sends++;
		load_map_add(&reservation->destinations, *id, load);
	}
	array_each(target, &broker->route->targets) {
		queue_reserve(target->queue, load);
		target->queue->uncommitted++;
		load_map_add(&reservation->queues, target->queue->id, load);
	}
	reservation->copies += broker->route->targets.count;
	reservation->schedules += enqueue->message->headers.is_schedule;
}

bool reservation_check(const struct reservation *reservation, const struct broker *broker,
		       struct status *status)
{
	array_each(item, &reservation->destinations.items)
		if (!enqueue_require_destination(broker, (*item)->id, status))
			return false;
	return true;
}

void reservation_release(struct reservation *reservation, struct broker *broker)
{
	array_each(item, &reservation->destinations.items) {
		struct destination *destination =
			registry_destination(broker->registry, (*item)->id);

		if (destination)
			destination->usage.uncommitted_sends -= (*item)->load.messages;
	}
	array_each(item, &reservation->queues.items) {
		struct queue *queue = registry_queue(broker->registry, (*item)->id);

		if (!queue)
			continue;
		queue_unreserve(queue, (*item)->load);
		queue->uncommitted -= (*item)->load.messages;
	}
	load_map_free(&reservation->destinations);
	load_map_free(&reservation->queues);
	*reservation = (struct reservation){0};
}
