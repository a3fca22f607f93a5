/*
 * Records that are addressed to the owner of a slot, and that it has yet to apply and delete.
 * Loop thread. Every node keeps all of them, since any node may become that owner.
 */
#pragma once

#include "base/id_map.h"
#include "base/list.h"
#include "broker/ports/store_port.h"

struct pending_record {
	struct link link;
	struct record record;
};

struct pending_records {
	struct list all; /* oldest first */
	struct id_map by_id;
};

void pending_records_init(struct pending_records *records);
void pending_records_free(struct pending_records *records);

/*
 * Keeps a record in place of any with its id, retaining its bytes, and returns it. With `deleted`,
 * only drops the old one, and returns NULL.
 */
struct pending_record *pending_records_put(struct pending_records *records,
					   const struct record *record, bool deleted);

/* Frees the record in memory. The caller deletes it from the store. */
void pending_records_drop(struct pending_records *records, struct pending_record *pending);
