/*
 * Puts the broker together, and turns its loop until it is told to stop.
 */
#pragma once

#include "config/settings.h"

/* True after a clean stop. If the store fails while serving, it exits without returning. */
bool serve(struct settings *settings, const struct settings_origin *origin, const char *directory,
	   bool paused, struct status *status);
