/*
 * A file system for SQLite, in memory, that keeps only the promises that a disk makes.
 * When its power is cut, each write that was not synced is dropped, kept or torn, in any order.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum disk_fault {
	DISK_FAULT_POWER_CUT, /* during a sync */
	DISK_FAULT_WRITE,
	DISK_FAULT_READ,
	DISK_FAULT_SYNC, /* what it was to sync never reaches the disk, and the next one succeeds */
	DISK_FAULT_ALLOCATION,
	DISK_FAULT_COUNT,
};

/* Before any other use of SQLite. */
void faulty_vfs_install(void);

/* Empties it. The call of that kind with that number, from 1, will fail. */
void faulty_vfs_reset(uint64_t seed, enum disk_fault fault, uint64_t number);
bool faulty_vfs_has_injected(void);

/* While it spares them, calls neither fail nor count towards the one that will. */
void faulty_vfs_suspend_faults(bool suspended);

/* While it is frozen every call fails, so a connection can be closed as if its process had died. */
void faulty_vfs_freeze(void);
void faulty_vfs_thaw(void);
