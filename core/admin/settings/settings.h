/*
 * Changes the settings of a running broker. Loop thread.
 * New certificates are loaded, and a directory is tried, before anything changes: all or none.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* Whether the changes, a list of properties, are for all nodes of a cluster. */
bool admin_shares_settings(const struct admin *admin, struct slice changes);

/* Stores them, and puts those in force that are live. A null removes the stored value. */
void admin_change_settings(struct admin_op *op, struct slice changes);

/* Lists of keys, with commas between. */
struct reload_report {
	struct buffer changed;
	struct buffer needs_restart;
	struct buffer overridden; /* their configured values are not used */
};

void reload_report_free(struct reload_report *report);

/* Reads the settings and the certificates again, as a start would. `report` may be NULL. */
void admin_reload(struct admin_op *op, struct reload_report *report);

/* For the daemon. */
void admin_abandon_settings_change(struct admin *admin);
