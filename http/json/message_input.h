/*
 * Builds messages from JSON that is sent, edited or imported. Loop thread. Each function returns a
 * new reference, or NULL with the input's fault set.
 */
#pragma once

#include "broker/ingress/enqueue.h"
#include "http/json/input.h"

#define EDITABLE_FIELDS                                                                   \
	"body body_base64 body_text body_type priority correlation_id type content_type " \
	"reply_to properties property_types"
#define MESSAGE_FIELDS EDITABLE_FIELDS " message_id persistent ttl_ms delay_ms deliver_at"

struct message *message_from_json(const struct input *input, const struct admin_op *sender);

/* Copies the envelope's message, with the given fields in place of its own. */
struct message *message_from_edit(const struct input *input, const struct envelope *envelope,
				  const struct admin_op *editor);

/*
 * Reads a line of an export, or an object as a send takes it. `provenance` borrows from the input.
 */
struct message *message_from_import(const struct input *input, const struct admin_op *importer,
				    struct provenance *provenance, struct import_state *imported);
