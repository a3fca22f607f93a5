/*
 * The public functions of messages and destinations. One thread at a time. A message owns all of
 * its data, so it outlives its connection.
 */
#include "message/message.h"
#include "base/limits.h"
#include "base/text.h"
#include "client/client.h"

penstock_destination penstock_queue(const char *name)
{
	return (penstock_destination){PENSTOCK_QUEUE, name};
}

penstock_destination penstock_topic(const char *name)
{
	return (penstock_destination){PENSTOCK_TOPIC, name};
}

void owned_destination_set(struct owned_destination *owned, penstock_destination destination)
{
	owned->type = destination.type;
	string_set(&owned->name, destination.name);
}

struct ow_destination owned_destination_to_wire(struct owned_destination owned)
{
	return (struct ow_destination){{.type = (uint8_t)(OW_QUEUE + owned.type)},
				       slice_of(owned.name)};
}

penstock_status client_check_destination(penstock_destination destination)
{
	struct slice name = slice_of(destination.name);

	if ((unsigned)destination.type > PENSTOCK_TEMPORARY_TOPIC || !name.length ||
	    name.length > LIMIT_SELECTOR_BYTES || !text_is_utf8(name))
		return client_fail(PENSTOCK_INVALID,
				   "A destination needs a type, and a name in UTF-8.");
	return PENSTOCK_OK;
}

penstock_message *message_of(uint8_t wire_type, struct slice body)
{
	penstock_message *message = NEW(penstock_message);

	message->wire_type = wire_type;
	message->priority = PRIORITY_DEFAULT;
	message->persistent = true;
	message->has_text = wire_type == OW_TEXT_MESSAGE && body.data;
	*slice_copy(buffer_reserve(&message->body, body.length + 1), body) = '\0';
	message->body.length = body.length;
	return message;
}

penstock_message *penstock_empty_message(void)
{
	return message_of(OW_MESSAGE, SLICE(""));
}

penstock_message *penstock_text_message(const char *text)
{
	return message_of(OW_TEXT_MESSAGE, slice_of(text));
}

penstock_message *penstock_bytes_message(const void *bytes, size_t size)
{
	return message_of(OW_BYTES_MESSAGE, (struct slice){bytes, size});
}

penstock_message *penstock_map_message(void)
{
	return message_of(OW_MAP_MESSAGE, SLICE(""));
}

void penstock_message_free(penstock_message *message)
{
	if (!message)
		return;
	buffer_free(&message->body);
	fields_free(&message->map);
	fields_free(&message->properties);
	free(message->id);
	free(message->correlation_id);
	free(message->type);
	free(message->destination.name);
	free(message->reply_to.name);
	free(message);
}

penstock_body penstock_message_body(const penstock_message *message)
{
	static const penstock_body bodies[] = {PENSTOCK_EMPTY, PENSTOCK_BYTES, PENSTOCK_MAP,
					       PENSTOCK_OTHER, PENSTOCK_OTHER, PENSTOCK_TEXT};

	return bodies[message->wire_type - OW_MESSAGE];
}

const char *penstock_message_text(const penstock_message *message)
{
	return message->has_text ? message->body.data : NULL;
}

const void *penstock_message_bytes(const penstock_message *message, size_t *size)
{
	*size = message->body.length;
	return message->body.data;
}

penstock_fields *penstock_message_map(penstock_message *message)
{
	return message->wire_type == OW_MAP_MESSAGE ? &message->map : NULL;
}

penstock_fields *penstock_message_properties(penstock_message *message)
{
	return &message->properties;
}

const char *penstock_message_id(const penstock_message *message)
{
	return message->id;
}

const char *penstock_message_correlation_id(const penstock_message *message)
{
	return message->correlation_id;
}

const char *penstock_message_type(const penstock_message *message)
{
	return message->type;
}

penstock_destination penstock_message_destination(const penstock_message *message)
{
	return (penstock_destination){message->destination.type, message->destination.name};
}

penstock_destination penstock_message_reply_to(const penstock_message *message)
{
	return (penstock_destination){message->reply_to.type, message->reply_to.name};
}

int64_t penstock_message_timestamp(const penstock_message *message)
{
	return message->timestamp_ms;
}

int64_t penstock_message_expiration(const penstock_message *message)
{
	return message->expires_ms;
}

int penstock_message_priority(const penstock_message *message)
{
	return message->priority;
}

bool penstock_message_persistent(const penstock_message *message)
{
	return message->persistent;
}

int penstock_message_delivery_count(const penstock_message *message)
{
	return message->delivery_count;
}

void penstock_message_set_correlation_id(penstock_message *message, const char *id)
{
	string_set(&message->correlation_id, id);
}

void penstock_message_set_type(penstock_message *message, const char *type)
{
	string_set(&message->type, type);
}

void penstock_message_set_reply_to(penstock_message *message, penstock_destination destination)
{
	owned_destination_set(&message->reply_to, destination);
}
