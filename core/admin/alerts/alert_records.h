/*
 * Dispatches the stored records of alerts, of their incidents and of the nodes' warnings. Loop
 * thread. Both functions return false if the record is damaged.
 */
#pragma once

#include "admin/state/admin.h"

/* Loads an incident only if its slot is in `slots`. */
bool alerts_restore_record(struct admin *admin, const struct record *record, slot_set slots);
bool alerts_apply_remote_change(struct admin *admin, const struct record *record, bool deleted);
