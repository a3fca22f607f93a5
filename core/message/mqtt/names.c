#include "message/mqtt/names.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/text.h"

static const struct {
	const char *prefix;
	enum destination_type type;
	bool temporary;
} address_forms[] = {
	{"$queue/", DESTINATION_QUEUE, false},
	{"$temp-queue/", DESTINATION_QUEUE, true},
	{"$temp-topic/", DESTINATION_TOPIC, true},
};

static char swapped(char byte)
{
	switch (byte) {
	case '/':
		return '.';
	case '.':
		return '/';
	case '+':
		return '*';
	case '*':
		return '+';
	case '#':
		return '>';
	case '>':
		return '#';
	default:
		return byte;
	}
}

/* Whether the text, which follows a `%`, is `2C` after any number of `25`. */
static bool continues_escape(struct slice text)
{
	while (slice_take_prefix(&text, "25"))
		continue;
	return slice_take_prefix(&text, "2C");
}

static void add_escaping_commas(struct buffer *out, struct slice text)
{
	size_t start = 0;

	for (size_t i = 0; i < text.length; i++) {
		bool is_comma = text.data[i] == ',';

		if (!is_comma &&
		    (text.data[i] != '%' || !continues_escape(slice_skip(text, i + 1))))
			continue;
		buffer_add(out, (struct slice){text.data + start, i - start});
		buffer_add_string(out, is_comma ? "%2C" : "%25");
		start = i + 1;
	}
	buffer_add(out, slice_skip(text, start));
}

void mqtt_name_to_broker(struct buffer *out, struct slice name)
{
	size_t start = out->length;

	add_escaping_commas(out, name);
	for (size_t i = start; i < out->length; i++)
		out->data[i] = swapped(out->data[i]);
}

void mqtt_name_from_broker(struct buffer *out, struct slice name)
{
	enum {
		ESCAPE_BYTES = 3
	};
	char *const start = buffer_reserve(out, ESCAPE_BYTES * name.length);
	char *end = start;

	for (size_t i = 0; i < name.length; i++) {
		char byte = swapped(name.data[i]);

		if (byte == '+' || byte == '#') {
			end = slice_copy(end, byte == '+' ? SLICE("%2B") : SLICE("%23"));
		} else if (byte == '%' && continues_escape(slice_skip(name, i + 1))) {
			i += ESCAPE_BYTES - 1;
			*end++ = name.data[i] == 'C' ? ',' : '%';
		} else {
			*end++ = byte;
		}
	}
	out->length += (size_t)(end - start);
}

struct address mqtt_address_of(struct buffer *storage, struct slice topic_name)
{
	struct address address = {.type = DESTINATION_TOPIC};

	for (size_t i = 0; i < COUNT_OF(address_forms); i++) {
		if (slice_take_prefix(&topic_name, address_forms[i].prefix)) {
			address.type = address_forms[i].type;
			address.temporary = address_forms[i].temporary;
			break;
		}
	}
	storage->length = 0;
	mqtt_name_to_broker(storage, topic_name);
	address.name = buffer_slice(storage);
	return address;
}

void mqtt_add_address(struct buffer *out, struct address address)
{
	for (size_t i = 0; i < COUNT_OF(address_forms); i++)
		if (address_forms[i].type == address.type &&
		    address_forms[i].temporary == address.temporary)
			buffer_add_string(out, address_forms[i].prefix);
	mqtt_name_from_broker(out, address.name);
}

bool mqtt_check_not_filter(struct slice pattern, struct status *status)
{
	struct slice rest = pattern;
	struct buffer spelled = {0};
	bool has_wildcard = false;

	for (struct slice level; slice_has(pattern, '/') && slice_next_part(&rest, '/', &level);)
		has_wildcard |= slice_is(level, "+") || slice_is(level, "#");
	if (!has_wildcard)
		return true;
	mqtt_name_to_broker(&spelled, slice_prefix(pattern, LIMIT_NAME_BYTES));
	status_set(status, STATUS_INVALID,
		   "The pattern is written as an MQTT filter, so it would match no device's topic; "
		   "write \"%.*s\".",
		   SLICE_ARGS(text_excerpt(buffer_slice(&spelled))));
	buffer_free(&spelled);
	return false;
}

struct address mqtt_session_address(struct buffer *storage, struct slice client_id, bool lasts)
{
	storage->length = 0;
	buffer_add_string(storage, lasts ? LASTING_SESSION_PREFIX : CLEAN_SESSION_PREFIX);
	add_escaping_commas(storage, client_id);
	return (struct address){.type = DESTINATION_TOPIC, .name = buffer_slice(storage)};
}

bool mqtt_check_client_id(struct slice client_id, struct status *status)
{
	_Static_assert(sizeof(CLEAN_SESSION_PREFIX) + LIMIT_MQTT_CLIENT_ID_BYTES <=
			       LIMIT_NAME_BYTES,
		       "a session's topic must have a valid name");
	struct buffer escaped = {0};

	add_escaping_commas(&escaped, client_id);

	size_t bytes = escaped.length;

	buffer_free(&escaped);
	if (bytes > LIMIT_MQTT_CLIENT_ID_BYTES)
		return status_fail(status, STATUS_INVALID,
				   "The client id has %zu bytes, and the limit is %d; shorten it.",
				   bytes, LIMIT_MQTT_CLIENT_ID_BYTES);
	return name_check(client_id, "The client id", status);
}

void mqtt_add_assigned_id(struct buffer *out, uint64_t session_id)
{
	buffer_printf(out, "penstock-%" PRIu64, session_id);
}

bool is_lasting_session_topic(enum destination_type type, struct slice name)
{
	return type == DESTINATION_TOPIC && slice_take_prefix(&name, LASTING_SESSION_PREFIX);
}

bool is_session_topic(enum destination_type type, struct slice name)
{
	return is_lasting_session_topic(type, name) ||
	       (type == DESTINATION_TOPIC && slice_take_prefix(&name, CLEAN_SESSION_PREFIX));
}
