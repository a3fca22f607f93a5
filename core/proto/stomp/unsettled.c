#include "proto/stomp/unsettled.h"

#include <stdlib.h>

#include "base/quick_hash.h"

enum {
	SEEN_BYTES = 1024
};

/* The deliveries of one subscription that have the same id. */
struct jms_id {
	struct named named;
	struct list deliveries;
	char text[];
};

void unsettled_init(struct unsettled_list *list, struct unsettled_index *index, bool is_cumulative)
{
	*list = (struct unsettled_list){.index = index, .is_cumulative = is_cumulative};
	list_init(&list->deliveries);
}

static void forget(struct unsettled_delivery *delivery)
{
	struct jms_id *id = delivery->jms_id;

	id_map_remove(&delivery->list->index->by_entry_id, delivery->entry_id);
	link_remove(&delivery->link);
	link_remove(&delivery->among_duplicates);
	if (id && list_empty(&id->deliveries)) {
		name_map_remove(&delivery->list->by_jms_id, &id->named);
		free(id);
	}
	free(delivery);
}

void unsettled_free(struct unsettled_list *list)
{
	list_each(delivery, &list->deliveries, struct unsettled_delivery, link)
		forget(delivery);
}

void unsettled_free_index(struct unsettled_index *index)
{
	id_map_free(&index->by_entry_id);
	free(index->seen_ids);
}

static size_t seen_bit(struct slice jms_id)
{
	return quick_hash(jms_id, 0) % ((size_t)SEEN_BYTES * 8);
}

static void note_seen(struct unsettled_index *index, struct slice jms_id)
{
	size_t bit = seen_bit(jms_id);

	if (!index->seen_ids)
		index->seen_ids = memory_zeroed(SEEN_BYTES, 1);
	index->seen_ids[bit / 8] |= (uint8_t)(1U << bit % 8);
}

bool unsettled_may_have_seen(const struct unsettled_index *index, struct slice jms_id)
{
	size_t bit = seen_bit(jms_id);

	return index->seen_ids && (index->seen_ids[bit / 8] >> bit % 8 & 1);
}

static struct jms_id *obtain_id(struct unsettled_list *list, struct slice text)
{
	struct jms_id *id = name_map_find(&list->by_jms_id, text, struct jms_id);

	if (id)
		return id;
	id = memory_zeroed(1, sizeof(*id) + text.length);
	slice_copy(id->text, text);
	id->named.name = (struct slice){id->text, text.length};
	list_init(&id->deliveries);
	name_map_put(&list->by_jms_id, &id->named);
	return id;
}

void unsettled_note_delivery(struct unsettled_list *list, uint64_t entry_id, struct slice jms_id,
			     bool is_settled)
{
	struct unsettled_index *index = list->index;
	/* In a cluster, a moved message can arrive again before its release does. */
	struct unsettled_delivery *delivery = id_map_get(&index->by_entry_id, entry_id);

	if (delivery)
		forget(delivery);
	index->highest_entry_id = MAX(index->highest_entry_id, entry_id);
	if (jms_id.length)
		note_seen(index, jms_id);
	/* A delivery without an id matters only if settling it would settle one that has an id. */
	if (is_settled || !(jms_id.length || (list->is_cumulative && list->by_jms_id.count)))
		return;
	delivery = NEW(struct unsettled_delivery);
	*delivery = (struct unsettled_delivery){
		.list = list,
		.jms_id = jms_id.length ? obtain_id(list, jms_id) : NULL,
		.entry_id = entry_id,
		.sequence = ++index->delivery_count,
	};
	list_append(&list->deliveries, &delivery->link);
	if (delivery->jms_id)
		list_append(&delivery->jms_id->deliveries, &delivery->among_duplicates);
	id_map_put(&index->by_entry_id, entry_id, delivery);
}

const struct unsettled_delivery *unsettled_find(const struct unsettled_list *list,
						struct slice jms_id)
{
	const struct jms_id *id = name_map_find(&list->by_jms_id, jms_id, struct jms_id);

	return id ? list_first(&id->deliveries, struct unsettled_delivery, among_duplicates) : NULL;
}

void unsettled_settle(struct unsettled_index *index, uint64_t entry_id)
{
	struct unsettled_delivery *last = id_map_get(&index->by_entry_id, entry_id);

	if (!last)
		return;
	if (last->list->is_cumulative) {
		list_each(delivery, &last->list->deliveries, struct unsettled_delivery, link) {
			if (delivery == last)
				break;
			forget(delivery);
		}
	}
	forget(last);
}

void unsettled_release(struct unsettled_list *list, uint64_t entry_id)
{
	struct unsettled_delivery *delivery = id_map_get(&list->index->by_entry_id, entry_id);

	if (delivery && delivery->list == list)
		forget(delivery);
}
