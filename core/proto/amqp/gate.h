/*
 * Validates each incoming frame before Proton sees it. One thread at a time.
 *
 * Proton 0.37 trusts its peer: it accepts frames out of order and before authentication, a channel
 * or handle that is in use, and a transfer from the receiving end of a link. This refuses them all.
 */
#pragma once

#include "base/id_map.h"
#include "base/list.h"
#include "base/status.h"
#include "proto/amqp/outline.h"

#define AMQP_PLAIN_HEADER "AMQP\0\1\0\0"
#define AMQP_SASL_HEADER "AMQP\3\1\0\0"
#define AMQP_EMPTY_FRAME "\0\0\0\10\2\0\0\0"

/* What the peer may send next. A server's SASL code moves on from EXPECT_LOGIN_RESULT. */
enum gate_stage {
	GATE_ANY_HEADER,
	GATE_SASL_FRAME,
	GATE_SASL_WAIT, /* no input is read until the login has been decided */
	GATE_PLAIN_HEADER,
	GATE_OPEN,
	GATE_FRAMES,
	GATE_SHUT,
};

struct gate {
	bool is_client;
	enum gate_stage stage;
	enum amqp_code sasl_frame; /* the SASL frame that a server expects next */
	struct id_map channels;
	struct list all_channels;
	size_t link_count;
};

/* An error to send to the peer: an AMQP error condition, and the broker's status. */
struct amqp_fault {
	const char *condition; /* NULL to derive it from the status code */
	struct status status;
};

#define amqp_fault(fault, name, ...) \
	((fault)->condition = (name), status_fail(&(fault)->status, __VA_ARGS__))

void gate_init(struct gate *gate, bool is_client);
void gate_free(struct gate *gate);

/* A frame, or a protocol header. */
struct unit {
	struct slice bytes; /* empty if the input is incomplete */
	enum amqp_code code;
	struct slice fields; /* the performative's list of fields */
};

/* Finds the next frame in the input, without changing any state. False if it is malformed. */
bool gate_peek(const struct gate *gate, struct slice input, struct unit *unit,
	       struct amqp_fault *fault);

/* Checks that the frame is legal now, and records it. After true, it must be fed to Proton. */
bool gate_pass(struct gate *gate, const struct unit *unit, struct amqp_fault *fault);
