/*
 * A file that holds room on the disk, for when another program takes all the rest. Even deleting a
 * message needs room in the log. One thread takes it, and any may release it.
 */
#pragma once

#include <stdatomic.h>

#include "os/file.h"

struct reserve {
	struct path path;
	atomic_bool held;
	int64_t retry_at_ms; /* steady; the taking thread's own */
	atomic_bool failed;  /* the last attempt to take it */
	struct status fault; /* of the first failure; written once, before the flag is set */
};

/* It starts released, so that a broker can start on a full disk. */
void reserve_open(struct reserve *reserve, const char *directory);

/* It is not held, and the last attempt to take it has not just failed. */
bool reserve_is_due(const struct reserve *reserve);

/* Tries to take it, if that is a small part of what is free. Gives the size that it tried, or 0. */
uint64_t reserve_take(struct reserve *reserve, uint64_t free_bytes);
void reserve_release(struct reserve *reserve);

/* Why it could not be taken, or NULL. Any thread. */
const char *reserve_fault(const struct reserve *reserve);
