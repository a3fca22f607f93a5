/*
 * Creates and locks the data directory. Main thread, at start-up. Only one broker or offline tool
 * can hold the lock.
 */
#pragma once

#include "base/status.h"

/*
 * Creates the directory if need be. Returns a descriptor that holds the lock until closed, or -1.
 */
int data_directory_lock(const char *directory, struct status *status);
