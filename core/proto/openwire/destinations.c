/*
 * OpenWire destinations, and the advisories that tell a client which temporary ones exist. Loop
 * thread. Every name that is written can be read back unchanged.
 */
#include "base/limits.h"
#include "proto/openwire/client.h"

/* The JMS session of the advisory consumer that the client library opens for its own use. */
enum {
	LIBRARY_SESSION = -1
};

/*
 * The client cuts a name at a question mark, and trims spaces off its ends. These control
 * characters, which no valid name has, replace them on the wire, so that a reply-to survives.
 */
#define FOR_QUESTION_MARK "\xc2\x9f"
#define FOR_SPACE "\xc2\x80"

/*
 * Bounds the advisories that other clients' temporaries can queue for a client that does not read.
 */
enum {
	MAX_UNREAD_ADVISORY_BYTES = 16 * MIB
};

struct address ow_read_address(const struct ow_destination *destination, struct buffer *name)
{
	uint8_t type = destination->base.type;
	struct address address = {
		.type = type == OW_TOPIC || type == OW_TEMPORARY_TOPIC ? DESTINATION_TOPIC
								       : DESTINATION_QUEUE,
		.temporary = type >= OW_TEMPORARY_QUEUE,
		.name = destination->name,
	};

	if (!slice_has(address.name, FOR_SPACE[0]))
		return address;
	for (struct slice rest = address.name; rest.length;) {
		if (slice_take_prefix(&rest, FOR_QUESTION_MARK)) {
			buffer_add_byte(name, '?');
		} else if (slice_take_prefix(&rest, FOR_SPACE)) {
			buffer_add_byte(name, ' ');
		} else {
			buffer_add_byte(name, (uint8_t)rest.data[0]);
			rest = slice_skip(rest, 1);
		}
	}
	address.name = buffer_slice(name);
	return address;
}

struct ow_destination ow_write_address(struct address address, struct buffer *name)
{
	uint8_t type = (uint8_t)((address.temporary ? OW_TEMPORARY_QUEUE : OW_QUEUE) +
				 (address.type == DESTINATION_TOPIC));
	struct slice text = address.name;

	if (!slice_has(text, '?') && slice_trim(text).length == text.length)
		return (struct ow_destination){.base.type = type, .name = text};
	for (size_t i = 0; i < text.length; i++) {
		if (text.data[i] == '?')
			buffer_add_string(name, FOR_QUESTION_MARK);
		else if (text.data[i] == ' ' && (i == 0 || i == text.length - 1))
			buffer_add_string(name, FOR_SPACE);
		else
			buffer_add_byte(name, (uint8_t)text.data[i]);
	}
	return (struct ow_destination){.base.type = type, .name = buffer_slice(name)};
}

bool ow_check_address(struct address address, struct status *status)
{
	/* The broker checks each name of a composite destination. */
	return slice_has(address.name, ',') ||
	       name_check(address.name, "The destination's name", status);
}

bool ow_change_destination(struct ow_client *client, const struct ow_object *command,
			   struct status *status)
{
	const struct ow_destination_info *info = (const void *)command;
	struct buffer name = {0};
	struct address address = ow_read_address(info->destination, &name);

	if (address.temporary) {
		bool changed = (info->removes ? client->ops->delete_temporary
					      : client->ops->create_temporary)(client->session,
									       address, status);

		ow_respond(client, command, OW_OP_DESTINATION, changed ? NULL : status);
	} else if (info->removes) {
		client->ops->destroy(client->session, address,
				     &ow_reply(client, command, OW_OP_DESTINATION)->request);
	} else {
		client->ops->declare(client->session, address, 0,
				     &ow_reply(client, command, OW_OP_DESTINATION)->request);
	}
	buffer_free(&name);
	return true;
}

bool ow_is_temporary_advisory(struct address address)
{
	bool all_are = address.type == DESTINATION_TOPIC && address.name.length;

	for (struct slice name; all_are && slice_next_part(&address.name, ',', &name);) {
		slice_take_prefix(&name, "topic://");
		all_are = slice_is(name, ADVISORY_PREFIX "TempQueue") ||
			  slice_is(name, ADVISORY_PREFIX "TempTopic");
	}
	return all_are;
}

/* Starts the advisories of the consumers in `joining`, which it empties. */
static void start_advisories(struct ow_client *client, struct list *joining,
			     struct request *request)
{
	struct list others;

	/* Hide the other advisory consumers, which know the existing temporaries already. */
	list_init(&others);
	list_append_all(&others, &client->advisory_consumers);
	list_append_all(&client->advisory_consumers, joining);
	client->ops->watch_temporaries(client->session, true, request);
	list_append_all(&client->advisory_consumers, &others);
}

void ow_watch_temporaries(struct ow_consumer *consumer, bool watch)
{
	struct ow_client *client = consumer->client;
	struct list joining;

	link_remove(&consumer->in_advisory_consumers);
	if (!watch) {
		if (client->session && list_empty(&client->advisory_consumers))
			client->ops->watch_temporaries(client->session, false, NULL);
	} else if (client->defers_advisories && consumer->resource.key.session == LIBRARY_SESSION) {
		list_append(&client->deferred_advisory_consumers, &consumer->in_advisory_consumers);
	} else {
		list_init(&joining);
		list_append(&joining, &consumer->in_advisory_consumers);
		start_advisories(client, &joining, NULL);
	}
}

void ow_accept_producer_for_temporaries(struct ow_client *client, const struct ow_object *command)
{
	client->defers_advisories = false;
	if (list_empty(&client->deferred_advisory_consumers) &&
	    !client->replies_awaiting_advisories) {
		ow_respond(client, command, OW_OP_DESTINATION, NULL);
		return;
	}
	struct ow_reply *reply = ow_reply(client, command, OW_OP_DESTINATION);

	reply->awaits_advisories = true;
	client->replies_awaiting_advisories++;
	start_advisories(client, &client->deferred_advisory_consumers, &reply->request);
}

static size_t send_advisory(const struct ow_consumer *advisory_consumer,
			    const struct ow_destination_info *info)
{
	struct ow_consumer_id consumer = ow_id_of_consumer(advisory_consumer);
	struct ow_producer_id producer;
	struct ow_message_id id = ow_fresh_id(advisory_consumer->client, &producer);
	struct ow_destination topic = {
		.base.type = OW_TOPIC,
		.name = info->destination->base.type == OW_TEMPORARY_QUEUE
				? SLICE(ADVISORY_PREFIX "TempQueue")
				: SLICE(ADVISORY_PREFIX "TempTopic"),
	};
	struct ow_message message = {
		.base.type = OW_MESSAGE,
		.producer = &producer,
		.destination = &topic,
		.id = &id,
		.jms_type = SLICE("Advisory"),
		.data = &info->base,
	};

	return ow_send(advisory_consumer->client,
		       &(struct ow_message_dispatch){
			       .base.type = OW_MESSAGE_DISPATCH,
			       .consumer = &consumer,
			       .destination = &topic,
			       .message = &message,
			       .redeliveries = 0,
		       }
				.base,
		       NULL);
}

void ow_send_advisories(void *context, struct address address, bool exists)
{
	struct ow_client *client = context;
	struct buffer name = {0};
	struct ow_destination destination = ow_write_address(address, &name);
	struct ow_destination_info info = {.base.type = OW_DESTINATION_INFO,
					   .destination = &destination,
					   .removes = (int8_t)!exists};
	struct status reason;

	list_each(advisory_consumer, &client->advisory_consumers, struct ow_consumer,
		  in_advisory_consumers) {
		size_t bytes =
			client->phase == OW_OPEN ? send_advisory(advisory_consumer, &info) : 0;

		client->unread_advisory_bytes += client->backed_up ? bytes : 0;
	}
	buffer_free(&name);
	if (client->unread_advisory_bytes <= MAX_UNREAD_ADVISORY_BYTES)
		return;
	status_set(&reason, STATUS_TOO_LARGE,
		   "It has left %d bytes of advice on temporary destinations unread; set "
		   "jms.watchTopicAdvisories=false.",
		   MAX_UNREAD_ADVISORY_BYTES);
	ow_fail(client, &reason);
}
