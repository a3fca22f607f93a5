/*
 * AMQP address strings and their prefixes. Any thread. An address that is written reads back as
 * the same destination.
 */
#include "format/percent_encoding.h"
#include "proto/amqp/codec/mapping.h"

/* For output, the first prefix that matches the kind of destination is used. */
static const struct {
	const char *prefix;
	enum destination_type type;
	bool temporary;
} prefixes[] = {
	{"queue://", DESTINATION_QUEUE, false},     {AMQP_TOPIC_PREFIX, DESTINATION_TOPIC, false},
	{"temp-queue://", DESTINATION_QUEUE, true}, {"temp-topic://", DESTINATION_TOPIC, true},
	{"/queue/", DESTINATION_QUEUE, false},      {"/topic/", DESTINATION_TOPIC, false},
};

struct address amqp_read_address(struct slice text, struct address unless_prefixed)
{
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (slice_take_prefix(&text, prefixes[i].prefix))
			return (struct address){.type = prefixes[i].type,
						.temporary = prefixes[i].temporary,
						.name = text};
	unless_prefixed.name = text;
	return unless_prefixed;
}

struct address amqp_read_client_address(struct address written, struct buffer *name,
					struct slice *options)
{
	struct address address = {.type = DESTINATION_QUEUE};
	struct slice text;

	if (!slice_cut(written.name, '?', &text, options) || !slice_has(*options, '=')) {
		text = written.name;
		*options = (struct slice){0};
	}
	if (slice_take_prefix(&text, "/queues/")) {
		percent_decode(name, text, false);
	} else if (slice_take_prefix(&text, "/exchanges/amq.topic/")) {
		address.type = DESTINATION_TOPIC;
		percent_decode(name, text, false);
	} else if (slice_take_prefix(&text, "/amq/queue/")) {
		buffer_add(name, text);
	} else {
		address = amqp_read_address(text, written);
		buffer_add(name, address.name);
	}
	address.name = buffer_slice(name);
	return address;
}

void amqp_add_address(struct buffer *out, struct address address)
{
	bool stands_alone =
		address.type == DESTINATION_QUEUE && !address.temporary &&
		!slice_fits(address.name, SLICE("/*")) &&
		amqp_read_address(address.name, address).name.length == address.name.length;
	size_t i = 0;

	while (prefixes[i].type != address.type || prefixes[i].temporary != address.temporary)
		i++;
	if (!stands_alone)
		buffer_add_string(out, prefixes[i].prefix);
	buffer_add(out, address.name);
}
