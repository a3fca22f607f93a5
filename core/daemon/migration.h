/*
 * `penstock store migrate`: copies a stopped broker's store to another. Main thread.
 * The source's rows are never changed, and an interrupted run can be repeated.
 */
#pragma once

#include "cli/arguments.h"

enum exit_status migration_run(const struct arguments *arguments);
