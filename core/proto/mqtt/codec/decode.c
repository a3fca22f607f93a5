#include "proto/mqtt/codec/decode.h"

#include "base/text.h"
#include "message/mqtt/names.h"

enum {
	QOS_MASK = 3,
	BRIDGE_VERSION = 0x80,
};

enum connect_flag {
	CONNECT_RESERVED = 1 << 0,
	CONNECT_CLEAN_START = 1 << 1,
	CONNECT_WILL = 1 << 2,
	CONNECT_WILL_QOS_SHIFT = 3,
	CONNECT_WILL_RETAIN = 1 << 5,
	CONNECT_PASSWORD = 1 << 6,
	CONNECT_USER = 1 << 7,
};

enum subscription_option {
	OPTION_NO_LOCAL = 1 << 2,
	OPTION_RETAIN_AS_PUBLISHED = 1 << 3,
	OPTION_RETAIN_HANDLING_SHIFT = 4,
	OPTION_RESERVED = 3 << 6,
};

static bool refuse_as_malformed(enum mqtt_type type, struct mqtt_fault *fault)
{
	return mqtt_fault(fault, REASON_MALFORMED,
			  "A %s is too short or too long, or has text that is not UTF-8 or holds a "
			  "NUL; check the client.",
			  mqtt_type_names[type]);
}

static bool check_end(const struct reader *reader, enum mqtt_type type, struct mqtt_fault *fault)
{
	return (!reader->failed && !reader_has_more(reader)) || refuse_as_malformed(type, fault);
}

static bool read_properties(struct reader *reader, enum mqtt_version version, enum mqtt_type type,
			    struct mqtt_properties *properties, struct mqtt_fault *fault)
{
	return version < MQTT_5 || mqtt_read_properties(reader, type, properties, fault);
}

static bool read_packet_id(struct reader *reader, enum mqtt_type type, uint16_t *packet_id,
			   struct mqtt_fault *fault)
{
	*packet_id = mqtt_read_u16(reader);
	if (reader->failed)
		return refuse_as_malformed(type, fault);
	return *packet_id ||
	       mqtt_fault(fault, REASON_PROTOCOL_ERROR, "A %s has the packet id 0; count from 1.",
			  mqtt_type_names[type]);
}

/* MQTT 3.1 reserves no flags, and marks any packet that it repeats as a duplicate. */
bool mqtt_check_flags(const struct mqtt_packet *packet, enum mqtt_version version,
		      struct mqtt_fault *fault)
{
	return packet->type == MQTT_PUBLISH || version == MQTT_3_1 ||
	       packet->flags == mqtt_fixed_flags(packet->type) ||
	       mqtt_fault(fault, REASON_MALFORMED, "A %s has reserved flags set; check the client.",
			  mqtt_type_names[packet->type]);
}

static bool has_wildcard(struct slice text)
{
	return slice_has(text, '+') || slice_has(text, '#');
}

static bool check_topic_name(struct slice name, enum mqtt_reason reason, struct mqtt_fault *fault)
{
	struct slice shown = text_excerpt(name);

	return (name.length && !has_wildcard(name)) ||
	       mqtt_fault(
		       fault, reason,
		       "The topic \"%.*s\" is empty or has a wildcard; name one topic, without + "
		       "and #.",
		       SLICE_ARGS(shown));
}

static bool check_publication(const struct mqtt_publication *publication, struct mqtt_fault *fault)
{
	const struct mqtt_properties *properties = &publication->properties;
	struct slice topic = publication->topic;

	if (mqtt_has(properties, PROPERTY_RESPONSE_TOPIC) &&
	    !check_topic_name(mqtt_bytes(properties, PROPERTY_RESPONSE_TOPIC),
			      REASON_PROTOCOL_ERROR, fault))
		return false;
	return (!topic.length && mqtt_has(properties, PROPERTY_TOPIC_ALIAS)) ||
	       check_topic_name(topic,
				topic.length ? REASON_TOPIC_NAME_INVALID : REASON_PROTOCOL_ERROR,
				fault);
}

static bool read_version(struct reader *reader, struct connect_packet *connect,
			 struct mqtt_fault *fault)
{
	struct slice name = mqtt_read_binary(reader);
	uint8_t byte = reader_byte(reader);
	unsigned level = byte & ~(unsigned)BRIDGE_VERSION;

	if (reader->failed || (!slice_is(name, "MQTT") && !slice_is(name, "MQIsdp")))
		return mqtt_fault(fault, REASON_MALFORMED,
				  "The first packet looks like a CONNECT, but does not name MQTT; "
				  "check the client's protocol.");
	if (slice_is(name, "MQTT") ? level != MQTT_3_1_1 && level != MQTT_5 : level != MQTT_3_1)
		return mqtt_fault(fault, REASON_UNSUPPORTED_VERSION,
				  "The client asks for level %u of MQTT; use 3.1, 3.1.1 or 5.",
				  level);
	connect->version = (enum mqtt_version)level;
	connect->is_bridge = byte & BRIDGE_VERSION;
	return true;
}

static bool read_connect_flags(uint8_t flags, struct connect_packet *connect,
			       struct mqtt_fault *fault)
{
	connect->clean_start = flags & CONNECT_CLEAN_START;
	connect->has_will = flags & CONNECT_WILL;
	connect->will.qos = (enum qos)(flags >> CONNECT_WILL_QOS_SHIFT & QOS_MASK);
	connect->will.retain = flags & CONNECT_WILL_RETAIN;

	bool has_unused_flags = flags & CONNECT_RESERVED ||
				(!connect->has_will && (connect->will.qos || connect->will.retain));

	if (connect->will.qos >= QOS_COUNT || (connect->version > MQTT_3_1 && has_unused_flags))
		return mqtt_fault(fault, REASON_MALFORMED,
				  "The flags of the CONNECT are 0x%02X, which MQTT forbids; check "
				  "the client's will.",
				  flags);
	return connect->version == MQTT_5 || flags & CONNECT_USER || !(flags & CONNECT_PASSWORD) ||
	       mqtt_fault(fault, REASON_MALFORMED,
			  "The CONNECT has a password and no user name; give both.");
}

/* MQTT 3.1 lets a CONNECT end before the user name or password that its flags announce. */
static bool omits_rest(const struct reader *reader, const struct connect_packet *connect)
{
	return connect->version == MQTT_3_1 && !reader_has_more(reader);
}

bool mqtt_decode_connect(struct slice body, struct connect_packet *connect,
			 struct mqtt_fault *fault)
{
	struct reader reader = reader_of(body);

	*connect = (struct connect_packet){0};
	if (!read_version(&reader, connect, fault))
		return false;

	uint8_t flags = reader_byte(&reader);

	connect->keep_alive_s = mqtt_read_u16(&reader);
	if (!read_connect_flags(flags, connect, fault) ||
	    !read_properties(&reader, connect->version, MQTT_CONNECT, &connect->properties, fault))
		return false;
	connect->client_id = mqtt_read_string(&reader);
	if (connect->has_will) {
		if (!read_properties(&reader, connect->version, MQTT_WILL,
				     &connect->will.properties, fault))
			return false;
		connect->will.topic = mqtt_read_string(&reader);
		connect->will.payload = mqtt_read_binary(&reader);
	}
	if (flags & CONNECT_USER && !omits_rest(&reader, connect))
		connect->user = mqtt_read_string(&reader);
	if (flags & CONNECT_PASSWORD && !omits_rest(&reader, connect))
		connect->password = mqtt_read_binary(&reader);
	if (mqtt_has(&connect->properties, PROPERTY_AUTHENTICATION_DATA) &&
	    !mqtt_has(&connect->properties, PROPERTY_AUTHENTICATION_METHOD))
		return mqtt_fault(fault, REASON_PROTOCOL_ERROR,
				  "The CONNECT has authentication data and no method; give both.");
	return check_end(&reader, MQTT_CONNECT, fault) &&
	       (!connect->has_will || check_publication(&connect->will, fault));
}

bool mqtt_decode_publish(const struct mqtt_packet *packet, enum mqtt_version version,
			 struct mqtt_publication *publication, struct mqtt_fault *fault)
{
	struct reader reader = reader_of(packet->body);

	*publication = (struct mqtt_publication){
		.qos = (enum qos)(packet->flags >> PUBLISH_QOS_SHIFT & QOS_MASK),
		.retain = packet->flags & PUBLISH_RETAIN,
		.topic = mqtt_read_string(&reader),
	};
	if (publication->qos >= QOS_COUNT || (!publication->qos && packet->flags & PUBLISH_DUP))
		return mqtt_fault(fault, REASON_MALFORMED,
				  "A PUBLISH has QoS 3, or is a duplicate with QoS 0; check the "
				  "client.");
	if (reader.failed)
		return refuse_as_malformed(MQTT_PUBLISH, fault);
	if ((publication->qos &&
	     !read_packet_id(&reader, MQTT_PUBLISH, &publication->packet_id, fault)) ||
	    !read_properties(&reader, version, MQTT_PUBLISH, &publication->properties, fault))
		return false;
	publication->payload = reader.rest;
	return check_publication(publication, fault);
}

/* The reason codes that the specification lists for a type of packet, a byte each. */
static struct slice reasons_of(enum mqtt_type type)
{
	switch (type) {
	case MQTT_PUBACK:
	case MQTT_PUBREC:
		return SLICE("\x00\x10\x80\x83\x87\x90\x91\x97\x99");
	case MQTT_PUBREL:
	case MQTT_PUBCOMP:
		return SLICE("\x00\x92");
	case MQTT_AUTH:
		return SLICE("\x00\x18\x19");
	default:
		return SLICE("\x00\x04\x80\x81\x82\x83\x87\x89\x8b\x8c\x8d\x8e\x8f\x90\x93"
			     "\x94\x95\x96\x97\x98\x99\x9a\x9b\x9c\x9d\x9e\x9f\xa0\xa1\xa2");
	}
}

static bool check_reason(enum mqtt_type type, uint8_t reason, struct mqtt_fault *fault)
{
	return slice_has(reasons_of(type), (char)reason) ||
	       mqtt_fault(fault, REASON_PROTOCOL_ERROR,
			  "A %s cannot have the reason code 0x%02X; check the client.",
			  mqtt_type_names[type], reason);
}

bool mqtt_decode_answer(const struct mqtt_packet *packet, enum mqtt_version version,
			struct mqtt_answer *answer, struct mqtt_fault *fault)
{
	struct reader reader = reader_of(packet->body);

	*answer = (struct mqtt_answer){0};
	if (packet->type < MQTT_SUBSCRIBE &&
	    !read_packet_id(&reader, packet->type, &answer->packet_id, fault))
		return false;
	if (version == MQTT_5 && reader_has_more(&reader))
		answer->reason = reader_byte(&reader);
	return (!reader_has_more(&reader) ||
		read_properties(&reader, version, packet->type, &answer->properties, fault)) &&
	       check_end(&reader, packet->type, fault) &&
	       check_reason(packet->type, answer->reason, fault);
}

/* Returns the byte of options. */
static uint8_t read_filter(struct filters_packet *filters, struct requested_filter *filter)
{
	filter->text = mqtt_read_string(&filters->filters);

	uint8_t options = filters->has_options ? reader_byte(&filters->filters) : 0;

	filter->qos = (enum qos)(options & QOS_MASK);
	filter->no_local = options & OPTION_NO_LOCAL;
	filter->retain_as_published = options & OPTION_RETAIN_AS_PUBLISHED;
	filter->retain_handling = options >> OPTION_RETAIN_HANDLING_SHIFT & QOS_MASK;
	return options;
}

bool mqtt_next_filter(struct filters_packet *filters, struct requested_filter *filter)
{
	if (!reader_has_more(&filters->filters))
		return false;
	read_filter(filters, filter);
	return true;
}

static bool check_next_filter(struct filters_packet *filters, enum mqtt_version version,
			      struct mqtt_fault *fault)
{
	enum {
		RETAIN_HANDLINGS = 3
	};
	struct requested_filter filter;
	uint8_t options = read_filter(filters, &filter);
	bool is_reserved = options & (version == MQTT_5 ? OPTION_RESERVED : ~QOS_MASK);

	if (is_reserved || filter.qos >= QOS_COUNT || filter.retain_handling >= RETAIN_HANDLINGS)
		return mqtt_fault(fault, is_reserved ? REASON_MALFORMED : REASON_PROTOCOL_ERROR,
				  "A filter has the options 0x%02X, which MQTT forbids; check the "
				  "client.",
				  options);
	if (!filter.text.length && !filters->filters.failed)
		return mqtt_fault(fault, REASON_PROTOCOL_ERROR,
				  "A filter is empty; name a topic, or use # for all.");
	return !filter.no_local || !slice_take_prefix(&filter.text, SHARE_PREFIX) ||
	       mqtt_fault(fault, REASON_PROTOCOL_ERROR,
			  "A shared filter cannot have No Local; leave that out.");
}

bool mqtt_decode_filters(const struct mqtt_packet *packet, enum mqtt_version version,
			 struct filters_packet *filters, struct mqtt_fault *fault)
{
	struct reader reader = reader_of(packet->body);

	*filters = (struct filters_packet){.has_options = packet->type == MQTT_SUBSCRIBE};
	if (!read_packet_id(&reader, packet->type, &filters->packet_id, fault) ||
	    !read_properties(&reader, version, packet->type, &filters->properties, fault))
		return false;
	for (filters->filters = reader; reader_has_more(&filters->filters); filters->count++)
		if (!check_next_filter(filters, version, fault))
			return false;
	if (!check_end(&filters->filters, packet->type, fault))
		return false;
	filters->filters = reader;
	return filters->count ||
	       mqtt_fault(fault, REASON_PROTOCOL_ERROR, "A %s has no filter; give at least one.",
			  mqtt_type_names[packet->type]);
}

bool mqtt_parse_filter(struct slice text, struct slice *group, struct slice *filter,
		       struct status *status)
{
	struct slice shown = text_excerpt(text);

	*group = (struct slice){0};
	*filter = text;
	if (slice_take_prefix(&text, SHARE_PREFIX) &&
	    (!slice_cut(text, '/', group, filter) || !group->length || has_wildcard(*group)))
		return status_fail(
			status, STATUS_INVALID,
			"\"%.*s\" names no group or no filter; write $share/GROUP/FILTER.",
			SLICE_ARGS(shown));
	for (struct slice rest = *filter, level; slice_next_part(&rest, '/', &level);)
		if ((has_wildcard(level) && level.length > 1) ||
		    (slice_is(level, "#") && rest.data))
			return status_fail(
				status, STATUS_INVALID,
				"In the filter \"%.*s\", + or # does not fill a level, or "
				"# is not last; write it like a/+/c or a/#.",
				SLICE_ARGS(shown));
	return true;
}
