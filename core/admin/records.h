/*
 * Hands each record that the broker keeps for the operations to the part that it belongs to. Loop
 * thread. Both are false on damage.
 */
#pragma once

#include "admin/state/admin.h"

bool admin_restore_record(struct admin *admin, const struct record *record, slot_set slots);

/* Of another node's change. */
bool admin_apply_remote_change(struct admin *admin, const struct record *record, bool deleted);
