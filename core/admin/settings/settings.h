/*
 * Changes the settings of a running broker. Loop thread. New certificates are loaded and new
 * directory settings are tested first, so a change applies whole or not at all.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* Whether the property list `changes` sets any setting that all nodes of a cluster share. */
bool admin_shares_settings(const struct admin *admin, struct slice changes);

/* Stores the changes, and puts the live ones in force. A null value removes the stored value. */
void admin_change_settings(struct admin_op *op, struct slice changes);

/* Each member is a list of keys, separated by commas. */
struct reload_report {
	struct buffer changed;
	struct buffer needs_restart;
	struct buffer overridden; /* a stored value overrides the configured one */
};

void reload_report_free(struct reload_report *report);

/* Reads the configuration and the certificates again, as at start-up. `report` may be NULL. */
void admin_reload(struct admin_op *op, struct reload_report *report);

/* Frees a change that is still being tested, without completing its operation. For shutdown. */
void admin_abandon_settings_change(struct admin *admin);
