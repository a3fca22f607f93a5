/*
 * MQTT 5's topic aliases, in both directions. Loop thread. The broker gives its own to the first
 * topics that it sends, and never changes one.
 */
#include "proto/mqtt/client.h"

struct sent_alias {
	struct named named;
	uint16_t number;
	char topic[];
};

struct mqtt_aliases {
	struct blob *received[LIMIT_MQTT_TOPIC_ALIASES];
	ARRAY_OF(struct sent_alias *) sent;
	struct name_map sent_by_topic;
};

static struct mqtt_aliases *aliases_of(struct mqtt_client *client)
{
	if (!client->aliases)
		client->aliases = NEW(struct mqtt_aliases);
	return client->aliases;
}

bool mqtt_resolve_alias(struct mqtt_client *client, struct mqtt_publication *publication,
			struct mqtt_fault *fault)
{
	if (!mqtt_has(&publication->properties, PROPERTY_TOPIC_ALIAS))
		return true;

	uint32_t alias = mqtt_number(&publication->properties, PROPERTY_TOPIC_ALIAS, 0);

	if (!alias || alias > LIMIT_MQTT_TOPIC_ALIASES)
		return mqtt_fault(fault, REASON_TOPIC_ALIAS_INVALID,
				  "The topic alias is %u; use 1 to %d.", alias,
				  LIMIT_MQTT_TOPIC_ALIASES);

	struct blob **topic = &aliases_of(client)->received[alias - 1];

	/* This much of a topic that is too long is enough to have it refused each time. */
	if (publication->topic.length) {
		blob_release(*topic);
		*topic = blob_create(slice_prefix(publication->topic, 2L * LIMIT_NAME_BYTES));
		return true;
	}
	publication->topic = blob_slice(*topic);
	return *topic || mqtt_fault(fault, REASON_PROTOCOL_ERROR,
				    "The topic alias %u is new on this connection; send its topic "
				    "with it.",
				    alias);
}

uint16_t mqtt_alias_for(struct mqtt_client *client, struct slice topic, bool *is_new)
{
	if (!client->max_aliases)
		return 0;

	struct mqtt_aliases *aliases = aliases_of(client);
	struct sent_alias *alias = name_map_find(&aliases->sent_by_topic, topic, struct sent_alias);

	*is_new = !alias;
	if (alias || aliases->sent.count == client->max_aliases)
		return alias ? alias->number : 0;
	alias = memory_allocate(sizeof(*alias) + topic.length);
	slice_copy(alias->topic, topic);
	alias->named.name = (struct slice){alias->topic, topic.length};
	name_map_put(&aliases->sent_by_topic, &alias->named);
	array_push(&aliases->sent, alias);
	alias->number = (uint16_t)aliases->sent.count;
	return alias->number;
}

void mqtt_free_aliases(struct mqtt_client *client)
{
	struct mqtt_aliases *aliases = client->aliases;

	if (!aliases)
		return;
	for (size_t i = 0; i < COUNT_OF(aliases->received); i++)
		blob_release(aliases->received[i]);
	array_each(alias, &aliases->sent) {
		name_map_remove(&aliases->sent_by_topic, &(*alias)->named);
		free(*alias);
	}
	array_free(&aliases->sent);
	free(aliases);
}
