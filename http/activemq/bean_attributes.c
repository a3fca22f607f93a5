#include "http/activemq/bean_attributes.h"

#include "base/version.h"
#include "http/json/output.h"

enum bean_value_type {
	AS_LONG,
	AS_INT,
	AS_DOUBLE,
	AS_BOOLEAN,
	AS_TEXT,
	AS_NAMES, /* of the beans under this one that a `bean_selection` picks */
};

enum subscription_class {
	ANY_SUBSCRIPTION,
	NOT_DURABLE,
	ACTIVE_DURABLE,
	INACTIVE_DURABLE,
};

struct bean_selection {
	enum bean_kind kind;
	int destination_type; /* an enum bean_destination_type, or -1 for any */
	enum subscription_class subscriptions;
};

/* What the attributes of one bean are read from. Each kind of bean fills in its own members. */
struct bean_values {
	struct figures figures;
	struct broker_sample broker;
	struct consumer_sample consumer;
	struct space_usage memory;
	uint64_t memory_percent;
	uint64_t store_percent;
	uint64_t average_bytes;
	double average_stay_ms;
	struct slice name;
	struct slice version;
	bool is_paused;
	bool takes_dead_letters;
	bool is_active;
	bool is_persistent;

	/* For what Penstock does not have: a temporary store, a network of brokers, a slave. */
	uint64_t zero;
	bool never;
};

struct bean_attribute {
	const char *name;
	size_t offset; /* in struct bean_values */
	enum bean_value_type type;
	struct bean_selection selection;
};

#define VALUE(as, member) offsetof(struct bean_values, member), .type = AS_##as
#define NAMES(kind, of, class) .type = AS_NAMES, .selection = {BEAN_##kind, of, class}

static const struct bean_attribute broker_attributes[] = {
	{"BrokerName", VALUE(TEXT, name)},
	{"BrokerId", VALUE(TEXT, broker.identity)},
	{"BrokerVersion", VALUE(TEXT, version)},
	{"UptimeMillis", VALUE(LONG, broker.uptime_ms)},
	{"Persistent", VALUE(BOOLEAN, is_persistent)},
	{"Slave", VALUE(BOOLEAN, never)},
	{"CurrentConnectionsCount", VALUE(INT, broker.connections)},
	{"TotalConnectionsCount", VALUE(LONG, broker.opened_connections)},
	{"TotalMessageCount", VALUE(LONG, figures.size)},
	{"TotalEnqueueCount", VALUE(LONG, figures.enqueued)},
	{"TotalDequeueCount", VALUE(LONG, figures.dequeued)},
	{"TotalConsumerCount", VALUE(LONG, figures.consumers)},
	{"TotalProducerCount", VALUE(LONG, figures.producers)},
	{"AverageMessageSize", VALUE(LONG, average_bytes)},
	{"MemoryLimit", VALUE(LONG, memory.limit_bytes)},
	{"MemoryPercentUsage", VALUE(INT, memory_percent)},
	{"StoreLimit", VALUE(LONG, broker.store.limit_bytes)},
	{"StorePercentUsage", VALUE(INT, store_percent)},
	{"TempLimit", VALUE(LONG, zero)},
	{"TempPercentUsage", VALUE(INT, zero)},
	{"JobSchedulerStoreLimit", VALUE(LONG, zero)},
	{"JobSchedulerStorePercentUsage", VALUE(INT, zero)},
	{"Queues", NAMES(DESTINATION, OF_QUEUE, ANY_SUBSCRIPTION)},
	{"Topics", NAMES(DESTINATION, OF_TOPIC, ANY_SUBSCRIPTION)},
	{"TemporaryQueues", NAMES(DESTINATION, OF_TEMPORARY_QUEUE, ANY_SUBSCRIPTION)},
	{"TemporaryTopics", NAMES(DESTINATION, OF_TEMPORARY_TOPIC, ANY_SUBSCRIPTION)},
	{"QueueSubscribers", NAMES(CONSUMER, OF_QUEUE, ANY_SUBSCRIPTION)},
	{"TopicSubscribers", NAMES(CONSUMER, OF_TOPIC, NOT_DURABLE)},
	{"DurableTopicSubscribers", NAMES(CONSUMER, OF_TOPIC, ACTIVE_DURABLE)},
	{"InactiveDurableTopicSubscribers", NAMES(CONSUMER, OF_TOPIC, INACTIVE_DURABLE)},
	{"TemporaryQueueSubscribers", NAMES(CONSUMER, OF_TEMPORARY_QUEUE, ANY_SUBSCRIPTION)},
	{"TemporaryTopicSubscribers", NAMES(CONSUMER, OF_TEMPORARY_TOPIC, ANY_SUBSCRIPTION)},
	{"QueueProducers", NAMES(PRODUCER, OF_QUEUE, ANY_SUBSCRIPTION)},
	{"TopicProducers", NAMES(PRODUCER, OF_TOPIC, ANY_SUBSCRIPTION)},
	{"TemporaryQueueProducers", NAMES(PRODUCER, OF_TEMPORARY_QUEUE, ANY_SUBSCRIPTION)},
	{"TemporaryTopicProducers", NAMES(PRODUCER, OF_TEMPORARY_TOPIC, ANY_SUBSCRIPTION)},
	{0},
};

static const struct bean_attribute destination_attributes[] = {
	{"Name", VALUE(TEXT, name)},
	{"QueueSize", VALUE(LONG, figures.size)},
	{"EnqueueCount", VALUE(LONG, figures.enqueued)},
	{"DequeueCount", VALUE(LONG, figures.dequeued)},
	{"DispatchCount", VALUE(LONG, figures.dispatched)},
	{"InFlightCount", VALUE(LONG, figures.in_flight)},
	{"ExpiredCount", VALUE(LONG, figures.expired)},
	{"ForwardCount", VALUE(LONG, zero)},
	{"ConsumerCount", VALUE(LONG, figures.consumers)},
	{"ProducerCount", VALUE(LONG, figures.producers)},
	{"AverageEnqueueTime", VALUE(DOUBLE, average_stay_ms)},
	{"MinEnqueueTime", VALUE(LONG, figures.shortest_stay_ms)},
	{"MaxEnqueueTime", VALUE(LONG, figures.longest_stay_ms)},
	{"AverageMessageSize", VALUE(LONG, average_bytes)},
	{"StoreMessageSize", VALUE(LONG, figures.bytes)},
	{"MemoryUsageByteCount", VALUE(LONG, memory.used_bytes)},
	{"MemoryLimit", VALUE(LONG, memory.limit_bytes)},
	{"MemoryPercentUsage", VALUE(INT, memory_percent)},
	{"Paused", VALUE(BOOLEAN, is_paused)},
	{"DLQ", VALUE(BOOLEAN, takes_dead_letters)},
	{"Subscriptions", NAMES(CONSUMER, -1, ANY_SUBSCRIPTION)},
	{0},
};

static const struct bean_attribute consumer_attributes[] = {
	{"DestinationName", VALUE(TEXT, consumer.address.name)},
	{"ClientId", VALUE(TEXT, consumer.client_id)},
	{"ConnectionId", VALUE(TEXT, consumer.connection_id)},
	{"SubscriptionName", VALUE(TEXT, consumer.subscription_name)},
	{"Selector", VALUE(TEXT, consumer.selector)},
	{"Active", VALUE(BOOLEAN, is_active)},
	{"Durable", VALUE(BOOLEAN, consumer.is_durable)},
	{"PrefetchSize", VALUE(INT, consumer.prefetch)},
	{"PendingQueueSize", VALUE(INT, consumer.pending)},
	{"DispatchedQueueSize", VALUE(INT, consumer.in_flight)},
	{"MessageCountAwaitingAcknowledge", VALUE(INT, consumer.in_flight)},
	{"EnqueueCounter", VALUE(LONG, consumer.enqueued)},
	{"DispatchedCounter", VALUE(LONG, consumer.dispatched)},
	{"DequeueCounter", VALUE(LONG, consumer.dequeued)},
	{0},
};

static const struct bean_attribute producer_attributes[] = {
	{"DestinationName", VALUE(TEXT, name)},
	{0},
};

_Static_assert(COUNT_OF(broker_attributes) <= 64, "an attribute_set has a bit for each");

static const struct {
	const char *description;
	const struct bean_attribute *attributes;
} kinds[] = {
	[BEAN_BROKER] = {"The broker", broker_attributes},
	[BEAN_DESTINATION] = {"A queue or a topic", destination_attributes},
	[BEAN_CONSUMER] = {"A consumer or a subscription", consumer_attributes},
	[BEAN_PRODUCER] = {"A producer", producer_attributes},
};

struct attribute_set attribute_set_of_all(void)
{
	struct attribute_set set;

	memset(&set, UINT8_MAX, sizeof(set));
	return set;
}

void attribute_set_add(struct attribute_set *set, struct slice name)
{
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
		for (size_t i = 0; kinds[kind].attributes[i].name; i++)
			if (slice_is(name, kinds[kind].attributes[i].name))
				set->bits[kind] |= UINT64_C(1) << i;
}

static struct bean_values values_of(const struct beans *beans, const struct bean *bean,
				    const struct bean_naming *naming)
{
	struct bean_values values = {0};

	if (bean->consumer) {
		values.consumer = *bean->consumer;
		values.is_active = bean->consumer->session_id;
		if (!values.is_active)
			values.consumer.connection_id = SLICE(NO_CONNECTION_ID);
	} else if (bean->destination) {
		values.name = bean->destination->address.name;
		values.figures = bean->destination->figures;
		values.memory = bean->destination->memory;
		values.is_paused = bean->destination->is_paused;
		values.takes_dead_letters = bean->destination->takes_dead_letters;
	} else {
		values.broker = beans->snapshot->broker;
		values.name = naming->broker_name;
		values.version = SLICE(PENSTOCK_VERSION);
		values.figures = values.broker.totals;
		values.memory = values.broker.memory;
		values.store_percent = (uint64_t)usage_percent(values.broker.store);
		values.is_persistent = true;
	}
	values.memory_percent = (uint64_t)usage_percent(values.memory);
	values.average_bytes = figures_average_bytes(&values.figures);
	values.average_stay_ms = figures_average_stay_ms(&values.figures);
	return values;
}

static enum subscription_class class_of(const struct consumer_sample *consumer)
{
	if (!consumer->is_durable)
		return NOT_DURABLE;
	return consumer->session_id ? ACTIVE_DURABLE : INACTIVE_DURABLE;
}

static bool is_selected(const struct bean *bean, const struct bean_selection *selection)
{
	return bean->kind == selection->kind &&
	       (selection->destination_type < 0 ||
		selection->destination_type == (int)bean->destination_type) &&
	       (selection->subscriptions == ANY_SUBSCRIPTION ||
		selection->subscriptions == class_of(bean->consumer));
}

static json_t *names_json(struct bean_range range, const struct bean_selection *selection,
			  const struct bean_naming *naming)
{
	json_t *names = json_array();
	struct buffer name = {0};

	for (; range.next < range.end; range.next++) {
		if (!is_selected(range.next, selection))
			continue;
		name.length = 0;
		bean_add_name(&name, range.next, naming);
		json_array_append_new(
			names, json_pack("{s:o}", "objectName", output_text(buffer_slice(&name))));
	}
	buffer_free(&name);
	return names;
}

static json_t *scalar_json(const struct bean_attribute *attribute, const struct bean_values *values)
{
	const void *member = (const char *)values + attribute->offset;

	switch (attribute->type) {
	case AS_DOUBLE:
		return json_real(*(const double *)member);
	case AS_BOOLEAN:
		return json_boolean(*(const bool *)member);
	case AS_TEXT:
		return output_text_or_null(*(const struct slice *)member);
	default:
		return output_count(*(const uint64_t *)member);
	}
}

json_t *bean_read(const struct beans *beans, const struct bean *bean,
		  const struct attribute_set *set, const struct bean_naming *naming)
{
	const struct bean_attribute *attributes = kinds[bean->kind].attributes;
	struct bean_values values = values_of(beans, bean, naming);
	json_t *object = json_object();

	for (size_t i = 0; attributes[i].name; i++)
		if (set->bits[bean->kind] >> i & 1)
			output_set(object, attributes[i].name,
				   attributes[i].type == AS_NAMES
					   ? names_json(beans_under(beans, bean),
							&attributes[i].selection, naming)
					   : scalar_json(&attributes[i], &values));
	return object;
}

json_t *bean_describe(enum bean_kind kind)
{
	static const char *const java_types[] = {
		[AS_LONG] = "long",
		[AS_INT] = "int",
		[AS_DOUBLE] = "double",
		[AS_BOOLEAN] = "boolean",
		[AS_TEXT] = "java.lang.String",
		[AS_NAMES] = "[Ljavax.management.ObjectName;",
	};
	json_t *attributes = json_object();

	for (const struct bean_attribute *row = kinds[kind].attributes; row->name; row++)
		output_set(attributes, row->name,
			   json_pack("{s:s, s:s, s:b}", "type", java_types[row->type], "desc",
				     row->name, "rw", false));
	return json_pack("{s:s, s:o}", "desc", kinds[kind].description, "attr", attributes);
}
