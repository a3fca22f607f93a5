/*
 * Messages from JSON: sent, edited or imported. Private to http.
 * Each function gives NULL after a fault, which is left in the input.
 */
#pragma once

#include "broker/ingress/enqueue.h"
#include "http/json/input.h"

#define EDITABLE_FIELDS                                                                   \
	"body body_base64 body_text body_type priority correlation_id type content_type " \
	"reply_to properties property_types"
#define MESSAGE_FIELDS EDITABLE_FIELDS " message_id persistent ttl_ms delay_ms deliver_at"

struct message *message_from_json(const struct input *input, const struct admin_op *sender);

/* The envelope's message, with the fields that are given in place of its own. */
struct message *message_from_edit(const struct input *input, const struct envelope *envelope,
				  const struct admin_op *editor);

/* From a line of an export, or of what a send takes. The trail borrows from the input. */
struct message *message_from_import(const struct input *input, const struct admin_op *importer,
				    struct provenance *provenance, struct import_state *imported);
