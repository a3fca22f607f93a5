/*
 * Maps STOMP destinations to the broker's addresses, and back. Loop thread.
 */

#include "base/text.h"
#include "format/keywords.h"
#include "proto/stomp/client.h"
#include "proto/stomp/stomp.h"

enum prefix_kind {
	PREFIX_PERMANENT,
	PREFIX_OWN_TEMPORARY,
	PREFIX_REMOTE_TEMPORARY, /* another connection's, as it appears in reply-to */
	PREFIX_KIND_COUNT,
};

static const char *const prefixes[PREFIX_KIND_COUNT][2] = {
	[PREFIX_PERMANENT] = {"/queue/", "/topic/"},
	[PREFIX_OWN_TEMPORARY] = {"/temp-queue/", "/temp-topic/"},
	[PREFIX_REMOTE_TEMPORARY] = {"/remote-temp-queue/", "/remote-temp-topic/"},
};

#define RABBITMQ_QUEUE_PREFIX "/amq/queue/"

static bool take_prefix(struct slice *text, enum prefix_kind *kind, enum destination_type *type)
{
	for (*kind = 0; *kind < PREFIX_KIND_COUNT; ++*kind)
		for (*type = DESTINATION_QUEUE; *type <= DESTINATION_TOPIC; ++*type)
			if (slice_take_prefix(text, prefixes[*kind][*type]))
				return true;
	*kind = PREFIX_PERMANENT;
	*type = slice_take_prefix(text, "topic://") ? DESTINATION_TOPIC : DESTINATION_QUEUE;
	return *type == DESTINATION_TOPIC || slice_take_prefix(text, "queue://") ||
	       slice_take_prefix(text, RABBITMQ_QUEUE_PREFIX);
}

/* Cuts `?key=value&...` off the text and returns it. Any other `?` is part of the name. */
static struct slice take_options(struct slice *text)
{
	struct slice name;
	struct slice options;

	if (!slice_cut(*text, '?', &name, &options) || !options.length)
		return (struct slice){0};
	for (struct slice rest = options, part; slice_next_part(&rest, '&', &part);)
		if (!slice_has(part, '=') || part.data[0] == '=')
			return (struct slice){0};
	*text = name;
	return options;
}

static bool check_options(struct slice options, struct status *status)
{
	for (struct slice part; slice_next_part(&options, '&', &part);) {
		struct slice key;
		struct slice value;

		slice_cut(part, '=', &key, &value);
		if (!idiom_check(&stomp_idioms, STOMP_IN_OPTIONS, key, status))
			return false;
	}
	return true;
}

/* The broker reads the prefixes of a list's later members, and knows only the permanent ones. */
static bool check_list(struct slice list, struct status *status)
{
	size_t count = 0;

	for (struct slice member; slice_next_part(&list, ',', &member); count++) {
		struct slice name = member = slice_trim(member);
		enum destination_type type;
		enum prefix_kind kind;

		if (!idiom_check(&stomp_idioms, STOMP_IN_DESTINATION, member, status))
			return false;
		if ((count && slice_take_prefix(&name, RABBITMQ_QUEUE_PREFIX)) ||
		    (take_prefix(&name, &kind, &type) && kind != PREFIX_PERMANENT))
			return status_fail(
				status, STATUS_UNSUPPORTED,
				"Penstock does not support \"%.*s\" in a list; give it a "
				"frame of its own.",
				SLICE_ARGS(text_excerpt(member)));
	}
	return true;
}

static bool check_form(struct slice text, bool has_prefix, struct status *status)
{
	if (slice_has(text, ','))
		return check_list(text, status);
	return has_prefix || !slice_has(text, '/') ||
	       idiom_check(&stomp_idioms, STOMP_IN_DESTINATION, text, status);
}

bool stomp_read_destination(struct stomp_client *client, struct slice text,
			    struct stomp_destination *destination, struct status *status)
{
	struct address *address = &destination->address;
	enum prefix_kind kind;

	destination->options = take_options(&text);
	address->name = text;
	destination->has_prefix = take_prefix(&address->name, &kind, &address->type);
	if (!destination->has_prefix) {
		address->name = text = slice_trim(text);
		destination->has_prefix = take_prefix(&address->name, &kind, &address->type);
	}
	address->temporary = kind != PREFIX_PERMANENT;
	if (!check_options(destination->options, status))
		return false;
	/* A comma in the name of a temporary makes no list, unless a prefix follows it. */
	if ((!address->temporary || slice_contains(text, SLICE(",/"))) &&
	    !check_form(text, destination->has_prefix, status))
		return false;
	if (kind != PREFIX_OWN_TEMPORARY)
		return true;
	buffer_add_string(&destination->storage, client->temporary_prefix);
	buffer_add(&destination->storage, address->name);
	address->name = buffer_slice(&destination->storage);
	return client->ops->create_temporary(client->session, *address, status);
}

bool stomp_apply_routing_type(const struct stomp_frame *frame, const char *name,
			      struct stomp_destination *destination, struct status *status)
{
	static const char *const types[] = {
		[DESTINATION_QUEUE] = "ANYCAST", [DESTINATION_TOPIC] = "MULTICAST", NULL};
	struct slice text = stomp_header(frame, name);
	int type;

	if (!text.data)
		return true;
	if (!keywords_choose(types, slice_trim(text), name, &type, status))
		return false;
	if (destination->has_prefix && destination->address.type != (enum destination_type)type)
		return status_fail(status, STATUS_INVALID,
				   "%s contradicts the destination's prefix; remove one of them.",
				   name);
	destination->address.type = (enum destination_type)type;
	return true;
}

void stomp_add_address(struct stomp_client *client, struct slice header, struct address address)
{
	enum prefix_kind kind = PREFIX_PERMANENT;

	if (address.temporary)
		kind = slice_take_prefix(&address.name, client->temporary_prefix)
			       ? PREFIX_OWN_TEMPORARY
			       : PREFIX_REMOTE_TEMPORARY;
	client->value_buffer.length = 0;
	buffer_add_string(&client->value_buffer, prefixes[kind][address.type]);
	buffer_add(&client->value_buffer, address.name);
	stomp_add_header(&client->out, client->parser.version, header,
			 buffer_slice(&client->value_buffer));
}
