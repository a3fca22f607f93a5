/*
 * Converts AMQP values to the broker's JMS values, and back. One thread at a time. `codec` is any
 * pn_data_t that the call may overwrite.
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
 * Converts a well-formed value to the nearest JMS value, whose text may be built in `storage`.
 * False if there is none, as for a described value.
 */
bool amqp_read_value(pn_data_t *codec, struct slice encoded, struct buffer *storage,
		     struct value *value);

/* Reads an integer or a timestamp. Returns 0 for any other type. */
int64_t amqp_read_integer(pn_data_t *codec, struct slice encoded);

void amqp_add_value(struct buffer *out, pn_data_t *codec, struct value value);
void amqp_add_atom(struct buffer *out, pn_data_t *codec, pn_atom_t atom);

/* Replaces invalid UTF-8, which a client would fail to decode, with U+FFFD. */
void amqp_add_string(struct buffer *out, struct slice text);

/*
 * An id of another type than string gets the JMS mapping's text form, and amqp_add_id() undoes it.
 */
struct slice amqp_read_id(struct slice encoded, struct buffer *storage);
void amqp_add_id(struct buffer *out, pn_data_t *codec, struct slice id);

/* Appends the encoding of everything in `data`. */
void amqp_add_data(struct buffer *out, pn_data_t *data);

/* Decodes values into `data`. Each must pass encoding_is_decodable(). */
void amqp_put_encoded(pn_data_t *data, struct slice encoded);
