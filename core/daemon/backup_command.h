/*
 * `penstock store backup`, from a running broker or from a stopped one's store. Main thread.
 * Only a backup is ever replaced, and only by one that has passed its check.
 */
#pragma once

#include "cli/arguments.h"

enum exit_status backup_command_run(const struct arguments *arguments);
