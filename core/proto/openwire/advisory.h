/*
 * The data structure of an advisory about a connection, destination, consumer or producer. Loop
 * thread.
 */
#pragma once

#include "message/advisory.h"
#include "proto/openwire/codec/commands.h"

/* Room for the structure, and for what it points to. */
struct ow_advisory_structure {
	struct ow_destination destination;
	struct ow_connection_id connection_id;
	struct ow_consumer_id consumer_id;
	struct ow_producer_id producer_id;
	union {
		struct ow_connection_info connection;
		struct ow_destination_info destination_info;
		struct ow_consumer_info consumer;
		struct ow_producer_info producer;
		struct ow_remove_info removal;
	};
};

/* The result points into `structure`, the advisory and `name`. */
const struct ow_object *ow_advisory_structure(struct ow_advisory_structure *structure,
					      const struct advisory *advisory, struct buffer *name);
