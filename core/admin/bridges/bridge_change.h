/*
 * Creates a bridge or changes its attributes, in two steps, so that definitions can check all their
 * bridges before any is touched. Private to admin. Loop thread.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "bridge/bridge.h"

/* What stands for a password in the audit trail and in a list of differences. */
#define HIDDEN_PASSWORD SLICE("(hidden)")

/* Starts zeroed. It is good until that bridge is deleted. */
struct bridge_change {
	struct slice name;     /* borrowed */
	struct bridge *bridge; /* NULL if it is new */
	struct bridge_attributes wanted;
	struct blob *encrypted_password;
	bool changes_password;
	bool differs;
};

/* Changes nothing. With `replace`, what `attributes` leaves out returns to its default, except a
 * stored password. */
bool bridge_change_plan(struct bridge_change *change, struct admin *admin, struct slice name,
			struct slice attributes, bool replace, struct status *status);

/* It is refused only if the bridge pushes from a topic that does not exist and is not made on use.
 */
bool bridge_change_apply(const struct bridge_change *change, const struct admin_op *op,
			 struct status *status);
void bridge_change_free(struct bridge_change *change);

/* Refuses if that many more bridges would pass the limit. */
bool bridges_have_room(const struct admin *admin, size_t more, struct status *status);

/* Whether a list of properties sets the password, to null or otherwise. */
bool bridge_password_is_given(struct slice attributes);

/* The attributes that `old`, which may be NULL, would have with those added. */
bool bridge_merge_attributes(struct bridge_attributes *wanted, const struct bridge *old,
			     struct slice attributes, bool replace, struct status *status);
