/*
 * The warnings of all nodes, as conditions for alerts. Loop thread.
 *
 * Some warnings arise on one node and others on all, so each node stores its own in a shared
 * record, and the main slot's owner alone reports their union. A new kind of warning needs no code
 * here.
 */
#pragma once

#include "admin/state/admin.h"
#include "alert/condition.h"

/* The zero value has none. */
struct node_warnings {
	struct blob *by_node[MAX_NODES]; /* as stored */
	struct buffer own_keys;          /* the codes and subjects that this node last stored */
	bool has_stored_own;
};

/* Stores this node's warnings, if it is in a cluster and they have changed. */
void node_warnings_publish(struct node_warnings *warnings, const struct admin *admin);

/* Visits the warnings of all nodes. One that several have is visited for each. */
void node_warnings_each(const struct node_warnings *warnings, const struct admin *admin,
			void (*visit)(void *context, const struct condition *condition),
			void *context);

/* Applies a RECORD_NODE_WARNINGS. False if it is damaged. */
bool node_warnings_load(struct node_warnings *warnings, const struct record *record, bool deleted);
void node_warnings_free(struct node_warnings *warnings);
