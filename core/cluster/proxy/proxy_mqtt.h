/*
 * A proxy's side of the calls of api/mqtt.h. Loop thread. Each goes to the main slot's owner, or to
 * the owner of the session's lasting backlog.
 */
#pragma once

#include "broker/api/mqtt.h"
#include "cluster/proxy/proxy.h"

__typeof__(mqtt_connect) proxy_mqtt_connect;
__typeof__(mqtt_delay_will) proxy_mqtt_delay_will;
__typeof__(mqtt_set_expiry) proxy_mqtt_set_expiry;
__typeof__(mqtt_add_filter) proxy_mqtt_add_filter;
__typeof__(mqtt_remove_filter) proxy_mqtt_remove_filter;
__typeof__(mqtt_release) proxy_mqtt_release;
__typeof__(mqtt_note_packet) proxy_mqtt_note_packet;
__typeof__(mqtt_adopt) proxy_mqtt_adopt;

/* Handles FRAME_RECALL. */
void proxy_mqtt_receive_recall(const struct proxy *proxy, const struct frame *frame);
