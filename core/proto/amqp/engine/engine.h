/*
 * Runs Proton's connection driver over a `transport`, as a server or a client. Loop thread. Every
 * incoming frame passes the validator before Proton sees it.
 */
#pragma once

#include <proton/condition.h>
#include <proton/connection.h>
#include <proton/connection_driver.h>
#include <proton/delivery.h>
#include <proton/link.h>
#include <proton/session.h>
#include <proton/transport.h>

#include "proto/amqp/codec/mapping.h"
#include "proto/amqp/engine/output_tracker.h"
#include "proto/amqp/engine/validator.h"
#include "proto/protocol.h"

#define SOLE_CONNECTION "sole-connection-for-container"

struct engine {
	pn_connection_driver_t driver;
	struct frame_validator validator;
	struct output_tracker output;
	struct transport *transport;
	pn_data_t *codec;
	int64_t idle_ms;
	size_t unflushed_bytes; /* of messages sent since the last flush */
	bool backed_up;         /* set by a flush; the owner clears it on `drained` */
};

/* `idle_ms` is the idle timeout for the peer, or 0 for none. */
void engine_init(struct engine *engine, struct transport *transport, bool is_client,
		 int64_t idle_ms);
void engine_free(struct engine *engine);

/* Feeds Proton a frame from validator_peek(). False if the validator or Proton refuses it. */
bool engine_feed(struct engine *engine, const struct amqp_frame *frame, struct amqp_fault *fault);

/* Writes Proton's pending output to the transport. */
void engine_flush(struct engine *engine);

/* Sends our attach. Returns how our frames name the link. */
struct link_handle engine_open_link(struct engine *engine, pn_link_t *link);

/*
 * Call with the fields of a `flow` that has just been fed for a sending link. Answers a drain that
 * leaves no credit to use up, which Proton does not.
 */
void engine_answer_empty_drain(struct engine *engine, pn_link_t *link, struct link_handle ours,
			       struct slice flow);

/* Call once the peer's open has arrived, with its idle-time-out. */
void engine_start_heart_beats(struct engine *engine);
void engine_send_heart_beat(struct engine *engine);

/* Sends a message. Returns true if it flushed, as it does after a large one or many small ones. */
bool engine_send(struct engine *engine, pn_link_t *link, struct amqp_encoded message, uint64_t tag,
		 bool settled);

/* Returns the tag that engine_send() gave the delivery. */
uint64_t engine_tag(pn_delivery_t *delivery);

/* Appends the bytes that have arrived for the link's current delivery to `out`. */
void engine_receive(pn_delivery_t *delivery, struct buffer *out);

/* Returns the bytes that Proton buffers because the peer's session windows are closed. */
size_t engine_backlog_bytes(const struct engine *engine);

/* Fills in an error. If `name` is NULL, the condition is derived from the status code. */
void amqp_set_condition(pn_condition_t *condition, const char *name, const struct status *status);

/* Appends an error's description and condition as readable text. */
void amqp_add_condition(struct buffer *out, pn_condition_t *condition);

/* Searches a field that holds one symbol or several, such as capabilities. */
bool amqp_has_symbol(pn_data_t *symbols, const char *symbol);

/* Fills a field of several symbols from a space-separated list. */
void amqp_put_symbols(pn_data_t *symbols, const char *names);
