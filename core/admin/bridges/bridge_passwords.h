/*
 * A bridge's password, which is stored encrypted and bound to its URL. Private to admin. Loop
 * thread.
 */
#pragma once

#include "admin/state/admin.h"
#include "bridge/bridge.h"

void bridge_attributes_set_password(struct bridge_attributes *attributes, struct slice password);

/* Leaves NULL in `*encrypted` if the attributes have no password. */
bool bridge_encrypt_password(struct admin *admin, const struct bridge_attributes *attributes,
			     struct blob **encrypted, struct status *status);

/* Takes the blob, which may be NULL. */
void bridge_set_encrypted_password(struct bridge *bridge, struct blob *encrypted);

/* Adds the own attributes as a list of properties. */
void bridge_encode_without_password(const struct bridge_attributes *attributes, struct buffer *out);

/* Adds its own attributes as they are stored: without a password that is encrypted. */
void bridge_encode_attributes(const struct bridge *bridge, struct buffer *out);

/* Once its other attributes are restored. It stays without one if no key decrypts that. */
void bridge_restore_password(struct admin *admin, struct bridge *bridge, struct slice encrypted);
