/*
 * The JMS sessions, producers and consumers of an OpenWire connection. Loop thread. Closing a
 * session closes its producers and consumers.
 */
#include <inttypes.h>

#include "base/limits.h"
#include "proto/openwire/client.h"

/* The client puts connection-level consumers in this session, for which it sends no SessionInfo. */
enum {
	UNANNOUNCED_SESSION = -1
};

struct jms_session {
	struct ow_resource resource;
	struct list resources;
	int64_t highest_producer;
	int64_t highest_consumer;
};

static struct ow_key key_of(const struct ow_object *id)
{
	const struct ow_producer_id *producer = (const void *)id;
	const struct ow_consumer_id *consumer = (const void *)id;

	if (id->type == OW_PRODUCER_ID)
		return (struct ow_key){id->type, producer->session, producer->value};
	if (id->type == OW_CONSUMER_ID)
		return (struct ow_key){id->type, consumer->session, consumer->value};
	return (struct ow_key){OW_SESSION_ID,
			       ((const struct ow_session_id *)(const void *)id)->value, 0};
}

static struct slice name_of(const struct ow_key *key)
{
	return (struct slice){(const char *)key, sizeof(*key)};
}

static struct ow_resource *find(const struct ow_client *client, struct ow_key key)
{
	return name_map_find(&client->resources, name_of(&key), struct ow_resource);
}

static struct jms_session *find_session(const struct ow_client *client, int64_t number)
{
	return (void *)find(client, (struct ow_key){OW_SESSION_ID, number, 0});
}

static int64_t *highest_of(struct jms_session *session, struct ow_key key)
{
	return key.type == OW_PRODUCER_ID ? &session->highest_producer : &session->highest_consumer;
}

/* The client numbers its resources upwards. After a reconnect it may name any earlier one. */
static bool was_opened(const struct ow_client *client, struct ow_key key)
{
	struct jms_session *session = find_session(client, key.session);

	if (client->resumed)
		return true;
	if (session)
		return key.value <= *highest_of(session, key);
	return key.session > 0 && key.session <= client->highest_session;
}

static bool refuse_unopened(struct ow_key key, struct status *status)
{
	return status_fail(status, STATUS_INVALID,
			   "A command names the %s %" PRId64 ":%" PRId64
			   ", which was never opened; announce it first.",
			   ow_type_name((uint8_t)key.type), key.session, key.value);
}

bool ow_find_resource(const struct ow_client *client, const struct ow_object *id,
		      struct ow_resource **resource, struct status *status)
{
	struct ow_key key = key_of(id);

	*resource = find(client, key);
	return *resource || was_opened(client, key) || refuse_unopened(key, status);
}

static struct ow_resource *create(struct ow_client *client, struct ow_key key, size_t bytes,
				  struct list *list)
{
	struct ow_resource *resource = memory_zeroed(1, bytes);

	resource->key = key;
	resource->named.name = name_of(&resource->key);
	name_map_put(&client->resources, &resource->named);
	list_append(list, &resource->link);
	return resource;
}

void ow_free_resource(struct ow_client *client, struct ow_resource *resource)
{
	name_map_remove(&client->resources, &resource->named);
	link_remove(&resource->link);
	free(resource);
}

static struct jms_session *create_session(struct ow_client *client, int64_t number)
{
	struct jms_session *session =
		(void *)create(client, (struct ow_key){OW_SESSION_ID, number, 0}, sizeof(*session),
			       &client->jms_sessions);

	list_init(&session->resources);
	return session;
}

static bool check_room(const struct ow_client *client, struct status *status)
{
	return client->resources.count < LIMIT_CONNECTION_OBJECTS ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "The connection has %d sessions, producers and consumers, which is the "
			   "limit; close those that are done with.",
			   LIMIT_CONNECTION_OBJECTS);
}

bool ow_open_session(struct ow_client *client, const struct ow_object *command,
		     struct status *status)
{
	int64_t number = ((const struct ow_session_info *)(const void *)command)->id->value;

	client->highest_session = MAX(client->highest_session, number);
	if (find_session(client, number))
		return ow_respond(client, command, OW_OP_OTHER, NULL);
	if (!check_room(client, status))
		return ow_respond(client, command, OW_OP_OTHER, status);
	create_session(client, number);
	return ow_respond(client, command, OW_OP_OTHER, NULL);
}

bool ow_add_resource(struct ow_client *client, const struct ow_object *command,
		     const struct ow_object *id, size_t bytes, struct ow_resource **resource,
		     struct status *status)
{
	struct ow_key key = key_of(id);
	struct jms_session *session = find_session(client, key.session);

	*resource = NULL;
	/* A failover client replays the producers of a transaction, even of a closed session. */
	if (!session && key.session != UNANNOUNCED_SESSION && !was_opened(client, key))
		return refuse_unopened((struct ow_key){OW_SESSION_ID, key.session, 0}, status);
	if (find(client, key))
		return ow_respond(client, command, OW_OP_OTHER, NULL);
	if (!check_room(client, status))
		return ow_respond(client, command, OW_OP_OTHER, status);
	if (!session)
		session = create_session(client, key.session);
	*highest_of(session, key) = MAX(*highest_of(session, key), key.value);
	*resource = create(client, key, bytes, &session->resources);
	return true;
}

static size_t count_consumers(const struct jms_session *session)
{
	size_t count = 0;

	list_each(resource, &session->resources, struct ow_resource, link)
		count += resource->key.type == OW_CONSUMER_ID &&
			 ((const struct ow_consumer *)(void *)resource)->consumer;
	return count;
}

static void close_resource(struct ow_client *client, struct ow_resource *resource,
			   int64_t last_seen, bool exact)
{
	if (resource->key.type == OW_CONSUMER_ID)
		ow_close_consumer((void *)resource, last_seen, exact);
	else
		ow_close_producer(client, (void *)resource);
}

/* `last_seen` is the highest over the session's consumers, so it is exact only if there is one. */
static void close_session(struct ow_client *client, struct jms_session *session, int64_t last_seen,
			  bool exact)
{
	list_each(resource, &session->resources, struct ow_resource, link)
		close_resource(client, resource, last_seen, exact);
	ow_free_resource(client, &session->resource);
}

void ow_close_resources(struct ow_client *client, int64_t last_seen)
{
	bool exact = client->consumer_count == 1;

	/* A ConnectionConsumer's messages went through sessions that may be closed already. */
	list_each(resource, &client->jms_sessions, struct ow_resource, link)
		close_session(client, (void *)resource,
			      resource->key.session == UNANNOUNCED_SESSION ? OW_SAW_UNKNOWN
									   : last_seen,
			      exact);
}

bool ow_remove(struct ow_client *client, const struct ow_remove_info *info, struct status *status)
{
	struct ow_resource *resource;

	if (!ow_find_resource(client, info->id, &resource, status))
		return false;
	if (resource && info->id->type == OW_SESSION_ID)
		close_session(client, (void *)resource, info->last_seen,
			      count_consumers((void *)resource) == 1);
	else if (resource)
		close_resource(client, resource, info->last_seen, true);
	if (info->base.response_required)
		client->ops->sync(client->options->broker, client->session,
				  ow_request(client, &info->base, OW_OP_OTHER));
	return true;
}
