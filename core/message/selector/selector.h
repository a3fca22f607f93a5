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

struct slice selector_text(const struct selector *selector);
size_t selector_footprint_bytes(const struct selector *selector);

/* Whether the selector evaluates to true. False and unknown both fail to match. */
bool selector_matches(const struct selector *selector, const struct envelope *envelope);

/*
 * Whether the selector can match only if the named header or property is one certain string, as in
 * `name = 'text' AND ...`. `*text` is then that string, borrowed from the selector.
 */
bool selector_requires(const struct selector *selector, struct slice name, struct slice *text);
