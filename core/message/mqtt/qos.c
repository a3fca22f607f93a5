#include "message/mqtt/qos.h"

#include "format/quantity.h"

enum qos message_qos(const struct message *message)
{
	int64_t asked;

	if (!message->headers.persistent)
		return QOS_AT_MOST_ONCE;
	return value_to_integer(properties_find(message->headers.properties, SLICE(QOS_PROPERTY)),
				&asked) &&
			       asked < QOS_EXACTLY_ONCE
		       ? QOS_AT_LEAST_ONCE
		       : QOS_EXACTLY_ONCE;
}

bool message_asks_to_be_retained(const struct message *message)
{
	struct value value = properties_find(message->headers.properties, SLICE(RETAIN_PROPERTY));
	bool truth = value.type == VALUE_BOOLEAN && value.integer;

	if (value.type == VALUE_STRING)
		quantity_read_bool(value.text, &truth);
	return truth;
}

enum qos envelope_backlog_qos(const struct envelope *envelope)
{
	const struct filter_match *match = &envelope->provenance.match;

	return match->exists ? (enum qos)match->qos
			     : MIN(message_qos(envelope->message), QOS_AT_LEAST_ONCE);
}
