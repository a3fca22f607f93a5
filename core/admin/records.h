/*
 * Dispatches the stored records that belong to management, by kind. Loop thread. Both functions
 * return false if the record is damaged or of an unknown kind.
 */
#pragma once

#include "admin/state/admin.h"

/* Loads a record from the store. `slots` are those being loaded. */
bool admin_restore_record(struct admin *admin, const struct record *record, slot_set slots);

/* Applies a change that another node has made. */
bool admin_apply_remote_change(struct admin *admin, const struct record *record, bool deleted);
