/* The exchange of WireFormatInfo, in which each option takes the lesser of two offers. */
#include "base/limits.h"
#include "base/version.h"
#include "broker/primitives.h"
#include "proto/openwire/client.h"

enum {
	/* The client evicts until a hundred are free, so this leaves it about 150. */
	CACHE_PLACES = 256,
	/* What the client takes a size of 0 for. */
	LARGEST_CACHE_PLACES = INT16_MAX / 2,
	INACTIVITY_MS = 30000,
	SHORTEST_BEAT_MS = 10,
	FIRST_JAKARTA_RELEASE = 6,
};

struct offer {
	bool tight;
	bool cache;
	int64_t cache_places;
	int64_t inactivity_ms;
	bool jakarta;
	bool java;
};

size_t ow_max_frame_bytes(const struct ow_client *client)
{
	return client->options->message_bytes + 4 * LIMIT_HEAD_BYTES;
}

static bool is_jakarta_release(struct value version)
{
	struct slice major;
	struct slice rest;
	uint64_t number;

	return version.type == VALUE_STRING && slice_cut(version.text, '.', &major, &rest) &&
	       slice_to_u64(major, &number) && number >= FIRST_JAKARTA_RELEASE;
}

static void read_option(struct offer *offer, struct slice name, struct value value)
{
	bool on = value.type == VALUE_BOOLEAN && value.integer;

	if (slice_is(name, "TightEncodingEnabled"))
		offer->tight = on;
	else if (slice_is(name, "CacheEnabled"))
		offer->cache = on;
	else if (slice_is(name, "CacheSize"))
		value_to_integer(value, &offer->cache_places);
	else if (slice_is(name, "MaxInactivityDuration"))
		value_to_integer(value, &offer->inactivity_ms);
	else if (slice_is(name, "ProviderName"))
		offer->java = value.type == VALUE_STRING && slice_is(value.text, "ActiveMQ");
	else if (slice_is(name, "ProviderVersion"))
		offer->jakarta = is_jakarta_release(value);
}

static bool read_offer(struct slice options, struct offer *offer)
{
	struct reader reader = reader_of(options);
	struct buffer name = {0};
	struct buffer text = {0};

	for (uint32_t left = primitive_read_count(&reader); left && !reader.failed; left--) {
		struct slice option = primitive_read_name(&reader, &name);

		read_option(offer, option, primitive_read(&reader, &text));
	}
	buffer_free(&name);
	buffer_free(&text);
	return !reader.failed;
}

static void send_offer(struct ow_client *client, int64_t inactivity_ms)
{
	const struct property options[] = {
		{SLICE("TightEncodingEnabled"), value_boolean(true)},
		{SLICE("CacheEnabled"), value_boolean(true)},
		{SLICE("CacheSize"), {VALUE_INT, .integer = CACHE_PLACES}},
		{SLICE("TcpNoDelayEnabled"), value_boolean(true)},
		{SLICE("StackTraceEnabled"), value_boolean(false)},
		{SLICE("SizePrefixDisabled"), value_boolean(false)},
		{SLICE("MaxFrameSize"), value_long((int64_t)ow_max_frame_bytes(client))},
		{SLICE("MaxInactivityDuration"), value_long(INACTIVITY_MS)},
		/* So spelled. The client sends no beat before this has passed. */
		{SLICE("MaxInactivityDurationInitalDelay"), value_long(inactivity_ms / 3)},
		{SLICE("ProviderName"), value_string(SLICE("Penstock"))},
		{SLICE("ProviderVersion"), value_string(SLICE(PENSTOCK_VERSION))},
	};
	struct buffer encoded = {0};

	buffer_add_big_endian(&encoded, COUNT_OF(options), 4);
	for (size_t i = 0; i < COUNT_OF(options); i++)
		primitive_add_named(&encoded, options[i], SPELLING_JAVA);
	ow_send(client,
		&(struct ow_wire_format_info){{.type = OW_WIRE_FORMAT_INFO},
					      SLICE("ActiveMQ"),
					      OW_VERSION,
					      buffer_slice(&encoded)}
			 .base,
		NULL);
	buffer_free(&encoded);
}

/* XA takes two connections for one resource manager if they were given the same id. */
static void send_broker_info(struct ow_client *client)
{
	struct buffer name = {0};

	buffer_printf(&name, "ID:penstock-%s", broker_identity(client->options->broker));

	struct ow_broker_id id = {{.type = OW_BROKER_ID}, buffer_slice(&name)};

	ow_send(client,
		&(struct ow_broker_info){
			{.type = OW_BROKER_INFO}, &id, SLICE(""), .name = SLICE("penstock")}
			 .base,
		NULL);
	buffer_free(&name);
}

bool ow_negotiate(struct ow_client *client, const struct ow_wire_format_info *offered,
		  struct status *status)
{
	struct offer offer = {0};

	if (offered->version < 1 || !read_offer(offered->options, &offer) || offer.cache_places < 0)
		return status_fail(status, STATUS_INVALID,
				   "The WireFormatInfo is malformed; offer a version from 1 up, "
				   "and a map of options.");

	int64_t inactivity_ms = MAX(MIN(offer.inactivity_ms, INACTIVITY_MS), 0);
	struct ow_format format = {MIN(offered->version, OW_VERSION), .tight = offer.tight};

	if (offer.cache)
		format.cache_places = offer.cache_places
					      ? (size_t)MIN(offer.cache_places, CACHE_PLACES)
					      : LARGEST_CACHE_PLACES;
	send_offer(client, inactivity_ms);
	client->decoder.format = client->encoder.format = format;
	client->jakarta = offer.jakarta;
	client->spelling = offer.java ? SPELLING_PLAIN : SPELLING_JAVA;
	client->phase = OW_GREETING;
	send_broker_info(client);
	if (inactivity_ms)
		client->transport->keep_alive(client->transport,
					      MAX(inactivity_ms / 3, SHORTEST_BEAT_MS),
					      inactivity_ms + inactivity_ms / 2);
	return true;
}
