/*
 * Recommends the settings that match the broker's name, <transportConnectors> and <systemUsage>.
 * Any thread.
 */

#include "admin/convert/parts.h"
#include "base/limits.h"
#include "base/text.h"
#include "format/keywords.h"
#include "format/quantity.h"
#include "format/url.h"

enum {
	/* The default of the attribute `max_message_bytes`. */
	DESTINATION_MESSAGE_BYTES = 64 * MIB,
	/* ActiveMQ's limit is on messages alone, and a small one would starve a whole broker. */
	MIN_MEMORY_BYTES = 256 * MIB,
};

/* What the connectors add up to, since Penstock has one set of limits for all of its ports. */
struct connector_totals {
	struct buffer plain_addresses;
	struct buffer tls_addresses;
	size_t count;
	size_t limited_count; /* of those with maximumConnections */
	int64_t connections;
	int64_t frame_bytes;
};

static void recommend_number(struct conversion *conversion, struct xml_place place, const char *key,
			     int64_t number)
{
	struct buffer text = {0};

	if (slice_fits(slice_of(key), SLICE("*_bytes")))
		quantity_add_bytes(&text, number);
	else
		buffer_add_decimal(&text, (uint64_t)number);
	conversion_recommend(conversion, place, key, buffer_slice(&text));
	buffer_free(&text);
}

/* Reads a scheme such as stomp+nio+ssl. False if Penstock serves no such transport. */
static bool read_scheme(struct slice scheme, bool *is_tls)
{
	static const char *const served[] = {"tcp",  "nio", "auto", "stomp", "amqp",
					     "mqtt", "ws",  "ssl",  "wss",   NULL};

	*is_tls = false;
	for (struct slice rest = scheme, part; slice_next_part(&rest, '+', &part);) {
		if (keywords_find(served, part) < 0)
			return false;
		*is_tls |= slice_is(part, "ssl") || slice_is(part, "wss");
	}
	return scheme.length;
}

static void read_option(struct conversion *conversion, struct xml_place place, struct slice option,
			struct connector_totals *totals)
{
	struct slice name;
	struct slice value;
	int64_t number = 0;

	slice_cut(option, '=', &name, &value);
	slice_take_prefix(&name, "transport.");
	name = text_excerpt(name);

	bool is_count = slice_to_i64(value, &number) && number > 0;

	if (slice_is(name, "maximumConnections") && is_count) {
		totals->limited_count++;
		totals->connections += MIN(number, INT32_MAX);
	} else if (slice_is(name, "wireFormat.maxFrameSize") && is_count) {
		totals->frame_bytes = MAX(totals->frame_bytes, number);
	} else if (slice_is(name, "needClientAuth") && slice_is_any_case(value, "true")) {
		conversion_note(
			conversion, NOTE_OMITTED, place,
			"To require clients' certificates, set tls.client_ca to a PEM file of "
			"their authorities, and turn on tls.require_client_certificate.");
	} else if (name.length && !slice_is(name, "needClientAuth")) {
		conversion_note(
			conversion, NOTE_OMITTED, place,
			"A port takes no options, so \"%.*s\" is left out; look for a setting "
			"that does the same.",
			SLICE_ARGS(name));
	}
}

static void read_connector(struct conversion *conversion, struct xml_element *connector,
			   struct connector_totals *totals)
{
	struct xml_place place = AT(connector, "uri");
	struct slice uri = conversion_required(conversion, place);
	struct xml_attribute *name = xml_find_attribute(connector, "name");
	struct endpoint endpoint;
	struct slice options;
	struct status refusal;
	bool is_tls;

	if (name)
		name->is_taken = true;
	if (!uri.data)
		return;
	slice_cut(slice_trim(uri), '?', &uri, &options);

	struct url url = url_split(uri);

	if (!read_scheme(url.scheme, &is_tls)) {
		conversion_note(
			conversion, NOTE_OMITTED, place,
			"Penstock does not serve this transport; have its clients use TCP or a "
			"WebSocket on a port of listen.messaging.");
		return;
	}
	struct buffer *addresses = is_tls ? &totals->tls_addresses : &totals->plain_addresses;

	if (url_endpoint(&url, "61616", &endpoint, &refusal))
		buffer_printf(addresses, "%s%.*s", addresses->length ? ", " : "",
			      SLICE_ARGS(url.address));
	else
		conversion_omit(conversion, place, &refusal);
	totals->count++;
	for (struct slice option; slice_next_part(&options, '&', &option);)
		read_option(conversion, place, option, totals);
}

static void read_connectors(struct conversion *conversion, struct xml_element *connectors)
{
	struct xml_place place = AT(connectors, NULL);
	struct connector_totals totals = {0};

	xml_each(connector, connectors)
		if (xml_take_if(connector, "transportConnector"))
			read_connector(conversion, connector, &totals);
	if (totals.count)
		conversion_note(conversion, NOTE_CHANGED, place,
				"A port has no name and no protocol of its own, and accepts every "
				"protocol; clients keep their addresses.");
	if (totals.plain_addresses.length)
		conversion_recommend(conversion, place, "listen.messaging",
				     buffer_slice(&totals.plain_addresses));
	if (totals.tls_addresses.length)
		conversion_recommend(conversion, place, "listen.messaging_tls",
				     buffer_slice(&totals.tls_addresses));
	if (totals.count && totals.limited_count >= totals.count)
		recommend_number(conversion, place, "limits.connections", totals.connections);
	else if (totals.limited_count)
		conversion_note(
			conversion, NOTE_OMITTED, place,
			"Only some ports have maximumConnections; set limits.connections, which "
			"is for all ports together.");
	if (totals.frame_bytes)
		recommend_number(conversion, place, "limits.message_bytes", totals.frame_bytes);
	if (totals.frame_bytes > DESTINATION_MESSAGE_BYTES)
		conversion_note(
			conversion, NOTE_CHANGED, place,
			"A destination takes bodies of up to 64 MiB, whatever maxFrameSize was; "
			"for larger ones, raise max_message_bytes in a policy.");
	buffer_free(&totals.plain_addresses);
	buffer_free(&totals.tls_addresses);
}

/* Reads the `limit` of <NAME><NAME/></NAME>, and leaves its place in `place`. 0 if it has none. */
static int64_t read_usage(struct conversion *conversion, struct xml_element *system,
			  const char *name, struct xml_place *place)
{
	int64_t bytes = 0;

	*place = AT(xml_take_child(xml_take_child(system, name), name), "limit");

	struct slice text = conversion_text(conversion, *place);

	if (text.data && !quantity_read_bytes(slice_trim(text), &bytes))
		conversion_note(conversion, NOTE_OMITTED, *place,
				"The value is not a number; correct it, and convert again.");
	return bytes;
}

static void read_system_usage(struct conversion *conversion, struct xml_element *system)
{
	struct xml_place place;
	int64_t bytes = read_usage(conversion, system, "storeUsage", &place);

	if (bytes)
		recommend_number(conversion, place, "limits.disk_bytes", bytes);
	bytes = read_usage(conversion, system, "memoryUsage", &place);
	if (bytes >= MIN_MEMORY_BYTES)
		recommend_number(conversion, place, "limits.memory_bytes", bytes);
	else if (bytes)
		conversion_note(
			conversion, NOTE_OMITTED, place,
			"Penstock keeps waiting messages on disk, and uses at most half of the "
			"machine's memory; limits.memory_bytes sets another bound.");
}

void convert_settings(struct conversion *conversion, struct xml_element *broker)
{
	struct slice name = conversion_text(conversion, AT(broker, "brokerName"));

	if (name.length && !slice_is(name, "localhost"))
		conversion_recommend(conversion, AT(broker, "brokerName"), "node.name", name);
	read_connectors(conversion, xml_take_child(broker, "transportConnectors"));
	read_system_usage(conversion,
			  xml_take_child(xml_take_child(broker, "systemUsage"), "systemUsage"));
	if (conversion->idle_ms)
		recommend_number(conversion, AT(broker, NULL), "destinations.idle_ms",
				 conversion->idle_ms);
}
