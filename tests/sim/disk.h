/*
 * What a simulated broker stores on. It answers at once, on the calling thread.
 */
#pragma once

#include "broker/ports/store_port.h"

/* After a call has failed, the next is `crash`, as the real broker would exit. */
struct disk {
	bool (*commit)(struct disk *disk, struct list *batches);
	bool (*read)(struct disk *disk, struct store_read *read);

	/* Both end with the store open again. */
	void (*crash)(struct disk *disk);
	void (*restart)(struct disk *disk);

	size_t (*count_messages)(struct disk *disk);
	void (*free)(struct disk *disk);
};

/* It also holds the broker to the port's contract. */
struct disk *memory_disk_create(void);

/* The real store, on the file system of faulty_vfs.h. */
struct disk *sqlite_disk_create(uint64_t seed);
