#include "broker/queue/routing/history.h"

#include "broker/queue/resources.h"
#include "format/quantity.h"

#define RETAIN "ActiveMQ.Retain"

struct history_item {
	struct link link;
	struct message *message;
	int64_t added_ms; /* steady clock */
};

static size_t footprint_bytes(const struct message *message)
{
	return message ? sizeof(struct history_item) + message_footprint_bytes(message) : 0;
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

/* The message may be NULL. */
static void set_retained(struct destination *topic, struct message *message)
{
	struct memory_budget *budget = &topic->broker->memory;

	memory_budget_remove(budget, MEMORY_HISTORY, footprint_bytes(topic->history.retained));
	memory_budget_add(budget, MEMORY_HISTORY, footprint_bytes(message));
	message_release(topic->history.retained);
	topic->history.retained = message_retain(message);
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
	if (topic->history.retained && has_expired(topic, topic->history.retained))
		set_retained(topic, NULL);
}

void history_free(struct destination *topic)
{
	list_each(item, &topic->history.latest, struct history_item, link)
		drop(topic, item);
	set_retained(topic, NULL);
}

static bool is_retain(struct slice name)
{
	return slice_is(name, RETAIN);
}

static bool asks_to_be_retained(const struct message *message)
{
	struct value value = properties_find(message->headers.properties, SLICE(RETAIN));
	bool truth = value.type == VALUE_BOOLEAN && value.integer;

	if (value.type == VALUE_STRING)
		quantity_read_bool(value.text, &truth);
	return truth;
}

/*
 * As in ActiveMQ, a message without a body only clears the one before. So does one whose body has
 * been moved to the store for lack of memory.
 */
static void retain(struct destination *topic, const struct message *message)
{
	struct headers headers = message->headers;
	struct buffer properties = {0};
	struct status unused;

	set_retained(topic, NULL);
	if (!message->body.length || memory_budget_is_over(&topic->broker->memory, MEMORY_HISTORY))
		return;
	properties_add_except(&properties, headers.properties, is_retain);
	properties_add(&properties, SLICE("ActiveMQ.Retained"), value_boolean(true));
	headers.properties = buffer_slice(&properties);
	headers.is_restamped = true;

	struct message *retained = message_derive(message, &headers, &unused);

	set_retained(topic, retained);
	message_release(retained);
	buffer_free(&properties);
}

void history_add(struct destination *topic, struct message *message)
{
	size_t bytes = footprint_bytes(message);

	if (asks_to_be_retained(message)) {
		retain(topic, message);
		return;
	}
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
	if (topic->history.retained)
		visit(context, topic, topic->history.retained);
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): drop() unlinks what it frees
	list_each(item, &topic->history.latest, struct history_item, link)
		if (!has_expired(topic, item->message))
			visit(context, topic, item->message);
}
