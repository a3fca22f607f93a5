/*
 * Pausing a destination, a subscription or the whole broker. Loop thread.
 *
 * A pause only ever adds to the paused scope, and a resume only takes away. A move pauses its
 * source and target with separate flags, so it never overwrites what the operator set.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"
#include "broker/ports/slots.h"

struct broker;
struct destination;
struct entry;
struct queue;

/* Stored: never renumber. As an index into pause_state_names, it is also the state. */
enum pause_scope {
	PAUSE_NONE,
	PAUSE_PRODUCERS,
	PAUSE_CONSUMERS,
	PAUSE_ALL = PAUSE_PRODUCERS | PAUSE_CONSUMERS,
};

extern const char *const pause_state_names[];

/* The zero pause is "running". */
struct pause {
	enum pause_scope scope;
	int64_t at_ms;
	char *by;
	char *reason;
};

/* An operator's request to pause or resume. */
struct pause_command {
	bool resume;
	enum pause_scope scope;
	struct slice by;
	struct slice reason;
};

void pause_clear(struct pause *pause);
void pause_encode(const struct pause *pause, struct buffer *out, unsigned tag);
bool pause_decode(struct pause *pause, struct slice bytes);

void pause_broker(struct broker *broker, const struct pause_command *command);
bool pause_destination(struct destination *destination, const struct pause_command *command,
		       struct status *status);
bool pause_subscription(struct queue *queue, const struct pause_command *command,
			struct status *status);

/* The scope in force, whether set here, by a move, or on the enclosing topic or broker. */
enum pause_scope pause_of_destination(const struct destination *destination);
enum pause_scope pause_of_queue(const struct queue *queue);

/* Wakes the producers and consumers that waited. Call after the scope in force has changed. */
void pause_changed(struct destination *destination);

/* As pause_changed() for every destination in those slots. */
void pause_changed_in_slots(struct broker *broker, slot_set slots);

/*
 * A wildcard subscription holds messages of many topics, and each topic's pause still counts.
 * Returns the entry's topic if its consumers are paused, and else NULL.
 */
const struct destination *pause_topic_holding(const struct queue *queue, const struct entry *entry);

/* Has wildcard subscriptions look again at the messages that they skipped for a topic's pause. */
void pause_rewind_skipping(struct broker *broker);
