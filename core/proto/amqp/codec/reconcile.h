/*
 * Brings the native form of an edited or imported AMQP message up to date. One thread at a time.
 *
 * The headers and the body, which every protocol sees, are authoritative. A part of the native form
 * that agrees with them, or has no counterpart in them, keeps its bytes. The rest is re-encoded.
 */
#pragma once

#include "message/message.h"

/* Appends the native form that matches these headers and body. False if `native` is malformed. */
bool amqp_reconcile_native(struct buffer *out, struct slice native, const struct headers *headers,
			   struct slice body, struct status *status);
