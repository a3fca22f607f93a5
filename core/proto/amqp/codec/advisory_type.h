/* The property by which ActiveMQ tells an AMQP consumer what an advisory is about. Any thread. */
#pragma once

#include "message/message.h"

#define ADVISORY_TYPE_PROPERTY "ActiveMqDataStructureType"

/* The name of ActiveMQ's class for the advisory's structure. NULL for any other message. */
const char *amqp_advisory_type(const struct headers *headers);
