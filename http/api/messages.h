/*
 * Sending, browsing and editing messages. Loop thread.
 */
#pragma once

#include "http/server/exchange.h"

/* Replies with the body as a download. A message that is NULL is refused as damaged. */
void reply_message_body(struct exchange *exchange, const struct message *message);
