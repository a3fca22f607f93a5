/*
 * The path under which a proxy shows the broker, such as /mq. Any thread. A valid one can go into a
 * header, a cookie or a URL as it is.
 */
#pragma once

#include "base/status.h"

enum {
	MAX_BASE_PATH_BYTES = 255
};

/* Empty for the root. Any other starts with a slash, and does not end with one. */
struct base_path {
	char text[MAX_BASE_PATH_BYTES + 1];
};

/* Takes the path with or without a slash at either end. On failure, the result is the root. */
bool base_path_parse(struct slice text, struct base_path *path);

/* For the setting, which may also be "none". */
bool base_path_check_setting(struct slice text, struct status *status);
struct base_path base_path_of_setting(const char *text);
