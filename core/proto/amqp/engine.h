/*
 * Proton's connection driver on one of our connections, for a server or a client. Loop thread.
 */
#pragma once

#include <proton/condition.h>
#include <proton/connection.h>
#include <proton/connection_driver.h>
#include <proton/delivery.h>
#include <proton/link.h>
#include <proton/session.h>
#include <proton/transport.h>

#include "proto/amqp/gate.h"
#include "proto/amqp/mapping.h"
#include "proto/protocol.h"

#define SOLE_CONNECTION "sole-connection-for-container"

struct engine {
	pn_connection_driver_t driver;
	struct gate gate;
	struct transport *transport;
	pn_data_t *scratch;
	int64_t idle_ms;
	size_t unflushed_bytes; /* of messages */
	bool backed_up;         /* until its owner hears `drained` */
};

/* `idle_ms` is how long the peer may be silent, or 0. */
void engine_init(struct engine *engine, struct transport *transport, bool is_client,
		 int64_t idle_ms);
void engine_free(struct engine *engine);

/* Gives Proton what gate_peek() found, unless the gate or Proton refuses it. */
bool engine_feed(struct engine *engine, const struct unit *unit, struct amqp_fault *fault);

/* Writes what Proton has to say. */
void engine_flush(struct engine *engine);

/* Once the peer has opened the connection. */
void engine_agree_heart_beats(struct engine *engine);
void engine_send_heart_beat(struct engine *engine);

/* Flushes whenever a piece of it, or a run of small messages, has gathered. True if it did. */
bool engine_send(struct engine *engine, pn_link_t *link, struct amqp_encoded message, uint64_t tag,
		 bool settled);

/* The tag that was given with it. */
uint64_t engine_tag(pn_delivery_t *delivery);

/* Moves what has come of the link's current delivery to the end of `out`. */
void engine_collect(pn_delivery_t *delivery, struct buffer *out);

/* Bytes that Proton holds because the peer's sessions have no room. */
size_t engine_backlog_bytes(const struct engine *engine);

/* `name` may be NULL for the one that goes with the status. */
void amqp_set_condition(pn_condition_t *condition, const char *name, const struct status *status);

/* Adds a condition as a sentence for people. */
void amqp_add_condition(struct buffer *out, pn_condition_t *condition);

/* Of a field that holds one symbol or several. */
bool amqp_has_symbol(pn_data_t *symbols, const char *symbol);

/* Fills such a field from a list with spaces between. */
void amqp_put_symbols(pn_data_t *symbols, const char *names);
