/*
 * The filters of a link's source. Loop thread. Our attach lists only those that are applied, which
 * is how AMQP tells a peer that the others are not.
 */
#include "proto/amqp/amqp.h"
#include "proto/amqp/client.h"

#define SELECTOR_KEY "jms-selector"

/* The symbolic name of the filter's descriptor. A filter without one goes by its key. */
static struct slice name_of(struct slice key, struct slice filter)
{
	static const struct {
		uint64_t code;
		const char *name;
	} names[] = {
		{AMQP_SELECTOR_CODE, AMQP_SELECTOR_NAME},
		{AMQP_NO_LOCAL_CODE, AMQP_NO_LOCAL_NAME},
		{0x120, "amqp:sql-filter"},
		{0x173, "amqp:properties-filter"},
		{0x174, "amqp:application-properties-filter"},
	};
	struct reader reader = reader_of(slice_skip(filter, 1));
	struct slice descriptor = encoding_take(&reader);
	uint64_t code;

	if (encoding_kind(filter) != ENCODING_DESCRIBED)
		return encoding_payload(key);
	if (!encoding_number(descriptor, &code))
		return encoding_payload(descriptor);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (names[i].code == code)
			return slice_of(names[i].name);
	return encoding_payload(key);
}

/* Reads the map of filters, and appends the keys and values of those that it applies. */
static bool apply_filters(struct slice map, struct buffer *applied, struct consumer_spec *spec,
			  struct status *status)
{
	bool has_selector = false;

	for (struct reader elements = encoding_elements(map); reader_has_more(&elements);) {
		struct slice key = encoding_take(&elements);
		struct slice filter = encoding_take(&elements);
		struct slice name = name_of(key, filter);
		struct slice text = encoding_payload(encoding_described(filter).value);

		if (!idiom_check(&amqp_idioms, "Filter", name, status))
			return false;
		if (text.data && !has_selector &&
		    (slice_is(name, AMQP_SELECTOR_NAME) || slice_is(name, SELECTOR_KEY))) {
			spec->selector = text;
			has_selector = true;
		} else if (slice_is(name, AMQP_NO_LOCAL_NAME)) {
			spec->no_local = true;
		} else {
			continue;
		}
		buffer_add(applied, key);
		buffer_add(applied, filter);
	}
	return idiom_check(&amqp_idioms, "Selector", spec->selector, status);
}

bool amqp_read_filters(struct amqp_link *link, struct buffer *text, struct consumer_spec *spec,
		       struct status *status)
{
	pn_data_t *filters = pn_terminus_filter(pn_link_source(link->proton));
	struct buffer applied = {0};
	size_t opened = encoding_open(&applied, ENCODING_MAP);

	amqp_add_data(text, filters);

	bool is_valid = apply_filters(buffer_slice(text), &applied, spec, status);

	encoding_close(&applied, opened);
	pn_data_clear(filters);
	if (applied.length > opened)
		amqp_put_encoded(filters, buffer_slice(&applied));
	buffer_free(&applied);
	return is_valid;
}

/* As in ActiveMQ, the key of each filter is the name of its descriptor. */
void amqp_state_filters(struct amqp_link *link, const struct consumer_spec *spec)
{
	pn_data_t *filters = pn_terminus_filter(pn_link_source(link->proton));
	char *selector = slice_to_string(spec->selector);

	if (*selector || spec->no_local) {
		pn_data_put_map(filters);
		pn_data_enter(filters);
		if (*selector)
			pn_data_fill(filters, "sDLS", AMQP_SELECTOR_NAME, AMQP_SELECTOR_CODE,
				     selector);
		if (spec->no_local)
			pn_data_fill(filters, "sDL[]", AMQP_NO_LOCAL_NAME, AMQP_NO_LOCAL_CODE);
		pn_data_exit(filters);
	}
	free(selector);
}
