/*
 * The broker's alerts, sorted by name, and their stored form. Loop thread. Every node has all
 * alerts, and only the main slot's owner changes them. Their secrets are stored encrypted.
 */
#pragma once

#include "admin/state/admin.h"
#include "alert/alert.h"

struct alert *alerts_find(const struct admin *admin, struct slice name);
struct alert *alerts_find_by_id(const struct admin *admin, uint64_t id);
struct alert *alerts_require(const struct admin *admin, struct slice name, struct status *status);
NEVER_NULL struct alert *alerts_add(struct admin *admin, uint64_t id, struct slice name);

/* Takes the alert off the list, and has its incidents deleted. The caller deletes its record. */
void alerts_discard(struct admin *admin, struct alert *alert);

/* Sets `*encrypted` to a new blob, or to NULL if the attributes have no secret. */
bool alerts_encrypt_secrets(struct admin *admin, const struct alert_attributes *attributes,
			    struct blob **encrypted, struct status *status);
void alerts_save(const struct alert *alert);

/*
 * Call on a restored store. It may run beside its original, and so must not resolve the original's
 * incidents. Each alert is replaced by a copy that has none.
 */
void alerts_forget_incidents(struct admin *admin);

/*
 * Adds the alert's attributes as bytes, with its secrets only in the encrypted form. False if there
 * is no such alert.
 */
bool alerts_add_configuration(const struct admin *admin, struct slice name, struct buffer *out);

/* Creates or updates the alert of a RECORD_ALERT. False if that is damaged. */
bool alerts_load(struct admin *admin, const struct record *record);

/* Call whenever `admin->slots` has been set. */
void alerts_note_slots(struct admin *admin);
void alerts_free(struct admin *admin);
