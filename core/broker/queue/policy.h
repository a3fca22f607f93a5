/*
 * Policies, and the attributes that are in force for a destination. Loop thread.
 *
 * Each attribute comes from the destination itself, else from the most specific matching policy
 * that sets it, else from the defaults. Patterns are compared part by part from the left: a word is
 * more specific than `*`, and `*` than `>`. A queue takes `forward_to` only from a policy that is
 * for queues alone, and the queue of schedules takes nothing from any.
 */
#pragma once

#include "broker/ports/store_port.h"
#include "broker/queue/destination.h"

enum policy_scope {
	POLICY_FOR_BOTH, /* stored: never renumber */
	POLICY_FOR_QUEUES,
	POLICY_FOR_TOPICS,
};

extern const char *const policy_scope_names[];

struct policy {
	uint64_t id;
	char *pattern;
	enum policy_scope scope;
	struct blob *attributes; /* a list of properties */
};

/* A change of attributes: `properties` are merged into the present ones, or replace them all. */
struct attribute_change {
	struct slice properties;
	bool replaces;
};

/* Computes the destination's attributes from the policies and its own, and puts them in force. */
void policies_resolve(struct destination *destination);

/* The attributes that a destination of that name has or would have, by the policies as they are. */
struct attributes policies_in_force(const struct broker *broker, enum destination_type type,
				    struct slice name);

/* The policy from which the attribute comes if the destination does not set it, or NULL. */
const struct policy *policies_source(const struct destination *destination,
				     const struct attribute *attribute);

/* Whether a list of properties sets the attribute. */
bool attributes_include(const struct blob *own, const struct attribute *attribute);

/*
 * Changes a destination's own attributes, and creates it if need be. NULL if the change is refused;
 * nothing is then changed or created.
 */
struct destination *policies_configure(struct broker *broker, struct queue_ref ref,
				       struct attribute_change change, struct status *status);

struct policy *policy_find(const struct broker *broker, struct slice pattern);

/* Both are refused, and change nothing, if the result would be invalid for some destination. */
bool policy_put(struct broker *broker, struct slice pattern, enum policy_scope scope,
		struct attribute_change change, struct status *status);
bool policy_delete(struct broker *broker, struct policy *policy, struct status *status);

bool policy_restore(struct broker *broker, const struct record *record);
/* Applies another node's change to a policy. False if the record is damaged. */
bool policy_apply_remote(struct broker *broker, const struct record *record, bool deleted);
void policies_free(struct broker *broker);
