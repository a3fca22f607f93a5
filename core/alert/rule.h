/* An alert's rule: which conditions its attributes choose. Any thread. */
#pragma once

#include "alert/attributes.h"
#include "alert/condition.h"

/* Refuses an unknown kind or cause, a bad pattern, and a cause that could never be chosen. */
bool rule_check(const struct alert_attributes *rule, struct status *status);

/* Whether the rule goes by depth or age, and so may choose what needs no attention. */
static inline bool rule_has_threshold(const struct alert_attributes *rule)
{
	return rule->min_depth != NO_LIMIT || rule->min_age_ms != NO_LIMIT;
}

bool rule_chooses(const struct alert_attributes *rule, const struct condition *condition);
