#include "proto/websocket/subprotocols.h"

#include "proto/mqtt/mqtt.h"
#include "proto/stomp/stomp.h"

const struct subprotocol websocket_subprotocols[] = {
	{.names = "v12.stomp,v11.stomp,v10.stomp,stomp",
	 .protocol = &stomp_protocol,
	 .framing = FRAMING_STOMP},
	{.names = "mqtt,mqttv3.1", .protocol = &mqtt_protocol, .framing = FRAMING_BINARY_STREAM},
	{0},
};
