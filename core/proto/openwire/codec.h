/*
 * Between OpenWire's bytes and the structs of commands.h, in either encoding. One thread at a time.
 *
 * Tight encoding gathers every flag in a run of bits at the front, and shortens numbers. With the
 * cache, each side sends an id or destination once, and from then on its place in the cache.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/status.h"
#include "proto/openwire/commands.h"

enum {
	OW_VERSION = 12,
	OW_SIZE_BYTES = 4, /* in front of every command */
	OW_MAGIC_BYTES = 8,
	OW_NOT_CACHED = 0xffff,
};

/* What the two sides have agreed on. The zero format is the one that they start in. */
struct ow_format {
	int version;
	bool tight;
	bool bytewise;       /* strings are as the C++ client has them; see java_text.h */
	size_t cache_places; /* 0: no cache */
};

struct ow_decoder {
	struct ow_format format;
	/* May be NULL. It sees each item of an array, in a command that may yet be refused. */
	void (*visit_item)(void *context, const struct ow_object *item);
	void *context;

	ARRAY_OF(struct ow_remembered *) cache;
	size_t cache_bytes;
	ARRAY_OF(void *) borrowed; /* by the last command, and freed after it */
};

/* Room for one command's objects. A command with more parts than fit is refused. */
struct ow_arena {
	size_t used_bytes;
	_Alignas(max_align_t) char bytes[4096];
};

/*
 * Decodes a command from what follows its size. The result points into the frame, the arena and the
 * decoder, and lasts until ow_decoder_release(). Its strings are UTF-8.
 */
const struct ow_object *ow_decode(struct ow_decoder *decoder, struct slice frame,
				  struct ow_arena *arena, struct status *status);
void ow_decoder_release(struct ow_decoder *decoder);
void ow_decoder_free(struct ow_decoder *decoder);

struct ow_encoder {
	struct ow_format format;
	struct buffer *cache; /* what the peer has at each place, loosely encoded */
	struct buffer head;
	struct buffer bits;
	struct buffer data;
	struct buffer key;
};

/* A command with its size, to be sent in this order. It lasts until the encoder is used again. */
struct ow_encoded {
	struct slice head;
	struct slice before_bulk;
	struct slice bulk; /* the very slice that its body gave */
	struct slice after_bulk;
};

/* What is encoded must be sent, since the peer's cache has to follow ours. */
struct ow_encoded ow_encode(struct ow_encoder *encoder, const struct ow_object *command);
void ow_encoder_free(struct ow_encoder *encoder);
