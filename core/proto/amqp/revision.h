/*
 * The native form of an AMQP message that has been changed or imported. One thread at a time.
 *
 * The headers and the body, which every protocol sees, are the truth. A part of the native form
 * that says the same, or that has no counterpart in them, keeps its bytes. The rest is written
 * anew.
 */
#pragma once

#include "message/message.h"

/* Adds the native form that goes with these headers and this body. `native` need not be sound. */
bool amqp_revise_native(struct buffer *out, struct slice native, const struct headers *headers,
			struct slice body, struct status *status);
