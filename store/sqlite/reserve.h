/*
 * A file that holds room on the disk, for when another program takes all the rest. Even deleting a
 * message needs room in the log. One thread takes it, and any may release it.
 */
#pragma once

#include <stdatomic.h>

#include "base/file.h"

struct reserve {
	struct path path;
	atomic_bool held;
};

/* It starts released, so that a broker can start on a full disk. */
void reserve_open(struct reserve *reserve, const char *directory);

/* Takes it, if that is a small part of what is free. Gives its size, or 0 if it took none now. */
uint64_t reserve_take(struct reserve *reserve, uint64_t free_bytes);
void reserve_release(struct reserve *reserve);
