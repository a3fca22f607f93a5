/*
 * The outcome of some batches, as sheets. One thread at a time.
 * A statement may touch a row only once, so of each row only what is true at the end is written.
 */
#pragma once

#include "store/postgres/bulk.h"

/* Lent claims are noted as loans of that epoch. */
void coalesce_batches(struct bulk_writer *bulk, struct list *batches, uint64_t epoch);
