/*
 * A proxy's temporary destinations. Loop thread. Each one lives on the proxy's node, and every
 * other node has a placeholder for it.
 */
#include "cluster/proxy/pipeline.h"
#include "cluster/proxy/proxy_api.h"

void proxy_announce_temporaries(struct proxy *proxy, unsigned node_index)
{
	const struct session *local = proxy_local_session(proxy);

	for (size_t i = 0; local && i < local->temporaries.ids.count; i++) {
		const struct destination *destination = registry_destination(
			local->broker->registry, local->temporaries.ids.items[i]);

		if (destination)
			proxy_send_frame(
				proxy, node_index,
				&(struct frame){FRAME_TEMPORARY,
						FRAME_ADDRESS(destination_address(destination)),
						.exists = true},
				NULL);
	}
}

/* Every node must know the destination before a message can name it as its reply-to. */
static bool attempt_temporary(struct proxy *proxy, struct proxy_op *op)
{
	proxy_call_set_blocking(proxy, op->call);
	peers_each(peer, proxy->owner->peers)
		proxy_send_frame(proxy, peer->node_index, &op->frame, op->call);
	return true;
}

static void announce_temporary(struct proxy *proxy, struct address address, bool exists)
{
	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_temporary,
						  .call = proxy_call_create(proxy, NULL),
						  .frame = {FRAME_TEMPORARY, FRAME_ADDRESS(address),
							    .exists = exists}});
}

bool proxy_create_temporary(struct session *session, struct address address, struct status *status)
{
	struct proxy *proxy = proxy_of(session);
	struct session *local = proxy_require_local_session(proxy, status);
	size_t count = local ? local->temporaries.ids.count : 0;

	if (!local || !session_create_temporary(local, address, status))
		return false;
	/* The destination may exist only because its deletion is still under way. */
	if (local->temporaries.ids.count != count || proxy->blocking_calls)
		announce_temporary(proxy, address, true);
	return true;
}

bool proxy_delete_temporary(struct session *session, struct address address, struct status *status)
{
	struct proxy *proxy = proxy_of(session);
	struct session *local = proxy_require_local_session(proxy, status);
	const struct destination *found =
		registry_find_temporary(proxy_broker(proxy)->registry, address.type, address.name);

	if (!local || !found || found->owner_session_id != proxy->id)
		return local && session_delete_temporary(local, address, status);
	announce_temporary(proxy, address, false);
	return true;
}

/* Every node knows every temporary destination, so the local node session sees them all. */
static bool attempt_watch(struct proxy *proxy, struct proxy_op *op)
{
	proxy_send_frame(proxy, local_node_index(proxy->owner->local), &op->frame, op->call);
	return true;
}

void proxy_watch_temporaries(struct session *session, bool watch, struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct proxy_call *call = request ? proxy_call_create_unordered(proxy) : NULL;

	if (call)
		list_append(&call->requester, &request->link);
	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_watch,
						  .call = call,
						  .frame = {FRAME_WATCH, .exists = watch}});
}
