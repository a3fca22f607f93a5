/*
 * Creates an alert or changes its attributes, in two steps, so that a set of definitions can be
 * checked before any alert is touched. Private to admin. Loop thread.
 */
#pragma once

#include "admin/alerts/alert_list.h"

/* Starts zeroed. A planned change is valid until its alert is deleted. */
struct alert_change {
	struct slice name;   /* borrowed */
	struct alert *alert; /* NULL for a new alert */
	struct alert_attributes wanted;
	struct blob *encrypted_secrets;
	bool differs;
};

/*
 * Computes in `wanted` the result of applying `attributes` to the alert `old`, which may be NULL.
 * With `replace`, omitted attributes return to their defaults, except the secrets.
 */
bool alert_merge_attributes(struct alert_attributes *wanted, const struct alert *old,
			    struct slice attributes, bool replace, struct status *status);

/* Validates the change without applying it. */
bool alert_change_plan(struct alert_change *change, struct admin *admin, struct slice name,
		       struct slice attributes, bool replace, struct status *status);

/*
 * Turns a change from the definitions file that was refused into none, and logs the refusal, so
 * that an operator's change cannot stop the broker from starting. False if the alert is not stored.
 */
bool alert_change_keep_stored(struct alert_change *change, const struct admin *admin,
			      const struct status *refusal);

void alert_change_apply(const struct alert_change *change, struct admin *admin);
void alert_change_free(struct alert_change *change);

/* Appends placeholders for the old and new values of each secret that changes. `before` may be
 * NULL. */
void alert_change_add_hidden_secrets(const struct alert_change *change, struct buffer *before,
				     struct buffer *after);

/* Refuses if `more` additional alerts would exceed LIMIT_ALERTS. */
bool alerts_have_room(const struct admin *admin, size_t more, struct status *status);
