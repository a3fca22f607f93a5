/*
 * A connection's consumers: that of its backlog, and one for each shared filter. Loop thread.
 */
#include "message/mqtt/names.h"
#include "proto/mqtt/client.h"

enum {
	/* A member of a group takes only this many ahead, so a slow one leaves work to others. */
	SHARED_PREFETCH = 32
};

void mqtt_open_backlog(struct mqtt_client *client, bool clean_start, struct request *request)
{
	struct slice client_id = slice_of(client->client_id);
	struct buffer name = {0};
	struct consumer_spec spec = {
		.address = mqtt_session_address(&name, client_id, client->lasts),
		.durable_name = client->lasts ? client_id : (struct slice){0},
		.ack_mode = ACK_BY_QOS,
		.redelivery_delay_ms = -1,
		.clean_start = clean_start,
		.expiry_ms = client->expiry_ms,
		.context = &client->backlog,
	};

	client->backlog.consumer = client->ops->subscribe(client->session, &spec, request);
	buffer_free(&name);
}

/* A group's name has no slash. */
static void add_key(struct buffer *out, const struct topic_filter_spec *filter)
{
	buffer_add(out, filter->group);
	buffer_add_byte(out, '/');
	buffer_add(out, filter->pattern);
}

struct mqtt_share *mqtt_add_share(struct mqtt_client *client,
				  const struct topic_filter_spec *filter)
{
	struct buffer key = {0};

	mqtt_close_share_of(client, filter);
	add_key(&key, filter);

	struct mqtt_share *share = memory_zeroed(1, sizeof(*share) + key.length);

	slice_copy(share->key, buffer_slice(&key));
	share->source = (struct mqtt_source){.client = client, .is_shared = true};
	share->named.name = (struct slice){share->key, key.length};
	share->filter.options = filter->options;
	slice_cut(share->named.name, '/', &share->filter.group, &share->filter.pattern);
	name_map_put(&client->shares_by_key, &share->named);
	list_append(&client->shares, &share->link);
	buffer_free(&key);
	return share;
}

void mqtt_open_share(struct mqtt_share *share, struct request *request)
{
	struct mqtt_client *client = share->source.client;
	struct consumer_spec spec = {
		.address = {.type = DESTINATION_TOPIC, .name = share->filter.pattern},
		.shared_name = share->filter.group,
		.ack_mode = share->filter.options.qos ? ACK_BY_QOS : ACK_NONE,
		.prefetch = MIN(client->deliveries.max_quota, SHARED_PREFETCH),
		.redelivery_delay_ms = -1,
		.context = &share->source,
	};

	share->source.consumer = client->ops->subscribe(client->session, &spec, request);
}

void mqtt_close_share(struct mqtt_share *share)
{
	struct mqtt_client *client = share->source.client;

	if (share->is_closing)
		return;
	share->is_closing = true;
	name_map_remove(&client->shares_by_key, &share->named);
	list_move_last(&client->closing_shares, &share->link);
}

void mqtt_close_share_of(struct mqtt_client *client, const struct topic_filter_spec *filter)
{
	struct buffer key = {0};

	add_key(&key, filter);

	struct mqtt_share *share =
		name_map_find(&client->shares_by_key, buffer_slice(&key), struct mqtt_share);

	buffer_free(&key);
	if (!share)
		return;
	if (share->source.consumer)
		client->ops->set_prefetch(share->source.consumer, 0);
	mqtt_close_share(share);
}

void mqtt_end_closed_shares(struct mqtt_client *client)
{
	list_each(share, &client->closing_shares, struct mqtt_share, link) {
		if (share->source.uses)
			continue;
		if (share->source.consumer)
			client->ops->unsubscribe(client->session, share->source.consumer, NULL);
		link_remove(&share->link);
		free(share);
	}
}

void mqtt_free_shares(struct mqtt_client *client)
{
	list_each(share, &client->shares, struct mqtt_share, link)
		mqtt_close_share(share);
	list_each(share, &client->closing_shares, struct mqtt_share, link)
		free(share);
}
