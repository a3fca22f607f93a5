/*
 * Checks that own attributes suit their kind of destination, and that the names in them can be
 * used. Any thread.
 */
#pragma once

#include "broker/queue/policy.h"

/* Names that are in `present` already are not checked, so that they cannot block other changes. */
bool attribute_checks_run(const struct blob *present, const struct attributes *own,
			  enum policy_scope scope, struct status *status);
