/*
 * Chooses the ids under which messages are dispatched. Loop thread.
 *
 * A failover client drops a message whose id numbers it has seen before. The Java client displays
 * an id's text view, so a redelivery gets fresh numbers and keeps its text. The C++ and .NET
 * clients display the numbers, so those change only after the client has dropped the message.
 */
#include <string.h>

#include "base/limits.h"
#include "proto/openwire/client.h"

struct suppressed_id {
	struct named named;
	struct id_key {
		uint64_t connection_hash;
		int64_t session;
		int64_t producer;
		int64_t sequence;
	} key;
	struct link link;
};

struct ow_message_id ow_fresh_id(struct ow_client *client, struct ow_producer_id *producer)
{
	*producer = (struct ow_producer_id){.base.type = OW_PRODUCER_ID,
					    .connection = slice_of(client->own_producer),
					    .value = 0,
					    .session = 0};
	return (struct ow_message_id){.base.type = OW_MESSAGE_ID,
				      .producer = producer,
				      .sequence = ++client->own_sequence};
}

/* Splits off the number after the last colon, provided that Java would print it the same way. */
static bool take_last_number(struct slice *text, int64_t *number)
{
	const char *colon = text->length ? memrchr(text->data, ':', text->length) : NULL;

	if (!colon)
		return false;
	struct slice digits = slice_skip(*text, (size_t)(colon - text->data) + 1);

	*text = slice_prefix(*text, (size_t)(colon - text->data));
	return digits.length && digits.data[0] >= (digits.length > 1 ? '1' : '0') &&
	       slice_to_i64(digits, number);
}

static bool parse_id(struct slice text, struct ow_message_id *id, struct ow_producer_id *producer)
{
	*producer = (struct ow_producer_id){.base = {.type = OW_PRODUCER_ID}};
	*id = (struct ow_message_id){.base.type = OW_MESSAGE_ID, .producer = producer};

	bool parsed = take_last_number(&text, &id->sequence) &&
		      take_last_number(&text, &producer->value) &&
		      take_last_number(&text, &producer->session);

	producer->connection = text;
	return parsed && text.length;
}

static struct id_key key_of(const struct ow_message_id *id)
{
	return (struct id_key){slice_hash(id->producer->connection), id->producer->session,
			       id->producer->value, id->sequence};
}

static struct slice name_of(const struct id_key *key)
{
	return (struct slice){(const char *)key, sizeof(*key)};
}

static void forget(struct ow_client *client, struct suppressed_id *suppressed)
{
	name_map_remove(&client->suppressed_ids, &suppressed->named);
	link_remove(&suppressed->link);
	free(suppressed);
}

/* Returns whether the client has dropped a message with that id, and forgets the id. */
static bool take_suppressed(struct ow_client *client, const struct ow_message_id *id)
{
	if (!client->suppressed_ids.count)
		return false;
	struct id_key key = key_of(id);
	struct suppressed_id *found =
		name_map_find(&client->suppressed_ids, name_of(&key), struct suppressed_id);

	if (!found)
		return false;
	forget(client, found);
	return true;
}

/* At the limit the oldest id is forgotten, which makes the client drop that message once more. */
void ow_note_suppressed(struct ow_client *client, const struct ow_message_id *id)
{
	if (!client->keeps_id_numbers || !id->producer)
		return;
	if (!take_suppressed(client, id) && client->suppressed_ids.count == LIMIT_PREFETCH)
		forget(client, list_first(&client->suppressed, struct suppressed_id, link));

	struct suppressed_id *suppressed = NEW(struct suppressed_id);

	suppressed->key = key_of(id);
	suppressed->named.name = name_of(&suppressed->key);
	name_map_put(&client->suppressed_ids, &suppressed->named);
	list_append(&client->suppressed, &suppressed->link);
}

void ow_forget_suppressed(struct ow_client *client)
{
	list_each(suppressed, &client->suppressed, struct suppressed_id, link)
		forget(client, suppressed);
}

struct ow_message_id ow_id_for(struct ow_client *client, const struct envelope *envelope,
			       struct ow_producer_id *producer, struct buffer *text)
{
	struct slice original =
		envelope_message_id(envelope, client->ops->identity(client->options->broker), text);
	bool is_redelivery =
		entry_is_redelivered(envelope->entry) || envelope->provenance.hop_count;
	struct ow_message_id id;
	bool has_numbers = parse_id(original, &id, producer);

	if (client->keeps_id_numbers && !has_numbers) {
		*producer = (struct ow_producer_id){.base.type = OW_PRODUCER_ID,
						    .connection = original};
		id = (struct ow_message_id){
			.base.type = OW_MESSAGE_ID, .text_view = original, .producer = producer};
	}
	if (client->keeps_id_numbers ? !take_suppressed(client, &id)
				     : has_numbers && !(client->fault_tolerant && is_redelivery))
		return id;
	id = ow_fresh_id(client, producer);
	id.text_view = original;
	return id;
}
