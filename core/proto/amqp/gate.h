/*
 * Looks at each frame before Proton does. One thread at a time.
 *
 * Proton 0.37 trusts its peer: it takes frames out of order and before a login, lets a channel or
 * handle be used twice, and a message arrive on a link that sends. None of that gets past here.
 */
#pragma once

#include "base/id_map.h"
#include "base/list.h"
#include "base/status.h"
#include "proto/amqp/outline.h"

#define AMQP_PLAIN_HEADER "AMQP\0\1\0\0"
#define AMQP_SASL_HEADER "AMQP\3\1\0\0"
#define AMQP_EMPTY_FRAME "\0\0\0\10\2\0\0\0"

/* What is due next. Its owner moves it on from the two of SASL. */
enum gate_stage {
	GATE_ANY_HEADER,
	GATE_SASL_FRAME,
	GATE_SASL_WAIT, /* nothing, until the login has been judged */
	GATE_PLAIN_HEADER,
	GATE_OPEN,
	GATE_FRAMES,
	GATE_SHUT,
};

struct gate {
	bool is_client;
	enum gate_stage stage;
	enum amqp_code sasl_frame; /* that is due at a server */
	struct id_map channels;
	struct list all_channels;
	size_t link_count;
};

/* Why a peer is turned away, in AMQP's terms and in ours. */
struct amqp_fault {
	const char *condition; /* NULL for the one that goes with the status */
	struct status status;
};

#define amqp_fault(fault, name, ...) \
	((fault)->condition = (name), status_fail(&(fault)->status, __VA_ARGS__))

void gate_init(struct gate *gate, bool is_client);
void gate_free(struct gate *gate);

/* A protocol header or a frame. */
struct unit {
	struct slice bytes; /* empty if more are needed */
	enum amqp_code code;
	struct slice fields; /* a list */
};

/* Finds the next in the input, and changes nothing. */
bool gate_peek(const struct gate *gate, struct slice input, struct unit *unit,
	       struct amqp_fault *fault);

/* Whether it may come now. If so, Proton must be given it. */
bool gate_pass(struct gate *gate, const struct unit *unit, struct amqp_fault *fault);
