#include "broker/queue/routing/topic_filters.h"

#include <assert.h>

#include "base/fields.h"
#include "message/mqtt/names.h"

void topic_filters_add(struct topic_filters *filters, struct topic_filter *filter)
{
	name_tree_add(&filters->patterns, filter->pattern, filter->id);
	id_map_put(&filters->by_id, filter->id, filter);
}

void topic_filters_remove(struct topic_filters *filters, const struct topic_filter *filter)
{
	name_tree_remove(&filters->patterns, filter->pattern, filter->id);
	id_map_remove(&filters->by_id, filter->id);
}

void topic_filters_free(struct topic_filters *filters)
{
	assert(name_tree_is_empty(&filters->patterns));
	id_map_free(&filters->by_id);
	array_free(&filters->found_ids);
	array_free(&filters->found_subscribers);
	buffer_free(&filters->subscription_ids);
}

size_t topic_filters_count(const struct topic_filters *filters, struct slice pattern)
{
	return name_tree_get(&filters->patterns, pattern)->count;
}

/* Fills in `found_subscribers`, each with the chain of its filters that match. */
static void find_subscribers(struct topic_filters *filters, const struct filter_search *search)
{
	filters->found_subscribers.count = 0;
	name_tree_match_name(&filters->patterns, search->topic, &filters->found_ids);
	array_each(id, &filters->found_ids) {
		struct topic_filter *filter = id_map_get(&filters->by_id, *id);
		struct filter_subscriber *subscriber = filter->subscriber;

		if (mqtt_hides_topic(filter->pattern, search->topic) ||
		    (filter->no_local && subscriber->client_hash == search->sender_hash))
			continue;
		if (!subscriber->first_match)
			array_push(&filters->found_subscribers, subscriber);
		filter->next_match = subscriber->first_match;
		subscriber->first_match = filter;
	}
}

/* Combines what the subscriber's matching filters ask for, and clears their chain. */
static struct filter_match take_match(struct filter_subscriber *subscriber, struct buffer *ids)
{
	struct filter_match match = {.exists = true};

	ids->length = 0;
	for (const struct topic_filter *filter = subscriber->first_match; filter;
	     filter = filter->next_match) {
		match.qos = MAX(match.qos, (uint8_t)filter->qos);
		match.keeps_retain_flag |= filter->retain_as_published;
		if (filter->subscription_id)
			fields_add_varint(ids, filter->subscription_id);
	}
	subscriber->first_match = NULL;
	match.subscription_ids = buffer_slice(ids);
	return match;
}

void topic_filters_search(struct topic_filters *filters, const struct filter_search *search)
{
	if (name_tree_is_empty(&filters->patterns))
		return;
	find_subscribers(filters, search);
	if (!filters->found_subscribers.count)
		return;

	const struct message *message = search->message;
	enum qos qos = message ? message_qos(message) : QOS_EXACTLY_ONCE;
	bool is_retained = message && message_asks_to_be_retained(message);

	array_each(subscriber, &filters->found_subscribers) {
		struct filter_match match = take_match(*subscriber, &filters->subscription_ids);

		match.qos = MIN(match.qos, (uint8_t)qos);
		match.keeps_retain_flag &= is_retained;
		if (match.qos || (*subscriber)->is_connected)
			search->visit(search->context, (*subscriber)->backlog, &match);
	}
}
