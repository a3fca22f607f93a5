/*
 * An in-memory file system for SQLite that guarantees no more than a disk does. One thread.
 * In a power cut, each write that was not synced is dropped, kept or torn, in any order.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum disk_fault {
	DISK_FAULT_POWER_CUT, /* during a sync */
	DISK_FAULT_WRITE,
	DISK_FAULT_READ,
	DISK_FAULT_SYNC, /* the unsynced writes are lost, and the next sync succeeds */
	DISK_FAULT_ALLOCATION,
	DISK_FAULT_COUNT,
};

/* Call before any other use of SQLite. */
void faulty_vfs_install(void);

/* Empties the file system. The call of that kind with that number, counted from 1, will fail. */
void faulty_vfs_reset(uint64_t seed, enum disk_fault fault, uint64_t number);
bool faulty_vfs_has_injected(void);

/* While faults are suspended, calls neither fail nor count towards the one that will. */
void faulty_vfs_suspend_faults(bool suspended);

/* While frozen, every call fails, so a connection can be closed as if its process had died. */
void faulty_vfs_freeze(void);
void faulty_vfs_thaw(void);
