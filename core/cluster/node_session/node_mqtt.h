/*
 * A node session's side of the calls of api/mqtt.h. Loop thread.
 */
#pragma once

#include "cluster/node_session/node_session.h"

node_frame_handler node_mqtt_connect, node_mqtt_delay_will, node_mqtt_set_expiry,
	node_mqtt_change_filter, node_mqtt_release, node_mqtt_note_packet, node_mqtt_adopt;

/* The session's `recalled` event. */
void node_mqtt_on_recalled(void *node_session, const struct session_recall *recall);
