/*
 * Operations on the nodes of a cluster. Loop thread. A standalone broker appears as its only node.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* The node at `index` in order of name. False if `index` is past the last. */
bool admin_view_node(const struct admin *admin, size_t index, struct node_view *view);
bool admin_find_node(const struct admin *admin, struct slice name, struct node_view *view,
		     struct status *status);

/* The name of the node that holds the connection with that session id. */
const char *admin_node_of(const struct admin *admin, uint64_t session_id);

/* Drain and resume must run on the named node. A drain completes when the node owns no slots. */
void admin_drain_node(struct admin_op *op, struct slice name);
void admin_resume_node(struct admin_op *op, struct slice name);

/* Removes a node that is down from the membership. */
void admin_forget_node(struct admin_op *op, struct slice name);
