/*
 * Names, wildcards and addresses of destinations. Any thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/reader.h"
#include "base/slice.h"
#include "base/status.h"

/* Stored: never renumber. */
enum destination_type {
	DESTINATION_QUEUE,
	DESTINATION_TOPIC,
};

extern const char *const destination_type_names[];

/* What ActiveMQ's clients and tools are told that the broker is called. */
#define BROKER_NAME "penstock"

#define DEFAULT_DEAD_LETTER_QUEUE "DLQ"
#define ACTIVEMQ_DEAD_LETTER_QUEUE "ActiveMQ.DLQ"

/* The queue in which the broker keeps schedules; see schedule.h. */
#define SCHEDULES_QUEUE "Penstock.Schedules"

/* The queue in which the broker keeps the retained message of each topic. */
#define RETAINED_QUEUE "Penstock.Retained"

#define ADVISORY_PREFIX "ActiveMQ.Advisory."
#define STATISTICS_PREFIX "ActiveMQ.Statistics."
#define SCHEDULER_MANAGEMENT "ActiveMQ.Scheduler.Management"

/* A destination as a client spells it. It need not exist. */
struct address {
	enum destination_type type;
	bool temporary;
	struct slice name;
};

/* Names a queue, a topic, or one subscription of a topic. It need not exist. */
struct queue_ref {
	enum destination_type type;
	struct slice name;
	struct slice subscription;
};

/* A compact form of a reference, for keys and pages. Reading borrows from the reader. */
void queue_ref_add(struct buffer *out, struct queue_ref ref);
struct queue_ref queue_ref_read(struct reader *reader);
bool queue_ref_equal(struct queue_ref a, struct queue_ref b);

/* Accepts 1 to 255 bytes of UTF-8 without control characters. `what` starts the refusal's text. */
bool name_check(struct slice name, const char *what, struct status *status);

/* As name_check(), and also refuses a list, a queue wildcard and a reserved name. */
bool address_check_single(struct address address, const char *what, struct status *status);

/* Reads a name that may start with `queue://`, `topic://`, `/queue/` or `/topic/`. */
struct address address_parse(struct slice text, enum destination_type unless_prefixed);

/* Whether the address is an advisory topic, or a list that starts with one. */
bool address_is_advisory(struct address address);

/* Whether the broker answers what is sent to the address, in place of queueing it. */
bool address_is_service(struct address address);

static inline bool is_schedules_queue(enum destination_type type, struct slice name)
{
	return type == DESTINATION_QUEUE && slice_equal(name, SLICE(SCHEDULES_QUEUE));
}

static inline bool is_retained_queue(enum destination_type type, struct slice name)
{
	return type == DESTINATION_QUEUE && slice_equal(name, SLICE(RETAINED_QUEUE));
}

/* Whether the queue holds messages for any other destination, and so takes no consumer. */
static inline bool is_broker_queue(enum destination_type type, struct slice name)
{
	return is_schedules_queue(type, name) || is_retained_queue(type, name);
}

/* Whether a dot-separated part is `*` or `>`. */
bool name_is_pattern(struct slice name);
bool address_is_queue_pattern(struct address address);

/* In the pattern, `*` matches one part and `>` all the rest, even nothing, as in ActiveMQ. */
bool name_matches(struct slice pattern, struct slice name);

/* Whether a queue of that name gets copies from a virtual topic. */
bool name_is_virtual_consumer(struct slice name);

/*
 * The topic that feeds a virtual topic's queue: `VirtualTopic.X` for `Consumer.A.VirtualTopic.X`.
 */
struct slice name_of_virtual_topic(struct slice consumer_name);

/* Whether a topic of that name is virtual, and so copies its messages to consumer queues. */
bool name_is_virtual_topic(struct slice name);

/* Whether the pattern matches every name that `other`, a name or a pattern, stands for. */
bool name_covers(struct slice pattern, struct slice other);

/* Whether some name matches both patterns. */
bool name_overlaps(struct slice pattern, struct slice other);

/* As name_check(), and refuses a wildcard that would be taken literally, as in `orders*`. */
bool name_check_pattern(struct slice pattern, struct status *status);
