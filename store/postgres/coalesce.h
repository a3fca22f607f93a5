/*
 * Coalesces the changes of several batches into bulk statements. One thread at a time. A statement
 * may touch a row only once, so only each row's final state is written.
 */
#pragma once

#include "store/postgres/bulk.h"

/* Transient references are also recorded under `epoch`, to be dropped when that lease ends. */
void coalesce_batches(struct bulk_writer *bulk, struct list *batches, uint64_t epoch);
