/*
 * Creates a bridge or changes its attributes, in two steps, so that a set of definitions can be
 * checked before any bridge is touched. Private to admin. Loop thread.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "admin/state/secret_placeholders.h"
#include "bridge/bridge.h"

/* Starts zeroed. A planned change is valid until its bridge is deleted. */
struct bridge_change {
	struct slice name;     /* borrowed */
	struct bridge *bridge; /* NULL for a new bridge */
	struct bridge_attributes wanted;
	struct blob *encrypted_password;
	bool changes_password;
	bool differs;
};

/*
 * Validates the change without applying it. With `replace`, omitted attributes return to their
 * defaults, except a stored password.
 */
bool bridge_change_plan(struct bridge_change *change, struct admin *admin, struct slice name,
			struct slice attributes, bool replace, struct status *status);

/* Fails only if the bridge pushes from a topic that does not exist and cannot be created on use. */
bool bridge_change_apply(const struct bridge_change *change, const struct admin_op *op,
			 struct status *status);
void bridge_change_free(struct bridge_change *change);

/* Refuses if `more` additional bridges would exceed LIMIT_BRIDGES. */
bool bridges_have_room(const struct admin *admin, size_t more, struct status *status);

/* Whether the property list `attributes` sets the password, even to null. */
bool bridge_password_is_given(struct slice attributes);

/*
 * Computes in `wanted` the result of applying `attributes` to the bridge `old`, which may be NULL.
 */
bool bridge_merge_attributes(struct bridge_attributes *wanted, const struct bridge *old,
			     struct slice attributes, bool replace, struct status *status);
