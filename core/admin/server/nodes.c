#include "admin/server/nodes.h"

#include "base/text.h"
#include "base/version.h"
#include "broker/queue/destination.h"

bool admin_view_node(const struct admin *admin, size_t index, struct node_view *view)
{
	if (admin->cluster)
		return cluster_view_node(admin->cluster, index, view);
	*view = (struct node_view){
		.name = admin->node_name,
		.state = NODE_SERVING,
		.slots = ALL_SLOTS,
		.info = {.messaging = slice_of(admin->addresses[LISTENER_MESSAGING]),
			 .messaging_tls = slice_of(admin->addresses[LISTENER_MESSAGING_TLS]),
			 .version = SLICE(PENSTOCK_VERSION),
			 .started_ms = admin->broker->started_ms}};
	return index == 0;
}

bool admin_find_node(const struct admin *admin, struct slice name, struct node_view *view,
		     struct status *status)
{
	for (size_t i = 0; admin_view_node(admin, i, view); i++)
		if (slice_is(name, view->name))
			return true;
	return status_fail(status, STATUS_NOT_FOUND,
			   "There is no node \"%.*s\"; list the nodes for their names.",
			   SLICE_ARGS(text_excerpt(name)));
}

const char *admin_node_of(const struct admin *admin, uint64_t session_id)
{
	return admin->cluster ? cluster_node_name(admin->cluster, session_id % MAX_NODES)
			      : admin->node_name;
}

static bool is_this_node(const struct admin *admin, struct slice name, struct status *status)
{
	struct node_view node;

	if (!admin_find_node(admin, name, &node, status))
		return false;
	if (!admin->cluster)
		return status_fail(status, STATUS_WRONG_STATE,
				   "This broker runs alone; set cluster.listen to join a cluster.");
	return node.node_index == cluster_own_index(admin->cluster) ||
	       status_fail(status, STATUS_WRONG_STATE,
			   "Node \"%s\" is %s; start it, or ask it itself.", node.name,
			   node_state_names[node.state]);
}

static void audit_node(const struct admin_op *op, const char *action, struct slice name,
		       const char *participle)
{
	admin_op_audit(op, action, (struct audit_subject){.kind = "node", .name = name},
		       "%s was %s", label_of_named("Node", name).text, participle);
}

void admin_drain_node(struct admin_op *op, struct slice name)
{
	struct cluster *cluster = op->admin->cluster;
	struct status status;

	if (!is_this_node(op->admin, name, &status) ||
	    !(cluster_can_transfer_slots(cluster) ||
	      status_fail(&status, STATUS_WRONG_STATE,
			  "No other node could take its destinations; start or resume one."))) {
		admin_op_finish(op, false, &status);
		return;
	}
	audit_node(op, "drain", name, "drained");
	cluster_drain(cluster, &op->request);
}

void admin_resume_node(struct admin_op *op, struct slice name)
{
	struct status status;
	bool allowed = is_this_node(op->admin, name, &status);

	if (allowed) {
		audit_node(op, "resume", name, "resumed");
		cluster_resume(op->admin->cluster);
	}
	admin_op_finish(op, allowed, &status);
}

void admin_forget_node(struct admin_op *op, struct slice name)
{
	struct node_view node;
	struct status status;

	if (!admin_find_node(op->admin, name, &node, &status) ||
	    !(node.state == NODE_DOWN ||
	      status_fail(&status, STATUS_WRONG_STATE, "Node \"%s\" is %s; stop it first.",
			  node.name, node_state_names[node.state]))) {
		admin_op_finish(op, false, &status);
		return;
	}
	audit_node(op, "forget", name, "forgotten");
	cluster_forget(op->admin->cluster, node.epoch, &op->request);
}
