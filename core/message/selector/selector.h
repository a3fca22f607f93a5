/*
 * JMS message selectors. Loop thread. One evaluator serves consumers, browsing and jobs.
 * NULL is the selector that matches every message.
 */
#pragma once

#include "base/status.h"
#include "message/envelope.h"

struct selector;

/* Blank text succeeds, and gives the NULL selector. A refusal has the position of the error. */
bool selector_parse(struct slice text, struct selector **selector, struct status *status);
void selector_free(struct selector *selector);

/* Adds a STOMP client's selector, with a prefix that makes it convert strings. */
void selector_add_from_stomp(struct buffer *out, struct slice given);

/* The text to store or pass on, which parses to the same meaning. */
struct slice selector_text(const struct selector *selector);

/* The text to show, which lacks what selector_add_from_stomp() added. */
struct slice selector_given_text(const struct selector *selector);

bool selector_converts_strings(const struct selector *selector);

/* Whether the texts are equal, apart from a prefix that turns on the conversion of strings. */
bool selector_same_condition(const struct selector *a, const struct selector *b);

size_t selector_footprint_bytes(const struct selector *selector);

/* Whether the selector evaluates to true. False and unknown both fail to match. */
bool selector_matches(const struct selector *selector, const struct envelope *envelope);

/*
 * Whether the selector can match only if the named header or property is one certain string, as in
 * `name = 'text' AND ...`. `*text` is then that string, borrowed from the selector.
 */
bool selector_requires(const struct selector *selector, struct slice name, struct slice *text);
