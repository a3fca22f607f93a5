/*
 * The table of OpenWire's commands and their fields, in wire order. Any thread. It generates a
 * struct for each layout, and the field descriptions that drive the codec.
 */
#pragma once

#include "base/slice.h"

/* clang-format off */

/* T(constant, code, layout, name in ActiveMQ). A layout may omit a command's trailing fields. */
#define OW_TYPES(T) \
	T(WIRE_FORMAT_INFO,           1, wire_format_info,  "WireFormatInfo") \
	T(BROKER_INFO,                2, broker_info,       "BrokerInfo") \
	T(CONNECTION_INFO,            3, connection_info,   "ConnectionInfo") \
	T(SESSION_INFO,               4, session_info,      "SessionInfo") \
	T(CONSUMER_INFO,              5, consumer_info,     "ConsumerInfo") \
	T(PRODUCER_INFO,              6, producer_info,     "ProducerInfo") \
	T(TRANSACTION_INFO,           7, transaction_info,  "TransactionInfo") \
	T(DESTINATION_INFO,           8, destination_info,  "DestinationInfo") \
	T(REMOVE_SUBSCRIPTION_INFO,   9, unsubscribe_info,  "RemoveSubscriptionInfo") \
	T(KEEP_ALIVE_INFO,           10, bare,              "KeepAliveInfo") \
	T(SHUTDOWN_INFO,             11, bare,              "ShutdownInfo") \
	T(REMOVE_INFO,               12, remove_info,       "RemoveInfo") \
	T(CONTROL_COMMAND,           14, bare,              "ControlCommand") \
	T(FLUSH_COMMAND,             15, bare,              "FlushCommand") \
	T(CONNECTION_ERROR,          16, connection_error,  "ConnectionError") \
	T(CONSUMER_CONTROL,          17, consumer_control,  "ConsumerControl") \
	T(CONNECTION_CONTROL,        18, connection_control, "ConnectionControl") \
	T(PRODUCER_ACK,              19, producer_ack,      "ProducerAck") \
	T(MESSAGE_PULL,              20, message_pull,      "MessagePull") \
	T(MESSAGE_DISPATCH,          21, message_dispatch,  "MessageDispatch") \
	T(MESSAGE_ACK,               22, message_ack,       "MessageAck") \
	T(MESSAGE,                   23, message,           "Message") \
	T(BYTES_MESSAGE,             24, message,           "BytesMessage") \
	T(MAP_MESSAGE,               25, message,           "MapMessage") \
	T(OBJECT_MESSAGE,            26, message,           "ObjectMessage") \
	T(STREAM_MESSAGE,            27, message,           "StreamMessage") \
	T(TEXT_MESSAGE,              28, message,           "TextMessage") \
	T(BLOB_MESSAGE,              29, message,           "BlobMessage") \
	T(RESPONSE,                  30, response,          "Response") \
	T(EXCEPTION_RESPONSE,        31, exception_response,  "ExceptionResponse") \
	T(DATA_ARRAY_RESPONSE,       33, array_response,    "DataArrayResponse") \
	T(INTEGER_RESPONSE,          34, integer_response,  "IntegerResponse") \
	T(QUEUE,                    100, destination,       "Queue") \
	T(TOPIC,                    101, destination,       "Topic") \
	T(TEMPORARY_QUEUE,          102, destination,       "TempQueue") \
	T(TEMPORARY_TOPIC,          103, destination,       "TempTopic") \
	T(MESSAGE_ID,               110, message_id,        "MessageId") \
	T(LOCAL_TRANSACTION_ID,     111, local_id,          "LocalTransactionId") \
	T(XA_TRANSACTION_ID,        112, xa_id,             "XATransactionId") \
	T(CONNECTION_ID,            120, connection_id,     "ConnectionId") \
	T(SESSION_ID,               121, session_id,        "SessionId") \
	T(CONSUMER_ID,              122, consumer_id,       "ConsumerId") \
	T(PRODUCER_ID,              123, producer_id,       "ProducerId") \
	T(BROKER_ID,                124, broker_id,         "BrokerId")

/* L(layout, whether it starts with BaseCommand's commandId and responseRequired) */
#define OW_LAYOUTS(L) \
	L(destination, false) L(connection_id, false) L(session_id, false) L(consumer_id, false) \
	L(producer_id, false) L(broker_id, false) L(message_id, false) L(local_id, false) \
	L(xa_id, false) L(wire_format_info, false) L(bare, true) L(broker_info, true) \
	L(connection_info, true) L(session_info, true) L(consumer_info, true) \
	L(producer_info, true) L(transaction_info, true) L(destination_info, true) \
	L(unsubscribe_info, true) L(remove_info, true) L(connection_error, true) \
	L(connection_control, true) \
	L(consumer_control, true) L(producer_ack, true) L(message_pull, true) L(message, true) \
	L(message_dispatch, true) L(message_ack, true) L(response, true) \
	L(exception_response, true) L(array_response, true) L(integer_response, true)

/* The types that an object field may hold: F(family, its struct, lowest type, highest type) */
#define OW_FAMILIES(F) \
	F(DESTINATION, destination,   OW_QUEUE,                OW_TEMPORARY_TOPIC) \
	F(CONNECTION,  connection_id, OW_CONNECTION_ID,        OW_CONNECTION_ID) \
	F(SESSION,     session_id,    OW_SESSION_ID,           OW_SESSION_ID) \
	F(CONSUMER,    consumer_id,   OW_CONSUMER_ID,          OW_CONSUMER_ID) \
	F(PRODUCER,    producer_id,   OW_PRODUCER_ID,          OW_PRODUCER_ID) \
	F(BROKER,      broker_id,     OW_BROKER_ID,            OW_BROKER_ID) \
	F(MESSAGE_ID,  message_id,    OW_MESSAGE_ID,           OW_MESSAGE_ID) \
	F(MESSAGE,     message,       OW_MESSAGE,              OW_TEXT_MESSAGE) \
	F(TRANSACTION, object,        OW_LOCAL_TRANSACTION_ID, OW_XA_TRANSACTION_ID) \
	F(REMOVABLE,   object,        OW_CONNECTION_ID,        OW_PRODUCER_ID) \
	F(ANY,         object,        OW_WIRE_FORMAT_INFO,     OW_BROKER_ID)

/*
 * The fields of each layout, in order:
 *   V(kind, name, first version that has it)
 *   O(NESTED or CACHED, name, first version, family, MUST or MAY be there)
 */
#define OW_destination(V, O)   V(STRING, name, 1)
#define OW_connection_id(V, O) V(STRING, value, 1)
#define OW_broker_id(V, O)     V(STRING, value, 1)
#define OW_session_id(V, O)    V(STRING, connection, 1) V(LONG, value, 1)
#define OW_consumer_id(V, O)   V(STRING, connection, 1) V(LONG, session, 1) V(LONG, value, 1)
#define OW_producer_id(V, O)   V(STRING, connection, 1) V(LONG, value, 1) V(LONG, session, 1)
#define OW_local_id(V, O)      V(LONG, value, 1) O(CACHED, connection, 1, CONNECTION, MAY)
#define OW_xa_id(V, O)         V(INT, format, 1) V(BYTES, global, 1) V(BYTES, branch, 1)
#define OW_message_id(V, O) \
	V(STRING, text_view, 10) O(CACHED, producer, 1, PRODUCER, MAY) V(LONG, sequence, 1) \
	V(LONG, broker_sequence, 1)

#define OW_wire_format_info(V, O) V(MAGIC, magic, 1) V(INT, version, 1) V(BYTES, options, 1)
#define OW_bare(V, O)
#define OW_broker_info(V, O) \
	O(CACHED, id, 1, BROKER, MAY) V(STRING, url, 1) V(ARRAY, peers, 1) V(STRING, name, 1) \
	V(BOOL, slave, 1) V(BOOL, master, 1) V(BOOL, fault_tolerant, 1) V(BOOL, duplex, 2) \
	V(BOOL, network, 2) V(LONG, connection, 2) V(STRING, upload_url, 3) \
	V(STRING, network_properties, 3)
#define OW_connection_info(V, O) \
	O(CACHED, id, 1, CONNECTION, MUST) V(STRING, client_id, 1) V(STRING, password, 1) \
	V(STRING, user, 1) V(ARRAY, broker_path, 1) V(BOOL, master_connector, 1) \
	V(BOOL, manageable, 1) V(BOOL, client_master, 2) V(BOOL, fault_tolerant, 6) \
	V(BOOL, reconnects, 6) V(STRING, client_ip, 8)
#define OW_session_info(V, O) O(CACHED, id, 1, SESSION, MUST)
#define OW_consumer_info(V, O) \
	O(CACHED, id, 1, CONSUMER, MUST) V(BOOL, browser, 1) \
	O(CACHED, destination, 1, DESTINATION, MUST) V(INT, prefetch, 1) V(INT, max_pending, 1) \
	V(BOOL, dispatch_async, 1) V(STRING, selector, 1) V(STRING, client_id, 10) \
	V(STRING, subscription, 1) V(BOOL, no_local, 1) V(BOOL, exclusive, 1) \
	V(BOOL, retroactive, 1) V(BYTE, priority, 1) V(ARRAY, broker_path, 1) \
	O(NESTED, predicate, 1, ANY, MAY) V(BOOL, network, 1) V(BOOL, optimized_acks, 1) \
	V(BOOL, no_range_acks, 1) V(ARRAY, network_path, 4)
#define OW_producer_info(V, O) \
	O(CACHED, id, 1, PRODUCER, MUST) O(CACHED, destination, 1, DESTINATION, MAY) \
	V(ARRAY, broker_path, 1) V(BOOL, dispatch_async, 2) V(INT, window_bytes, 3)
#define OW_transaction_info(V, O) \
	O(CACHED, connection, 1, CONNECTION, MAY) O(CACHED, id, 1, TRANSACTION, MAY) \
	V(BYTE, step, 1)
#define OW_destination_info(V, O) \
	O(CACHED, connection, 1, CONNECTION, MAY) O(CACHED, destination, 1, DESTINATION, MUST) \
	V(BYTE, removes, 1) V(LONG, timeout_ms, 1) V(ARRAY, broker_path, 1)
#define OW_unsubscribe_info(V, O) \
	O(CACHED, connection, 1, CONNECTION, MAY) V(STRING, name, 1) V(STRING, client_id, 1)
#define OW_remove_info(V, O) O(CACHED, id, 1, REMOVABLE, MUST) V(LONG, last_seen, 5)
#define OW_connection_error(V, O) \
	V(THROWABLE, exception, 1) O(NESTED, connection, 1, CONNECTION, MAY)
#define OW_connection_control(V, O) \
	V(BOOL, close, 1) V(BOOL, exit, 1) V(BOOL, fault_tolerant, 1) V(BOOL, resume, 1) \
	V(BOOL, suspend, 1) V(STRING, brokers, 6) V(STRING, reconnect_to, 6) V(BOOL, rebalance, 6) \
	V(BYTES, token, 8)
#define OW_consumer_control(V, O) \
	O(NESTED, destination, 6, DESTINATION, MAY) V(BOOL, close, 1) \
	O(NESTED, consumer, 1, CONSUMER, MUST) V(INT, prefetch, 1) V(BOOL, flush, 2) \
	V(BOOL, start, 2) V(BOOL, stop, 2)
#define OW_producer_ack(V, O) O(NESTED, producer, 3, PRODUCER, MAY) V(INT, bytes, 3)
#define OW_message_pull(V, O) \
	O(CACHED, consumer, 1, CONSUMER, MUST) O(CACHED, destination, 1, DESTINATION, MAY) \
	V(LONG, timeout_ms, 1) V(STRING, correlation_id, 3) \
	O(NESTED, message_id, 3, MESSAGE_ID, MAY)
#define OW_message(V, O) \
	O(CACHED, producer, 1, PRODUCER, MUST) O(CACHED, destination, 1, DESTINATION, MUST) \
	O(CACHED, transaction, 1, TRANSACTION, MAY) \
	O(CACHED, original_destination, 1, DESTINATION, MAY) O(NESTED, id, 1, MESSAGE_ID, MUST) \
	O(CACHED, original_transaction, 1, TRANSACTION, MAY) V(STRING, group, 1) \
	V(INT, group_sequence, 1) V(STRING, correlation_id, 1) V(BOOL, persistent, 1) \
	V(LONG, expires_ms, 1) V(BYTE, priority, 1) O(NESTED, reply_to, 1, DESTINATION, MAY) \
	V(LONG, timestamp_ms, 1) V(STRING, jms_type, 1) V(BODY, content, 1) \
	V(BYTES, properties, 1) O(NESTED, data, 1, ANY, MAY) \
	O(CACHED, target_consumer, 1, CONSUMER, MAY) V(BOOL, compressed, 1) \
	V(INT, redeliveries, 1) V(ARRAY, broker_path, 1) V(LONG, arrival, 1) V(STRING, user, 1) \
	V(BOOL, bridged, 1) V(BOOL, droppable, 2) V(ARRAY, cluster, 3) V(LONG, broker_in_ms, 3) \
	V(LONG, broker_out_ms, 3) V(BOOL, first_of_group, 10)
#define OW_message_dispatch(V, O) \
	O(CACHED, consumer, 1, CONSUMER, MAY) O(CACHED, destination, 1, DESTINATION, MAY) \
	O(NESTED, message, 1, MESSAGE, MAY) V(INT, redeliveries, 1)
#define OW_message_ack(V, O) \
	O(CACHED, destination, 1, DESTINATION, MAY) O(CACHED, transaction, 1, TRANSACTION, MAY) \
	O(CACHED, consumer, 1, CONSUMER, MUST) V(BYTE, kind, 1) \
	O(NESTED, first, 1, MESSAGE_ID, MAY) O(NESTED, last, 1, MESSAGE_ID, MUST) \
	V(INT, count, 1) V(THROWABLE, cause, 7)
#define OW_response(V, O)         V(INT, correlation_id, 1)
#define OW_exception_response(V, O) OW_response(V, O) V(THROWABLE, exception, 1)
#define OW_array_response(V, O)   OW_response(V, O) V(ARRAY, objects, 1)
#define OW_integer_response(V, O) OW_response(V, O) V(INT, result, 1)

/* K(kind, its type in C) */
#define OW_KINDS(K) \
	K(BOOL, bool) K(BYTE, int8_t) K(INT, int32_t) K(LONG, int64_t) K(STRING, struct slice) \
	K(BYTES, struct slice) K(MAGIC, struct slice) K(BODY, struct ow_body) \
	K(ARRAY, struct ow_array) K(THROWABLE, struct ow_throwable)

/* clang-format on */

/* The first member of every layout's struct. In those, a slice with NULL data is Java's null. */
struct ow_object {
	uint8_t type;
	bool response_required;
	int32_t command_id;
};

/*
 * Message content. The encoder copies `prefix` but not `bulk`. The decoder leaves `prefix` empty.
 */
struct ow_body {
	struct slice prefix;
	struct slice bulk;
};

/* Only for encoding. The decoder validates an array's items and visits each, but keeps none. */
struct ow_array {
	const struct ow_object *const *items; /* NULL for Java's null */
	size_t count;
};

/* A Java exception, as its class name and message. Stack traces are never negotiated. */
struct ow_throwable {
	struct slice class_name;
	struct slice message;
};

#define OW_TYPE_CONSTANT(constant, code, layout, name) OW_##constant = (code),
enum ow_type {
	OW_TYPES(OW_TYPE_CONSTANT) OW_TYPE_LIMIT
};

#define OW_KIND_CONSTANT(kind, c_type) OW_KIND_##kind,
enum ow_kind {
	OW_KINDS(OW_KIND_CONSTANT) OW_KIND_NESTED,
	OW_KIND_CACHED
};

#define OW_KIND_TYPE(kind, c_type) typedef c_type ow_kind_##kind;
OW_KINDS(OW_KIND_TYPE)

#define OW_FAMILY_TYPE(family, layout, lowest, highest) \
	typedef struct ow_##layout ow_family_##family;
OW_FAMILIES(OW_FAMILY_TYPE)

#define OW_VALUE_MEMBER(kind, name, since) ow_kind_##kind name;
#define OW_OBJECT_MEMBER(kind, name, since, family, presence) const ow_family_##family *name;
#define OW_STRUCT(layout, is_command)                          \
	struct ow_##layout {                                   \
		struct ow_object base;                         \
		OW_##layout(OW_VALUE_MEMBER, OW_OBJECT_MEMBER) \
	};
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is the wire's
OW_LAYOUTS(OW_STRUCT)

/* The `kind` of a MessageAck, which is ActiveMQ's ackType. */
enum ow_ack_kind {
	OW_ACK_DELIVERED,
	OW_ACK_POISON,
	OW_ACK_STANDARD,
	OW_ACK_REDELIVERED,
	OW_ACK_INDIVIDUAL,
	OW_ACK_UNMATCHED,
	OW_ACK_EXPIRED,
	OW_ACK_KIND_COUNT,
};

/* The `step` of a TransactionInfo, which is ActiveMQ's type. */
enum ow_step {
	OW_BEGIN,
	OW_PREPARE,
	OW_COMMIT_ONE_PHASE,
	OW_COMMIT_TWO_PHASE,
	OW_ROLLBACK,
	OW_RECOVER,
	OW_FORGET,
	OW_END,
};

/* Special values of a RemoveInfo's `last_seen`, which is ActiveMQ's lastDeliveredSequenceId. */
enum {
	OW_SAW_NOTHING = -1,
	OW_SAW_UNKNOWN = -2,
};

struct ow_field {
	const char *name; /* NULL ends a layout's fields */
	enum ow_kind kind;
	uint16_t offset;
	uint8_t since;
	uint8_t lowest_type;
	uint8_t highest_type;
	bool required;
};

struct ow_layout {
	const struct ow_field *fields;
	size_t struct_bytes;
	bool is_command;
};

/* NULL for a type that is not in the table. */
const struct ow_layout *ow_layout_of(uint8_t type);
const char *ow_type_name(uint8_t type);

static inline bool ow_is_message(uint8_t type)
{
	return type >= OW_MESSAGE && type <= OW_BLOB_MESSAGE;
}
