/* Diagnoses destinations and subscriptions, and shows the result to every alert. Loop thread. */
#pragma once

#include "admin/state/admin.h"

/*
 * Each returns the units of work that it used. `is_settled` says that this node has served the
 * queue for long enough that its consumers could have connected.
 */
size_t alerts_examine_queue(const struct admin *admin, struct queue *queue, bool is_settled);
size_t alerts_examine_topic(const struct admin *admin, const struct destination *topic);
