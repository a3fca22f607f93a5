#include "proto/websocket/subprotocols.h"

#include "proto/stomp/stomp.h"

const struct subprotocol websocket_subprotocols[] = {
	{.names = "v12.stomp,v11.stomp,v10.stomp,stomp",
	 .protocol = &stomp_protocol,
	 .framing = FRAMING_STOMP},
	{0},
};
