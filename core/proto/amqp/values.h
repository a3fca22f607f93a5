/*
 * Between AMQP's values and the broker's, which are those of JMS. One thread at a time.
 * `scratch` is any of Proton's containers, and holds nothing of use afterwards.
 */
#pragma once

#include <proton/codec.h>

#include "message/property.h"

static inline struct slice slice_of_bytes(pn_bytes_t bytes)
{
	return (struct slice){bytes.start, bytes.size};
}

static inline pn_bytes_t bytes_of_slice(struct slice slice)
{
	return pn_bytes(slice.length, slice.length ? slice.data : "");
}

/*
 * Gives the nearest of our values, whose text may be built in `storage`. False if there is none, as
 * for a described value. The outline must be well formed.
 */
bool amqp_read_value(pn_data_t *scratch, struct slice encoded, struct buffer *storage,
		     struct value *value);

/* A whole number or a time; else 0. */
int64_t amqp_read_integer(pn_data_t *scratch, struct slice encoded);

void amqp_add_value(struct buffer *out, pn_data_t *scratch, struct value value);
void amqp_add_atom(struct buffer *out, pn_data_t *scratch, pn_atom_t atom);

/* Bytes that are not UTF-8 would stop a client, so they become U+FFFD. */
void amqp_add_string(struct buffer *out, struct slice text);

/* An id that is not a string is spelled as the JMS mapping has it, and turns back on its way out.
 */
struct slice amqp_read_id(struct slice encoded, struct buffer *storage);
void amqp_add_id(struct buffer *out, pn_data_t *scratch, struct slice id);

/* Adds the encoding of all that the container holds. */
void amqp_add_data(struct buffer *out, pn_data_t *data);

/* Puts sound, encoded values into the container. */
void amqp_put_encoded(pn_data_t *data, struct slice encoded);
