/*
 * Names, wildcards and addresses of destinations. Any thread.
 */
#pragma once

#include "base/slice.h"
#include "base/status.h"

/* Stored: never renumber. */
enum destination_type {
	DESTINATION_QUEUE,
	DESTINATION_TOPIC,
};

extern const char *const destination_type_names[];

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

/* Accepts 1 to 255 bytes of UTF-8 without control characters. `what` starts the refusal's text. */
bool name_check(struct slice name, const char *what, struct status *status);

/* As name_check(), and also refuses a comma-separated list and a queue wildcard. */
bool address_check_single(struct address address, const char *what, struct status *status);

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
