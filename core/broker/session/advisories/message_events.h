/*
 * Advisories about messages that have expired or become dead letters. Loop thread.
 *
 * Such an advisory embeds the message's head, which may have to be read from the store first. Until
 * then it holds a reference to the message.
 */
#pragma once

#include "broker/queue/queue.h"

void message_advisories_init(struct broker *broker);
void message_advisories_free(struct broker *broker);

/* Runs as the destination observer's `undelivered`. */
void advise_undelivered(struct queue *queue, struct entry *entry, enum message_kind kind,
			bool is_kept);
