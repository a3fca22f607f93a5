/*
 * Creates and locks the data directory. Any thread that may block. Only one broker or offline tool
 * can hold the lock.
 */
#pragma once

#include "base/status.h"

/*
 * Creates the directory if need be. Returns a descriptor that holds the lock until closed, or -1.
 */
int data_directory_lock(const char *directory, struct status *status);

/*
 * The same, but creates nothing, so that storage which has gone away is not taken for a new
 * directory. Fails with STATUS_BUSY while the lock is held, and otherwise STATUS_UNAVAILABLE.
 */
int data_directory_lock_existing(const char *directory, struct status *status);
