/* Reads the broker's queues, and describes them in the model's terms. */
#include "message/provenance.h"
#include "sim/world.h"

struct destination *world_destination(const struct world *world, enum sim_place place)
{
	struct queue_ref named = place_named(place);

	return registry_find(world->broker->registry, named.type, named.name);
}

struct queue *world_queue(const struct world *world, enum sim_place place)
{
	const struct registry *registry = world->broker->registry;

	if (place >= FIRST_PLAIN)
		return world->plain[place].queue_id
			       ? registry_queue(registry, world->plain[place].queue_id)
			       : NULL;
	return place_is_topic(place) ? NULL : registry_find_queue(registry, place_named(place));
}

static enum sim_place find_origin(const struct world *world, struct queue_ref named)
{
	enum sim_place found = place_find(named);

	for (enum sim_place place = FIRST_PLAIN; found == NOWHERE && place < PLACE_COUNT; place++)
		if (slice_is(named.subscription, world->plain[place].subscription_id))
			found = place;
	return found;
}

static void read_provenance(const struct world *world, const struct entry *entry,
			    struct observed_entry *seen)
{
	struct provenance provenance;

	seen->via = seen->origin = NOWHERE;
	if (!entry->provenance)
		return;
	expect(provenance_decode(entry->provenance, &provenance), "message %u has a damaged trail",
	       seen->number);
	seen->is_dead_letter = provenance.kind != MESSAGE_KIND_NORMAL;
	seen->origin_id = provenance.origin_destination_id;
	seen->has_just_died = provenance.hop_count && provenance.hops[0].kind == HOP_DEAD_LETTERED;
	if (provenance.hop_count > seen->has_just_died &&
	    provenance.hops[seen->has_just_died].kind == HOP_REPLAYED)
		seen->replay_id = provenance.hops[seen->has_just_died].job_id;
	if (seen->is_dead_letter)
		seen->origin = find_origin(world, provenance.origin.from);

	struct slice via = seen->has_just_died ? provenance.origin_via : provenance.via;

	if (via.length)
		seen->via = place_find((struct queue_ref){.name = via});
}

static size_t strict_index_of(const struct queue *queue, const struct entry *entry)
{
	for (size_t i = 0; i < queue->strict_order.positions.count; i++)
		if (queue->strict_order.positions.items[i] == entry->position)
			return i + 1;
	return 0;
}

static void observation_queue(struct world *world, const struct queue *queue, enum sim_place place)
{
	static const enum seen_state seen_as[] = {[ENTRY_READY] = SEEN_READY,
						  [ENTRY_SCHEDULED] = SEEN_SCHEDULED,
						  [ENTRY_IN_FLIGHT] = SEEN_IN_FLIGHT,
						  [ENTRY_RETRYING] = SEEN_RETRYING,
						  [ENTRY_HELD] = SEEN_HELD};
	uint64_t counts[ENTRY_STATE_COUNT] = {0};
	struct load load = {0};

	for (const struct entry *entry = entry_index_next(&queue->index, INDEX_PRESENT, 0); entry;
	     entry = entry_index_next(&queue->index, INDEX_PRESENT, entry->position + 1)) {
		struct observed_entry seen = {
			.id = entry->id,
			.number = entry->body_bytes,
			.place = place,
			.durable = entry->flags & ENTRY_DURABLE,
			.position = entry->position,
			.priority = entry->priority,
			.state = seen_as[entry->state],
			.strict_index = strict_index_of(queue, entry),
		};

		read_provenance(world, entry, &seen);
		array_push(&world->observation.entries, seen);
		counts[entry->state]++;
		load_add(&load, load_of(entry));
	}
	expect(load.messages == queue->load.messages && load.bytes == queue->load.bytes &&
		       !memcmp(counts, queue->counts, sizeof(counts)),
	       "the counts of %s are wrong", place_label(place));
}

const struct observation *world_observe(struct world *world)
{
	struct observation *observation = &world->observation;
	size_t known = 0;

	observation->entries.count = 0;
	observation->deleted = 0;
	observation->now_ms = broker_now_ms(world->broker);
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++) {
		const struct destination *destination = world_destination(world, place);
		enum pause_scope scope = destination ? destination->pause.scope : PAUSE_NONE;

		observation->destinations[place].id = destination ? destination->id : 0;
		observation->destinations[place].stops_producers = scope & PAUSE_PRODUCERS;
		observation->destinations[place].stops_consumers = scope & PAUSE_CONSUMERS;
		known += destination != NULL;
	}
	expect(known == world->broker->registry->all.count,
	       "a list or a pattern has become a destination");
	for (enum sim_place place = 0; place < PLACE_COUNT; place++) {
		const struct queue *queue = world_queue(world, place);

		if (queue)
			observation_queue(world, queue, place);
		else if (place >= DESTINATION_COUNT && place < FIRST_PLAIN &&
			 world_queue(world, DEAD))
			observation->deleted |= place_bit(place);
		if (queue && queue->durable && queue->id != world->latest_queue_ids[place]) {
			world->latest_queue_ids[place] = queue->id;
			store_model_learn_queue(&world->store, queue->id, place);
		}
	}
	return observation;
}
