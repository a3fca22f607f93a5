/*
 * What a client asks for in an address, a link's properties and a message's annotations. Loop
 * thread. The table in idioms.c decides what is refused.
 */
#include "format/percent_encoding.h"
#include "format/timestamp.h"
#include "proto/amqp/amqp.h"
#include "proto/amqp/client.h"

/* Takes the next `name=value` off the options. Both are still percent-encoded. */
static bool next_option(struct slice *options, struct slice *name, struct slice *value)
{
	for (struct slice option; slice_next_part(options, '&', &option);) {
		slice_cut(option, '=', name, value);
		if (option.length)
			return true;
	}
	return false;
}

bool amqp_check_address(struct address *address, struct buffer *name, struct slice *options,
			struct status *status)
{
	if (!idiom_check(&amqp_idioms, "Address", address->name, status))
		return false;
	*address = amqp_read_client_address(*address, name, options);
	for (struct slice rest = *options, option, value; next_option(&rest, &option, &value);)
		if (!idiom_check(&amqp_idioms, "Address option", option, status))
			return false;
	return true;
}

bool amqp_check_annotations(const struct amqp_sections *sections, struct status *status)
{
	struct reader elements = encoding_elements(encoding_described(sections->annotations).value);

	for (; reader_has_more(&elements); encoding_take(&elements))
		if (!idiom_check(&amqp_idioms, "Annotation",
				 encoding_payload(encoding_take(&elements)), status))
			return false;
	return true;
}

static bool read_flag(struct slice name, struct slice text, bool *flag, struct status *status)
{
	*flag = slice_is_any_case(text, "true");
	return *flag || slice_is_any_case(text, "false") ||
	       status_fail(status, STATUS_INVALID, "The option %.*s must be true or false.",
			   SLICE_ARGS(name));
}

static bool read_priority(struct slice name, struct value value, struct consumer_spec *spec,
			  struct status *status)
{
	int64_t priority;

	if (!value_to_integer(value, &priority) || priority < INT8_MIN || priority > INT8_MAX)
		return status_fail(status, STATUS_INVALID,
				   "The consumer's %.*s must be a whole number from -128 to 127.",
				   SLICE_ARGS(name));
	spec->priority = (int8_t)priority;
	return true;
}

static bool read_option(struct slice name, struct slice value, struct buffer *selector,
			struct consumer_spec *spec, struct status *status)
{
	if (slice_is(name, "consumer.exclusive"))
		return read_flag(name, value, &spec->exclusive, status);
	if (slice_is(name, "consumer.retroactive"))
		return read_flag(name, value, &spec->retroactive, status);
	if (slice_is(name, "consumer.noLocal"))
		return read_flag(name, value, &spec->no_local, status);
	if (slice_is(name, "consumer.priority") || slice_is(name, "consumer-priority"))
		return read_priority(name, value_string(value), spec, status);
	if (slice_is(name, "consumer.selector")) {
		selector->length = 0;
		percent_decode(selector, value, true);
		spec->selector = buffer_slice(selector);
	}
	return true;
}

static bool read_link_properties(pn_data_t *codec, struct slice map, struct consumer_spec *spec,
				 struct status *status)
{
	static const char *const priorities[] = {"priority", "rabbitmq:priority"};
	struct slice delay = encoding_find(map, "penstock.redeliveryDelay");
	int64_t delay_ms = delay.length ? amqp_read_integer(codec, delay) : -1;
	struct buffer storage = {0};
	bool is_valid = true;

	spec->redelivery_delay_ms = MIN(MAX(delay_ms, -1), YEAR_MS);
	for (size_t i = 0; is_valid && i < COUNT_OF(priorities); i++) {
		struct slice encoded = encoding_find(map, priorities[i]);
		struct value value = {0};

		if (encoding_kind(encoded) == ENCODING_NULL)
			continue;
		amqp_read_value(codec, encoded, &storage, &value);
		is_valid = read_priority(slice_of(priorities[i]), value, spec, status);
	}
	buffer_free(&storage);
	return is_valid;
}

bool amqp_read_consumer_options(const struct amqp_link *link, struct buffer *text,
				struct consumer_spec *spec, struct status *status)
{
	pn_data_t *properties = pn_link_remote_properties(link->proton);
	struct slice options = buffer_slice(&link->options);
	struct buffer encoded = {0};

	if (properties)
		amqp_add_data(&encoded, properties);

	bool is_valid = read_link_properties(link->client->engine.codec, buffer_slice(&encoded),
					     spec, status);

	buffer_free(&encoded);
	for (struct slice name, value; is_valid && next_option(&options, &name, &value);)
		is_valid = read_option(name, value, text, spec, status);
	return is_valid;
}
