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
#include "proto/amqp/codec/encoding.h"

#define AMQP_PLAIN_HEADER "AMQP\0\1\0\0"
#define AMQP_SASL_HEADER "AMQP\3\1\0\0"
#define AMQP_EMPTY_FRAME "\0\0\0\10\2\0\0\0"

enum {
	AMQP_HEADER_BYTES = 8 /* of the protocol header, and of a frame header */
};

/* The fields of a `flow`. Those before FLOW_HANDLE concern the session. */
enum flow_field {
	FLOW_NEXT_INCOMING_ID,
	FLOW_INCOMING_WINDOW,
	FLOW_NEXT_OUTGOING_ID,
	FLOW_OUTGOING_WINDOW,
	FLOW_HANDLE,
	FLOW_DELIVERY_COUNT,
	FLOW_LINK_CREDIT,
	FLOW_AVAILABLE,
	FLOW_DRAIN,
	FLOW_FIELD_COUNT,
};

/* What the peer may send next. A server's SASL code moves on from EXPECT_LOGIN_RESULT. */
enum validator_stage {
	EXPECT_ANY_HEADER,
	EXPECT_SASL_FRAME,
	EXPECT_LOGIN_RESULT, /* no input is read until the login has been decided */
	EXPECT_AMQP_HEADER,
	EXPECT_OPEN,
	EXPECT_FRAMES,
	EXPECT_NOTHING,
};

struct frame_validator {
	bool is_client;
	enum validator_stage stage;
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

void validator_init(struct frame_validator *validator, bool is_client);
void validator_free(struct frame_validator *validator);

/* A frame, or a protocol header. */
struct amqp_frame {
	struct slice bytes; /* empty if the input is incomplete */
	enum amqp_code code;
	struct slice fields; /* the performative's list of fields */
};

/* Finds the next frame in the input, without changing any state. False if it is malformed. */
bool validator_peek(const struct frame_validator *validator, struct slice input,
		    struct amqp_frame *frame, struct amqp_fault *fault);

/* Checks that the frame is legal now, and records it. After true, it must be fed to Proton. */
bool validator_check(struct frame_validator *validator, const struct amqp_frame *frame,
		     struct amqp_fault *fault);

uint16_t amqp_frame_channel(const struct amqp_frame *frame);

/* Whether a frame that has passed the check is a `flow` for a link that the peer has detached. */
bool validator_is_late_flow(const struct frame_validator *validator,
			    const struct amqp_frame *frame);
