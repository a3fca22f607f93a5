#include "admin/factories/factory.h"

#include <inttypes.h>
#include <string.h>

#include "format/endpoint.h"

#include "base/text.h"
#include "format/timestamp.h"

#define DEFAULT_NAME "ConnectionFactory"

#define FIELD(field) .name = #field, .offset = offsetof(struct factory_attributes, field)

static const struct attribute table[] = {
	{FIELD(addresses), ATTRIBUTE_TEXT, .nullable = true, .highest = FACTORY_ADDRESSES_BYTES,
	 .default_text = "null",
	 .help = "The brokers' addresses, as `HOST:PORT` with commas between several. With "
		 "null, this broker's first messaging address."},
	{FIELD(tls), ATTRIBUTE_BOOLEAN, .nullable = true, .default_text = "null",
	 .help = "Connect over TLS. With null, TLS is used if `addresses` is null and the "
		 "broker has `listen.messaging_tls`."},
	{FIELD(client_id), ATTRIBUTE_NAME, .nullable = true, .default_text = "null",
	 .help = "The client id of the factory's connections. To allow more than one at a "
		 "time, add the id to `clients.shared_ids`."},
	{FIELD(xa), ATTRIBUTE_BOOLEAN, .default_text = "false",
	 .help = "Make an `XAConnectionFactory`."},
	{FIELD(prefetch), ATTRIBUTE_INTEGER, .nullable = true, .highest = INT16_MAX,
	 .default_text = "null",
	 .help = "Messages sent ahead to each consumer. With 0, a consumer pulls, and cannot "
		 "have a listener. With null, the client's own defaults apply."},
	{FIELD(reconnect), ATTRIBUTE_BOOLEAN, .default_text = "true",
	 .help = "Reconnect when the connection is lost. If false, only the first address is "
		 "used."},
	{FIELD(reconnect_attempts), ATTRIBUTE_INTEGER, .nullable = true, .lowest = 1,
	 .highest = INT32_MAX, .default_text = "null",
	 .help = "Attempts to reconnect before the application gets an exception."},
	{FIELD(reconnect_delay_ms), ATTRIBUTE_INTEGER, .lowest = 1, .highest = DAY_MS,
	 .default_text = "100",
	 .help = "Delay before the first attempt to reconnect. It doubles with each attempt."},
	{FIELD(reconnect_max_delay_ms), ATTRIBUTE_INTEGER, .lowest = 1, .highest = DAY_MS,
	 .default_text = "5000", .help = "Longest delay between attempts to reconnect."},
	{FIELD(max_redeliveries), ATTRIBUTE_INTEGER, .nullable = true, .highest = UINT16_MAX - 1,
	 .default_text = "0",
	 .help = "Redeliveries that the client makes by itself. With 0, the destination's "
		 "attributes govern fully."},
	{FIELD(redelivery_delay_ms), ATTRIBUTE_INTEGER, .highest = DAY_MS, .default_text = "1000",
	 .help = "Delay before each redelivery that the client makes by itself."},
};

/* A host goes into the URL unescaped, so it must not be able to inject options. */
static bool check_address(struct slice text, struct status *status)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-:";
	struct slice shown = text_excerpt(text);
	struct endpoint endpoint;

	slice_take_prefix(&text, "tcp://");
	if (!endpoint_parse(text, &endpoint, status))
		return false;
	return !endpoint.host[strspn(endpoint.host, allowed)] ||
	       status_fail(status, STATUS_INVALID,
			   "The host in \"%.*s\" may have only letters, digits, dots and hyphens.",
			   SLICE_ARGS(shown));
}

static bool check(const void *values, struct status *status)
{
	const struct factory_attributes *attributes = values;
	struct slice addresses = slice_of(attributes->addresses);

	for (struct slice address; endpoint_next(&addresses, &address);) {
		if (!check_address(address, status)) {
			status_prefix(status, "addresses: ");
			return false;
		}
	}
	return attributes->reconnect_delay_ms <= attributes->reconnect_max_delay_ms ||
	       status_fail(status, STATUS_INVALID,
			   "reconnect_delay_ms is above reconnect_max_delay_ms; lower the one or "
			   "raise the other.");
}

const struct schema factory_schema = {.table = table, .count = COUNT_OF(table), .check = check};

bool factory_check_name(struct slice name, struct status *status)
{
	if (!name_check(name, "The factory's name", status))
		return false;
	return (!slice_has(name, ',') && slice_trim(name).length == name.length) ||
	       status_fail(status, STATUS_INVALID,
			   "JNDI cannot bind a factory whose name has a comma, or a space at "
			   "either end; leave that out.");
}

static void add_addresses(struct buffer *out, const struct factory_attributes *attributes,
			  const struct factory_default_address *own)
{
	struct slice rest = slice_of(attributes->addresses);
	struct endpoint endpoint;
	struct status unused;
	struct slice address;
	bool tls = attributes->tls == true;

	if (!endpoint_next(&rest, &address)) {
		rest = buffer_slice(&own->text);
		endpoint_next(&rest, &address);
		tls = own->tls;
	}
	for (const char *comma = "";; comma = ",") {
		slice_take_prefix(&address, "tcp://");
		if (endpoint_parse(address, &endpoint, &unused))
			buffer_printf(
				out, strchr(endpoint.host, ':') ? "%s%s://[%s]:%s" : "%s%s://%s:%s",
				comma, tls ? "ssl" : "tcp", endpoint.host, endpoint.port);
		if (!attributes->reconnect || !endpoint_next(&rest, &address))
			return;
	}
}

void factory_add_url(struct buffer *out, const struct factory *factory,
		     const struct factory_default_address *own)
{
	const struct factory_attributes *attributes = &factory->attributes;

	buffer_add_string(out, attributes->reconnect ? "failover:(" : "");
	add_addresses(out, attributes, own);
	if (attributes->reconnect)
		buffer_printf(out,
			      ")?initialReconnectDelay=%" PRId64 "&maxReconnectDelay=%" PRId64
			      "&maxReconnectAttempts=%" PRId64,
			      attributes->reconnect_delay_ms, attributes->reconnect_max_delay_ms,
			      attributes->reconnect_attempts);
	buffer_printf(out, "%cjms.redeliveryPolicy.maximumRedeliveries=%" PRId64,
		      attributes->reconnect ? '&' : '?', attributes->max_redeliveries);
	if (attributes->max_redeliveries)
		buffer_printf(out,
			      "&jms.redeliveryPolicy.initialRedeliveryDelay=%" PRId64
			      "&jms.redeliveryPolicy.redeliveryDelay=%" PRId64,
			      attributes->redelivery_delay_ms, attributes->redelivery_delay_ms);
	if (attributes->prefetch != NO_LIMIT)
		buffer_printf(out, "&jms.prefetchPolicy.all=%" PRId64, attributes->prefetch);
}

/* Java reads the file as Latin-1, so everything outside ASCII is written as \uXXXX. */
static void add_escaped(struct buffer *out, struct slice text)
{
	while (text.length) {
		uint32_t point = 0xfffd;
		size_t length = text_character(text, &point);

		if (point > 0xffff)
			buffer_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (point >> 10),
				      0xdc00 + (point & 0x3ff));
		else if (point < ' ' || point > '~')
			buffer_printf(out, "\\u%04x", point);
		else
			buffer_printf(out, strchr("\\ =:#!", (int)point) ? "\\%c" : "%c",
				      (int)point);
		text = slice_skip(text, MAX(length, 1));
	}
}

static bool has_default_name(const struct factory *factory)
{
	return strcmp(factory->name, DEFAULT_NAME) == 0;
}

void factory_add_jndi(struct buffer *out, const struct factory *factory,
		      const struct factory_default_address *own)
{
	buffer_add_string(out, "java.naming.factory.initial=org.apache.activemq.jndi."
			       "ActiveMQInitialContextFactory\njava.naming.provider.url=");
	factory_add_url(out, factory, own);
	buffer_add_string(out, "\nconnectionFactoryNames=");
	add_escaped(out, slice_of(factory->name));
	buffer_add_string(out, has_default_name(factory) ? "\n" : "," DEFAULT_NAME "\n");
	if (factory->attributes.xa)
		buffer_add_string(out, "xa=true\n");
	if (*factory->attributes.client_id) {
		buffer_add_string(out, "clientID=");
		add_escaped(out, slice_of(factory->attributes.client_id));
		buffer_add_byte(out, '\n');
	}
	buffer_add_byte(out, '\n');
}

static void add_binding_line(struct buffer *out, struct address address, bool with_type)
{
	const char *type = destination_type_names[address.type];

	buffer_printf(out, "%s.%s%s", type, with_type ? type : "", with_type ? "/" : "");
	add_escaped(out, address.name);
	buffer_add_byte(out, '=');
	add_escaped(out, address.name);
	buffer_add_byte(out, '\n');
}

void factory_add_binding(struct buffer *out, const struct factory *factory, struct address address,
			 bool taken)
{
	struct slice name = address.name;

	/* The client would misread such a name, or refuse the whole file. */
	if (slice_has(name, '?') || slice_has(name, ',') || slice_trim(name).length != name.length)
		return;
	add_binding_line(out, address, true);
	taken |= slice_is(name, factory->name) || slice_is(name, DEFAULT_NAME) ||
		 slice_take_prefix(&name, "queue/") || slice_take_prefix(&name, "topic/");
	if (!taken)
		add_binding_line(out, address, false);
}
