/*
 * The options and kinds of message that ActiveMQ's clients send over OpenWire. Any thread.
 */
#include "proto/openwire/openwire.h"

static const struct idiom rows[] = {
	{"Destination option", "consumer.prefetchSize", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "The prefetch. With 0, the consumer pulls."},
	{"Destination option", "consumer.selector", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "A [selector](selectors.md)."},
	{"Destination option", "consumer.exclusive", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "An [exclusive](rules.md#consumers) consumer."},
	{"Destination option", "consumer.priority", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "The [rank](rules.md#consumers) of the consumer."},
	{"Destination option", "consumer.noLocal", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "Leaves out the connection's own messages."},
	{"Destination option", "consumer.retroactive", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "A [retroactive](routing.md#retroactive-consumers) consumer."},
	{"Destination option", "consumer.optimizedAcknowledge", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "Acknowledges in batches. An ordered queue refuses it."},
	{"Destination option", "consumer.dispatchAsync", FROM_ACTIVEMQ, IDIOM_HARMLESS,
	 "The broker never waits for one consumer."},
	{"Destination option", "consumer.noRangeAcks", FROM_ACTIVEMQ, IDIOM_HARMLESS,
	 "The broker takes both kinds of acknowledgement."},
	{"Destination option", "consumer.maximumPendingMessageLimit", FROM_ACTIVEMQ, IDIOM_HARMLESS,
	 "Without a policy, ActiveMQ ignores it too. The topic's `non_durable_max_messages` "
	 "decides."},
	{"Destination option", "consumer.networkSubscription", FROM_ACTIVEMQ, IDIOM_REFUSED,
	 "use a bridge"},
	{"Destination option", "producer.windowSize", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "Bounds the unconfirmed sends."},
	{"Destination option", "producer.dispatchAsync", FROM_ACTIVEMQ, IDIOM_HARMLESS,
	 "ActiveMQ ignores it too."},
	{"Call", "destroyDestination", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "Deletes the destination and its messages, unless it has a consumer. It needs the right "
	 "`manage`."},
	{"Call", "getDestinationSource", FROM_ACTIVEMQ, IDIOM_HONOURED,
	 "Lists destinations from the [advisories](advisories.md)."},
	{"Message", "BlobMessage", FROM_ACTIVEMQ, IDIOM_REFUSED,
	 "send the bytes, or their URL as text"},
	{"Connection", "networkConnector", FROM_ACTIVEMQ, IDIOM_REFUSED, "use a bridge"},
};

const struct idiom_table openwire_idioms = {
	.title = "OpenWire",
	.introduction = "The client library reads the options of its URL and of a destination's "
			"name. These are the ones that reach the broker.",
	.rows = rows,
	.count = COUNT_OF(rows),
};
