/*
 * The body and the id of an OpenWire message, for the broker and for libpenstock. Any thread.
 */
#pragma once

#include "message/java_values.h"
#include "message/message.h"
#include "proto/openwire/commands.h"

/* Start it zeroed. `body` points into the message or the buffers. */
struct ow_content {
	enum body_type type;
	struct slice body; /* inflated, and spelled as the broker stores it */
	struct buffer inflated;
	struct buffer text;
};

bool ow_read_content(const struct ow_message *sent, enum string_encoding spelling, size_t max_bytes,
		     struct ow_content *content, struct status *status);
void ow_content_free(struct ow_content *content);

/* The JMSMessageID, spelled as the producer's application sees it. It may be built in `out`. */
struct slice ow_read_id(const struct ow_message *sent, struct buffer *out);
