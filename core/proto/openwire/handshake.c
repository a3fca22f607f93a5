/*
 * The exchange of WireFormatInfo, and detection of the client library. Loop thread. Each option is
 * negotiated to the lesser of the two sides' values.
 */
#include "base/limits.h"
#include "base/version.h"
#include "message/java_values.h"
#include "proto/openwire/client.h"

enum {
	/* The client evicts until 100 entries are free, which leaves it about 150 in use. */
	CACHE_SIZE = 256,
	/* The size that the client assumes for a CacheSize of 0. */
	LARGEST_CACHE_SIZE = INT16_MAX / 2,
	INACTIVITY_MS = 30000,
	MIN_HEART_BEAT_MS = 10,
	FIRST_JAKARTA_RELEASE = 6,
	FIRST_VERSION_WITH_CAUSE = 7, /* of a MessageAck */
	FIRST_VERSION_WITH_TEXT_VIEW = 10,
};

/* Client libraries, which differ in how they read strings and message ids. */
enum library {
	LIBRARY_UNNAMED,
	LIBRARY_OTHER, /* such as NMS, for .NET */
	LIBRARY_JAVA,
	LIBRARY_EARLY_JAVA, /* a release that sends no ProviderName */
	LIBRARY_CPP,
	LIBRARY_PENSTOCK,
};

struct peer_format {
	bool tight;
	bool cache;
	int64_t cache_size;
	int64_t inactivity_ms;
	bool jakarta;
	enum library library;
	bool has_max_frame_size;
	bool has_misspelled_delay;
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

static enum library library_named(struct value name)
{
	struct slice text = name.type == VALUE_STRING ? name.text : (struct slice){0};

	if (slice_is(text, "ActiveMQ"))
		return LIBRARY_JAVA;
	if (slice_is(text, "activemq-cpp"))
		return LIBRARY_CPP;
	return slice_is(text, "libpenstock") ? LIBRARY_PENSTOCK : LIBRARY_OTHER;
}

/*
 * The C++ client sends ProviderName only from 3.9.4 on. It and the Java client alone send the
 * misspelled delay option, and only the Java client offers a cache or a maximum frame size.
 */
static enum library library_of(const struct peer_format *peer)
{
	if (peer->library != LIBRARY_UNNAMED)
		return peer->library;
	if (!peer->has_misspelled_delay)
		return LIBRARY_OTHER;
	return peer->cache || peer->has_max_frame_size ? LIBRARY_EARLY_JAVA : LIBRARY_CPP;
}

static void adapt_to_library(struct ow_client *client, const struct peer_format *peer, int version)
{
	enum library library = library_of(peer);
	bool shows_text_view = library != LIBRARY_CPP && library != LIBRARY_OTHER &&
			       version >= FIRST_VERSION_WITH_TEXT_VIEW;

	client->jakarta = peer->jakarta;
	client->defers_advisories = library == LIBRARY_JAVA;
	client->string_encoding = library == LIBRARY_JAVA  ? STRING_ENCODING_UTF8
				  : library == LIBRARY_CPP ? STRING_ENCODING_BYTES
							   : STRING_ENCODING_JAVA;
	client->keeps_id_numbers = !shows_text_view && version >= FIRST_VERSION_WITH_CAUSE;
}

static void read_option(struct peer_format *peer, struct slice name, struct value value)
{
	bool on = value.type == VALUE_BOOLEAN && value.integer;

	if (slice_is(name, "TightEncodingEnabled"))
		peer->tight = on;
	else if (slice_is(name, "CacheEnabled"))
		peer->cache = on;
	else if (slice_is(name, "CacheSize"))
		value_to_integer(value, &peer->cache_size);
	else if (slice_is(name, "MaxInactivityDuration"))
		value_to_integer(value, &peer->inactivity_ms);
	else if (slice_is(name, "ProviderName"))
		peer->library = library_named(value);
	else if (slice_is(name, "MaxFrameSize"))
		peer->has_max_frame_size = true;
	else if (slice_is(name, "MaxInactivityDurationInitalDelay"))
		peer->has_misspelled_delay = true;
	else if (slice_is(name, "ProviderVersion"))
		peer->jakarta = is_jakarta_release(value);
}

static bool read_peer_format(struct slice options, struct peer_format *peer)
{
	struct reader reader = reader_of(options);
	struct buffer name = {0};
	struct buffer text = {0};

	for (uint32_t left = java_value_read_count(&reader); left && !reader.failed; left--) {
		struct slice option = java_value_read_name(&reader, &name);

		read_option(peer, option, java_value_read(&reader, &text));
	}
	buffer_free(&name);
	buffer_free(&text);
	return !reader.failed;
}

static void send_wire_format_info(struct ow_client *client, int64_t inactivity_ms)
{
	const struct property options[] = {
		{SLICE("TightEncodingEnabled"), value_boolean(true)},
		{SLICE("CacheEnabled"), value_boolean(true)},
		{SLICE("CacheSize"), {VALUE_INT, .integer = CACHE_SIZE}},
		{SLICE("TcpNoDelayEnabled"), value_boolean(true)},
		{SLICE("StackTraceEnabled"), value_boolean(false)},
		{SLICE("SizePrefixDisabled"), value_boolean(false)},
		{SLICE("MaxFrameSize"), value_long((int64_t)ow_max_frame_bytes(client))},
		{SLICE("MaxInactivityDuration"), value_long(INACTIVITY_MS)},
		/*
		 * The misspelling is ActiveMQ's. The client sends no heart-beat during this delay.
		 */
		{SLICE("MaxInactivityDurationInitalDelay"), value_long(inactivity_ms / 3)},
		{SLICE("ProviderName"), value_string(SLICE("Penstock"))},
		{SLICE("ProviderVersion"), value_string(SLICE(PENSTOCK_VERSION))},
	};
	struct buffer encoded = {0};

	buffer_add_big_endian(&encoded, COUNT_OF(options), 4);
	for (size_t i = 0; i < COUNT_OF(options); i++)
		java_value_add_named(&encoded, options[i], STRING_ENCODING_JAVA);
	ow_send(client,
		&(struct ow_wire_format_info){
			.base.type = OW_WIRE_FORMAT_INFO,
			.magic = SLICE("ActiveMQ"),
			.version = OW_VERSION,
			.options = buffer_slice(&encoded),
		}
			 .base,
		NULL);
	buffer_free(&encoded);
}

/* The client's XAResource.isSameRM() compares the broker id, so that must be stable. */
static void send_broker_info(struct ow_client *client)
{
	struct buffer name = {0};

	buffer_printf(&name, "ID:penstock-%s", client->ops->identity(client->options->broker));

	struct ow_broker_id id = {.base.type = OW_BROKER_ID, .value = buffer_slice(&name)};

	ow_send(client,
		&(struct ow_broker_info){
			.base.type = OW_BROKER_INFO,
			.id = &id,
			.url = SLICE(""),
			.name = SLICE(BROKER_NAME),
		}
			 .base,
		NULL);
	buffer_free(&name);
}

bool ow_negotiate(struct ow_client *client, const struct ow_wire_format_info *offered,
		  struct status *status)
{
	struct peer_format peer = {0};

	if (offered->version < 1 || !read_peer_format(offered->options, &peer) ||
	    peer.cache_size < 0)
		return status_fail(status, STATUS_INVALID,
				   "The WireFormatInfo is malformed; offer a version from 1 up, "
				   "and a map of options.");

	int64_t inactivity_ms = MAX(MIN(peer.inactivity_ms, INACTIVITY_MS), 0);
	struct ow_format format = {.version = MIN(offered->version, OW_VERSION),
				   .tight = peer.tight};

	if (peer.cache)
		format.cache_size = peer.cache_size ? (size_t)MIN(peer.cache_size, CACHE_SIZE)
						    : LARGEST_CACHE_SIZE;
	send_wire_format_info(client, inactivity_ms);
	adapt_to_library(client, &peer, format.version);
	format.bytewise = client->string_encoding == STRING_ENCODING_BYTES;
	client->decoder.format = client->encoder.format = format;
	client->phase = OW_AWAITING_LOGIN;
	send_broker_info(client);
	client->transport->may_log_in_late = true;
	if (inactivity_ms)
		client->transport->keep_alive(client->transport,
					      MAX(inactivity_ms / 3, MIN_HEART_BEAT_MS),
					      inactivity_ms + inactivity_ms / 2);
	return true;
}
