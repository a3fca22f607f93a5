/*
 * The data directory: making it, and keeping a second broker out of it. Start-up only.
 */
#pragma once

#include "base/status.h"

/* Creates it if need be. Returns a descriptor that holds the lock until it is closed, or -1. */
int data_directory_lock(const char *directory, struct status *status);
