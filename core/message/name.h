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

/* Where messages wait: a queue, or a topic and, where one is meant, its subscription. */
struct queue_ref {
	enum destination_type type;
	struct slice name;
	struct slice subscription;
};

/* 1 to 255 bytes of UTF-8 without control characters. `what` starts the refusal's sentence. */
bool name_check(struct slice name, const char *what, struct status *status);

/* As name_check(), and refuses a name that clients would take for a list or for several queues. */
bool address_check_single(struct address address, const char *what, struct status *status);

/* Whether a dot-separated part is `*` or `>`. */
bool name_is_pattern(struct slice name);
bool address_is_queue_pattern(struct address address);

/* `*` stands for one part. `>` stands for the rest, which may be nothing, as in ActiveMQ. */
bool name_matches(struct slice pattern, struct slice name);

/* Whether a queue of that name gets copies from a virtual topic. */
bool name_is_virtual_consumer(struct slice name);

/* The topic that feeds such a queue: `VirtualTopic.X` for `Consumer.NAME.VirtualTopic.X`. */
struct slice name_of_virtual_topic(struct slice consumer_name);

/* Whether a topic of that name gives copies to such queues. */
bool name_is_virtual_topic(struct slice name);

/* Whether the pattern matches every name that `other`, a name or a pattern, stands for. */
bool name_covers(struct slice pattern, struct slice other);

/* Whether some name matches both patterns. */
bool name_overlaps(struct slice pattern, struct slice other);

/* As name_check(), and refuses a wildcard that would be taken literally, as in `orders*`. */
bool name_check_pattern(struct slice pattern, struct status *status);
