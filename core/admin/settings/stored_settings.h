/*
 * The settings that were changed while the broker ran. Loop thread.
 *
 * A stored value wins over the configured one. Those that concern one machine are in its data
 * directory, and the shared ones in the store. The nodes of a cluster have to agree, so its first
 * node stores the shared ones that it was configured with, and no node's configuration counts for
 * them afterwards.
 */
#pragma once

#include "admin/state/admin.h"

/* What the settings are made of. */
struct setting_layers {
	struct settings configured; /* by the file, the environment and --set */
	struct settings stored;     /* only those that are FROM_STORED count */
};

enum settings_writer {
	WRITER_NONE, /* the store has no record of settings */
	WRITER_BROKER,
	WRITER_CLUSTER,
	WRITER_UNNAMED, /* a cluster, in a version whose single brokers passed over the record */
};

struct stored_settings {
	struct setting_layers layers;
	enum settings_writer writer;
	bool has_started; /* from then on, only live settings change */
};

/* Takes `admin->settings` as the configured ones, and puts the node's own stored values in. */
bool stored_settings_open(struct admin *admin, struct status *status);
void stored_settings_free(struct admin *admin);

/* Whether the store has the values of a cluster. */
bool stored_settings_are_seeded(const struct admin *admin);

/* For the node of a cluster that has the main slot. It does nothing a second time. */
void stored_settings_seed(struct admin *admin);

/* Call before clients are let in. Warns of each configured value that is not used. */
void stored_settings_finish_start(struct admin *admin);

/* Takes the RECORD_SETTINGS, from the store or from another node. False on damage. */
bool stored_settings_apply_record(struct admin *admin, const struct record *record);

/* Starts `out` with what those layers would put in force at a start. */
void stored_settings_resolve(const struct admin *admin, const struct setting_layers *layers,
			     struct settings *out);

/* Stores all of the values that differ from those stored so far, or none. */
bool stored_settings_save(struct admin *admin, const struct settings *stored,
			  struct status *status);
