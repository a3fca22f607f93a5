#include "http/cluster/owner.h"

#include "cluster/cluster.h"

static const struct cluster *cluster_of(const struct exchange *exchange)
{
	return exchange->op.admin->cluster;
}

int owner_this_node(const struct exchange *exchange)
{
	return (int)cluster_own_index(cluster_of(exchange));
}

int owner_if_linked(const struct exchange *exchange, unsigned node_index)
{
	return cluster_linked_nodes(cluster_of(exchange)) & node_bit(node_index)
		       ? (int)node_index
		       : owner_this_node(exchange);
}

int owner_of_destination(const struct exchange *exchange, struct queue_ref ref)
{
	return cluster_route_address(cluster_of(exchange),
				     (struct address){.type = ref.type, .name = ref.name});
}

int owner_of_slot(const struct exchange *exchange, unsigned slot)
{
	return cluster_route_slot(cluster_of(exchange), slot);
}

bool owner_is_this_node(const struct exchange *exchange)
{
	return exchange->route->owner->find(exchange) == owner_this_node(exchange);
}

static int find_destination_owner(const struct exchange *exchange)
{
	return owner_of_destination(exchange, exchange->target.ref);
}

const struct route_owner destination_owner = {.find = find_destination_owner,
					      .is_by_destination = true};

static int find_main_slot_owner(const struct exchange *exchange)
{
	return owner_of_slot(exchange, MAIN_SLOT);
}

const struct route_owner main_slot_owner = {.find = find_main_slot_owner};
