/*
 * The OpenWire codec, for the broker and libpenstock: bytes to the structs of commands.h, and back.
 * One thread at a time. A decoder must see every command in order, since each can change its cache.
 *
 * Tight encoding gathers all flags in a bit stream at the front, and shortens numbers. With the
 * marshal cache, each side sends an id or destination once, and afterwards only its index.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/status.h"
#include "proto/openwire/codec/commands.h"

enum {
	OW_VERSION = 12,
	OW_SIZE_BYTES = 4, /* the size prefix of every command */
	OW_MAGIC_BYTES = 8,
	OW_NOT_CACHED = 0xffff,
};

/* The negotiated wire format. The zero value is the format of the WireFormatInfo exchange. */
struct ow_format {
	int version;
	bool tight;
	bool bytewise;     /* strings use the C++ client's encoding; see java_text.h */
	size_t cache_size; /* entries in the marshal cache; 0 if it is off */
};

struct ow_decoder {
	struct ow_format format;
	/* Called for each item of an array, even if the command is then refused. May be NULL. */
	void (*visit_item)(void *context, const struct ow_object *item);
	void *context;

	ARRAY_OF(struct ow_cache_entry *) cache;
	size_t cache_bytes;
	/* Memory that the last command points into, until ow_decoder_release(). */
	ARRAY_OF(void *) borrowed;
};

/* Memory for the objects of one command. A command whose objects do not fit is refused. */
struct ow_arena {
	size_t used_bytes;
	_Alignas(max_align_t) char bytes[4096];
};

/*
 * Decodes the bytes that follow a size prefix. NULL if they are malformed. The result points into
 * the frame, the arena and the decoder, and is valid until ow_decoder_release(). Strings are UTF-8.
 */
const struct ow_object *ow_decode(struct ow_decoder *decoder, struct slice frame,
				  struct ow_arena *arena, struct status *status);
void ow_decoder_release(struct ow_decoder *decoder);
void ow_decoder_free(struct ow_decoder *decoder);

struct ow_encoder {
	struct ow_format format;
	/* The loose encoding of what the peer has cached at each index. */
	struct buffer *cache;
	struct buffer head;
	struct buffer bits;
	struct buffer data;
	struct buffer key;
};

/* A command with its size prefix, to be sent in this order. Valid until the encoder's next use. */
struct ow_encoded {
	struct slice head;
	struct slice before_bulk;
	struct slice bulk; /* the `bulk` of the command's body, not copied */
	struct slice after_bulk;
};

/* The caller must send the result, because the peer's marshal cache has to match the encoder's. */
struct ow_encoded ow_encode(struct ow_encoder *encoder, const struct ow_object *command);
void ow_encoder_free(struct ow_encoder *encoder);
