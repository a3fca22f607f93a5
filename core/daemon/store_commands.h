/*
 * The `penstock store` commands. Main thread. All but `backup` need the broker to be stopped.
 */
#pragma once

#include "cli/arguments.h"

extern const struct command store_commands[];
