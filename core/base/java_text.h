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

/* The same after a two-byte length. Past 32,767 bytes, which is all that Java reads, it is cut. */
void java_text_add_short(struct buffer *out, struct slice text);
