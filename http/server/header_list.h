/*
 * HTTP headers in one buffer: names and values in turn, each ended by a NUL. Any thread. Nodes send
 * each other headers in this form.
 */
#pragma once

#include "base/buffer.h"

/* Adds nothing if `value` is NULL. */
void header_list_add(struct buffer *headers, const char *name, const char *value);

/* Takes the first header off `headers`. False if there is none. */
bool header_list_next(struct slice *headers, const char **name, const char **value);

/* The value of the first header with exactly this name, or NULL. */
const char *header_list_find(struct slice headers, const char *name);
