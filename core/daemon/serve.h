/*
 * `penstock serve`: builds the broker, and runs its loop until it is asked to stop. The calling
 * thread becomes the loop thread.
 */
#pragma once

#include "config/settings.h"

struct serve_options {
	bool paused;  /* start with the whole broker paused */
	bool standby; /* wait for the store if another broker has it */
};

/* Returns true after a clean stop. If the store fails while serving, the process exits instead. */
bool serve(struct settings *settings, const struct settings_origin *origin, const char *directory,
	   struct serve_options options, struct status *status);
