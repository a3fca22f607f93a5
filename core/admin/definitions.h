/*
 * Definitions: policies, destinations, durable subscriptions and factories that are to exist. Loop
 * thread.
 *
 * Applying them creates what is missing and sets the attributes that they name. It deletes nothing,
 * and leaves other attributes as they are.
 */
#pragma once

#include "admin/admin.h"

enum definition_kind {
	DEFINITION_POLICY,
	DEFINITION_DESTINATION,
	DEFINITION_SUBSCRIPTION,
	DEFINITION_FACTORY,
};

/* Borrows its slices. */
struct definition {
	enum definition_kind kind;
	struct place place;      /* a factory or policy has only the name */
	int scope;               /* of a policy, or -1 */
	struct slice attributes; /* a list of properties */
	struct slice selector;
};

/* Checks all that can be without a broker. */
bool definition_check(const struct definition *definition, struct status *status);

/* The caller awaits the journal. */
bool admin_apply_definition(const struct admin_call *call, const struct definition *definition,
			    struct status *status);
