/*
 * The reserve: a file that holds disk space for when another program fills the disk, since even
 * deleting a message needs space in the logs. One thread takes the reserve; any may release it.
 */
#pragma once

#include <stdatomic.h>

#include "os/file.h"

struct reserve {
	struct path path;
	atomic_bool held;
	int64_t retry_at_ms; /* steady time; used only by the thread that takes the reserve */
	atomic_bool failed;  /* whether the last attempt to take the reserve failed */
	struct status fault; /* the first failure; written once, before `failed` is set */
};

/* The reserve starts released, so that a broker can start on a full disk. */
void reserve_open(struct reserve *reserve, const char *directory);

/* Whether to call reserve_take(): the reserve is not held, and has not failed recently. */
bool reserve_is_due(const struct reserve *reserve);

/*
 * Tries to reserve a share of the free space. Returns the size that it tried, even on failure, or 0
 * if too little is free.
 */
uint64_t reserve_take(struct reserve *reserve, uint64_t free_bytes);
void reserve_release(struct reserve *reserve);

/* Why the last attempt to take the reserve failed, or NULL. Any thread. */
const char *reserve_fault(const struct reserve *reserve);
