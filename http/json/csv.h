/*
 * Writes lists as CSV (RFC 4180), with a column for each field of the items' shape. Any thread.
 * Text that a spreadsheet would run as a formula gets an apostrophe in front.
 */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "http/json/shape.h"

/* Starts with a byte order mark, without which Excel does not read UTF-8. */
void csv_add_headings(struct buffer *out, shape_find_fn *find_shape, const char *shape);
void csv_add_rows(struct buffer *out, shape_find_fn *find_shape, const char *shape,
		  const json_t *items);
