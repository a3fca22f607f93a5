/*
 * A topic's latest messages, which a retroactive consumer gets before new ones. Loop thread.
 * They are kept in memory only, and only while the broker has some to spare.
 */
#pragma once

#include "base/list.h"
#include "message/message.h"

struct destination;

struct topic_history {
	struct list latest; /* oldest first */
	size_t count;
	size_t bytes;
};

/* Call for each message that is sent to the topic, and is not retained. */
void history_add(struct destination *topic, struct message *message);

/* Drops what has expired, or is beyond the topic's attributes. */
void history_trim(struct destination *topic);
void history_free(struct destination *topic);

/* Visits the latest messages, oldest first. */
void history_visit(struct destination *topic,
		   void (*visit)(void *context, struct destination *topic, struct message *message),
		   void *context);
