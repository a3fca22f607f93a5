#include "broker/queue/routing/history.h"

#include "broker/queue/resources.h"

struct history_item {
	struct link link;
	struct message *message;
	int64_t added_ms; /* steady clock */
};

static size_t footprint_bytes(const struct message *message)
{
	return sizeof(struct history_item) + message_footprint_bytes(message);
}

static void drop(struct destination *topic, struct history_item *item)
{
	size_t bytes = footprint_bytes(item->message);

	memory_budget_remove(&topic->broker->memory, MEMORY_HISTORY, bytes);
	topic->history.count--;
	topic->history.bytes -= bytes;
	link_remove(&item->link);
	message_release(item->message);
	free(item);
}

static bool has_expired(const struct destination *topic, const struct message *message)
{
	return message->headers.expires_ms &&
	       message->headers.expires_ms <= broker_now_ms(topic->broker);
}

static bool is_surplus(const struct destination *topic, const struct history_item *oldest)
{
	const struct attributes *limits = &topic->attributes;

	return topic->history.count > (uint64_t)limits->history_messages ||
	       topic->history.bytes > (uint64_t)limits->history_bytes ||
	       (limits->history_ms != NO_LIMIT &&
		broker_steady_ms(topic->broker) - oldest->added_ms >= limits->history_ms) ||
	       has_expired(topic, oldest->message) ||
	       memory_budget_is_over(&topic->broker->memory, MEMORY_HISTORY);
}

void history_trim(struct destination *topic)
{
	list_each(item, &topic->history.latest, struct history_item, link) {
		if (!is_surplus(topic, item))
			break;
		drop(topic, item);
	}
}

void history_free(struct destination *topic)
{
	list_each(item, &topic->history.latest, struct history_item, link)
		drop(topic, item);
}

void history_add(struct destination *topic, struct message *message)
{
	size_t bytes = footprint_bytes(message);

	if (!message->has_body || !topic->attributes.history_messages ||
	    bytes > (uint64_t)topic->attributes.history_bytes)
		return;

	struct history_item *item = NEW(struct history_item);

	item->message = message_retain(message);
	item->added_ms = broker_steady_ms(topic->broker);
	list_append(&topic->history.latest, &item->link);
	topic->history.count++;
	topic->history.bytes += bytes;
	memory_budget_add(&topic->broker->memory, MEMORY_HISTORY, bytes);
	history_trim(topic);
}

void history_visit(struct destination *topic,
		   void (*visit)(void *context, struct destination *topic, struct message *message),
		   void *context)
{
	history_trim(topic);
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): drop() unlinks what it frees
	list_each(item, &topic->history.latest, struct history_item, link)
		if (!has_expired(topic, item->message))
			visit(context, topic, item->message);
}
