/*
 * The stored settings: those changed while the broker ran. Loop thread.
 *
 * A stored value overrides the configured one. Settings of one machine are stored in its data
 * directory, and shared settings in the store. The nodes of a cluster have to agree, so the first
 * node stores the shared settings of its configuration, and from then on every node ignores its
 * configured values for them.
 */
#pragma once

#include "admin/state/admin.h"

/* The two layers from which the settings in force are resolved. */
struct setting_layers {
	struct settings configured; /* by the file, the environment and --set */
	struct settings stored;     /* only the values whose source is FROM_STORED count */
};

/* What kind of broker wrote the store's RECORD_SETTINGS. */
enum settings_writer {
	WRITER_NONE, /* the store has no such record */
	WRITER_BROKER,
	WRITER_CLUSTER,
	/*
	 * The record names no writer, as in a store of PostgreSQL format 1 or SQLite format 3.
	 * Only a cluster wrote it there, so a standalone broker ignores it.
	 */
	WRITER_UNNAMED,
};

struct stored_settings {
	struct setting_layers layers;
	enum settings_writer writer;
	bool has_started; /* once set, only live settings change */
};

/*
 * Takes `admin->settings` as the configured layer, and overlays this machine's stored values on it.
 */
bool stored_settings_open(struct admin *admin, struct status *status);
void stored_settings_free(struct admin *admin);

/* Whether a cluster has stored its shared settings. */
bool stored_settings_are_seeded(const struct admin *admin);

/*
 * Stores the configured shared settings for a cluster. Call on the owner of the main slot. Does
 * nothing the second time.
 */
void stored_settings_seed(struct admin *admin);

/* Call before accepting clients. Warns of each configured value that a stored one overrides. */
void stored_settings_finish_start(struct admin *admin);

/* Applies the RECORD_SETTINGS, from the store or from another node. False if it is damaged. */
bool stored_settings_apply_record(struct admin *admin, const struct record *record);

/* Initialises `out` with the settings that `layers` would put in force at start-up. */
void stored_settings_resolve(const struct admin *admin, const struct setting_layers *layers,
			     struct settings *out);

/* Makes `stored` the stored layer, and writes what differs. On failure nothing changes. */
bool stored_settings_save(struct admin *admin, const struct settings *stored,
			  struct status *status);
