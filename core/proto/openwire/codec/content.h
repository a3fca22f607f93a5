/*
 * Reads the body and id of a decoded OpenWire message, for the broker and libpenstock. Any thread.
 * A compressed body is never inflated far past the caller's limit.
 */
#pragma once

#include "message/java_values.h"
#include "message/message.h"
#include "proto/openwire/codec/commands.h"

/* Starts zeroed. `body` points into the message or into the buffers. */
struct ow_content {
	enum body_type type;
	struct slice body; /* inflated, and in the string encoding that the broker stores */
	struct buffer inflated;
	struct buffer text;
};

bool ow_read_content(const struct ow_message *sent, enum string_encoding string_encoding,
		     size_t max_bytes, struct ow_content *content, struct status *status);
void ow_content_free(struct ow_content *content);

/* Returns the JMSMessageID as the producer's application sees it. It may be built in `out`. */
struct slice ow_read_id(const struct ow_message *sent, struct buffer *out);
