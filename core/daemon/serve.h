/*
 * `penstock serve`: builds the broker, and runs its loop until it is asked to stop. The calling
 * thread becomes the loop thread.
 */
#pragma once

#include "config/settings.h"

/* Returns true after a clean stop. If the store fails while serving, the process exits instead. */
bool serve(struct settings *settings, const struct settings_origin *origin, const char *directory,
	   bool paused, struct status *status);
