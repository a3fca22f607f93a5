#include "cluster/proxy/proxies.h"

#include "base/fields.h"
#include "cluster/proxy/proxy_consumer.h"
#include "cluster/proxy/proxy_mqtt.h"
#include "cluster/proxy/proxy_service.h"
#include "cluster/proxy/proxy_tx.h"

void proxies_init(struct proxies *proxies, const struct routing *routing,
		  struct node_sessions *node_sessions)
{
	*proxies = (struct proxies){.local = node_sessions->local,
				    .peers = routing->peers,
				    .routing = routing,
				    .node_sessions = node_sessions};
	send_budget_init(&proxies->local_sends);
	list_init(&proxies->all);
	list_init(&proxies->ready);
	list_init(&proxies->unrouted);
}

void proxies_free(struct proxies *proxies)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE, "The broker has stopped.");
	list_each(proxy, &proxies->all, struct proxy, link) {
		pipeline_fail_all(proxy, &reason);
		proxy_free(proxy);
	}
	id_map_free(&proxies->by_id);
}

void proxies_run(struct proxies *proxies)
{
	for (struct proxy *proxy; (proxy = list_take(&proxies->ready, struct proxy, ready_link));)
		proxy_run(proxy);
}

void proxies_receive(struct proxies *proxies, const struct peer *peer, const struct frame *frame)
{
	struct proxy *proxy = id_map_get(&proxies->by_id, frame->session);
	struct status storage;

	if (!proxy)
		return;

	struct proxy_node *node = &proxy->nodes[peer->node_index];

	if (frame->type == FRAME_REPLY || frame->type == FRAME_PARKED) {
		pipeline_receive_reply(proxy, peer->node_index, frame);
	} else if (frame->type == FRAME_TERMINATED && frame->code) {
		proxy_terminate(proxy, frame_status(frame, &storage));
	} else if (frame->type == FRAME_REFUSED && frame->code) {
		proxy_call_refuse(proxy, NULL, frame_status(frame, &storage));
	} else if (frame->type == FRAME_SEND_WINDOW) {
		node->in_flight_send_bytes -=
			(uint32_t)MIN(frame->count, node->in_flight_send_bytes);
		proxy_wake(proxy);
	} else if (frame->type == FRAME_TEMPORARY_EVENT && !proxy->ended) {
		proxy->events->temporary(proxy->context, frame_address(frame), frame->exists);
	} else if (frame->type == FRAME_BROWSE_ITEM) {
		proxy_browse_receive_item(proxy, frame);
	} else if (frame->type == FRAME_SERVICE_REPLY) {
		proxy_service_receive_reply(proxy, peer->node_index, frame);
	} else if (frame->type == FRAME_RECALL) {
		proxy_mqtt_receive_recall(proxy, frame);
	} else if (frame->type == FRAME_XID) {
		fields_add_sized(&proxy->recovered_xids, frame->key);
	} else if (frame->type >= FRAME_DELIVER) {
		proxy_consumers_receive(proxy, peer->node_index, frame);
	}
}

void proxies_on_peer_joined(struct proxies *proxies, const struct peer *peer)
{
	list_each(proxy, &proxies->all, struct proxy, link) {
		const struct session *local = proxy_local_session(proxy);

		if (proxy->ended || !local)
			continue;
		if (proxy->is_named || local->temporaries.ids.count)
			proxy_open_node_session(proxy, peer->node_index, false);
		proxy_consumers_on_node_joined(proxy, peer->node_index);
	}
}

void proxies_on_peer_lost(struct proxies *proxies, const struct peer *peer)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE,
		   "A node that this connection was using has gone; connect again.");
	list_each(proxy, &proxies->all, struct proxy, link) {
		struct proxy_node lost = proxy->nodes[peer->node_index];

		proxy->nodes[peer->node_index] = (struct proxy_node){0};
		if (!proxy_consumers_on_node_lost(proxy, peer->node_index) ||
		    lost.has_unconfirmed_sends || lost.has_mqtt_session ||
		    pipeline_awaits_node(proxy, peer->node_index) ||
		    proxy_txs_use_node(proxy, peer->node_index))
			proxy_terminate(proxy, &reason);
		proxy_wake(proxy);
	}
}

void proxies_on_addresses_changed(struct proxies *proxies)
{
	list_each(proxy, &proxies->all, struct proxy, link) {
		proxy->must_send_addresses = true;
		proxy_wake(proxy);
	}
}

void proxies_retry_unrouted(struct proxies *proxies, bool restart_timeouts)
{
	list_each(proxy, &proxies->unrouted, struct proxy, unrouted_link) {
		if (restart_timeouts)
			proxy->unrouted_since_ms = local_node_now_ms(proxies->local);
		proxy_wake(proxy);
	}
}

void proxies_propagate_rights(struct proxies *proxies)
{
	uint64_t rights_version = proxies->local->broker->ownership.rights_version;

	if (proxies->rights_version == rights_version)
		return;
	proxies->rights_version = rights_version;
	list_each(proxy, &proxies->all, struct proxy, link) {
		principal_bind_client(&proxy->principal,
				      frame_from_blob(proxy->open_frame).client_id);
		peers_each(peer, proxies->peers)
			if (!peer_is_loopback(peer) && proxy->nodes[peer->node_index].open)
				proxy_send_with_rights(proxy, peer,
						       &(struct frame){.type = FRAME_RIGHTS});
	}
}

void proxies_terminate(struct proxies *proxies, const struct status *reason)
{
	list_each(proxy, &proxies->all, struct proxy, link)
		if (!proxy->ended)
			proxy_terminate(proxy, reason);
}
