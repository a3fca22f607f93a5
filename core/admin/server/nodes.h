/*
 * Operations on the nodes of a cluster. Loop thread. A broker that runs alone is its only node.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* By name, from 0. False after the last. */
bool admin_view_node(const struct admin *admin, size_t index, struct node_view *view);
bool admin_find_node(const struct admin *admin, struct slice name, struct node_view *view,
		     struct status *status);

/* The name of the node that a connection is to. */
const char *admin_node_of(const struct admin *admin, uint64_t session_id);

/* Both have to be called on the node itself. A drain is answered once it serves nothing. */
void admin_drain_node(struct admin_op *op, struct slice name);
void admin_resume_node(struct admin_op *op, struct slice name);

void admin_forget_node(struct admin_op *op, struct slice name);
