#include "http/activemq/beans.h"

#include <inttypes.h>

/* In canonical order. */
enum bean_key {
	KEY_BROKER_NAME,
	KEY_CLIENT_ID,
	KEY_CONSUMER_ID,
	KEY_DESTINATION_NAME,
	KEY_DESTINATION_TYPE,
	KEY_ENDPOINT,
	KEY_PRODUCER_ID,
	KEY_TYPE,
	KEY_COUNT,
};

static const char *const key_names[KEY_COUNT] = {
	"brokerName",      "clientId", "consumerId", "destinationName",
	"destinationType", "endpoint", "producerId", "type",
};

/* The order in which ActiveMQ writes them. */
static const enum bean_key registered_order[KEY_COUNT] = {
	KEY_TYPE,     KEY_BROKER_NAME, KEY_DESTINATION_TYPE, KEY_DESTINATION_NAME,
	KEY_ENDPOINT, KEY_CLIENT_ID,   KEY_CONSUMER_ID,      KEY_PRODUCER_ID,
};

static void add_bean(struct beans *beans, struct bean bean, struct address address,
		     struct slice client_id, struct slice endpoint_id)
{
	struct buffer text = {0};

	object_name_add_encoded(&text, address.name);

	size_t name_end = text.length;

	object_name_add_encoded(&text, client_id);

	size_t client_end = text.length;

	object_name_add_encoded(&text, endpoint_id);
	bean.storage = slice_to_string(buffer_slice(&text));
	bean.destination_type = (address.temporary ? OF_TEMPORARY_QUEUE : OF_QUEUE) + address.type;
	bean.destination_name = (struct slice){bean.storage, name_end};
	if (client_id.length)
		bean.client_id = (struct slice){bean.storage + name_end, client_end - name_end};
	if (endpoint_id.length)
		bean.endpoint_id =
			slice_skip((struct slice){bean.storage, text.length}, client_end);
	array_push(&beans->all, bean);
	buffer_free(&text);
}

/* The broker only counts a destination's producers, so their beans are numbered from 1. */
static void add_destination(struct beans *beans, const struct destination_sample *sample)
{
	struct buffer id = {0};

	add_bean(beans, (struct bean){.kind = BEAN_DESTINATION, .destination = sample},
		 sample->address, (struct slice){0}, (struct slice){0});
	for (uint64_t number = 1; number <= sample->figures.producers; number++) {
		id.length = 0;
		buffer_add_decimal(&id, number);
		add_bean(beans, (struct bean){.kind = BEAN_PRODUCER, .destination = sample},
			 sample->address, (struct slice){0}, buffer_slice(&id));
	}
	buffer_free(&id);
}

/* As in ActiveMQ, a client without an id of its own goes by that of its connection. */
static void add_consumer(struct beans *beans, const struct consumer_sample *sample)
{
	bool has_client = sample->client_id.length || sample->is_durable;
	struct buffer id = {0};

	if (sample->is_durable)
		buffer_printf(&id, "Durable(%.*s:%.*s)", SLICE_ARGS(sample->client_id),
			      SLICE_ARGS(sample->subscription_name));
	else
		buffer_printf(&id, "%" PRIu64 ":%" PRIu64, sample->session_id, sample->number);
	add_bean(beans, (struct bean){.kind = BEAN_CONSUMER, .consumer = sample}, sample->address,
		 has_client ? sample->client_id : sample->connection_id, buffer_slice(&id));
	buffer_free(&id);
}

static int compare_names(const struct bean *a, const struct bean *b)
{
	int order = slice_compare(a->destination_name, b->destination_name);

	if (!order)
		order = (int)a->destination_type - (int)b->destination_type;
	if (!order)
		order = (int)a->kind - (int)b->kind;
	return order ? order : slice_compare(a->endpoint_id, b->endpoint_id);
}

static bool is_renamed(const struct bean *bean)
{
	return bean->destination &&
	       !slice_equal(bean->destination_name, bean->destination->address.name);
}

/* Among beans of one name, the destination that really has that name comes first. */
static int compare_beans(const void *a, const void *b)
{
	int order = compare_names(a, b);

	return order ? order : is_renamed(a) - is_renamed(b);
}

void beans_init(struct beans *beans, const struct snapshot *snapshot)
{
	size_t kept = 1;

	*beans = (struct beans){.snapshot = snapshot};
	array_push(&beans->all, (struct bean){.kind = BEAN_BROKER});
	array_each(sample, &snapshot->destinations)
		add_destination(beans, sample);
	array_each(sample, &snapshot->consumers)
		add_consumer(beans, sample);

	struct bean *all = beans->all.items;

	qsort(all, beans->all.count, sizeof(*all), compare_beans);
	for (size_t i = 1; i < beans->all.count; i++) {
		if (compare_names(&all[kept - 1], &all[i]))
			all[kept++] = all[i];
		else
			free(all[i].storage);
	}
	beans->all.count = kept;
}

void beans_free(struct beans *beans)
{
	array_each(bean, &beans->all)
		free(bean->storage);
	array_free(&beans->all);
}

/* Fills in the value of each key in the bean's name, or NULL data. */
static void get_values(const struct bean *bean, const struct bean_naming *naming,
		       struct slice values[KEY_COUNT])
{
	static const char *const types[] = {"Queue", "Topic", "TempQueue", "TempTopic"};
	bool is_aliased = naming->uses_dlq_alias && bean->destination_type == OF_QUEUE &&
			  slice_is(bean->destination_name, DEFAULT_DEAD_LETTER_QUEUE);

	memset(values, 0, KEY_COUNT * sizeof(*values));
	values[KEY_TYPE] = SLICE("Broker");
	values[KEY_BROKER_NAME] = naming->broker_name;
	if (bean->kind == BEAN_BROKER)
		return;
	values[KEY_DESTINATION_TYPE] = slice_of(types[bean->destination_type]);
	values[KEY_DESTINATION_NAME] =
		is_aliased ? SLICE(ACTIVEMQ_DEAD_LETTER_QUEUE) : bean->destination_name;
	if (bean->kind == BEAN_DESTINATION)
		return;
	values[KEY_ENDPOINT] = slice_of(bean->kind == BEAN_CONSUMER ? "Consumer" : "Producer");
	values[KEY_CLIENT_ID] = bean->client_id;
	values[bean->kind == BEAN_CONSUMER ? KEY_CONSUMER_ID : KEY_PRODUCER_ID] = bean->endpoint_id;
}

void bean_add_keys(struct buffer *out, const struct bean *bean, const struct bean_naming *naming)
{
	struct slice values[KEY_COUNT];

	get_values(bean, naming, values);
	/* Every name has the first key of either order. */
	for (enum bean_key i = 0; i < KEY_COUNT; i++) {
		enum bean_key key = naming->is_canonical ? i : registered_order[i];

		if (!values[key].data)
			continue;
		buffer_add_string(out, i ? "," : "");
		buffer_add_string(out, key_names[key]);
		buffer_add_byte(out, '=');
		buffer_add(out, values[key]);
	}
}

void bean_add_name(struct buffer *out, const struct bean *bean, const struct bean_naming *naming)
{
	buffer_add_string(out, BEAN_DOMAIN ":");
	bean_add_keys(out, bean, naming);
}

/* The name's properties and the bean's keys are both sorted, so one pass compares them. */
bool bean_matches(const struct bean *bean, const struct object_name *name,
		  const struct bean_naming *naming)
{
	struct slice values[KEY_COUNT];
	size_t matched = 0;

	get_values(bean, naming, values);
	for (enum bean_key key = 0; key < KEY_COUNT; key++) {
		if (!values[key].data)
			continue;
		if (matched < name->properties.count &&
		    slice_is(name->properties.items[matched].key, key_names[key])) {
			struct slice wanted = name->properties.items[matched++].value;

			if (key != KEY_BROKER_NAME && !object_name_fits(values[key], wanted))
				return false;
		} else if (!name->admits_more_keys) {
			return false;
		}
	}
	return matched == name->properties.count &&
	       object_name_fits(SLICE(BEAN_DOMAIN), name->domain);
}

struct slice bean_destination_named(const struct object_name *name,
				    const struct bean_naming *naming)
{
	return naming->uses_dlq_alias ? SLICE(DEFAULT_DEAD_LETTER_QUEUE)
				      : object_name_value(name, key_names[KEY_DESTINATION_NAME]);
}

/* The first bean whose destination sorts after `name` or, unless `is_strict`, has that name. */
static const struct bean *bisect(const struct beans *beans, struct slice name, bool is_strict)
{
	size_t low = 0;

	for (size_t high = beans->all.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		int order = slice_compare(beans->all.items[middle].destination_name, name);

		if (order < 0 || (is_strict && !order))
			low = middle + 1;
		else
			high = middle;
	}
	return beans->all.items + low;
}

/* A name without a destination can only be the broker's, whose destination is empty. */
struct bean_range beans_candidates(const struct beans *beans, const struct object_name *name,
				   const struct bean_naming *naming)
{
	struct slice wanted = bean_destination_named(name, naming);

	if (object_name_has_wildcard(wanted) || (!wanted.data && name->admits_more_keys))
		return (struct bean_range){beans->all.items, beans->all.items + beans->all.count};
	return (struct bean_range){bisect(beans, wanted, false), bisect(beans, wanted, true)};
}

struct bean_range beans_under(const struct beans *beans, const struct bean *parent)
{
	struct bean_range range = {parent + 1, beans->all.items + beans->all.count};

	if (parent->kind == BEAN_BROKER)
		return range;
	range.end = bisect(beans, parent->destination_name, true);
	while (range.end[-1].destination_type != parent->destination_type)
		range.end--;
	return range;
}
