/*
 * The message annotations with which an AMQP client asks for ActiveMQ's scheduler. One thread at a
 * time. Each stands for one of the properties in message/schedule.h.
 */
#pragma once

#include "base/status.h"
#include "proto/amqp/codec/values.h"

/* Appends a property for each such annotation in the map, unless `properties` has it already. */
bool amqp_read_schedule(pn_data_t *codec, struct slice annotations, struct buffer *properties,
			struct status *status);

bool amqp_is_schedule_annotation(struct slice key);
