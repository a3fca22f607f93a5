/*
 * Reads a file in the format of Java's Properties. Any thread.
 */
#pragma once

#include <jansson.h>

#include "base/slice.h"

/*
 * Sets a string in the object `values` for each property. The file is in UTF-8, in UTF-16 with a
 * byte order mark, or else in ISO 8859-1. As in Java, any text is a valid file.
 */
void property_file_read(struct slice bytes, json_t *values);
