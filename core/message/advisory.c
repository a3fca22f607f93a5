#include "message/advisory.h"

#include "base/fields.h"
#include "base/limits.h"
#include "base/text.h"
#include "message/java_map.h"

enum advisory_tag {
	TAG_KIND = 1,
	TAG_ENDED,
	TAG_TYPE,
	TAG_TEMPORARY,
	TAG_NAME,
	TAG_CONNECTION_ID,
	TAG_CLIENT_ID,
	TAG_USER,
	TAG_PEER,
	TAG_NUMBER,
	TAG_SELECTOR,
	TAG_SUBSCRIPTION,
	TAG_PREFETCH,
	TAG_EXCLUSIVE,
	TAG_MESSAGE_ID,
	TAG_HEAD,
	TAG_COUNT,
};

static const struct {
	const char *topic;
	const char *structure;
	const char *count;
} kinds[ADVISORY_KIND_COUNT] = {
	[ADVISORY_CONNECTION] = {.topic = "Connection", .structure = "ConnectionInfo"},
	[ADVISORY_DESTINATION] = {.structure = "DestinationInfo"},
	[ADVISORY_CONSUMER] = {.topic = "Consumer",
			       .structure = "ConsumerInfo",
			       .count = "consumerCount"},
	[ADVISORY_PRODUCER] = {.topic = "Producer",
			       .structure = "ProducerInfo",
			       .count = "producerCount"},
	[ADVISORY_EXPIRED] = {.topic = "Expired", .structure = "Message"},
	[ADVISORY_DEAD_LETTER] = {.topic = "MessageDLQd", .structure = "Message"},
};

static const char *type_of(struct address address)
{
	return address.type == DESTINATION_QUEUE ? "Queue" : "Topic";
}

void advisory_add_topic(struct buffer *out, const struct advisory *advisory)
{
	struct address about = advisory->destination;

	buffer_add_string(out, ADVISORY_PREFIX);
	if (advisory->kind == ADVISORY_DESTINATION)
		buffer_printf(out, "%s%s", about.temporary ? "Temp" : "", type_of(about));
	else
		buffer_add_string(out, kinds[advisory->kind].topic);
	if (advisory->kind >= ADVISORY_CONSUMER)
		buffer_printf(out, ".%s.%.*s", type_of(about), SLICE_ARGS(about.name));
}

bool advisory_may_match(struct slice pattern)
{
	static const char *const topics[] = {"Connection",
					     "Queue",
					     "Topic",
					     "TempQueue",
					     "TempTopic",
					     "Consumer.Queue.>",
					     "Consumer.Topic.>",
					     "Producer.Queue.>",
					     "Producer.Topic.>",
					     "Expired.Queue.>",
					     "Expired.Topic.>",
					     "MessageDLQd.Queue.>",
					     "MessageDLQd.Topic.>"};

	if (!slice_take_prefix(&pattern, ADVISORY_PREFIX))
		return false;
	for (size_t i = 0; i < COUNT_OF(topics); i++)
		if (name_overlaps(pattern, slice_of(topics[i])))
			return true;
	return false;
}

static void encode(struct buffer *out, const struct advisory *advisory)
{
	fields_put_number(out, TAG_KIND, advisory->kind + 1);
	fields_put_number(out, TAG_ENDED, advisory->has_ended);
	fields_put_number(out, TAG_TYPE, advisory->destination.type);
	fields_put_number(out, TAG_TEMPORARY, advisory->destination.temporary);
	fields_put_bytes(out, TAG_NAME, advisory->destination.name);
	fields_put_bytes(out, TAG_CONNECTION_ID, advisory->connection_id);
	fields_put_bytes(out, TAG_CLIENT_ID, advisory->client_id);
	fields_put_bytes(out, TAG_USER, advisory->user);
	fields_put_bytes(out, TAG_PEER, advisory->peer);
	fields_put_number(out, TAG_NUMBER, advisory->number);
	fields_put_bytes(out, TAG_SELECTOR, advisory->selector);
	fields_put_bytes(out, TAG_SUBSCRIPTION, advisory->subscription);
	fields_put_number(out, TAG_PREFETCH, advisory->prefetch);
	fields_put_number(out, TAG_EXCLUSIVE, advisory->exclusive);
	fields_put_bytes(out, TAG_MESSAGE_ID, advisory->message_id);
	fields_put_bytes(out, TAG_HEAD, advisory->head);
}

bool advisory_decode(struct slice bytes, struct advisory *advisory)
{
	struct field field[TAG_COUNT];

	if (!bytes.length || !fields_read(bytes, field, TAG_COUNT) ||
	    field[TAG_KIND].number - 1 >= ADVISORY_KIND_COUNT)
		return false;
	*advisory = (struct advisory){
		.kind = (enum advisory_kind)(field[TAG_KIND].number - 1),
		.has_ended = field[TAG_ENDED].number,
		.destination = {.type = field[TAG_TYPE].number ? DESTINATION_TOPIC
							       : DESTINATION_QUEUE,
				.temporary = field[TAG_TEMPORARY].number,
				.name = field[TAG_NAME].bytes},
		.connection_id = field[TAG_CONNECTION_ID].bytes,
		.client_id = field[TAG_CLIENT_ID].bytes,
		.user = field[TAG_USER].bytes,
		.peer = field[TAG_PEER].bytes,
		.number = field[TAG_NUMBER].number,
		.selector = field[TAG_SELECTOR].bytes,
		.subscription = field[TAG_SUBSCRIPTION].bytes,
		.prefetch = field[TAG_PREFETCH].number,
		.exclusive = field[TAG_EXCLUSIVE].number,
		.message_id = field[TAG_MESSAGE_ID].bytes,
		.head = field[TAG_HEAD].bytes,
	};
	return true;
}

static void add_id(struct java_map *map, const char *name, const struct advisory *advisory)
{
	struct java_map id = {0};

	if (advisory->kind == ADVISORY_CONNECTION) {
		java_map_add_text(&id, "value", advisory->connection_id);
	} else {
		java_map_add_text(&id, "connectionId", advisory->connection_id);
		java_map_add(&id, "sessionId", value_long(ADVISORY_SESSION));
		java_map_add(&id, "value", value_long((int64_t)advisory->number));
	}
	java_map_add_map(map, name, &id);
}

static void add_destination(struct java_map *map, struct address address)
{
	struct java_map destination = {0};

	java_map_add_text(&destination, "string", address.name);
	java_map_add_map(map, "destination", &destination);
}

static void add_members(struct java_map *map, const struct advisory *advisory)
{
	if (advisory->kind == ADVISORY_CONNECTION) {
		add_id(map, "connectionId", advisory);
		java_map_add_text(map, "userName", advisory->user);
		java_map_add_text(map, "clientIp", advisory->peer);
	} else {
		add_destination(map, advisory->destination);
	}
	java_map_add_text(map, "clientId", advisory->client_id);
	java_map_add_text(map, "messageId", advisory->message_id);
	if (advisory->kind == ADVISORY_DESTINATION)
		java_map_add(map, "operationType", value_long(advisory->has_ended));
	if (advisory->kind == ADVISORY_PRODUCER)
		add_id(map, "producerId", advisory);
	if (advisory->kind != ADVISORY_CONSUMER)
		return;
	add_id(map, "consumerId", advisory);
	java_map_add(map, "prefetchSize", value_long((int64_t)advisory->prefetch));
	java_map_add(map, "exclusive", value_boolean(advisory->exclusive));
	java_map_add_text(map, "selector", advisory->selector);
	java_map_add_text(map, "subscriptionName", advisory->subscription);
}

static bool is_removal(const struct advisory *advisory)
{
	return advisory->has_ended && advisory->kind != ADVISORY_DESTINATION;
}

const char *advisory_structure_name(const struct advisory *advisory)
{
	return is_removal(advisory) ? "RemoveInfo" : kinds[advisory->kind].structure;
}

static void add_structure(struct java_map *body, const struct advisory *advisory)
{
	struct java_map structure = {0};

	if (is_removal(advisory))
		add_id(&structure, "objectId", advisory);
	else
		add_members(&structure, advisory);
	java_map_add_map(body, advisory_structure_name(advisory), &structure);
}

static void add_properties(struct buffer *out, const struct advisory *advisory,
			   struct slice broker_id)
{
	properties_add(out, SLICE("originBrokerId"), value_string(broker_id));
	properties_add(out, SLICE("originBrokerName"), value_string(SLICE(BROKER_NAME)));
	properties_add(out, SLICE("originBrokerURL"), value_string(SLICE("")));
	if (kinds[advisory->kind].count)
		properties_add(out, slice_of(kinds[advisory->kind].count),
			       (struct value){VALUE_INT, .integer = (int64_t)advisory->count});
	/* The misspelling is ActiveMQ's. */
	if (advisory->message_id.length)
		properties_add(out, SLICE("orignalMessageId"), value_string(advisory->message_id));
}

struct message *advisory_create(const struct advisory *advisory, struct slice broker_id,
				struct slice message_id, int64_t now_ms)
{
	struct advisory fitting = *advisory;
	struct buffer properties = {0};
	struct buffer encoded = {0};
	struct java_map body = {0};
	struct status unused;

	/* The advisory's own head has the same limit as the one that it embeds. */
	if (fitting.head.length > LIMIT_HEAD_BYTES / 2)
		fitting.head.length = 0;
	fitting.message_id = text_prefix(fitting.message_id, LIMIT_REASON_BYTES);
	encode(&encoded, &fitting);
	add_properties(&properties, &fitting, broker_id);
	add_structure(&body, &fitting);

	struct headers headers = {.priority = PRIORITY_DEFAULT,
				  .body_type = BODY_MAP,
				  .timestamp_ms = now_ms,
				  .message_id = message_id,
				  .type = SLICE("Advisory"),
				  .properties = buffer_slice(&properties),
				  .advisory = buffer_slice(&encoded)};
	struct message *message =
		message_recreate(&headers, java_map_bytes(&body), (struct slice){0}, NULL, &unused);

	buffer_free(&properties);
	buffer_free(&encoded);
	java_map_free(&body);
	return message;
}
