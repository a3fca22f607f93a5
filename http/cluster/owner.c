/* Which node a request belongs to: its seat, or -1 while there is none. */
#include "admin/bridges/bridges.h"
#include "admin/server/nodes.h"
#include "admin/settings/settings.h"
#include "http/api/handlers.h"

static const struct cluster *cluster_of(const struct exchange *exchange)
{
	return exchange->call.admin->cluster;
}

static int here(const struct exchange *exchange)
{
	return (int)cluster_own_index(cluster_of(exchange));
}

/* One that cannot be reached is left to this node, which has the words for that. */
static int seat_or_here(const struct exchange *exchange, unsigned node_index)
{
	return cluster_linked_nodes(cluster_of(exchange)) & node_bit(node_index) ? (int)node_index
										 : here(exchange);
}

static int server_of(const struct exchange *exchange, struct queue_ref place)
{
	return cluster_route_address(cluster_of(exchange),
				     (struct address){place.type, .name = place.name});
}

int home_of_place(const struct exchange *exchange)
{
	return server_of(exchange, exchange->place);
}

int home_of_all(const struct exchange *exchange)
{
	return cluster_route_slot(cluster_of(exchange), MAIN_SLOT);
}

int home_of_settings(const struct exchange *exchange)
{
	struct status fault = {0};
	struct input fields = {input_parse(buffer_slice(&exchange->body), "body", &fault), "",
			       false, &fault};
	struct buffer changes = {0};

	input_properties(&fields, &changes);

	bool is_shared = admin_shares_settings(exchange->call.admin, buffer_slice(&changes));

	buffer_free(&changes);
	json_decref(fields.object);
	return is_shared ? home_of_all(exchange) : here(exchange);
}

int home_of_job(const struct exchange *exchange)
{
	struct status unused;
	const struct job_report *job =
		job_require(exchange->call.admin->broker, exchange->id, &unused);

	return job ? server_of(exchange, job->spec.source) : here(exchange);
}

int home_of_undo(const struct exchange *exchange)
{
	struct status unused;
	const struct job_report *job =
		job_require(exchange->call.admin->broker, exchange->id, &unused);

	return job && job->spec.target.name.length ? server_of(exchange, job->spec.target)
						   : here(exchange);
}

int home_of_connection(const struct exchange *exchange)
{
	return seat_or_here(exchange, exchange->id % MAX_NODES);
}

int home_of_node(const struct exchange *exchange)
{
	struct node_view node;
	struct status unused;

	return admin_find_node(exchange->call.admin, exchange->place.name, &node, &unused)
		       ? seat_or_here(exchange, node.node_index)
		       : here(exchange);
}

int home_of_bridge(const struct exchange *exchange)
{
	struct bridge_view view;
	struct status unused;

	return admin_view_bridge(exchange->call.admin, exchange->place.name, &view, &unused)
		       ? cluster_route_slot(cluster_of(exchange), bridge_slot(view.bridge))
		       : here(exchange);
}
