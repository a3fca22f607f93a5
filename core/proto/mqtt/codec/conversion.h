/*
 * Converts between MQTT's publications and the broker's messages. Any thread.
 *
 * A user property becomes a string property of its name. One whose name is empty, repeated or the
 * broker's own is stored as `MQTT.N.NAME`, so an MQTT subscriber gets the list as it was sent.
 * Correlation data that is not text has the form that AMQP's binary ids have for JMS.
 */
#pragma once

#include "message/envelope.h"
#include "proto/mqtt/codec/decode.h"

/* `headers` has the connection's part: `sender`, `input` and `timestamp_ms`. NULL if refused. */
struct message *mqtt_message_of(const struct mqtt_publication *publication, struct headers headers,
				struct mqtt_fault *fault);

/* Adds the topic name under which a subscriber gets the message. */
void mqtt_add_topic(struct buffer *out, const struct envelope *envelope);

/* Adds the message's properties but its expiry, without their length. False if one is too long. */
bool mqtt_add_properties(struct buffer *out, const struct envelope *envelope);

/* Adds the property that says how long a message has left, rounded up to seconds. */
void mqtt_add_expiry(struct buffer *out, int64_t left_ms);
