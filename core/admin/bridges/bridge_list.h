/*
 * The broker's bridges: their records, and which of them run here. Loop thread.
 */
#pragma once

#include "admin/state/admin.h"
#include "bridge/bridge.h"

struct bridge *bridges_find(const struct admin *admin, struct slice name);

/* Whether that is the subscription by which a bridge pushes from a topic. */
bool bridges_push_from(const struct admin *admin, const struct queue *subscription);

struct bridge *bridges_require(const struct admin *admin, struct slice name, struct status *status);
bool bridges_check_name(struct slice name, struct status *status);
struct bridge *bridges_add(struct admin *admin, uint64_t id, struct slice name);
void bridges_save(const struct bridge *bridge);

/* After its attributes have changed. */
void bridges_restart(const struct admin *admin, struct bridge *bridge);

/* Frees it, and deletes its totals and what it has seen. Its own record is the caller's to delete.
 */
void bridges_discard(struct admin *admin, struct bridge *bridge);

/* For the daemon. */
bool bridges_restore_record(struct admin *admin, const struct record *record, slot_set slots);
bool bridges_apply_remote_change(struct admin *admin, const struct record *record, bool deleted);

/* Runs those whose destination is in one of the slots, and no others. */
void bridges_assign_slots(struct admin *admin, slot_set slots);

/* They finish what is under way, which is over once none is connected. */
void bridges_stop(struct admin *admin);
bool bridges_any_connected(const struct admin *admin);
void bridges_free(struct admin *admin);
