/*
 * UTF-8, and escaping untrusted text for display. Any thread.
 */
#pragma once

#include "base/buffer.h"

/* Decodes the first character, and returns its length. 0 if it is missing or malformed. */
size_t text_character(struct slice text, uint32_t *code_point);

/* Adds the code point as UTF-8, or U+FFFD if it is not a valid character. */
void text_add_character(struct buffer *out, uint32_t code_point);

bool text_is_utf8(struct slice text);
bool text_is_control(uint32_t code_point);
size_t text_count_characters(struct slice text);

/* The longest prefix of at most `at_most` bytes that does not split a character. */
struct slice text_prefix(struct slice text, size_t at_most);

/* The start of a peer's text, short enough to quote in a sentence. */
struct slice text_excerpt(struct slice text);

struct slice text_skip_bom(struct slice text);

/* Takes the next line off `rest`, whichever of LF, CRLF and CR ends it. */
bool text_next_line(struct slice *rest, struct slice *line);

/*
 * Adds the text with control characters and invalid bytes escaped, so it cannot steer a terminal.
 */
void text_add_printable(struct buffer *out, struct slice text);

/* Adds the text with invalid bytes replaced by U+FFFD. */
void text_add_repaired(struct buffer *out, struct slice text);

/* Adds the text as a quoted JSON string, with invalid bytes replaced by U+FFFD. */
void text_add_json(struct buffer *out, struct slice text);

/* Adds the shortest decimal form that reads back as the same double, or the same float. */
void text_add_real(struct buffer *out, double number, bool single_precision);
