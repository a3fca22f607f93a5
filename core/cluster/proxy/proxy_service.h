/*
 * A proxy's requests to the statistics plugin and the scheduler; see broker/services/service.h.
 * Loop thread.
 *
 * A request goes to every node. Their replies come back to the proxy, which sends them on for its
 * client, and reopens a node's window only as they leave.
 */
#pragma once

#include "broker/api/session.h"
#include "cluster/proxy/proxy.h"

void proxy_service_request(struct proxy *proxy, const struct send_spec *spec,
			   struct request *request);

/* Handles FRAME_SERVICE_REPLY. */
void proxy_service_receive_reply(struct proxy *proxy, unsigned node_index,
				 const struct frame *frame);
