/*
 * Java's "modified UTF-8", in which NUL takes two bytes and an emoji six. Any thread.
 *
 * A Java string can hold half of a surrogate pair. Such a half keeps its three bytes both ways, so
 * every string comes back as it was sent.
 */
#pragma once

#include "base/buffer.h"

/* Whether it is ASCII without NUL, and so the same in both encodings. */
bool java_text_is_plain(struct slice text);

/* Adds it as UTF-8, which is never longer. Bytes that are neither encoding pass unchanged. */
void java_text_decode(struct buffer *out, struct slice java);

/* Adds UTF-8 in Java's encoding. False if it had stray bytes, which become U+FFFD. */
bool java_text_encode(struct buffer *out, struct slice text);

enum {
	/* Encoding makes a stray byte three times as long, and nothing longer than that. */
	JAVA_TEXT_ALWAYS_SHORT_BYTES = INT16_MAX / 3
};

/* Whether it encodes to 32,767 bytes at most, which is all that Java reads after a short length. */
bool java_text_is_short(struct slice text);

/* Adds it in Java's encoding after a two-byte length. A text that is not short is cut. */
void java_text_add_short(struct buffer *out, struct slice text);

/*
 * ActiveMQ's C++ client encodes each byte of a name or header as a character of its own, and fails
 * on a character above U+FF. A text that has such characters travels as its bytes in UTF-8, and any
 * other as Latin-1. Whatever bytes that client sends therefore come back to it unchanged.
 */
void java_text_decode_bytewise(struct buffer *out, struct slice java);
void java_text_add_short_bytewise(struct buffer *out, struct slice text);
