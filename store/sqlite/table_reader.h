/*
 * Serves the store port's reads from a read-only connection. The store's reader thread. Each read
 * is one short transaction, since a long one would keep the WAL from being reset.
 */
#pragma once

#include "store/sqlite/log/commit_log.h"

struct table_reader *table_reader_open(const char *directory, struct commit_log *commit_log,
				       struct status *status);
void table_reader_close(struct table_reader *reader);

/* A damaged message or audit record is left out of the result. Other damage fails the read. */
bool table_reader_serve(struct table_reader *reader, struct store_read *read,
			struct status *status);
