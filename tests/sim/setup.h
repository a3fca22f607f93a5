/*
 * Creates the configured destinations and the durable subscriptions of topology.h, with random
 * attributes, and notes those attributes in the model.
 */
#pragma once

#include "broker/broker.h"
#include "sim/stored/store_model.h"

struct setup {
	struct broker *broker; /* must serve every slot */
	struct model *model;
	const struct history_rules *history;
	uint64_t *dice;
	bool may_limit;   /* a destination may get `max_messages` */
	bool may_discard; /* and may then discard the messages that it evicts */
};

void setup_run(const struct setup *setup);
