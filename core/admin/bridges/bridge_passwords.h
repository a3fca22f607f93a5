/*
 * A bridge's password, which is stored encrypted and bound to the bridge's URL. Private to admin.
 * Loop thread.
 */
#pragma once

#include "admin/state/admin.h"
#include "bridge/bridge.h"

void bridge_attributes_set_password(struct bridge_attributes *attributes, struct slice password);

/* Sets `*encrypted` to a new blob, or to NULL if the attributes have no password. */
bool bridge_encrypt_password(struct admin *admin, const struct bridge_attributes *attributes,
			     struct blob **encrypted, struct status *status);

/* Takes over the reference to `encrypted`, which may be NULL. */
void bridge_set_encrypted_password(struct bridge *bridge, struct blob *encrypted);

/* Appends the attributes that are set, except the password, as a property list. */
void bridge_encode_without_password(const struct bridge_attributes *attributes, struct buffer *out);

/* Appends the attributes for the bridge's record. The password is left out if it is encrypted. */
void bridge_encode_attributes(const struct bridge *bridge, struct buffer *out);

/*
 * Call once the other attributes are restored. If no key decrypts it, the bridge has no password.
 */
void bridge_restore_password(struct admin *admin, struct bridge *bridge, struct slice encrypted);
