/*
 * The storage of a simulated broker. Every call completes at once, on the calling thread.
 */
#pragma once

#include "broker/ports/store_port.h"

/* After `commit` or `read` has returned false, the next call must be `crash`. */
struct disk {
	bool (*commit)(struct disk *disk, struct list *batches);
	bool (*read)(struct disk *disk, struct store_read *read);

	/* `crash` and `restart` both leave the store open again. */
	void (*crash)(struct disk *disk);
	void (*restart)(struct disk *disk);

	size_t (*count_messages)(struct disk *disk);
	void (*free)(struct disk *disk);
};

/* Keeps everything in memory, and fails the run if the broker breaks the contract of its port. */
struct disk *memory_disk_create(void);

/* The real SQLite store, on the file system of faulty_vfs.h. */
struct disk *sqlite_disk_create(uint64_t seed);
