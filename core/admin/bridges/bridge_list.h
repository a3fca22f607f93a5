/*
 * The broker's bridges, sorted by name: their stored records, and which of them run on this node.
 * Loop thread. A bridge runs only on the owner of its local destination's slot.
 */
#pragma once

#include "admin/state/admin.h"
#include "bridge/bridge.h"

struct bridge *bridges_find(const struct admin *admin, struct slice name);

/* Whether a bridge pushes from `subscription`. */
bool bridges_push_from(const struct admin *admin, const struct queue *subscription);

struct bridge *bridges_require(const struct admin *admin, struct slice name, struct status *status);
bool bridges_check_name(struct slice name, struct status *status);
struct bridge *bridges_add(struct admin *admin, uint64_t id, struct slice name);
void bridges_save(const struct bridge *bridge);

/* Call after the bridge's attributes have changed. */
void bridges_restart(const struct admin *admin, struct bridge *bridge);

/*
 * Frees the bridge, and deletes its totals and duplicate detection records. The caller deletes its
 * RECORD_BRIDGE.
 */
void bridges_discard(struct admin *admin, struct bridge *bridge);

/* Loads a bridge's record; its progress records only if its slot is in `slots`. False on damage. */
bool bridges_restore_record(struct admin *admin, const struct record *record, slot_set slots);

/* Applies another node's change to a bridge. False if the record is damaged. */
bool bridges_apply_remote_change(struct admin *admin, const struct record *record, bool deleted);

/* Runs the bridges whose local destination is in one of `slots`, and no others. */
void bridges_assign_slots(struct admin *admin, slot_set slots);

/*
 * Lets every bridge finish its transfers and disconnect. Wait until bridges_any_connected() is
 * false.
 */
void bridges_stop(struct admin *admin);
bool bridges_any_connected(const struct admin *admin);
void bridges_free(struct admin *admin);
