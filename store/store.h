/*
 * Opens the store that a broker's settings name. It blocks, and runs before the broker exists.
 *
 * The folders below, from the bottom up: common (rows, checksums, checks), sqlite/tables,
 * sqlite/log (the commit log), sqlite, postgres, and offline (the driver table and the tools).
 */
#pragma once

#include "broker/ports/store_port.h"
#include "store/common/options.h"

/* NULL on failure. Close the store through its port. */
struct store_port *store_open(const struct store_options *options, struct status *status);
