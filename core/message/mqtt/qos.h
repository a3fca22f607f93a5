/*
 * MQTT's quality of service and retain flag, for a message of any protocol. Any thread.
 * The properties that carry them have ActiveMQ's names.
 */
#pragma once

#include "message/envelope.h"

#define QOS_PROPERTY "ActiveMQ.MQTT.QoS"
#define RETAIN_PROPERTY "ActiveMQ.Retain"

/* Takes the place of RETAIN_PROPERTY in the copy that a new subscriber gets. */
#define RETAINED_PROPERTY "ActiveMQ.Retained"

/* Stored: never renumber. */
enum qos {
	QOS_AT_MOST_ONCE,
	QOS_AT_LEAST_ONCE,
	QOS_EXACTLY_ONCE,
	QOS_COUNT,
};

/* 0 unless the message is persistent. A persistent one has 2, unless its property asks for less. */
enum qos message_qos(const struct message *message);

bool message_asks_to_be_retained(const struct message *message);

/*
 * The quality with which an MQTT session's backlog delivers the message. One that an operator has
 * put there has matched no filter, and gets at most 1.
 */
enum qos envelope_backlog_qos(const struct envelope *envelope);
