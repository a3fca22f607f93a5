/*
 * Java's "modified UTF-8", in which NUL takes two bytes and an emoji six. Any thread.
 *
 * A Java string can hold an unpaired surrogate. Decoding and encoding both keep its three bytes, so
 * every string comes back as it was sent.
 */
#pragma once

#include "base/buffer.h"

/* Whether the text is ASCII without NUL, and so the same in both encodings. */
bool java_text_is_plain(struct slice text);

/* Appends Java text as UTF-8, which is never longer. Invalid bytes pass unchanged. */
void java_text_decode(struct buffer *out, struct slice java);

/* Appends UTF-8 text in Java's encoding. False if it had invalid bytes, which become U+FFFD. */
bool java_text_encode(struct buffer *out, struct slice text);

enum {
	/* Encoding at most triples a text's length, which happens if every byte is invalid. */
	JAVA_TEXT_ALWAYS_SHORT_BYTES = INT16_MAX / 3
};

/*
 * Whether the text encodes to at most 32,767 bytes, the limit of a string with a two-byte length.
 */
bool java_text_is_short(struct slice text);

/* Appends a two-byte length and the text in Java's encoding, truncated to 32,767 bytes. */
void java_text_add_short(struct buffer *out, struct slice text);

/*
 * Variants for ActiveMQ's C++ client, which encodes each byte of a name or header as a character of
 * its own, and fails on a character above U+FF. Text with such characters travels as its UTF-8
 * bytes, and other text as Latin-1. Whatever bytes that client sends therefore come back to it
 * unchanged.
 */
void java_text_decode_bytewise(struct buffer *out, struct slice java);
void java_text_add_short_bytewise(struct buffer *out, struct slice text);
