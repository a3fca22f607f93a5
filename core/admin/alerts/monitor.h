/*
 * Evaluates the alerts, in sweeps that are cut into slices. Loop thread.
 *
 * A sweep shows each warning and each queue of this node to every alert, then reviews the incidents
 * that it did not see, and then has each alert send what is due. Without an alert, nothing runs.
 */
#pragma once

#include "admin/alerts/node_warnings.h"
#include "alert/alert.h"

/* Who pauses a restored broker. No sweep runs while that pause lasts. */
#define PAUSED_BY_RESTORE "store restore"

NEVER_NULL struct alert_monitor *alert_monitor_create(struct admin *admin);

/* `monitor` may be NULL. */
void alert_monitor_free(struct alert_monitor *monitor);

/* Call once the broker is serving. */
void alert_monitor_start(struct alert_monitor *monitor);

/* Ends the sweeps. Wait until it is no longer busy, so that a restart repeats no notification. */
void alert_monitor_stop(struct alert_monitor *monitor);
bool alert_monitor_is_busy(const struct alert_monitor *monitor);

/* Call when an alert has been inserted into `admin->alerts`, at `index`. */
void alert_monitor_note_added(struct alert_monitor *monitor, size_t index);

/* Takes ownership of a deleted alert, and deletes its incidents in slices. */
void alert_monitor_dispose(struct alert_monitor *monitor, struct alert *alert);

/* Call whenever `admin->slots` has been set. */
void alert_monitor_note_slots(struct alert_monitor *monitor);

struct node_warnings *alert_monitor_warnings(struct alert_monitor *monitor);
