/* The setting http.public_url: the console's address as people reach it. Any thread. */
#pragma once

#include "base/slice.h"
#include "base/status.h"

/* Accepts nothing, or an http or https URL with an optional path, which is safe in any link. */
bool public_url_check(struct slice text, struct status *status);

/* The URL without any slash at its end. */
struct slice public_url_base(struct slice text);
