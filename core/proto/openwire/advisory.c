#include "proto/openwire/advisory.h"

#include "proto/openwire/client.h"

static const struct ow_object *write_id(struct ow_advisory_structure *structure,
					const struct advisory *advisory)
{
	structure->connection_id = (struct ow_connection_id){.base.type = OW_CONNECTION_ID,
							     .value = advisory->connection_id};
	structure->consumer_id = (struct ow_consumer_id){.base.type = OW_CONSUMER_ID,
							 .connection = advisory->connection_id,
							 .session = ADVISORY_SESSION,
							 .value = (int64_t)advisory->number};
	structure->producer_id = (struct ow_producer_id){.base.type = OW_PRODUCER_ID,
							 .connection = advisory->connection_id,
							 .session = ADVISORY_SESSION,
							 .value = (int64_t)advisory->number};
	if (advisory->kind == ADVISORY_CONNECTION)
		return &structure->connection_id.base;
	return advisory->kind == ADVISORY_CONSUMER ? &structure->consumer_id.base
						   : &structure->producer_id.base;
}

const struct ow_object *ow_advisory_structure(struct ow_advisory_structure *structure,
					      const struct advisory *advisory, struct buffer *name)
{
	const struct ow_object *id = write_id(structure, advisory);

	structure->destination = ow_write_address(advisory->destination, name);
	if (advisory->kind == ADVISORY_DESTINATION)
		structure->destination_info =
			(struct ow_destination_info){.base.type = OW_DESTINATION_INFO,
						     .destination = &structure->destination,
						     .removes = (int8_t)advisory->has_ended};
	else if (advisory->has_ended)
		structure->removal = (struct ow_remove_info){.base.type = OW_REMOVE_INFO, .id = id};
	else if (advisory->kind == ADVISORY_CONNECTION)
		structure->connection =
			(struct ow_connection_info){.base.type = OW_CONNECTION_INFO,
						    .id = &structure->connection_id,
						    .client_id = advisory->client_id,
						    .user = advisory->user,
						    .client_ip = advisory->peer};
	else if (advisory->kind == ADVISORY_CONSUMER)
		structure->consumer =
			(struct ow_consumer_info){.base.type = OW_CONSUMER_INFO,
						  .id = &structure->consumer_id,
						  .destination = &structure->destination,
						  .prefetch = (int32_t)advisory->prefetch,
						  .selector = advisory->selector,
						  .client_id = advisory->client_id,
						  .subscription = advisory->subscription,
						  .exclusive = advisory->exclusive};
	else
		structure->producer =
			(struct ow_producer_info){.base.type = OW_PRODUCER_INFO,
						  .id = &structure->producer_id,
						  .destination = &structure->destination};
	return &structure->removal.base;
}
