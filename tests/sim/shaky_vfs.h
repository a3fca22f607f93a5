/*
 * A file system for SQLite, in memory, that keeps only the promises that a disk makes.
 * When its power is cut, each write that was not synced is dropped, kept or torn, in any order.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum mishap {
	MISHAP_POWER_CUT, /* during a sync */
	MISHAP_WRITE,
	MISHAP_READ,
	MISHAP_SYNC, /* what it was to sync never reaches the disk, and the next one succeeds */
	MISHAP_ALLOCATION,
	MISHAP_COUNT,
};

/* Before any other use of SQLite. */
void shaky_install(void);

/* Empties it. The call of that kind with that number, from 1, will fail. */
void shaky_reset(uint64_t seed, enum mishap mishap, uint64_t number);
bool shaky_has_struck(void);

/* While it spares them, calls neither fail nor count towards the one that will. */
void shaky_spare(bool spares);

/* While it is frozen every call fails, so a connection can be closed as if its process had died. */
void shaky_freeze(void);
void shaky_thaw(void);
