/*
 * The fixed limits on input. Limits that an operator can change are settings or attributes.
 * The reference page is generated from this table.
 */
#pragma once

#define KIB 1024L
#define MIB (1024L * KIB)
#define GIB (1024L * MIB)

/* X(name, value, what it bounds) */
#define LIMITS(X)                                                                                  \
	X(NAME_BYTES, 255, "Bytes in the name of a destination, subscription, client or user")     \
	X(LIST_DESTINATIONS, 64, "Destinations in one comma-separated send")                       \
	X(PROPERTIES, 256, "Properties of one message")                                            \
	X(HEAD_BYTES, 64 * KIB, "Bytes in the headers and properties of one message or frame")     \
	X(HISTORY_HOPS, 16, "Moves remembered for one message; older ones are forgotten")          \
	X(SELECTOR_BYTES, 16 * KIB, "Bytes in a selector")                                         \
	X(SELECTOR_NESTING, 32, "Levels of nesting in a selector")                                 \
	X(LIKE_PATTERN_BYTES, 512, "Bytes in the pattern of one `LIKE`")                           \
	X(LOGIN_FRAME_BYTES, 32 * KIB, "Bytes in a frame before login")                            \
	X(HANDSHAKE_BYTES, 32 * KIB, "Bytes that a peer sends in a TLS or WebSocket handshake")    \
	X(UNAUTHENTICATED_PEERS, 1024,                                                             \
	  "TLS handshakes, and HTTP connections without a login; one more drops the oldest")       \
	X(PASSWORD_BYTES, 1024, "Bytes in a password")                                             \
	X(ACCESS_TOKEN_BYTES, 24 * KIB, "Bytes in an access token of the identity provider")       \
	X(PREFETCH, 65535, "Unacknowledged messages of one consumer; a larger request gets this")  \
	X(CONNECTION_CONSUMERS, 10000, "Consumers on one connection")                              \
	X(CONNECTION_TEMPORARIES, 10000, "Temporary destinations of one connection")               \
	X(CONNECTION_TRANSACTIONS, 1000, "Open transactions on one connection")                    \
	X(TRANSACTION_STEPS, 1000000,                                                              \
	  "Sends and acknowledgements in one transaction, and messages that one consumer has not " \
	  "acknowledged")                                                                          \
	X(CONNECTION_OBJECTS, 30000,                                                               \
	  "JMS sessions, producers and consumers, or AMQP links, on one connection")               \
	X(OPENWIRE_CACHE_BYTES, 4 * MIB,                                                           \
	  "Bytes that an OpenWire client keeps in the marshal cache")                              \
	X(AMQP_FRAME_BYTES, 32 * KIB, "Bytes in an AMQP frame; a larger message takes several")    \
	X(AMQP_SESSIONS, 1024, "AMQP sessions on one connection")                                  \
	X(AMQP_BODY_VALUES, 1000000,                                                               \
	  "Values in an AMQP body that other protocols get as a map or stream, and not as bytes")  \
	X(MQTT_CLIENT_ID_BYTES, 230, "Bytes in an MQTT client id; a comma counts as three")        \
	X(MQTT_FILTERS, 10000, "Topic filters of one MQTT session")                                \
	X(MQTT_TOPIC_ALIASES, 64, "Topic aliases of one MQTT connection, in each direction")       \
	X(MQTT_RECEIVE_MAXIMUM, 1024,                                                              \
	  "Publishes of an MQTT 5 client that are not yet acknowledged")                           \
	X(UNSTORED_TOPICS, 1000,                                                                   \
	  "Topics that are only published to and are listed; older ones are dropped")              \
	X(VALUE_NESTING, 16, "Levels of maps and lists within a body or property")                 \
	X(BRANCHES, 100000, "XA branches that the broker knows, in any state")                     \
	X(IDLE_GROUPS, 65536,                                                                      \
	  "Message groups of one queue that keep their consumer while it holds none")              \
	X(ORDERED_TAKEN, 1000,                                                                     \
	  "Messages that a consumer can pull from an ordered queue before it settles them")        \
	X(FORWARDS, 64, "Destinations in one `forward_to`")                                        \
	X(SCHEDULE_REPEATS, 1000, "Repeats of a schedule that is not endless")                     \
	X(REMEMBERED_SELECTORS, 64, "Selectors that a `selector_aware` queue remembers")           \
	X(POLICIES, 1000, "Policies")                                                              \
	X(LEASE_MESSAGES, 1000, "Messages in one lease")                                           \
	X(USERS, 10000, "Users")                                                                   \
	X(USER_TOKENS, 100, "Tokens of one user")                                                  \
	X(GROUPS, 1000, "Groups that have a role")                                                 \
	X(GRANTS, 100, "Grants of one user or token")                                              \
	X(FACTORIES, 1000, "Connection factories")                                                 \
	X(BRIDGES, 100, "Bridges")                                                                 \
	X(ALERTS, 100, "Alerts")                                                                   \
	X(DEFINITIONS_BYTES, 16 * MIB, "Bytes in the definitions file")                            \
	X(CONVERTED_BYTES, MIB, "Bytes in an `activemq.xml` and its property files together")      \
	X(XML_NESTING, 32, "Levels of nesting in an `activemq.xml`")                               \
	X(XML_ELEMENTS, 20000, "Elements in an `activemq.xml`")                                    \
	X(JSON_BYTES, MIB, "Bytes in a REST request that is not a send")                           \
	X(JSON_SEND_BYTES, 96 * MIB, "Bytes in a REST send")                                       \
	X(JSON_NESTING, 16, "Levels of nesting in JSON")                                           \
	X(JSON_VALUES, 1000000, "Values in one JSON document")                                     \
	X(SEND_BATCH, 10000, "Messages in one REST send")                                          \
	X(PAGE_ITEMS, 1000, "Items on one page of a list")                                         \
	X(JOLOKIA_REQUESTS, 1000, "Jolokia requests in one list")                                  \
	X(MBEAN_NAME_BYTES, 4 * KIB, "Bytes in the name or pattern of an MBean")                   \
	X(LIST_BODY_BYTES, 64 * KIB, "Bytes of each body in a list of messages")                   \
	X(FILTER_IDS, 10000, "Ids in one filter")                                                  \
	X(FILTER_TEXT_BYTES, 1024, "Bytes in a filter's `text`")                                   \
	X(REASON_BYTES, 1024, "Bytes in the reason for a change")                                  \
	X(IMPORT_LINE_BYTES, 192 * MIB, "Bytes in one line of an import")                          \
	X(IMPORT_FAULTS, 100, "Skipped lines of one import that are named; the rest are counted")  \
	X(REPEATED_ANSWER_BYTES, MIB, "Bytes in an answer that is kept for an `Idempotency-Key`")  \
	X(DEAD_LETTER_GROUPS, 1000, "Groups of dead letters in one answer; the rest are counted")  \
	X(EVENT_STREAMS, 256, "Open streams of `events`")                                          \
	X(EVENT_DESTINATIONS, 100, "Destinations in one event")                                    \
	X(WAIT_SECONDS, 3600, "Seconds in a request's `wait`")                                     \
	X(KEPT_MARKS, 1000, "Marks of scattered messages that a node remembers, within 16 MiB")    \
	X(NAMED_SUBSCRIPTIONS, 20,                                                                 \
	  "Subscriptions that the dry run of a deletion names; it counts all")                     \
	X(TRACE_MESSAGES, 1000,                                                                    \
	  "Messages that one look-up in the trace follows; it takes the newest")                   \
	X(TRACE_EVENTS, 10000, "Events that one look-up in the trace returns")                     \
	X(TRASH_ITEMS, 10000, "Purges, deletions and priority changes that can be undone")         \
	X(ENDED_JOBS, 1000, "Ended jobs kept; older ones are forgotten")

#define LIMIT_CONSTANT(name, value, meaning) LIMIT_##name = (value),
enum {
	LIMITS(LIMIT_CONSTANT)
};
#undef LIMIT_CONSTANT
