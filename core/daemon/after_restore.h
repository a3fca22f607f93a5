/*
 * The first start on a restored backup. Loop thread.
 */
#pragma once

#include "admin/state/admin.h"

/* Pauses the broker, warns of what will repeat, and takes the backup's mark off the store. */
void after_restore_pause(struct admin *admin, int64_t taken_ms);
