/*
 * Opens the store that a broker's settings name. Start-up only.
 */
#pragma once

#include "store/postgres/postgres_store.h"

/* A URL that is not PostgreSQL's stands for the SQLite store of the directory. */
struct store_port *store_open(const struct store_options *options, struct status *status);
