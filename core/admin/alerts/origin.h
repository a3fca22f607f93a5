/* How this node names itself and its console in a notification. Loop thread. */
#pragma once

#include "admin/state/admin.h"
#include "alert/notification.h"

/* The result borrows from `console_url`, which must be empty. The caller sets `alert_name`. */
struct notification_origin alerts_origin(const struct admin *admin, struct buffer *console_url);
