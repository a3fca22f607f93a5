/*
 * Makes one list of the policies for queues and those for topics. Any thread.
 *
 * Penstock has one policy for each pattern. Where queues and topics need different ones, the topics
 * get other patterns that match the same names: `a.>` becomes `a` and `a.*.>`.
 */
#pragma once

#include "admin/convert/conversion.h"

/* Returns the list. It may add destinations, and notes about `broker`. */
json_t *policy_list_make(struct conversion *conversion, struct xml_element *broker);
