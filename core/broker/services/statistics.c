/*
 * ActiveMQ's statistics plugin: maps of figures about destinations, consumers and the broker. Loop
 * thread. A user is told only of the destinations that its grants cover.
 */
#include "base/fields.h"
#include "broker/services/service.h"
#include "broker/services/service_state.h"
#include "broker/session/consumer.h"
#include "message/java_map.h"

#define OF_DESTINATIONS STATISTICS_PREFIX "Destination"
#define OF_BROKER STATISTICS_PREFIX "Broker"
#define OF_SUBSCRIPTIONS STATISTICS_PREFIX "Subscription"
#define END_WITH_NULL OF_DESTINATIONS ".List.End.With.Null"

enum {
	REPLIES_IN_SLICE = 64
};

/* What one node adds to the statistics of the broker. Nodes exchange it as varints. */
union broker_part {
	struct {
		struct figures figures;
		struct space_usage memory;
		struct space_usage store;
	};
	uint64_t numbers[(sizeof(struct figures) + 2 * sizeof(struct space_usage)) /
			 sizeof(uint64_t)];
};

static bool has_property(const struct message *request, const char *name)
{
	return properties_find(request->headers.properties, slice_of(name)).type != VALUE_NULL;
}

static bool starts_with(struct address address, const char *prefix)
{
	return slice_take_prefix(&address.name, prefix);
}

/* The request for an empty last reply can also be the end of the address. */
static struct slice pattern_of(struct address address)
{
	struct slice pattern = slice_skip(address.name, sizeof(OF_DESTINATIONS) - 1);
	size_t length = pattern.length - MIN(pattern.length, sizeof(END_WITH_NULL) - 1);

	if (slice_is(slice_skip(pattern, length), END_WITH_NULL))
		pattern.length = length;
	slice_take_prefix(&pattern, ".");
	return pattern;
}

static struct message *create_reply(const struct broker *broker, const struct message *request,
				    enum body_type type, struct slice body)
{
	struct headers headers = {.priority = PRIORITY_DEFAULT,
				  .body_type = type,
				  .correlation_id = request->headers.correlation_id,
				  .type = SLICE("Advisory")};
	struct status unused;

	return message_create(&headers, body, broker_now_ms(broker), &unused);
}

/* Frees the map. */
static struct message *reply_of(const struct broker *broker, const struct message *request,
				struct java_map *map)
{
	struct message *reply = create_reply(broker, request, BODY_MAP, java_map_bytes(map));

	java_map_free(map);
	return reply;
}

static void add_long(struct java_map *map, const char *name, uint64_t number)
{
	java_map_add(map, name, value_long((int64_t)number));
}

static void add_int(struct java_map *map, const char *name, int64_t number)
{
	java_map_add(map, name, (struct value){VALUE_INT, .integer = number});
}

static struct java_map start_map(const struct broker *broker)
{
	struct java_map map = {0};
	struct buffer id = {0};

	buffer_printf(&id, "ID:penstock-%s", broker->identity);
	java_map_add_text(&map, "brokerName", SLICE(BROKER_NAME));
	java_map_add_text(&map, "brokerId", buffer_slice(&id));
	buffer_free(&id);
	return map;
}

static void add_figures(struct java_map *map, const struct figures *figures,
			struct space_usage memory)
{
	add_long(map, "size", figures->size);
	add_long(map, "enqueueCount", figures->enqueued);
	add_long(map, "dequeueCount", figures->dequeued);
	add_long(map, "dispatchCount", figures->dispatched);
	add_long(map, "expiredCount", figures->expired);
	add_long(map, "inflightCount", figures->in_flight);
	add_long(map, "consumerCount", figures->consumers);
	add_long(map, "producerCount", figures->producers);
	add_long(map, "messagesCached", 0);
	add_long(map, "averageMessageSize", figures_average_bytes(figures));
	add_long(map, "memoryUsage", memory.used_bytes);
	add_long(map, "memoryLimit", memory.limit_bytes);
	add_int(map, "memoryPercentUsage", usage_percent(memory));
	java_map_add(map, "averageEnqueueTime", value_double(figures_average_stay_ms(figures)));
	java_map_add(map, "minEnqueueTime", value_double((double)figures->shortest_stay_ms));
	java_map_add(map, "maxEnqueueTime", value_double((double)figures->longest_stay_ms));
}

static bool is_known(const struct service_call *call, const struct destination *destination)
{
	return principal_knows(call->principal, (struct queue_ref){.type = destination->type,
								   .name = destination->name});
}

static bool is_counted(const struct service_call *call, const struct destination *destination)
{
	return figures_cover(destination) && is_known(call, destination);
}

static bool is_asked_for(const struct service_call *call, const struct destination *destination)
{
	return destination->type == call->address.type && !destination->owner_session_id &&
	       is_counted(call, destination);
}

static void reply_for_destination(struct service_call *call, const struct destination *destination)
{
	struct figures figures = figures_of(destination);
	struct java_map map = start_map(call->broker);
	struct buffer name = {0};

	buffer_printf(&name, "%s://%.*s", destination_type_names[destination->type],
		      SLICE_ARGS(destination->name));
	java_map_add_text(&map, "destinationName", buffer_slice(&name));
	add_figures(&map, &figures, figures_memory_of(destination));
	if (figures.oldest_arrival_ms &&
	    has_property(call->message, OF_DESTINATIONS ".Include.First.Message.Timestamp"))
		java_map_add(&map, "firstMessageTimestamp", value_long(figures.oldest_arrival_ms));
	service_reply(call, reply_of(call->broker, call->message, &map));
	buffer_free(&name);
}

static void reply_for_consumer(struct service_call *call, const struct queue *queue,
			       const struct consumer *consumer)
{
	const struct selector *selector = queue->subscription.id ? queue->subscription.selector
								 : consumer->recipient.selector;
	struct java_map map = start_map(call->broker);
	struct buffer id = {0};

	java_map_add_text(&map, "destinationName", queue->destination->name);
	java_map_add_text(&map, "clientId", slice_of(consumer->session->client.id));
	java_map_add_text(&map, "connectionId", session_connection_id(consumer->session, &id));
	java_map_add_text(&map, "selector", selector_given_text(selector));
	add_long(&map, "sessionId", consumer->session->id);
	add_long(&map, "enqueueCounter",
		 queue->subscription.id ? queue->meter.total.in : consumer->delivered);
	add_long(&map, "dequeueCounter", consumer->acknowledged);
	add_long(&map, "dispatchedCounter", consumer->delivered);
	add_long(&map, "dispatchedQueueSize", consumer->unsettled);
	add_int(&map, "prefetchSize", consumer->prefetch);
	add_int(&map, "maximumPendingMessageLimit", 0);
	java_map_add(&map, "exclusive", value_boolean(consumer->recipient.exclusive));
	java_map_add(&map, "retroactive", value_boolean(consumer->retroactive));
	java_map_add(&map, "slowConsumer",
		     value_boolean(queue->counts[ENTRY_READY] && !consumer_has_room(consumer)));
	service_reply(call, reply_of(call->broker, call->message, &map));
	buffer_free(&id);
}

static void reply_for_consumers(struct service_call *call, const struct destination *destination)
{
	list_each(queue, &destination->queues, struct queue, link)
		list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
			reply_for_consumer(call, queue, cursor_consumer(cursor));
}

static void add_to_sum(struct service_call *call, const struct destination *destination)
{
	struct figures figures = figures_of(destination);

	figures_add(&call->sum, &figures);
}

static enum service_progress visit_slice(struct service_call *call,
					 void (*visit)(struct service_call *call,
						       const struct destination *destination))
{
	for (size_t i = 0; i < REPLIES_IN_SLICE; i++, call->next_destination++) {
		const struct destination *destination = service_next_destination(call);

		if (!destination)
			return SERVICE_DONE;
		visit(call, destination);
	}
	return SERVICE_GOING;
}

static enum service_progress step_destinations(struct service_call *call)
{
	struct address asked = {.type = call->address.type, .name = pattern_of(call->address)};

	if (!call->has_started)
		service_list_destinations(
			call, registry_resolve(call->broker->registry, asked).name, is_asked_for);
	return visit_slice(call, reply_for_destination);
}

static enum service_progress step_subscriptions(struct service_call *call)
{
	if (!call->has_started)
		service_list_destinations(call, (struct slice){0}, is_known);
	return visit_slice(call, reply_for_consumers);
}

static enum service_progress step_broker(struct service_call *call)
{
	if (!call->has_started)
		service_list_destinations(call, (struct slice){0}, is_counted);
	if (visit_slice(call, add_to_sum) == SERVICE_GOING)
		return SERVICE_GOING;

	union broker_part part = {.figures = call->sum};
	struct buffer body = {0};

	if (principal_knows(call->principal, (struct queue_ref){0})) {
		part.figures.enqueued += call->broker->queues->spare_topics.dropped_sends;
		part.memory = figures_memory(call->broker);
		part.store = figures_store(call->broker);
	}
	for (size_t i = 0; i < COUNT_OF(part.numbers); i++)
		fields_add_varint(&body, part.numbers[i]);
	service_reply(call,
		      create_reply(call->broker, call->message, BODY_BYTES, buffer_slice(&body)));
	buffer_free(&body);
	return SERVICE_DONE;
}

bool statistics_prepare(struct service_call *call, struct status *status)
{
	if (starts_with(call->address, OF_DESTINATIONS) && pattern_of(call->address).length)
		call->step = step_destinations;
	else if (starts_with(call->address, OF_SUBSCRIPTIONS))
		call->step = step_subscriptions;
	else if (starts_with(call->address, OF_BROKER))
		call->step = step_broker;
	else
		return status_fail(
			status, STATUS_INVALID,
			"\"%.*s\" is no request for statistics; after ActiveMQ.Statistics. "
			"write Broker, Subscription or Destination.PATTERN.",
			SLICE_ARGS(call->address.name));
	if (has_property(call->message, OF_BROKER ".Reset"))
		return status_fail(
			status, STATUS_UNSUPPORTED,
			"Penstock does not support ActiveMQ.Statistics.Broker.Reset, since "
			"others read the same counts; subtract an earlier answer.");
	return service_require_reply_to(call, status);
}

bool service_has_partial_replies(struct address address)
{
	return starts_with(address, OF_BROKER);
}

/* The nodes of a cluster share one store, and each has its own memory. */
static union broker_part add_up(struct slice parts)
{
	union broker_part sum = {0};

	for (struct reader reader = reader_of(parts); reader_has_more(&reader);) {
		struct reader numbers = reader_of(reader_sized(&reader));
		union broker_part part;

		for (size_t i = 0; i < COUNT_OF(part.numbers); i++)
			part.numbers[i] = reader_varint(&numbers);
		figures_add(&sum.figures, &part.figures);
		sum.memory.used_bytes += part.memory.used_bytes;
		sum.memory.limit_bytes += part.memory.limit_bytes;
		sum.store = part.store;
	}
	return sum;
}

static struct message *reply_for_broker(const struct broker *broker, const struct message *request,
					struct slice parts)
{
	static const char *const unknown_texts[] = {"openwire",  "stomp", "ssl",
						    "stomp+ssl", "vm",    "dataDirectory"};
	union broker_part sum = add_up(parts);
	struct java_map map = start_map(broker);

	add_figures(&map, &sum.figures, sum.memory);
	add_long(&map, "storeUsage", sum.store.used_bytes);
	add_long(&map, "storeLimit", sum.store.limit_bytes);
	add_int(&map, "storePercentUsage", usage_percent(sum.store));
	add_long(&map, "tempUsage", 0);
	add_long(&map, "tempLimit", 0);
	add_int(&map, "tempPercentUsage", 0);
	for (size_t i = 0; i < COUNT_OF(unknown_texts); i++)
		java_map_add(&map, unknown_texts[i], value_string(SLICE("")));
	return reply_of(broker, request, &map);
}

struct message *service_closing_reply(const struct broker *broker, struct address address,
				      const struct message *request, struct slice parts)
{
	if (service_has_partial_replies(address))
		return reply_for_broker(broker, request, parts);
	if (starts_with(address, OF_DESTINATIONS) &&
	    (has_property(request, END_WITH_NULL) ||
	     slice_contains(address.name, SLICE(END_WITH_NULL))))
		return reply_of(broker, request, &(struct java_map){0});
	return NULL;
}
